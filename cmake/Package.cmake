# The Debian package: cmake --build build --target package
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gpushim project <nobody@gpushim.invalid>" CACHE STRING
  "The package's maintainer. Debian demands an address, and the default is a placeholder")
set(CPACK_PACKAGE_DESCRIPTION [[
For each BLAS or LAPACK call of an unchanged program, gpushim picks cuBLAS and
cuSOLVER or the program's own CPU library. It loads NVIDIA's driver and the
libraries of CUDA 12 or 13 at run time; without them, calls stay on the CPU.]])
# The only component, by name. CPack would otherwise overwrite the install_manifest.txt of a real installation.
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} gpushim Unspecified /)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/FinishStaging.cmake)
set(CPACK_GPUSHIM_MULTIARCH ${CMAKE_LIBRARY_ARCHITECTURE}) # for that script

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
# Loaded at run time, where dpkg-shlibdeps cannot see them. CUDA is left out: it often comes from no package.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopenblas0-pthread | libopenblas0-openmp | libopenblas0-serial")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libxxhash0)
set(debian ${PROJECT_BINARY_DIR}/to_install/debian)
file(WRITE ${debian}/shlibs "libgpushim 0 gpushim (>= ${PROJECT_VERSION})\n")
file(WRITE ${debian}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${debian}/shlibs ${debian}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
