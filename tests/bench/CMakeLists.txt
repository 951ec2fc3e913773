add_executable(podsim-bench bench.c)
target_link_libraries(podsim-bench PRIVATE podsim_sim)
add_executable(podsim-bench-hlo hlo_reader.c)
target_link_libraries(podsim-bench-hlo PRIVATE podsim_sim)
add_dependencies(podsim-bench podsim-bench-hlo)
set_target_properties(podsim-bench podsim-bench-hlo
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# compare.py builds this with SimGrid's compiler. The target only tells the linter its flags.
add_library(simgrid_all_reduce OBJECT EXCLUDE_FROM_ALL simgrid_all_reduce.c)
target_link_libraries(simgrid_all_reduce PRIVATE MPI::MPI_C)
