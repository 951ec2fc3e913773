#include "sim/timing/evidence.h"

#include "sim/machine/figures.h"
#include "topology/chip.h"
#include "topology/pod.h"

/* The first figure that differs from the built-in generation's and bears on time; or NULL. */
static const char *changed_figure(const podsim_chip *chip, const podsim_chip *built_in) {
    for (const podsim_figure *figure = podsim_figures; figure->name; figure++)
        if (figure->kind == PODSIM_FIGURE_REAL && figure->offset != offsetof(podsim_chip, price) &&
            figure->offset != offsetof(podsim_chip, hbm_bytes) &&
            memcmp((const char *)chip + figure->offset, (const char *)built_in + figure->offset,
                   figure->bytes) != 0)
            return figure->name;
    return NULL;
}

void podsim_workload_weigh_evidence(podsim_workload *workload, const podsim_pod *pod,
                                    const char *doubt) {
    const podsim_chip *chip = &pod->spec.chip, *built_in = NULL;
    podsim_error unknown;
    podsim_chip_find(chip->name, &built_in, &unknown);
    const char *changed = built_in ? changed_figure(chip, built_in) : NULL;
    if (!doubt) doubt = podsim_slice_why_hypothetical(&pod->spec);
    if (!doubt && pod->spec.fault_count > 0) doubt = "no measured step has faults";

    if (!built_in || built_in->measured_steps == 0)
        PODSIM_APPEND_TEXT(workload->evidence,
                           "unmeasured: no measured step on %s backs its figures", chip->name);
    else if (changed)
        PODSIM_APPEND_TEXT(workload->evidence,
                           "extrapolated: chip.%s is not that of the measured %s", changed,
                           chip->name);
    else if (doubt)
        PODSIM_APPEND_TEXT(workload->evidence, "extrapolated: %s", doubt);
    else
        PODSIM_APPEND_TEXT(workload->evidence, "calibrated: fitted to %d measured steps on %s",
                           built_in->measured_steps, chip->name);
}
