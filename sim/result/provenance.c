#include "sim/result/provenance.h"

#include <podsim/internal/fail.h>
#include <podsim/kernels.h>

podsim_status podsim_provenance_read(podsim_h5_file *stored, podsim_provenance *out,
                                     podsim_error *err) {
    podsim_host_name cpu, isa;
    double several_cpus = 0;
    *out = (podsim_provenance){0};
    PODSIM_TRY(podsim_h5_read_optional(stored, "/host/several_cpus", &several_cpus, err));
    PODSIM_TRY(podsim_host_read_name(stored, "/host/cpu", &cpu, err));
    PODSIM_TRY(podsim_host_read_name(stored, "/host/instruction_set", &isa, err));
    PODSIM_TRY(podsim_host_read_name(stored, "/host/podsim_version", &out->last_release, err));
    PODSIM_TRY(
        podsim_host_read_name(stored, "/host/first_podsim_version", &out->first_release, err));
    if (!*out->first_release.text) out->first_release = out->last_release;
    if (!*cpu.text || !*isa.text)
        out->cpu = PODSIM_CPU_UNKNOWN;
    else if (several_cpus != 0 || strcmp(cpu.text, podsim_host_cpu().text) != 0 ||
             strcmp(isa.text, podsim_isa_name(podsim_isa_get())) != 0)
        out->cpu = PODSIM_CPU_OTHER;
    return PODSIM_OK;
}

bool podsim_release_is_other(podsim_host_name release) {
    return *release.text && strcmp(release.text, PODSIM_VERSION) != 0;
}
