podsim_add_layer(podsim_replica)
target_link_libraries(podsim_replica PUBLIC podsim_topology podsim_kernels PRIVATE MPI::MPI_C)
