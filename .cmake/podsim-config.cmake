# find_package(podsim) defines podsim::podsim. It brings MPI along, which <podsim/mpi.h> needs.
include(CMakeFindDependencyMacro)
find_dependency(MPI)

include(${CMAKE_CURRENT_LIST_DIR}/podsim-targets.cmake)
target_link_libraries(podsim::podsim INTERFACE $<TARGET_NAME_IF_EXISTS:MPI::MPI_C>
                                               $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>)
