#include "topology/spelling.h"

#include <stdlib.h>

#include "topology/faults.h"
#include "topology/pod.h"

const char *const podsim_axis_names[PODSIM_COORDINATES] = {"x", "y", "z", "core"};
const char *const podsim_port_names[PODSIM_PORTS] = {"+x", "-x", "+y", "-y", "+z", "-z"};

/* Without printf, since a listing spells millions of these. */
podsim_spelling podsim_spell_integers(const int32_t *values, int32_t count, const char *separator) {
    podsim_spelling spelling = {""};
    char *end = spelling.text;
    const char *last_start = spelling.text + sizeof spelling.text - sizeof ", -2147483648...";
    for (int32_t i = 0; i < count; i++) {
        if (end > last_start) {
            memcpy(end, "...", sizeof "...");
            break;
        }
        char digits[10];
        int length = 0;
        for (int64_t rest = llabs(values[i]); rest || !length; rest /= 10)
            digits[length++] = (char)('0' + rest % 10);
        for (const char *next = separator; i && *next; next++) *end++ = *next;
        if (values[i] < 0) *end++ = '-';
        while (length) *end++ = digits[--length];
    }
    return spelling;
}

podsim_spelling podsim_spell_coordinates(const int32_t *values, int32_t count) {
    return podsim_spell_integers(values, count, ",");
}

podsim_spelling podsim_spell_shape(const int32_t *dims, int32_t rank) {
    podsim_spelling spelling = {""};
    PODSIM_APPEND_TEXT(spelling.text, "[%s]", podsim_spell_integers(dims, rank, ", ").text);
    return spelling;
}

podsim_spelling podsim_spell_extent(const podsim_chip *chip, const int32_t extent[PODSIM_AXES]) {
    return podsim_spell_integers(extent, chip->torus_rank == 2 && extent[2] == 1 ? 2 : PODSIM_AXES,
                                 "x");
}

podsim_spelling podsim_spell_chip(const podsim_pod *pod, int32_t chip) {
    const int32_t *at = pod->sites[chip].at;
    const int32_t place[] = {at[0], at[1], at[2], podsim_pod_slice_of_chip(pod, chip)};
    return podsim_spell_integers(place, PODSIM_AXES + (pod->spec.slices > 1), ",");
}

podsim_spelling podsim_spell_core(const podsim_pod *pod, int32_t core) {
    int32_t place[PODSIM_PLACE_FIELDS];
    podsim_core_place(pod, core, place);
    return podsim_spell_integers(place, PODSIM_COORDINATES + (pod->spec.slices > 1), ",");
}

podsim_spelling podsim_spell_fault(const podsim_fault *fault) {
    podsim_spelling spelling = podsim_spell_coordinates(fault->chip, PODSIM_AXES);
    if (podsim_fault_is_on_core(fault->kind)) PODSIM_APPEND_TEXT(spelling.text, ",%d", fault->part);
    if (fault->slice) PODSIM_APPEND_TEXT(spelling.text, ",%d", fault->slice);
    if (podsim_fault_is_on_link(fault->kind) && fault->part >= 0 && fault->part < PODSIM_PORTS)
        PODSIM_APPEND_TEXT(spelling.text, ":%s", podsim_port_names[fault->part]);
    if (podsim_fault_has_speed(fault->kind)) PODSIM_APPEND_TEXT(spelling.text, "=%g", fault->speed);
    return spelling;
}
