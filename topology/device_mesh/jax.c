/* The layout of JAX 0.9's create_device_mesh. It ignores wraparound and twists. Some slices have a
 * fixed order of devices; on the others each mesh axis takes whole physical axes if all can, and
 * parts of them if not. Where 0.9.0 misfactors a size such as 10, this follows later releases. */
#include "topology/chip.h"
#include "topology/device_mesh/layout.h"

/* Fills the mesh row-major with all the devices, each run of which is reordered alike. */
typedef struct {
    bool goes_by_host; /* As jax.devices() does. Otherwise they go by id. */
    int32_t run;
    int32_t order[16];
} fixed_order;

static const fixed_order BY_HOST = {true, 1, {0}};
static const fixed_order HOST_RINGS = {true, 8, {0, 1, 2, 3, 6, 7, 4, 5}};
static const fixed_order SQUARE = {false, 4, {0, 1, 3, 2}};
static const fixed_order FLAT_EIGHT = {false, 8, {0, 1, 2, 3, 7, 6, 5, 4}};
static const fixed_order CUBE = {false, 8, {0, 1, 3, 2, 6, 7, 5, 4}};
static const fixed_order SIXTEEN = {
    false, 16, {0, 1, 2, 3, 7, 6, 5, 9, 10, 11, 15, 14, 13, 12, 8, 4}};

static bool has_axis_of(const podsim_mesh_sizes *sizes, int32_t size) {
    for (int32_t axis = 0; axis < sizes->rank; axis++)
        if (sizes->along[axis] == size) return true;
    return false;
}

static const fixed_order *find_fixed_order(const podsim_pod *pod, const podsim_mesh_sizes *sizes) {
    const podsim_chip *chip = &pod->spec.chip;
    const int32_t x = pod->spec.extent[0], y = pod->spec.extent[1], z = pod->spec.extent[2];
    const int32_t devices = podsim_pod_slice_cores(pod);
    if (podsim_chip_is_called(chip, "v2") || podsim_chip_is_called(chip, "v3"))
        return devices == 8 || sizes->along[sizes->rank - 1] == 8 ? &HOST_RINGS : &BY_HOST;
    if ((podsim_chip_is_called(chip, "v5e") || podsim_chip_is_called(chip, "v6e")) && z == 1) {
        if (devices == 4 && x == 2 && y == 2) return &SQUARE;
        if (devices == 8) return &FLAT_EIGHT;
        if (devices == 16 && x == 4 && y == 4 && has_axis_of(sizes, 16)) return &SIXTEEN;
    }
    if (podsim_chip_is_called(chip, "v5p") && devices == 8 && x == 2 && y == 2) return &CUBE;
    if (podsim_chip_is_called(chip, "tpu7x") && devices % 8 == 0 && devices <= 32 && x <= 2 &&
        y <= 2)
        return &HOST_RINGS;
    return NULL;
}

/* Hosts, and the chips of each, count with x fastest. */
static void list_by_host(const podsim_pod *pod, int32_t *cores) {
    const int32_t *extent = pod->spec.extent, *block = pod->spec.chip.host_shape;
    int32_t hosts[PODSIM_AXES];
    podsim_extent_cover(extent, block, hosts);
    for (int32_t host = 0; host < podsim_extent_volume(hosts); host++) {
        int32_t corner[PODSIM_AXES], own[PODSIM_AXES], at[PODSIM_AXES];
        podsim_extent_split(hosts, host, corner);
        for (int axis = 0; axis < PODSIM_AXES; axis++) {
            corner[axis] *= block[axis];
            own[axis] = PODSIM_MIN(block[axis], extent[axis] - corner[axis]);
        }
        for (int32_t chip = 0; chip < podsim_extent_volume(own); chip++) {
            podsim_extent_split(own, chip, at);
            for (int axis = 0; axis < PODSIM_AXES; axis++) at[axis] += corner[axis];
            for (int32_t core = 0; core < pod->spec.chip.cores; core++)
                *cores++ = podsim_pod_chip_at(pod, at) * pod->spec.chip.cores + core;
        }
    }
}

static void lay_out_in_order(const podsim_pod *pod, const fixed_order *fixed, int32_t *cores) {
    const int32_t devices = podsim_pod_slice_cores(pod);
    for (int32_t core = 0; core < devices; core++) cores[core] = core;
    if (fixed->goes_by_host) list_by_host(pod, cores);
    for (int32_t *run = cores; run < cores + devices; run += fixed->run) {
        int32_t listed[PODSIM_COUNT_OF(fixed->order)];
        memcpy(listed, run, (size_t)fixed->run * sizeof *run);
        for (int32_t i = 0; i < fixed->run; i++) run[i] = listed[fixed->order[i]];
    }
}

