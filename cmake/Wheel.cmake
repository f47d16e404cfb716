# What the Python package holds beside its sources. A wheel has no links, so it gets the library under its bare name.
# The run path leads to NVIDIA's wheels in the same site-packages.
set(nvidia $ORIGIN/../../nvidia)
set_target_properties(gpushim PROPERTIES INSTALL_RPATH "${nvidia}/cu13/lib;${nvidia}/cublas/lib;${nvidia}/cusolver/lib")
target_link_options(gpushim PRIVATE LINKER:--enable-new-dtags) # so that LD_LIBRARY_PATH comes first

install(TARGETS gpushim gpushim_command
  LIBRARY DESTINATION lib COMPONENT wheel
  RUNTIME DESTINATION bin COMPONENT wheel)
write_julia_script(wheel/gpushim.jl ../../lib/libgpushim.so)
install(FILES ${PROJECT_BINARY_DIR}/wheel/gpushim.jl DESTINATION share/gpushim COMPONENT wheel)
install(DIRECTORY shim/include/ DESTINATION include COMPONENT wheel FILES_MATCHING PATTERN *.h)
