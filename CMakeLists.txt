cmake_minimum_required(VERSION 3.22)
project(gpushim VERSION 0.1.0 LANGUAGES C ASM)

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
  add_link_options(-fsanitize=${GPUSHIM_SANITIZE})
endif()

include(cmake/Cuda.cmake)

# Everything behind the exported names. Tests of single parts link it directly.
add_library(gpushim_core STATIC
  policy/decide.c policy/model.c policy/reason.c policy/reuse.c
  src/call.c src/dispatch.c src/route.c
  src/cache/hash.c src/cache/history.c src/cache/lock.c src/cache/promise.c src/cache/region.c src/cache/store.c
  src/cache/tracking.c src/cache/watch.c
  src/cpu/bind.c src/cpu/modules.c src/cpu/search.c src/cpu/width.c
  src/gpu/api.c src/gpu/copy.c src/gpu/crew.c src/gpu/device.c src/gpu/engine.c src/gpu/kernel_image.S
  src/gpu/kernels.c src/gpu/pinned.c src/gpu/placement.c src/gpu/plan.c src/gpu/pool.c src/gpu/service.c
  src/gpu/staging.c src/gpu/tiling.c src/gpu/transfer.c
  src/routines/band.c src/routines/gemm.c src/routines/gemv.c src/routines/getrf.c src/routines/getri.c
  src/routines/guard.c src/routines/level2.c src/routines/symv.c src/routines/syrk.c src/routines/triangular.c
  src/runtime/exit_order.c src/runtime/lifecycle.c src/runtime/loader_lock.c src/runtime/log.c
  src/runtime/options.c src/runtime/parse.c src/runtime/report.c src/runtime/system.c)
target_include_directories(gpushim_core SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(gpushim_core PRIVATE GS_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
target_link_libraries(gpushim_core PRIVATE ${CMAKE_DL_LIBS} pthread)
gpushim_embed_kernels(gpushim_core src/gpu/kernels.cu src/gpu/kernel_image.S)

add_library(gpushim SHARED
  shim/gbmv.c shim/gemm.c shim/gemv.c shim/getrf.c shim/getri.c shim/gpushim.c shim/jumps.S shim/sbmv.c
  shim/symv.c shim/syrk.c shim/triangular.c)
target_compile_definitions(gpushim PRIVATE GS_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpushim PRIVATE gpushim_core)
# Never unloaded: our threads and exit handlers outlive any dlclose.
target_link_options(gpushim PRIVATE LINKER:-z,nodelete LINKER:-z,defs)
set_target_properties(gpushim gpushim_core PROPERTIES C_VISIBILITY_PRESET hidden)

configure_file(cmake/gpushim.pc.in gpushim.pc @ONLY)

if(GPUSHIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
