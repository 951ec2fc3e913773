/* Chooses between oneDNN and podsim's own product, by shape alone. */
#include "kernels/matmul.h"

#include <pthread.h>

#include <dnnl.h>

#include <podsim/internal/integer.h>
#include <podsim/kernels.h>

/* From whichever OpenMP runtime oneDNN was built with; NULL if it has none. */
extern int omp_get_max_threads(void) __attribute__((weak));
extern void omp_set_num_threads(int threads) __attribute__((weak));

static void limit_instruction_set(void) {
#ifdef __x86_64__
    static const dnnl_cpu_isa_t limits[] = {[PODSIM_ISA_BASELINE] = dnnl_cpu_isa_sse41,
                                            [PODSIM_ISA_AVX2] = dnnl_cpu_isa_avx2,
                                            [PODSIM_ISA_AVX512] = dnnl_cpu_isa_avx512_core};
    /* This has no effect if the host program has already used oneDNN, which picks its instruction
     * set only once. */
    dnnl_set_max_cpu_isa(limits[podsim_isa_get()]);
#endif
}

/* Returns the calling thread's setting before. */
static int set_threads(int threads) {
    if (!omp_set_num_threads) return 1;
    int before = omp_get_max_threads();
    omp_set_num_threads(threads);
    return before;
}

/* On one thread, because oneDNN's order of sums changes with their number. */
static bool multiply_in_onednn(const podsim_product *p) {
    static pthread_once_t limited = PTHREAD_ONCE_INIT;
    pthread_once(&limited, limit_instruction_set);
    int threads = set_threads(1);
    dnnl_status_t status =
        dnnl_sgemm(p->a_transposed ? 'T' : 'N', p->b_transposed ? 'T' : 'N', p->rows, p->columns,
                   p->depth, 1, p->a, p->a_transposed ? p->rows : p->depth, p->b,
                   p->b_transposed ? p->depth : p->columns, p->accumulate, p->c, p->columns);
    set_threads(threads);
    return status == dnnl_success;
}

/* oneDNN copies its operands into blocks, which pays only if each is then used many times. */
static bool suits_onednn(const podsim_product *p) {
    return PODSIM_MIN(PODSIM_MIN(p->rows, p->columns), p->depth) >= PODSIM_LEAST_ONEDNN_EXTENT;
}

void podsim_matmul(podsim_dtype carrier, const podsim_product *product) {
    /* oneDNN fails if it cannot allocate its blocks. The direct product needs none. */
    if (carrier == PODSIM_FLOAT32 && suits_onednn(product) && multiply_in_onednn(product)) return;
    podsim_matmul_direct(carrier, product);
}
