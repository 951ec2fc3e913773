# Tests are found by name:
#   LAYER/test_*.c        a cmocka program, linked with that layer alone
#   LAYER/test_*_ranks.c  the same, run under mpirun too
#   cli/test_*.py         pytest, driving the built program and reading its files with h5py
# browser/ and install/ need more packages, so ./dev has commands of their own for them.
pkg_check_modules(TEST_LIBRARIES REQUIRED IMPORTED_TARGET cmocka jansson)

function(has_test_modules result python)
  execute_process(COMMAND ${python} -c "import h5py, pytest, yaml" RESULT_VARIABLE failed
                  OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(PODSIM_PYTHON python3 VALIDATOR has_test_modules REQUIRED)

set(mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(podsim_test_support STATIC ${support})
target_link_libraries(podsim_test_support PUBLIC podsim_topology podsim_kernels
                                                 PkgConfig::TEST_LIBRARIES)
target_compile_definitions(podsim_test_support PUBLIC TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

foreach(layer topology kernels replica sim)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/test_*.c)
  foreach(source ${sources})
    cmake_path(GET source STEM stem)
    string(REPLACE test_ ${layer}_ name ${stem})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE podsim_test_support podsim_${layer})
    add_test(NAME ${name} COMMAND ${name})
    if(name MATCHES "_ranks$")
      target_link_libraries(${name} PRIVATE MPI::MPI_C)
      set(rank_counts 2 3 7)
      if(name STREQUAL replica_exact_sums_ranks)
        set(rank_counts 2 3 4 5)
      endif()
      foreach(ranks ${rank_counts})
        add_test(NAME ${name}_${ranks} COMMAND ${MPIEXEC_EXECUTABLE} --oversubscribe -np ${ranks}
                                               $<TARGET_FILE:${name}>)
        # Beside another test, a rank that yields would wait out that test's turn at every message.
        set_tests_properties(${name}_${ranks} PROPERTIES ENVIRONMENT "${mpi_environment}"
                                                         PROCESSORS ${ranks})
      endforeach()
    endif()
  endforeach()
endforeach()

# This one starts MPI even without a launcher, and Open MPI leaks at exit.
set_tests_properties(replica_api_ranks PROPERTIES ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)

file(GLOB scripts CONFIGURE_DEPENDS cli/test_*.py)
foreach(script ${scripts})
  cmake_path(GET script STEM stem)
  string(REPLACE test_ cli_ name ${stem})
  add_test(NAME ${name} COMMAND ${PODSIM_PYTHON} -B -m pytest -q -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "PODSIM=$<TARGET_FILE:podsim>")
endforeach()

# install/ links and runs the examples. Compiled here too, they get this build's warnings and lint.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/examples/*.c)
add_library(podsim_examples OBJECT ${examples})
target_link_libraries(podsim_examples PRIVATE MPI::MPI_C)

add_subdirectory(fuzz)

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT 1800) # A rank that hangs must not hang the suite.
