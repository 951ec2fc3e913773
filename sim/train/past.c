#include "sim/train/past.h"

#include <podsim/internal/fail.h>
#include <podsim/kernels.h>

#include "sim/result/host.h"

podsim_status podsim_past_read(podsim_h5_file *stored, podsim_past *past, podsim_error *err) {
    podsim_host_name cpu, isa;
    double several_cpus = 0;
    *past = (podsim_past){0};
    PODSIM_TRY(podsim_h5_read_optional(stored, "/host/wall_seconds", &past->wall_seconds, err));
    PODSIM_TRY(podsim_h5_read_optional(stored, "/host/several_cpus", &several_cpus, err));
    PODSIM_TRY(podsim_host_read_name(stored, "/host/cpu", &cpu, err));
    PODSIM_TRY(podsim_host_read_name(stored, "/host/instruction_set", &isa, err));
    if (!*cpu.text || !*isa.text)
        past->cpu = PODSIM_CPU_UNKNOWN;
    else if (several_cpus != 0 || strcmp(cpu.text, podsim_host_cpu().text) != 0 ||
             strcmp(isa.text, podsim_isa_name(podsim_isa_get())) != 0)
        past->cpu = PODSIM_CPU_OTHER;
    return PODSIM_OK;
}
