#include "sim/replay/wrong_sums.h"

#include "sim/config/table.h"

enum { SMALLEST_GROUP = 12, FEW_VALUES = 12, SMALL_BYTES = 64, SMALL_ROUNDED_VALUES = 4096 };
/* The metrics of a model without batch norm, which are the loss and a count. */
enum { LOSS_BYTES = 2 * sizeof(double) };

/* `small_bytes` is where the buffers that recursive doubling hit end. */
static bool was_hit(const char *algorithm, double group_size, double bytes, double small_bytes) {
    if (group_size < SMALLEST_GROUP) return false;
    if (podsim_key_is_among(algorithm, "recursive_doubling latency_optimal"))
        return bytes < small_bytes;
    return podsim_key_is_among(algorithm, "halving_doubling torus multicolor_torus nested_rings") &&
           bytes <= FEW_VALUES * (double)sizeof(double);
}

static size_t small_gradient_bytes(const podsim_training *training) {
    if (!training) return SMALL_ROUNDED_VALUES * sizeof(double);
    const podsim_payload *types = &training->tasks->spec.gradients;
    bool rounds = types->wire_type != types->sum_type || types->wire_type != types->carrier;
    return rounds ? SMALL_ROUNDED_VALUES * podsim_dtype_bytes(types->wire_type) : SMALL_BYTES;
}

podsim_status podsim_find_suspect_sums(podsim_h5_file *stored, const podsim_provenance *made_by,
                                       const podsim_training *training, podsim_suspect_sums *out,
                                       podsim_error *err) {
    const char *release = made_by->last_release.text;
    int64_t format;
    *out = PODSIM_SUSPECT_NONE;
    PODSIM_TRY(podsim_h5_get_int(stored, "/", "format_version", &format, err));
    if (*release ? strncmp(release, "1.", 2) != 0 : format != 1) return PODSIM_OK;

    podsim_status status;
    podsim_arena arena = {0};
    podsim_h5_strings names, algorithms;
    PODSIM_CHECK(podsim_h5_load_strings(stored, "/collectives/name", &arena, &names, err));
    PODSIM_CHECK(
        podsim_h5_load_strings(stored, "/collectives/algorithm", &arena, &algorithms, err));
    podsim_h5_shape shape = PODSIM_H5_SHAPE(algorithms.count);
    double *sizes = PODSIM_NEW(&arena, double, algorithms.count);
    double *bytes = PODSIM_NEW(&arena, double, algorithms.count);
    PODSIM_CHECK(sizes && bytes ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    PODSIM_CHECK(
        podsim_h5_read(stored, "/collectives/group_size", PODSIM_FLOAT64, shape, sizes, err));
    PODSIM_CHECK(podsim_h5_read(stored, "/collectives/bytes", PODSIM_FLOAT64, shape, bytes, err));
    for (int64_t i = 0; i < PODSIM_MIN(names.count, algorithms.count); i++) {
        /* Only the gradients travel in the wire type. */
        size_t small_bytes =
            strcmp(names.items[i], "gradients") == 0 ? small_gradient_bytes(training) : SMALL_BYTES;
        if (!was_hit(algorithms.items[i], sizes[i], bytes[i], (double)small_bytes)) continue;
        bool is_loss = strcmp(names.items[i], "metrics") == 0 && bytes[i] <= LOSS_BYTES;
        *out = PODSIM_MAX(*out, is_loss ? PODSIM_SUSPECT_LOSS : PODSIM_SUSPECT_VARIABLES);
    }
done:
    podsim_arena_release(arena);
    return status;
}
