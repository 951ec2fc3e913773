/* Names of slices, such as v4-128 and v4:4x4x8. */
#include <ctype.h>
#include <inttypes.h>

#include "topology/chip.h"

static bool is_whole_cubes(const int32_t extent[PODSIM_AXES]) {
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        if (extent[axis] % PODSIM_CUBE_SIDE) return false;
    return true;
}

static bool wraps(const podsim_chip *chip, const int32_t extent[PODSIM_AXES], int axis) {
    switch (chip->wrap_rule) {
    case PODSIM_WRAP_POD_AXES:
        return chip->pod_shape[axis] > 1 && extent[axis] >= chip->pod_shape[axis];
    case PODSIM_WRAP_WHOLE_CUBES: return is_whole_cubes(extent);
    default: return chip->wrap_rule == PODSIM_WRAP_ALWAYS;
    }
}

podsim_pod_spec podsim_slice_spec(const podsim_chip *chip, const int32_t extent[PODSIM_AXES]) {
    podsim_pod_spec spec = {.chip = *chip};
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        spec.extent[axis] = extent[axis];
        spec.wrap[axis] = wraps(chip, extent, axis);
    }
    return spec;
}

/* Of the shapes of whole cubes with rising sides up to `most`, the one nearest to a cube. */
static bool find_cubes(const int32_t most[PODSIM_AXES], int64_t chips,
                       int32_t extent[PODSIM_AXES]) {
    int64_t least_sum = INT64_MAX;
    for (int64_t x = PODSIM_CUBE_SIDE; x <= most[0] && x * x * x <= chips; x += PODSIM_CUBE_SIDE)
        for (int64_t y = x; y <= most[1] && x * y * y <= chips; y += PODSIM_CUBE_SIDE) {
            int64_t z = chips / (x * y);
            if (x * y * z != chips || z % PODSIM_CUBE_SIDE || z > most[2]) continue;
            if (x + y + z >= least_sum) continue;
            least_sum = x + y + z;
            extent[0] = (int32_t)x;
            extent[1] = (int32_t)y;
            extent[2] = (int32_t)z;
        }
    return least_sum != INT64_MAX;
}

static int64_t tensor_cores_of(const podsim_chip *chip, const int32_t extent[PODSIM_AXES]) {
    return podsim_size_mul(podsim_extent_volume(extent), chip->tensor_cores);
}

/* The shape that the number in a cloud name stands for. */
static bool find_named(const podsim_chip *chip, int64_t tensor_cores, int32_t extent[PODSIM_AXES]) {
    for (int32_t i = 0; podsim_chip_slice(chip, i, extent); i++)
        if (tensor_cores_of(chip, extent) == tensor_cores) return true;
    int64_t chips = tensor_cores / chip->tensor_cores;
    if (chip->wrap_rule != PODSIM_WRAP_WHOLE_CUBES || tensor_cores % chip->tensor_cores ||
        chips > PODSIM_MIN(podsim_extent_volume(chip->pod_shape), PODSIM_MAX_CORES))
        return false;
    /* Optical switches join the cubes in any shape, even one that is longer than the full pod. */
    const int32_t any[] = {PODSIM_MAX_SIDE, PODSIM_MAX_SIDE, PODSIM_MAX_SIDE};
    return find_cubes(chip->pod_shape, chips, extent) || find_cubes(any, chips, extent);
}

/* Whether a shape is one of those that have a name, with its axes in any order. */
static bool is_listed(const podsim_chip *chip, const int32_t extent[PODSIM_AXES]) {
    int32_t listed[PODSIM_AXES];
    for (int32_t i = 0; podsim_chip_slice(chip, i, listed); i++)
        if (podsim_extent_volume(listed) == podsim_extent_volume(extent) &&
            podsim_extent_least(listed) == podsim_extent_least(extent) &&
            podsim_extent_most(listed) == podsim_extent_most(extent))
            return true;
    return false;
}

const char *podsim_slice_why_hypothetical(const podsim_pod_spec *spec) {
    const podsim_chip *chip = &spec->chip;
    bool has_cubes = chip->wrap_rule == PODSIM_WRAP_WHOLE_CUBES;
    if (chip->torus_rank == 2 && spec->extent[2] > 1)
        return "this generation's chips have no links along z";
    if (podsim_extent_volume(spec->extent) > podsim_extent_volume(chip->pod_shape))
        return "the slice has more chips than a full pod of this generation";
    if (!is_listed(chip, spec->extent) && !(has_cubes && is_whole_cubes(spec->extent)))
        return "this generation has no slice of that shape";
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        if (spec->wrap[axis] && !wraps(chip, spec->extent, axis))
            return "a real slice of that shape lacks these wraparound links";
    return NULL;
}

