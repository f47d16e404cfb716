# CUDA supplies headers and a compiler for our kernels. None of its libraries is linked into libgpushim.so.
# They come from the machine's toolkit, or else from NVIDIA's wheels.

# Not all-major: a Jetson runs no binary but its own.
set(GPUSHIM_GPU_ARCH all CACHE STRING "What our kernels are compiled for. One, such as sm_90, builds sooner")
set(GPUSHIM_CUDA_WHEELS_DIR ${PROJECT_BINARY_DIR}/cuda-wheels CACHE PATH
  "Where NVIDIA's wheels are unpacked if there is no CUDA toolkit. Builds may share it")

if(NOT GPUSHIM_SANITIZE) # such a build never meets a real GPU, and saves the time
  set(kernel_architectures -arch=${GPUSHIM_GPU_ARCH})
endif()

find_package(CUDAToolkit 12)
if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  set(kernel_compiler ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin --threads 0 -Wno-deprecated-gpu-targets)
  set(cuda_library_dir ${CUDAToolkit_LIBRARY_DIR})
elseif(CUDAToolkit_ROOT)
  message(FATAL_ERROR "CUDAToolkit_ROOT names ${CUDAToolkit_ROOT}, which has no CUDA toolkit of version 12 or 13.")
else()
  include(cmake/CudaWheels.cmake)
endif()
if(NOT DEFINED GPUSHIM_CUDA_LIBRARY_DIR) # where the library looks for cuBLAS if the loader has none
  set(GPUSHIM_CUDA_LIBRARY_DIR ${cuda_library_dir})
endif()

# Compiles `kernels`, which includes only headers of its own folder; `image` is the source that embeds the result.
function(gpushim_embed_kernels target kernels image)
  set(fatbin ${PROJECT_BINARY_DIR}/kernels.fatbin)
  cmake_path(GET kernels PARENT_PATH folder)
  file(GLOB headers CONFIGURE_DEPENDS ${folder}/*.cuh ${folder}/*.h)
  add_custom_command(OUTPUT ${fatbin}
    COMMAND ${kernel_compiler} ${kernel_architectures} $<$<BOOL:${GPUSHIM_WERROR}>:-Werror=all-warnings>
            -I${PROJECT_SOURCE_DIR} -o ${fatbin} ${PROJECT_SOURCE_DIR}/${kernels}
    DEPENDS ${kernels} ${headers} ${kernel_compiler_files}
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE ${fatbin})
  set_source_files_properties(${image} PROPERTIES OBJECT_DEPENDS ${fatbin} INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR})
endfunction()
