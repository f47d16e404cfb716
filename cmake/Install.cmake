# What `cmake --install` puts in place. Installed files name each other by relative paths, so a prefix can be moved.
include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/to_install)

install(TARGETS gpushim_installed EXPORT gpushim INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS gpushim_command)
install(DIRECTORY shim/include/ TYPE INCLUDE FILES_MATCHING PATTERN *.h)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN *.md PATTERN *.svg)

function(write_pkg_config output libdir includedir)
  configure_file(cmake/gpushim.pc.in ${output} @ONLY)
endfunction()
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
write_pkg_config(gpushim.pc ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/shim/include)
write_pkg_config(${generated}/gpushim.pc [[${pcfiledir}/..]] "\${libdir}/${lib_to_include}")
install(FILES ${generated}/gpushim.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

function(write_julia_script output library)
  configure_file(bindings/julia/gpushim.jl.in ${output} @ONLY)
endfunction()
file(RELATIVE_PATH data_to_lib ${CMAKE_INSTALL_FULL_DATADIR}/gpushim ${CMAKE_INSTALL_FULL_LIBDIR})
write_julia_script(gpushim.jl libgpushim.so)
write_julia_script(${generated}/gpushim.jl ${data_to_lib}/libgpushim.so)
install(FILES ${generated}/gpushim.jl DESTINATION ${CMAKE_INSTALL_DATADIR}/gpushim)

# Link options precede all libraries, so gpushim comes before any BLAS, and --as-needed cannot drop it.
target_link_options(gpushim_installed INTERFACE
  "$<INSTALL_INTERFACE:LINKER:--push-state,--no-as-needed,$<TARGET_FILE:gpushim::gpushim>,--pop-state>")
write_basic_package_version_file(${generated}/gpushimConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT gpushim NAMESPACE gpushim:: FILE gpushimConfig.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/gpushim)
install(FILES ${generated}/gpushimConfigVersion.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/gpushim)

# The variables come from the manual's table. Asking the command for them would fail when cross-compiling.
function(write_man_page output)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS docs/options.md)
  file(READ docs/options.md text)
  string(REGEX MATCH "(\n\\| `GPUSHIM_[^\n]*)+" rows "${text}")
  string(REGEX REPLACE "\\[([^]]*)\\]\\([^)]*\\)" "\\1" rows "${rows}")
  string(REGEX REPLACE "`([^`]*)`" "\\\\fB\\1\\\\fR" rows "${rows}")
  string(REGEX REPLACE "\n\\| ([^|]*) \\| ([^|]*) \\| ([^|]*) \\|" "\n.TP\n\\1 (\\2)\n\\\\&\\3." VARIABLES "${rows}")
  configure_file(docs/gpushim.1.in ${output} @ONLY)
endfunction()
write_man_page(${generated}/gpushim.1)
install(FILES ${generated}/gpushim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

install(CODE "set(libdir [[${CMAKE_INSTALL_LIBDIR}]])")
install(SCRIPT cmake/UpdateLoaderCache.cmake)