podsim_spelling podsim_slice_name(const podsim_chip *chip, const int32_t extent[PODSIM_AXES]) {
    podsim_spelling name;
    int32_t named[PODSIM_AXES];
    int64_t number = tensor_cores_of(chip, extent);
    if (find_named(chip, number, named) && memcmp(named, extent, sizeof named) == 0)
        snprintf(name.text, sizeof name.text, "%s-%" PRId64, chip->name, number);
    else
        snprintf(name.text, sizeof name.text, "%s:%.40s", chip->name,
                 podsim_spell_extent(chip, extent).text);
    return name;
}

/* The colon, or else the last hyphen, since a user's chip may have hyphens in its name. */
static const char *find_separator(const char *slice) {
    const char *colon = strchr(slice, ':'), *hyphen = strrchr(slice, '-');
    if (colon) return colon;
    return hyphen ? hyphen : slice + strlen(slice);
}

podsim_spelling podsim_slice_generation(const char *slice) {
    while (isspace((unsigned char)*slice)) slice++;
    const char *end = find_separator(slice);
    while (end > slice && isspace((unsigned char)end[-1])) end--;
    podsim_spelling generation;
    snprintf(generation.text, sizeof generation.text, "%.*s", (int)(end - slice), slice);
    return generation;
}

bool podsim_slice_has_shape(const char *slice) {
    return *find_separator(slice);
}

static podsim_status refuse_number(const char *slice, const podsim_chip *chip, podsim_error *err) {
    char numbers[sizeof chip->slices] = "";
    int32_t extent[PODSIM_AXES];
    int64_t last = 0;
    for (int32_t i = 0; podsim_chip_slice(chip, i, extent); i++) {
        if (tensor_cores_of(chip, extent) == last) continue;
        last = tensor_cores_of(chip, extent);
        PODSIM_APPEND_TEXT(numbers, "%s%s-%" PRId64, i ? ", " : "", chip->name, last);
    }
    if (chip->wrap_rule == PODSIM_WRAP_WHOLE_CUBES)
        PODSIM_APPEND_TEXT(numbers, ", a smaller multiple of %d",
                           PODSIM_CUBE_SIDE * PODSIM_CUBE_SIDE * PODSIM_CUBE_SIDE *
                               chip->tensor_cores);
    return PODSIM_REFUSE(err, "pod.slice",
                         "no slice is named '%.100s'; use one of %s, or any shape in chips, as in "
                         "%s:%s",
                         slice, numbers, chip->name, chip->torus_rank == 2 ? "4x6" : "4x4x6");
}

/* Elsewhere, v6e-256x4 is a common way to write four slices of v6e-256. */
static podsim_status refuse_product(const char *slice, const podsim_chip *chip,
                                    const int32_t numbers[PODSIM_AXES], podsim_error *err) {
    return PODSIM_REFUSE(err, "pod.slice",
                         "'%.100s' could mean %d slices of %s-%d, or one of %dx%d chips; for the "
                         "latter write %s:%dx%d, and for the former pod.slices=%d",
                         slice, numbers[1], chip->name, numbers[0], numbers[0], numbers[1],
                         chip->name, numbers[0], numbers[1], numbers[1]);
}

static int count_sides(const char *shape) {
    int sides = 1;
    for (; *shape; shape++) sides += tolower((unsigned char)*shape) == 'x';
    return sides;
}

podsim_status podsim_pod_spec_from_slice(const char *slice, const podsim_chip *chip,
                                         podsim_pod_spec *spec, podsim_error *err) {
    const char *separator = find_separator(slice), *cursor = separator + (*separator != '\0');
    int32_t extent[PODSIM_AXES];
    if (!podsim_extent_read(&cursor, extent) || *cursor)
        return PODSIM_REFUSE(err, "pod.slice",
                             "'%.100s' is not a slice; give a cloud name such as v4-128, or a "
                             "generation and up to three sides in chips such as v4:4x4x8",
                             slice);
    if (!chip && podsim_chip_find(podsim_slice_generation(slice).text, &chip, err))
        return podsim_error_blame(err, "pod.slice");
    PODSIM_TRY(podsim_chip_check(chip, err));
    int numbers = *separator == '-' ? count_sides(separator) : 0;
    if (numbers == 2) return refuse_product(slice, chip, extent, err);
    if (numbers == 1 && !find_named(chip, extent[0], extent))
        return refuse_number(slice, chip, err);
    *spec = podsim_slice_spec(chip, extent);
    return PODSIM_OK;
}
