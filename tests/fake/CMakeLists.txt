# Stand-ins for NVIDIA's libraries, under their sonames. Never installed.
function(add_fake name soversion)
  add_library(fake_${name} SHARED ${ARGN})
  target_include_directories(fake_${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(fake_${name} PRIVATE m pthread)
  set_target_properties(fake_${name} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${soversion} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fake)
endfunction()

math(EXPR cusolver_version "${CUDAToolkit_VERSION_MAJOR} - 1")
add_fake(cuda 1 calls.c control.c driver.c host_blas.c kernels.c kernels_batch.c kernels_blocks.c kernels_probe.c
  memory.c spoil.c streams.c)
file(GLOB cublas CONFIGURE_DEPENDS cublas*.c)
file(GLOB cusolver CONFIGURE_DEPENDS cusolver*.c)
add_fake(cublas ${CUDAToolkit_VERSION_MAJOR} ${cublas})
add_fake(cusolver ${cusolver_version} ${cusolver})
target_link_libraries(fake_cuda PRIVATE ${OPENBLAS_ARCHIVE})
target_link_options(fake_cuda PRIVATE LINKER:--exclude-libs,ALL)
target_link_libraries(fake_cublas PRIVATE fake_cuda)
target_link_libraries(fake_cusolver PRIVATE fake_cuda ${OPENBLAS_ARCHIVE} -l:libgfortran.so.5)
target_link_options(fake_cusolver PRIVATE LINKER:--exclude-libs,ALL)

# R is too large an install for every run. The suites load this from their own folder.
add_library(fake_linpack MODULE linpack.c)
target_link_libraries(fake_linpack PRIVATE -l:libopenblas.so.0 m)
set_target_properties(fake_linpack PROPERTIES OUTPUT_NAME linpack LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
