podsim_add_layer(podsim_kernels EXCLUDE "^simd/")

# oneDNN's own CMake package asks for OpenCL's headers, which podsim has no use for.
find_path(DNNL_INCLUDE_DIR dnnl.h REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)
target_include_directories(podsim_kernels SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
# No function of libpodsim reaches it, so only programs link it.
set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
target_link_libraries(podsim_kernels PUBLIC $<${is_program}:${DNNL_LIBRARY}> m)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
include_directories(SYSTEM ${RANDOM123_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})

# Everything under simd/ is built once for each carrier and instruction set: see simd/variant.h.
set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
endif()
set(baseline_flags -DPODSIM_VECTOR_BYTES=16)
set(avx2_flags -DPODSIM_VECTOR_BYTES=32 -mavx2 -mfma -mf16c)
set(avx512_flags -DPODSIM_VECTOR_BYTES=64 -mfma -mf16c -mavx512f -mavx512bw -mavx512dq -mavx512vl)

file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS simd/*.c)
foreach(isa ${instruction_sets})
  foreach(bits 32 64)
    set(variant podsim_kernels_f${bits}_${isa})
    add_library(${variant} OBJECT ${simd_sources})
    target_compile_options(${variant} PRIVATE ${${isa}_flags} -fno-math-errno -fopenmp-simd)
    target_compile_definitions(${variant} PRIVATE PODSIM_CARRIER_BITS=${bits}
                                                  PODSIM_SUFFIX=_f${bits}_${isa})
    target_sources(podsim_kernels PRIVATE $<TARGET_OBJECTS:${variant}>)
    # The linter would otherwise read every source six times.
    if(NOT variant MATCHES "f32_(baseline|avx512)")
      set_target_properties(${variant} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
  endforeach()
endforeach()
