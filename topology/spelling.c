#include "topology/spelling.h"

#include "topology/faults.h"

const char *const podsim_axis_names[PODSIM_MESH_AXES] = {"x", "y", "z", "core"};
const char *const podsim_port_names[PODSIM_PORTS] = {"+x", "-x", "+y", "-y", "+z", "-z"};

static podsim_spelling join(const int32_t *values, int32_t count, const char *separator) {
    podsim_spelling spelling = {""};
    for (int32_t i = 0; i < count; i++)
        PODSIM_APPEND_TEXT(spelling.text, "%s%d", i ? separator : "", values[i]);
    return spelling;
}

podsim_spelling podsim_spell_coordinates(const int32_t *values, int32_t count) {
    return join(values, count, ",");
}

podsim_spelling podsim_spell_extent(const podsim_chip *chip, const int32_t extent[PODSIM_AXES]) {
    return join(extent, chip->torus_rank == 2 && extent[2] == 1 ? 2 : PODSIM_AXES, "x");
}

podsim_spelling podsim_spell_fault(const podsim_fault *fault) {
    podsim_spelling spelling = podsim_spell_coordinates(fault->chip, PODSIM_AXES);
    if (podsim_fault_is_on_core(fault->kind))
        PODSIM_APPEND_TEXT(spelling.text, ",%d", fault->part);
    else if (podsim_fault_is_on_link(fault->kind) && fault->part >= 0 && fault->part < PODSIM_PORTS)
        PODSIM_APPEND_TEXT(spelling.text, ":%s", podsim_port_names[fault->part]);
    if (podsim_fault_has_speed(fault->kind)) PODSIM_APPEND_TEXT(spelling.text, "=%g", fault->speed);
    return spelling;
}
