cmake_minimum_required(VERSION 3.25)
project(podsim VERSION 2.0.0 DESCRIPTION "A distributed TPU-pod simulator" LANGUAGES C)

option(PODSIM_WERROR "Treat warnings as errors" OFF)
set(PODSIM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # On clusters, MPI and HDF5 are seldom in /usr/lib.

# Contraction would make the bits of a result depend on the instruction set.
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -ffp-contract=off
                    $<$<BOOL:${PODSIM_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)
include_directories(include .)

if(PODSIM_SANITIZE)
  add_compile_options(-fsanitize=${PODSIM_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1 -UNDEBUG)
  add_link_options(-fsanitize=${PODSIM_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
include(GNUInstallDirs)
include(.cmake/embed.cmake)

# One layer of the architecture: every source under the calling folder, less those that match
# EXCLUDE. A new file needs no mention here.
function(podsim_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" EXCLUDE "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
  if(layer_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${layer_EXCLUDE})
  endif()
  add_library(${name} STATIC ${sources})
endfunction()

foreach(layer topology kernels replica sim)
  add_subdirectory(${layer})
endforeach()

add_subdirectory(tests/bench)
include(.cmake/install.cmake)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
