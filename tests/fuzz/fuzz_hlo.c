/* The input is an HLO module. One that is accepted is priced, if it has few devices. */
#include "tests/fuzz/fuzz.h"

#include <math.h>

#include "sim/hlo/job.h"
#include "sim/timing/timeline.h"

enum { MOST_DEVICES = 16, MOST_EXPANDED = 20000 };

static void price(const podsim_hlo_program *program) {
    podsim_config *config;
    podsim_machine *machine;
    podsim_workload workload = {0};
    podsim_timeline *timeline = NULL;
    podsim_error err;
    char slice[32];
    snprintf(slice, sizeof slice, "v5e:%dx1", podsim_hlo_device_count(program));
    fuzz_require(podsim_config_create(&config, &err) == PODSIM_OK);
    fuzz_require(podsim_config_set(config, "pod.slice", slice, "--slice", &err) == PODSIM_OK);
    config->workload.hlo = "fuzz.hlo";
    config->workload.loaded_hlo = (podsim_loaded_hlo){config->workload.hlo, program};
    fuzz_require(podsim_hlo_create_machine(config, &machine, &err) == PODSIM_OK);

    podsim_status status = podsim_hlo_emit(config, machine, &workload, &err);
    /* A refusal is the reader's, with a line, and never the step graph's. */
    fuzz_require(!status ||
                 (status == PODSIM_EINPUT && strstr(err.message, "fuzz.hlo:") == err.message));
    if (!status && !podsim_timeline_create(machine, &workload, "auto", &timeline, &err))
        fuzz_require(timeline->totals.seconds >= 0 && isfinite(timeline->totals.seconds));
    podsim_timeline_destroy(timeline);
    podsim_workload_release(&workload);
    podsim_machine_destroy(machine);
    podsim_config_destroy(config);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    podsim_hlo_module *module;
    podsim_hlo_program *program = NULL;
    podsim_error err;
    podsim_status status = podsim_hlo_read_bytes("fuzz.hlo", data, size, &module, &err);
    if (!status) status = podsim_hlo_program_create(module, &program, &err);
    fuzz_require(!status ||
                 (status == PODSIM_EINPUT && strstr(err.message, "fuzz.hlo") == err.message));
    if (program && podsim_hlo_device_count(program) <= MOST_DEVICES &&
        program->sizes[program->module->entry].instructions <= MOST_EXPANDED)
        price(program);
    podsim_hlo_program_destroy(program);
    return 0;
}