/* The sets of physical axes, with x as the highest bit: larger first, then lexicographically. */
static const uint8_t SUBSETS[] = {15, 14, 13, 11, 7, 12, 10, 9, 6, 5, 3, 8, 4, 2, 1};

/* Gives an axis the first set of unused physical axes that has its size. */
static bool take_whole_axes(const int32_t lengths[PODSIM_COORDINATES], int32_t size, unsigned *used,
                            int32_t factors[PODSIM_COORDINATES]) {
    for (size_t i = 0; i < PODSIM_COUNT_OF(SUBSETS); i++) {
        int32_t product = 1;
        for (int physical = 0; physical < PODSIM_COORDINATES; physical++)
            product *= factors[physical] = SUBSETS[i] & 8 >> physical ? lengths[physical] : 1;
        if (SUBSETS[i] & *used || product != size) continue;
        *used |= SUBSETS[i];
        return true;
    }
    for (int physical = 0; physical < PODSIM_COORDINATES; physical++) factors[physical] = 1;
    return size == 1;
}

static bool factor_whole(const podsim_pod *pod, const podsim_mesh_sizes *sizes,
                         podsim_factoring *factoring) {
    int32_t lengths[PODSIM_COORDINATES];
    podsim_slice_core_extent(&pod->spec, lengths);
    unsigned used = 0;
    for (int32_t axis = sizes->rank - 1; axis >= 0; axis--)
        if (!take_whole_axes(lengths, sizes->along[axis], &used, factoring->factors[axis]))
            return false;
    return true;
}

enum { WHOLE_PRODUCT, WHOLE_COUNT, SHARED_PRODUCT, SPLIT_KEYS };

typedef struct {
    int32_t lengths[PODSIM_COORDINATES], left[PODSIM_COORDINATES];
    int32_t best_keys[SPLIT_KEYS], best[PODSIM_COORDINATES];
} split_choice;

/* Keeps the factors with the greatest keys, and of those the last. */
static void consider_split(const int32_t factors[PODSIM_COORDINATES], void *context) {
    split_choice *choice = context;
    int32_t keys[SPLIT_KEYS] = {[WHOLE_PRODUCT] = 1, [SHARED_PRODUCT] = 1};
    for (int physical = 0; physical < PODSIM_COORDINATES; physical++) {
        if (factors[physical] == choice->lengths[physical]) {
            keys[WHOLE_PRODUCT] *= factors[physical];
            keys[WHOLE_COUNT] += factors[physical] > 1;
        }
        if (choice->left[physical] < choice->lengths[physical])
            keys[SHARED_PRODUCT] *= factors[physical];
    }
    for (int key = 0; key < SPLIT_KEYS && keys[key] <= choice->best_keys[key]; key++)
        if (keys[key] < choice->best_keys[key]) return;
    memcpy(choice->best_keys, keys, sizeof keys);
    memcpy(choice->best, factors, sizeof choice->best);
}

static void factor_split(const podsim_pod *pod, const podsim_mesh_sizes *sizes,
                         podsim_factoring *factoring) {
    split_choice choice = {0};
    podsim_slice_core_extent(&pod->spec, choice.lengths);
    podsim_slice_core_extent(&pod->spec, choice.left);
    for (int32_t axis = sizes->rank - 1; axis >= 0; axis--) {
        memset(choice.best_keys, 0, sizeof choice.best_keys);
        podsim_factors_visit(choice.left, sizes->along[axis], consider_split, &choice);
        for (int physical = 0; physical < PODSIM_COORDINATES; physical++)
            choice.left[physical] /= factoring->factors[axis][physical] = choice.best[physical];
    }
}

void podsim_layout_jax(const podsim_pod *pod, const podsim_mesh_sizes *sizes, int32_t *cores,
                       int32_t *scratch) {
    const fixed_order *fixed = find_fixed_order(pod, sizes);
    if (fixed) {
        lay_out_in_order(pod, fixed, cores);
        return;
    }
    podsim_factoring factoring = podsim_factoring_start(sizes->rank);
    if (!factor_whole(pod, sizes, &factoring)) factor_split(pod, sizes, &factoring);
    podsim_layout_factored(pod, &factoring, PODSIM_TRAVERSE_BY_DIGITS, cores, scratch);
}

bool podsim_layout_jax_needs_split(const podsim_pod *pod, const podsim_mesh_sizes *sizes) {
    podsim_factoring factoring;
    return !find_fixed_order(pod, sizes) && !factor_whole(pod, sizes, &factoring);
}
