# rattler-build build --recipe cmake/conda --channel conda-forge --output-dir build/conda
package:
  name: gpushim
  version: 0.1.0

source:
  path: ../..

build:
  script:
    - export C_INCLUDE_PATH="$(echo "$PREFIX"/targets/*/include)" # as system headers, which raise no warning
    # conda-forge's cuBLAS and cuSOLVER are in the folder of libgpushim.so.
    - >-
      cmake -S . -B build ${CMAKE_ARGS} -DGPUSHIM_TESTS=OFF -DGPUSHIM_GPU_ARCH=${{ gpu_arch }}
      '-DGPUSHIM_CUDA_LIBRARY_DIR=$ORIGIN'
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build --strip

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }} # for nvcc
    - ${{ compiler('cuda') }}
    - ${{ stdlib('c') }}
    - cmake >=3.22
    - make
  host: # for their headers
    - cuda-version ${{ cuda_compiler_version }}.*
    - cuda-cudart-dev
    - cuda-nvtx-dev
    - libcublas-dev
    - libcusolver-dev
  run: # all loaded on demand, and of either major version of CUDA
    - cuda-version >=12,<14
    - libcublas
    - libcusolver
    - libopenblas
    - xxhash
  ignore_run_exports:
    by_name: [cuda-cudart, cuda-nvtx, cuda-version, libcublas, libcusolver, libstdcxx]
  run_exports:
    - ${{ pin_subpackage('gpushim', upper_bound='x') }}

tests:
  - package_contents:
      bin: [gpushim]
      lib: [gpushim]
      include: [gpushim.h, gpushim_batch.h]
  - script:
      - test "$(gpushim --version)" = "gpushim $PKG_VERSION"

about:
  summary: Drop-in BLAS and LAPACK that moves large calls to an NVIDIA GPU
