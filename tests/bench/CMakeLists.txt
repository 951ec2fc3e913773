add_executable(podsim-bench bench.c)
target_link_libraries(podsim-bench PRIVATE podsim_sim)
set_target_properties(podsim-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
