# Stands in for the CUDA toolkit, with NVIDIA's wheels from PyPI. Sets what FindCUDAToolkit would.
# CUDA 12.9 is the last to compile for Maxwell, Pascal and Volta, and its binaries load on every driver of CUDA 12.
set(CUDAToolkit_VERSION_MAJOR 12)
set(CUDAToolkit_INCLUDE_DIRS ${GPUSHIM_CUDA_WHEELS_DIR}/include)
set(CUDAToolkit_LIBRARY_DIR ${GPUSHIM_CUDA_WHEELS_DIR}/lib)

set(compiler_wheels nvidia-cuda-nvrtc-cu12==12.9.86 nvidia-nvfatbin-cu12==12.9.82)
set(header_wheels nvidia-cuda-runtime-cu12==12.9.79 nvidia-cublas-cu12==12.9.1.4 nvidia-cusolver-cu12==11.7.5.82
  nvidia-nvtx-cu12==12.9.79 nvidia-cuda-nvcc-cu12==12.9.86 nvidia-cuda-cccl-cu12==12.9.27)
set(cusolver_needs nvidia-cusparse-cu12==12.5.10.65 nvidia-nvjitlink-cu12==12.9.86)
set(sanitizer_wheel nvidia-cuda-sanitizer-api-cu12==12.9.79)

string(CONCAT remedy "With no CUDA toolkit, the build fetches NVIDIA's wheels, which takes Python 3.9 with its venv "
  "module, and access to PyPI. Or install the toolkit, version 12 or 13, and put its nvcc on PATH or name its folder "
  "with -DCUDAToolkit_ROOT=.")
find_package(Python 3.9 QUIET COMPONENTS Interpreter)
if(NOT Python_FOUND)
  message(FATAL_ERROR "Found no suitable Python. ${remedy}")
endif()

# Usage: fetch(PART REQUIREMENT...). Merges the folder PART, such as lib, of each wheel into ours, once.
function(fetch part)
  set(scratch ${GPUSHIM_CUDA_WHEELS_DIR}/scratch)
  foreach(requirement ${ARGN})
    set(stamp ${GPUSHIM_CUDA_WHEELS_DIR}/fetched/${requirement}.${part})
    if(EXISTS ${stamp})
      continue()
    endif()
    if(NOT EXISTS ${scratch}) # an environment of its own, since `pip install` hides pip from the build
      message(NOTICE "No CUDA toolkit is in use, so NVIDIA's wheels are fetched into ${GPUSHIM_CUDA_WHEELS_DIR}")
      execute_process(COMMAND ${Python_EXECUTABLE} -I -m venv ${scratch}/venv)
    endif()
    if(NOT EXISTS ${scratch}/${requirement})
      execute_process(COMMAND ${scratch}/venv/bin/python -I -m pip download --quiet --disable-pip-version-check
        --no-deps --only-binary :all: --dest ${scratch}/${requirement} ${requirement} RESULT_VARIABLE failed)
      if(failed)
        message(FATAL_ERROR "Could not fetch ${requirement}. ${remedy}")
      endif()
    endif()
    file(GLOB wheel ${scratch}/${requirement}/*.whl)
    file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${scratch}/${requirement} PATTERNS nvidia/*/${part}/*)
    file(GLOB contents ${scratch}/${requirement}/nvidia/*/${part}/*)
    list(FILTER contents EXCLUDE REGEX "(\\.py|\\.a|\\.alt\\.so[.0-9]*|/libcusolverMg[^/]*)$")
    file(COPY ${contents} DESTINATION ${GPUSHIM_CUDA_WHEELS_DIR}/${part})
    file(REMOVE_RECURSE ${scratch}/${requirement}/nvidia)
    file(WRITE ${stamp} "")
  endforeach()
endfunction()

file(LOCK ${GPUSHIM_CUDA_WHEELS_DIR} DIRECTORY GUARD FILE)
file(REMOVE_RECURSE ${GPUSHIM_CUDA_WHEELS_DIR}/scratch) # of a fetch that was interrupted
fetch(lib ${compiler_wheels})
fetch(include ${header_wheels})

# The machine has no cuBLAS or cuSOLVER either, so those are kept too, in a folder beside libgpushim.so, built or
# installed. A Python package gets them from its extras instead.
set(cuda_library_dir "$ORIGIN/gpushim-cuda")
if(NOT SKBUILD AND NOT CMAKE_CROSSCOMPILING)
  list(FILTER header_wheels INCLUDE REGEX "runtime|cublas|cusolver")
  fetch(lib ${header_wheels} ${cusolver_needs})
  file(CREATE_LINK ${CUDAToolkit_LIBRARY_DIR} ${PROJECT_BINARY_DIR}/gpushim-cuda SYMBOLIC)
  if(NOT DEFINED GPUSHIM_CUDA_LIBRARY_DIR)
    install(DIRECTORY ${CUDAToolkit_LIBRARY_DIR}/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/gpushim-cuda COMPONENT cuda
      FILES_MATCHING REGEX "/lib(cublas|cusolver|cusparse|nvJitLink)[^/]*$")
  endif()
endif()
if(GPUSHIM_TESTS)
  fetch(bin ${sanitizer_wheel})
  fetch(lib ${sanitizer_wheel})
  file(COPY ${GPUSHIM_CUDA_WHEELS_DIR}/bin/ DESTINATION ${CUDAToolkit_LIBRARY_DIR} # it runs only beside its libraries
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()
file(REMOVE_RECURSE ${GPUSHIM_CUDA_WHEELS_DIR}/scratch)

foreach(name cublas cudart)
  if(NOT TARGET CUDA::${name}) # a toolkit with no nvcc defines them
    add_library(CUDA::${name} SHARED IMPORTED)
  endif()
  set_target_properties(CUDA::${name} PROPERTIES IMPORTED_LOCATION ${CUDAToolkit_LIBRARY_DIR}/lib${name}.so.12
    INTERFACE_INCLUDE_DIRECTORIES ${CUDAToolkit_INCLUDE_DIRS})
endforeach()

set(kernel_compiler_files ${CMAKE_CURRENT_LIST_DIR}/compile_kernels.py)
set(kernel_compiler ${Python_EXECUTABLE} -I ${kernel_compiler_files} --libraries ${CUDAToolkit_LIBRARY_DIR})
