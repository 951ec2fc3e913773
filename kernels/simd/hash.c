/* xxHash picks its vector code when it is compiled, so each build includes its own. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "kernels/array.h"
#include "kernels/simd/variant.h"

KERNEL(uint64_t, podsim_array_hash, (int64_t count, const void *x, uint64_t seed),
       (count, x, seed)) {
    return XXH3_64bits_withSeed(x, (size_t)count * sizeof(real), seed);
}
