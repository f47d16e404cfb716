find_library(OPENBLAS_ARCHIVE libopenblas.a)
find_library(CMOCKA_LIBRARY cmocka)
find_path(CMOCKA_INCLUDE_DIR cmocka.h)
if(OPENBLAS_ARCHIVE)
  add_subdirectory(fake)
endif()
if(NOT OPENBLAS_ARCHIVE OR NOT CMOCKA_LIBRARY OR NOT CMOCKA_INCLUDE_DIR)
  message(STATUS "The tests need the development files of OpenBLAS and cmocka; tests/run installs them")
  return()
endif()

include_directories(SYSTEM ${CMOCKA_INCLUDE_DIR})
file(GLOB support CONFIGURE_DEPENDS support/*.c)
list(FILTER support EXCLUDE REGEX /exact.c$)
add_library(test_exact_support OBJECT support/exact.c) # needs the shipped library
add_library(test_support OBJECT ${support})
target_link_libraries(test_support PUBLIC ${CMOCKA_LIBRARY} ${CMAKE_DL_LIBS} m pthread rt)
add_dependencies(test_support fake_linpack)
target_include_directories(test_support SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})

function(add_suite folder name)
  add_executable(test_${name} ${folder}/test_${name}.c)
  target_link_libraries(test_${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200 LABELS ${folder} ENVIRONMENT GPUSHIM_PROFILE=off)
endfunction()

# The shipped library, reached by name at run time. These run on whichever GPU the loader finds.
file(GLOB suites CONFIGURE_DEPENDS routines/test_*.c)
list(TRANSFORM suites REPLACE ".*/test_(.*)\\.c$" "\\1")
foreach(name ${suites})
  add_suite(routines ${name})
  target_link_libraries(test_${name} PRIVATE test_exact_support -Wl,--no-as-needed gpushim)
endforeach()
set_target_properties(test_start PROPERTIES ENABLE_EXPORTS ON) # for its clock, and ThreadSanitizer's options
add_test(NAME staleness_without_tracking COMMAND test_staleness denied)
# One takes the GPU's memory, and the other measures it.
set_tests_properties(full_gpu soak PROPERTIES RUN_SERIAL ON)
set_tests_properties(lost_gpu memory neighbour one_gpu_lost out_of_core_faults passing_faults queues start
  start_faults PROPERTIES ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/fake)
# Its calls in auto mode wait only milliseconds for a worker, which another suite could keep off the cores.
set_tests_properties(cache PROPERTIES RUN_SERIAL TRUE)

foreach(name lost_gpu neighbour passing_faults soak)
  add_test(NAME ${name}_on_four_gpus COMMAND test_${name})
  set_tests_properties(${name}_on_four_gpus PROPERTIES TIMEOUT 3600
    ENVIRONMENT "GPUSHIM_PROFILE=off;FAKE_GPU_DEVICES=4;GPUSHIM_GPUS=all"
    ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/fake)
endforeach()

foreach(name block_threads cores learn parse plan policy profile report reuse spinning spread)
  add_suite(unit ${name})
  target_link_libraries(test_${name} PRIVATE gpushim_core)
endforeach()

# By an old-style run path, which a real driver on LD_LIBRARY_PATH cannot outrank.
add_suite(unit fake)
target_link_libraries(test_fake PRIVATE fake_cuda fake_cublas)
target_link_options(test_fake PRIVATE LINKER:--disable-new-dtags)
