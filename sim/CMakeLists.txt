find_package(HDF5 REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
pkg_check_modules(SIM_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1 jansson libxxhash liblzf)
# On its own, so that it can come from HDF5's prefix: both load OpenSSL, and must agree on which.
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET GLOBAL libzip)

podsim_add_layer(podsim_sim EXCLUDE "^(cli/main.c$|chip_rows/|reference/)")
target_link_libraries(podsim_sim PUBLIC podsim_replica HDF5::HDF5 ZLIB::ZLIB PkgConfig::LIBZIP
                                        PkgConfig::SIM_LIBRARIES resolv) # The last has base64.
# glibc has iconv, but GNU libiconv's header takes its place if that lies beside HDF5's.
find_library(ICONV_LIBRARY iconv)
if(ICONV_LIBRARY)
  target_link_libraries(podsim_sim PUBLIC ${ICONV_LIBRARY})
endif()

target_compile_definitions(podsim_sim PUBLIC PODSIM_VERSION="${PROJECT_VERSION}")
podsim_embed(podsim_sim podsim_example_files ../configs/example.yaml)
file(GLOB preset_files CONFIGURE_DEPENDS ../configs/models/*.yaml)
podsim_embed(podsim_sim podsim_preset_files ${preset_files})
file(GLOB page_files CONFIGURE_DEPENDS report/page/*)
podsim_embed(podsim_sim podsim_page_files ${page_files})

add_executable(podsim cli/main.c)
target_link_libraries(podsim PRIVATE podsim_sim)
set_target_properties(podsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS podsim)

add_subdirectory(chip_rows)
add_subdirectory(reference)
