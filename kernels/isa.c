/* Which instruction set the kernels use. */
#include <podsim/kernels.h>

#include <stdatomic.h>

#include "kernels/names.h"

static const char *const names[] = {
    [PODSIM_ISA_BASELINE] = "baseline", [PODSIM_ISA_AVX2] = "avx2", [PODSIM_ISA_AVX512] = "avx512"};

static _Atomic podsim_isa in_use;

__attribute__((constructor)) static void start_with_the_best(void) {
    in_use = podsim_isa_best();
}

const char *podsim_isa_name(podsim_isa isa) {
    return names[isa];
}

podsim_names podsim_isa_names(void) {
    return PODSIM_NAMES(names);
}

podsim_status podsim_isa_parse(const char *name, podsim_isa *isa, podsim_error *err) {
    int index;
    PODSIM_TRY(podsim_names_find(podsim_isa_names(), "instruction set", name, &index, err));
    *isa = (podsim_isa)index;
    return PODSIM_OK;
}

/* These are the flags in CMakeLists.txt, but for F16C, which is older than AVX2. */
podsim_isa podsim_isa_best(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return PODSIM_ISA_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return PODSIM_ISA_AVX2;
#endif
    return PODSIM_ISA_BASELINE;
}

podsim_isa podsim_isa_get(void) {
    return in_use;
}

podsim_status podsim_isa_set(podsim_isa isa, podsim_error *err) {
    podsim_isa best = podsim_isa_best();
    if ((unsigned)isa > (unsigned)best)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "this processor's widest instruction set is %s",
                           names[best]);
    in_use = isa;
    return PODSIM_OK;
}
