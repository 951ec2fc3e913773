# libpodsim, what its users build against, the examples, and the Debian package of it all.

# The library is the three lower layers. Only what a public header marks PODSIM_API is exported.
set(layers podsim_replica podsim_topology podsim_kernels)
file(CONFIGURE OUTPUT library.c CONTENT "#include <podsim/error.h>\n") # A target needs a source.
add_library(libpodsim SHARED ${PROJECT_BINARY_DIR}/library.c)
target_link_libraries(libpodsim PRIVATE ${layers})
list(JOIN layers , whole_archives)
set_target_properties(libpodsim PROPERTIES
  LINK_LIBRARY_OVERRIDE WHOLE_ARCHIVE,${whole_archives}
  OUTPUT_NAME podsim
  EXPORT_NAME podsim
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})
# What no public function reaches is left out, such as the program's call of MPI_Finalize.
target_compile_options(podsim_replica PRIVATE -ffunction-sections)
target_link_options(libpodsim PRIVATE LINKER:--gc-sections)
if(NOT PODSIM_SANITIZE) # Clang leaves a sanitizer's functions for the program to supply.
  target_link_options(libpodsim PRIVATE LINKER:--no-undefined)
endif()

install(TARGETS libpodsim EXPORT podsim-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/podsim TYPE INCLUDE PATTERN internal EXCLUDE)
install(DIRECTORY configs docs/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/podsim)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)

# Debian's Python looks here under the prefix /usr, whatever its version. Elsewhere, use pip.
install(DIRECTORY sim/python/podsim DESTINATION lib/python3/dist-packages
        PATTERN __pycache__ EXCLUDE)

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/podsim)
write_basic_package_version_file(podsim-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT podsim-targets NAMESPACE podsim:: DESTINATION ${package_dir})
install(FILES .cmake/podsim-config.cmake ${PROJECT_BINARY_DIR}/podsim-config-version.cmake
        DESTINATION ${package_dir})

# Paths start at the file's own folder, so that the installation can be moved.
file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR}
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(.cmake/podsim.pc.in podsim.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/podsim.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The podsim developers")
set(CPACK_PACKAGE_DESCRIPTION "Shows where replicas land on a TPU pod, how long their collectives take,
and what numbers come out. Has the program, the C library, the Python package and examples.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "dataset-fashion-mnist, libopenmpi-dev, python3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "hdf5-tools, python3-h5py")
include(CPack)
