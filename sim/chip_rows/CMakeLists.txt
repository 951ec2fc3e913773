# libpodsim's chips come from this program, so it can link none of the layers.
add_executable(podsim-chip-rows main.c ../text/parse.c)
target_link_libraries(podsim-chip-rows PRIVATE PkgConfig::SIM_LIBRARIES m)
