# `cpack --config build/CPackConfig.cmake` makes a .deb of the installed tree, under /usr.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gpuvp project" CACHE STRING "The .deb's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "Runs an unmodified CUDA program, the driver under it and the hardware under that.
Its GPU and NVMe controller are also TLM-2.0 modules for other platforms.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                                WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)

# Shared libraries are found by dpkg-shlibdeps. A static library is good for one version of SystemC alone.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfdt-dev, libsystemc-dev")
if(gpuvp_systemc_version)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS
         " (>= ${gpuvp_systemc_version}), libsystemc-dev (<< ${gpuvp_systemc_version}.1)")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake (>= 3.25), g++, make")
if(GPUVP_SOFTWARE)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", clang-19, g++-riscv64-linux-gnu")
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", gdb-multiarch, gtkwave")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS slurm-client)
endif()

include(CPack)
