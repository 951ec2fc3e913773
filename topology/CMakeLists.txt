pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

podsim_add_layer(podsim_topology)
target_link_libraries(podsim_topology PUBLIC m PkgConfig::PROTOBUF_C)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_include_directories(podsim_topology SYSTEM PRIVATE ${generated} ${RANDOM123_INCLUDE_DIR})

file(GLOB chips CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/chips/*.yaml)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/chips.inc
  COMMAND podsim-chip-rows ${generated}/chips.inc ${chips}
  DEPENDS podsim-chip-rows ${chips}
  VERBATIM)

add_custom_command(
  OUTPUT ${generated}/topology.pb-c.c ${generated}/topology.pb-c.h
  COMMAND ${PROTOC_C} --c_out=${generated} topology.proto
  DEPENDS topology.proto
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM)
target_sources(podsim_topology PRIVATE ${generated}/chips.inc ${generated}/topology.pb-c.c)
