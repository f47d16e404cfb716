c_compiler_version: ["12"]
cxx_compiler_version: ["12"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
cuda_compiler: [cuda-nvcc]
cuda_compiler_version: ["12.9"] # whose kernels load on the drivers of CUDA 12 and 13
gpu_arch: [all]
