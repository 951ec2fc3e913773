/* Prints how fast each HLO module is read, from its text in memory to its groups and products. */
#include <math.h>

#include "sim/hlo/program.h"
#include "sim/host/host.h"

enum { RUNS = 20 };

static podsim_status time_reading(const podsim_hlo_module *file, double *best, podsim_error *err) {
    for (int run = 0; run < RUNS; run++) {
        podsim_hlo_module *module;
        podsim_hlo_program *program;
        double start = podsim_host_seconds();
        PODSIM_TRY(podsim_hlo_read_bytes(file->path, file->text, file->text_bytes, &module, err));
        PODSIM_TRY(podsim_hlo_program_create(module, &program, err));
        podsim_hlo_program_destroy(program);
        *best = fmin(*best, podsim_host_seconds() - start);
    }
    return PODSIM_OK;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        podsim_hlo_module *file;
        podsim_error err;
        double seconds = INFINITY;
        if (podsim_hlo_read(argv[i], &file, &err) || time_reading(file, &seconds, &err)) {
            fprintf(stderr, "podsim-bench-hlo: error: %s\n", err.message);
            return EXIT_FAILURE;
        }
        printf("{\"bytes\": %zu, \"seconds\": %.4g}\n", file->text_bytes, seconds);
        podsim_hlo_destroy(file);
    }
    return EXIT_SUCCESS;
}
