cmake_minimum_required(VERSION 3.22)
project(gpushim VERSION 0.1.0 LANGUAGES C ASM
  DESCRIPTION "Drop-in BLAS and LAPACK that moves large calls to an NVIDIA GPU")

option(GPUSHIM_TESTS "Build the fake GPU, the tests and the benchmarks" ON)
option(GPUSHIM_WERROR "Treat warnings as errors" OFF)
set(GPUSHIM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_definitions(_GNU_SOURCE)
include_directories(${PROJECT_SOURCE_DIR})
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes $<$<BOOL:${GPUSHIM_WERROR}>:-Werror>)
if(GPUSHIM_SANITIZE)
  add_compile_options(-fsanitize=${GPUSHIM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options(-g1) # enough for their stack traces, and much quicker to compile
  add_link_options(-fsanitize=${GPUSHIM_SANITIZE})
endif()

include(GNUInstallDirs)
include(cmake/Cuda.cmake)

# Everything behind the exported names. Tests of single parts link it directly.
file(GLOB_RECURSE core CONFIGURE_DEPENDS policy/*.c src/*.c)
list(FILTER core EXCLUDE REGEX /src/cli/)
add_library(gpushim_core STATIC ${core} src/cpu/relay.S src/device/kernel_image.S)
target_include_directories(gpushim_core SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(gpushim_core PRIVATE GS_CUDA_LIBRARY_DIR="${GPUSHIM_CUDA_LIBRARY_DIR}")
target_compile_options(gpushim_core PRIVATE -fno-math-errno) # a square root then needs no libm
target_link_libraries(gpushim_core PRIVATE ${CMAKE_DL_LIBS} pthread)
gpushim_embed_kernels(gpushim_core src/device/kernels.cu src/device/kernel_image.S)

file(GLOB entries CONFIGURE_DEPENDS shim/*.c)
add_library(gpushim_entries OBJECT ${entries} shim/jumps.S)
target_compile_definitions(gpushim_entries PRIVATE GS_VERSION="${PROJECT_VERSION}")
set_target_properties(gpushim_entries gpushim_core PROPERTIES C_VISIBILITY_PRESET hidden)

# The copy that is installed has a versioned soname. The checkout's is on no search path, so its soname is its bare
# name: that lets a preload of it satisfy a program that links or opens libgpushim.so.
foreach(target gpushim gpushim_installed)
  add_library(${target} SHARED $<TARGET_OBJECTS:gpushim_entries>)
  target_link_libraries(${target} PRIVATE gpushim_core)
  # Never unloaded: our threads and exit handlers outlive any dlclose.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-z,defs
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/shim/versions.map)
endforeach()
set_target_properties(gpushim_installed PROPERTIES OUTPUT_NAME gpushim EXPORT_NAME gpushim
  VERSION ${PROJECT_VERSION} SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY to_install)

file(GLOB command CONFIGURE_DEPENDS src/cli/*.c)
add_executable(gpushim_command ${command})
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(gpushim_command PRIVATE GS_VERSION="${PROJECT_VERSION}" GS_BIN_TO_LIB="${bin_to_lib}")
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
target_compile_definitions(gpushim_command PRIVATE GS_BIN_TO_DATA="${bin_to_data}")
target_link_libraries(gpushim_command PRIVATE gpushim_core m)
set_target_properties(gpushim_command PROPERTIES OUTPUT_NAME gpushim)
add_dependencies(gpushim_command gpushim)

include(cmake/Install.cmake)
include(cmake/Package.cmake)
if(SKBUILD)
  include(cmake/Wheel.cmake)
endif()

if(GPUSHIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(NOT GPUSHIM_SANITIZE)
    add_subdirectory(bench)
  endif()
endif()
