# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_PODSIM_IS_INSTALLED && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(podsim_examples LANGUAGES C)

find_package(podsim REQUIRED)

foreach(example price_layouts price_step batch_norm_step)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE podsim::podsim)
endforeach()
