#include "sim/replay/wrong_sums.h"

#include "sim/config/table.h"

enum { SMALLEST_GROUP = 12, FEW_VALUES = 12, SMALL_BYTES = 64, SMALL_ROUNDED_VALUES = 4096 };

/* `rounds` says that the wire is narrower than the values or their sums. */
static bool was_hit(const char *algorithm, double group_size, double bytes, bool rounds) {
    if (group_size < SMALLEST_GROUP) return false;
    if (podsim_key_is_among(algorithm, "recursive_doubling latency_optimal"))
        return bytes < (rounds ? SMALL_ROUNDED_VALUES * (double)sizeof(float) : SMALL_BYTES);
    return podsim_key_is_among(algorithm, "halving_doubling torus multicolor_torus nested_rings") &&
           bytes <= FEW_VALUES * (double)sizeof(double);
}

podsim_status podsim_may_have_wrong_sums(podsim_h5_file *stored, const podsim_provenance *made_by,
                                         const podsim_training *training, bool *out,
                                         podsim_error *err) {
    const char *release = made_by->last_release.text;
    int64_t format;
    *out = false;
    PODSIM_TRY(podsim_h5_get_int(stored, "/", "format_version", &format, err));
    if (*release ? strncmp(release, "1.", 2) != 0 : format != 1) return PODSIM_OK;

    podsim_status status;
    podsim_arena arena = {0};
    podsim_h5_strings algorithms;
    PODSIM_CHECK(
        podsim_h5_load_strings(stored, "/collectives/algorithm", &arena, &algorithms, err));
    podsim_h5_shape shape = PODSIM_H5_SHAPE(algorithms.count);
    double *sizes = PODSIM_NEW(&arena, double, algorithms.count);
    double *bytes = PODSIM_NEW(&arena, double, algorithms.count);
    PODSIM_CHECK(sizes && bytes ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    PODSIM_CHECK(
        podsim_h5_read(stored, "/collectives/group_size", PODSIM_FLOAT64, shape, sizes, err));
    PODSIM_CHECK(podsim_h5_read(stored, "/collectives/bytes", PODSIM_FLOAT64, shape, bytes, err));
    const podsim_tasks_spec *types = &training->tasks->spec;
    bool rounds =
        types->wire_type != types->sum_type || types->wire_type != training->model->frame.carrier;
    for (int64_t i = 0; i < algorithms.count; i++)
        *out |= was_hit(algorithms.items[i], sizes[i], bytes[i], rounds);
done:
    podsim_arena_release(arena);
    return status;
}
