/* Axes, ports, shapes and faults, spelled as the flags take them. */
#pragma once

#include <podsim/internal/text.h>
#include <podsim/pod.h>

typedef struct {
    char text[96];
} podsim_spelling;

extern const char *const podsim_axis_names[PODSIM_COORDINATES]; /* x, y, z, core */
extern const char *const podsim_port_names[PODSIM_PORTS];       /* +x, -x, ... */

/* "4x4x8" for the separator "x", which has at most two letters. Cut short with "..." if need be. */
podsim_spelling podsim_spell_integers(const int32_t *values, int32_t count, const char *separator);
/* "1,0,0,1" */
podsim_spelling podsim_spell_coordinates(const int32_t *values, int32_t count);
/* "[28, 28, 1]" */
podsim_spelling podsim_spell_shape(const int32_t *dims, int32_t rank);
/* "4x4x8"; or "4x4" for a flat shape of a chip whose torus has two axes. */
podsim_spelling podsim_spell_extent(const podsim_chip *chip, const int32_t extent[PODSIM_AXES]);
/* "1,0,0" and "1,0,0,1". On a pod of several slices, the slice follows as one more number. */
podsim_spelling podsim_spell_chip(const podsim_pod *pod, int32_t chip);
podsim_spelling podsim_spell_core(const podsim_pod *pod, int32_t core);
/* "1,0,0,1" for a core, "1,0,0" for a chip and "1,0,0:+x" for a link; then "=0.1" if it is slow. A
 * slice other than 0 follows the coordinates. */
podsim_spelling podsim_spell_fault(const podsim_fault *fault);

/* The ending of a noun that follows this count. */
static inline const char *podsim_plural(int64_t count) {
    return count == 1 ? "" : "s";
}
