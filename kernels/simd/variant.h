/* Every source in this folder is built once for each carrier and instruction set. This header names
 * the build, and joins the builds of a kernel under one function that picks among them.
 *
 * The builds must agree bit for bit. So a multiply-add is fused only where the code says so, and no
 * sum's order may depend on the width of a vector. */
#pragma once

#include <stdint.h>

#include <podsim/kernels.h>

#if PODSIM_CARRIER_BITS == 32
typedef float real;
typedef int32_t real_int;
typedef uint32_t real_bits;
#define CARRIER PODSIM_FLOAT32
#define BY_CARRIER(for_float, for_double) for_float
#else
typedef double real;
typedef int64_t real_int;
typedef uint64_t real_bits;
#define CARRIER PODSIM_FLOAT64
#define BY_CARRIER(for_float, for_double) for_double
#endif

enum { FRACTION_BITS = BY_CARRIER(23, 52), EXPONENT_BIAS = BY_CARRIER(127, 1023) };

/* For helpers that must be inlined into their caller's loop, where their arguments are constants.
 */
#define INLINE static inline __attribute__((always_inline))
/* Arrays of vectors stay in registers only if every loop over them is unrolled. */
#define UNROLLED _Pragma("GCC unroll 16")
#define FOR_UNROLLED(i, count)                                                                     \
    UNROLLED                                                                                       \
    for (int64_t i = 0; (i) < (count); (i)++)
/* Before a loop whose iterations are independent, even if its pointers may alias. */
#define INDEPENDENT _Pragma("omp simd")

#define PASTE(a, b) PASTE_EXPANDED(a, b)
#define PASTE_EXPANDED(a, b) a##b
#define UNPACK(...) __VA_ARGS__

/* This build's own copy of a function. */
#define VARIANT(name) PASTE(name, PODSIM_SUFFIX)

/* Goes in place of a function's head. Its header declares
 *     type name(podsim_dtype carrier, parameters)
 * and the body that follows becomes VARIANT(name)(parameters). */
#define KERNEL(type, name, parameters, arguments)                                                  \
    DISPATCHER(type, name, parameters, arguments)                                                  \
    type VARIANT(name) parameters

/* The one build that defines what must exist only once, such as the dispatchers. */
#define IS_FIRST_BUILD (PODSIM_CARRIER_BITS == 32 && PODSIM_VECTOR_BYTES == 16)

#ifdef __x86_64__
#define BUILDS(X, name) X(name, baseline), X(name, avx2), X(name, avx512)
#else
#define BUILDS(X, name) X(name, baseline)
#endif
#define BOTH_CARRIERS(name, isa) name##_f32_##isa, name##_f64_##isa

#if IS_FIRST_BUILD
#define DISPATCHER(type, name, parameters, arguments)                                              \
    typedef type name##_build parameters;                                                          \
    name##_build BUILDS(BOTH_CARRIERS, name);                                                      \
    type name(podsim_dtype carrier, UNPACK parameters) {                                           \
        static name##_build *const builds[] = {BUILDS(BOTH_CARRIERS, name)};                       \
        return builds[2 * podsim_isa_get() + (carrier == PODSIM_FLOAT64)](UNPACK arguments);       \
    }
#else
#define DISPATCHER(type, name, parameters, arguments)
#endif
