/* Checks on a chip's figures, and the shapes that slices of it take. */
#pragma once

#include <podsim/internal/names.h>
#include <podsim/pod.h>

#include "topology/extent.h"
#include "topology/spelling.h"

enum { PODSIM_CUBE_SIDE = 4 }; /* Pods of three axes are cabled from cubes of this many chips. */
enum { PODSIM_MAX_MXU_SIDE = 65536, PODSIM_MAX_STEP_ERROR = 10 };

/* As a chip file spells them, in the order of podsim_wrap_rule. */
podsim_names podsim_wrap_rule_names(void);

/* Refuses a figure that is out of range, blaming its setting. */
podsim_status podsim_chip_check(const podsim_chip *chip, podsim_error *err);

/* Whether this is the chip's name or alias, in any letter case. */
bool podsim_chip_is_called(const podsim_chip *chip, const char *name);

/* Whether all the figures that price a transfer within a slice are equal. */
bool podsim_chips_have_same_links(const podsim_chip *a, const podsim_chip *b);

/* Reads the shape at *cursor, such as "4 x 4 x 8", and moves past it. Omitted axes are 1. */
bool podsim_extent_read(const char **cursor, int32_t extent[PODSIM_AXES]);

/* Entry `index` of the chip's `slices`, which its full pod follows. False past that. */
bool podsim_chip_slice(const podsim_chip *chip, int32_t index, int32_t extent[PODSIM_AXES]);

/* The generation that a slice's name starts with. */
podsim_spelling podsim_slice_generation(const char *slice);
/* Whether it is more than a generation. */
bool podsim_slice_has_shape(const char *slice);

/* "v4-128" if that means this shape; otherwise "v4:4x4x16". */
podsim_spelling podsim_slice_name(const podsim_chip *chip, const int32_t extent[PODSIM_AXES]);

/* Why the generation has no slice of this shape and wiring; or NULL if it has one. */
const char *podsim_slice_why_hypothetical(const podsim_pod_spec *spec);

/* A healthy pod of this shape, wrapped by the chip's rule. */
podsim_pod_spec podsim_slice_spec(const podsim_chip *chip, const int32_t extent[PODSIM_AXES]);
