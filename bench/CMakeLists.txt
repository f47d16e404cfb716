find_library(OPENBLAS_LIBRARY openblas)
if(NOT OPENBLAS_LIBRARY)
  message(STATUS "The benchmarks need the development files of OpenBLAS; bench/demo installs them")
  return()
endif()

add_library(bench_work STATIC dense.c work.c)
target_link_libraries(bench_work PUBLIC m pthread ${CMAKE_DL_LIBS})
add_library(bench_square OBJECT square.c)
target_link_libraries(bench_square PUBLIC bench_work ${OPENBLAS_LIBRARY})
foreach(name batches calls churn demo power repeats small_calls)
  add_executable(bench_${name} ${name}.c)
  target_link_libraries(bench_${name} PRIVATE bench_square)
endforeach()

add_library(small_calls MODULE small_calls.c)
target_link_libraries(small_calls PRIVATE ${OPENBLAS_LIBRARY} ${CMAKE_DL_LIBS})
add_executable(bench_plugin_host plugin_host.c)
target_link_libraries(bench_plugin_host PRIVATE ${CMAKE_DL_LIBS})

add_executable(bench_lapack lapack.c lapack_work.c)
target_link_libraries(bench_lapack PRIVATE ${OPENBLAS_LIBRARY} m pthread ${CMAKE_DL_LIBS})

add_executable(bench_turns turns.c lapack_work.c)
target_link_libraries(bench_turns PRIVATE bench_square)

add_executable(bench_shapes shapes.c pattern.c)
target_link_libraries(bench_shapes PRIVATE bench_work -Wl,--no-as-needed ${OPENBLAS_LIBRARY})

add_executable(bench_untracked untracked.c)

add_executable(bench_subspace programs/subspace.c)
target_link_libraries(bench_subspace PRIVATE ${OPENBLAS_LIBRARY})
add_library(head_start MODULE head_start.c)

add_executable(bench_floor floor.c)
target_link_libraries(bench_floor PRIVATE bench_work CUDA::cublas CUDA::cudart)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/nvblas_path ${CUDAToolkit_LIBRARY_DIR}/libnvblas.so.${CUDAToolkit_VERSION_MAJOR})

find_library(SCALAPACK_LIBRARY NAMES scalapack-openmpi scalapack)
if(SCALAPACK_LIBRARY)
  add_executable(bench_scalapack scalapack.c grid.c)
  target_link_libraries(bench_scalapack PRIVATE ${SCALAPACK_LIBRARY} m)
endif()
