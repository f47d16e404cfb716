# CPack runs this on the staged files, to add what only Debian wants.
set(usr ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})

string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
set(changelog ${usr}/share/doc/gpushim/changelog)
file(WRITE ${changelog} "gpushim (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
  "  * Built from the source of version ${CPACK_PACKAGE_VERSION}.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")
file(GLOB_RECURSE page ${usr}/gpushim.1)
execute_process(COMMAND gzip -9n ${page} ${changelog} COMMAND_ERROR_IS_FATAL ANY)

file(WRITE ${usr}/share/lintian/overrides/gpushim [[
# LD_PRELOAD=libgpushim.so is how users run it, so the link belongs to no -dev package.
gpushim: link-to-shared-library-in-wrong-package
# The command is of no use without the library, so one package holds both.
gpushim: package-name-doesnt-match-sonames
]])

# A cross-compiler's pkg-config looks only in the architecture's folder.
if(EXISTS ${usr}/lib/pkgconfig/gpushim.pc)
  file(READ ${usr}/lib/pkgconfig/gpushim.pc text)
  string(REPLACE [[${pcfiledir}/..]] [[${pcfiledir}/../..]] text "${text}")
  file(WRITE ${usr}/lib/${CPACK_GPUSHIM_MULTIARCH}/pkgconfig/gpushim.pc "${text}")
  file(REMOVE_RECURSE ${usr}/lib/pkgconfig)
endif()

# Asked to do this, or to write shlibs, CPack would add scripts that call ldconfig, which is the trigger's job.
file(GLOB_RECURSE binaries ${usr}/bin/gpushim ${usr}/libgpushim.so.*.*)
file(WRITE ${CPACK_TOPLEVEL_DIRECTORY}/debian/control "") # which dpkg-shlibdeps demands
execute_process(COMMAND dpkg-shlibdeps -O ${binaries} WORKING_DIRECTORY ${CPACK_TOPLEVEL_DIRECTORY}
  OUTPUT_VARIABLE linked OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "shlibs:Depends=" "${CPACK_DEBIAN_PACKAGE_DEPENDS}, " CPACK_DEBIAN_PACKAGE_DEPENDS "${linked}")

# Readable whatever the umask.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
