cmake_minimum_required(VERSION 3.25)
project(podsim VERSION 1.0.0 DESCRIPTION "A distributed TPU-pod simulator" LANGUAGES C)

option(PODSIM_WERROR "Treat warnings as errors" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Contraction would make the bits of a result depend on the instruction set.
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -ffp-contract=off
                    $<$<BOOL:${PODSIM_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)
include_directories(include .)

find_package(PkgConfig REQUIRED)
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

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
