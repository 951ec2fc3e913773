#include "topology/chip.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static const podsim_chip chips[] = {
#include "chips.inc" /* A row for each file of configs/chips/. */
};

const podsim_chip *podsim_chips(size_t *count) {
    *count = PODSIM_COUNT_OF(chips);
    return chips;
}

podsim_names podsim_wrap_rule_names(void) {
    static const char *const names[] = {"pod_axes", "whole_cubes", "always", "never"};
    return PODSIM_NAMES(names);
}

bool podsim_chip_is_called(const podsim_chip *chip, const char *name) {
    return *name && (strcasecmp(chip->name, name) == 0 || strcasecmp(chip->alias, name) == 0);
}

bool podsim_chips_have_same_links(const podsim_chip *a, const podsim_chip *b) {
    return a->link_bandwidth == b->link_bandwidth && a->link_efficiency == b->link_efficiency &&
           a->core_bandwidth == b->core_bandwidth && a->hop_latency == b->hop_latency &&
           a->launch_overhead == b->launch_overhead;
}

podsim_status podsim_chip_find(const char *name, const podsim_chip **out, podsim_error *err) {
    const char *names[PODSIM_COUNT_OF(chips)];
    for (size_t i = 0; i < PODSIM_COUNT_OF(chips); i++) {
        names[i] = chips[i].name;
        if (podsim_chip_is_called(&chips[i], name)) name = names[i];
    }
    int index = 0;
    *out = NULL;
    PODSIM_TRY(podsim_names_find(PODSIM_NAMES(names), "chip generation", name, &index, err));
    *out = &chips[index];
    return PODSIM_OK;
}

static const char *skip_spaces(const char *text) {
    while (isspace((unsigned char)*text)) text++;
    return text;
}

bool podsim_extent_read(const char **cursor, int32_t extent[PODSIM_AXES]) {
    for (int axis = 0; axis < PODSIM_AXES; axis++) extent[axis] = 1;
    const char *text = skip_spaces(*cursor);
    for (int axis = 0; axis < PODSIM_AXES && isdigit((unsigned char)*text); axis++) {
        char *end;
        long long side = strtoll(text, &end, 10);
        extent[axis] = (int32_t)PODSIM_MIN(side, INT32_MAX);
        *cursor = skip_spaces(end);
        if (tolower((unsigned char)**cursor) != 'x') return true;
        text = skip_spaces(*cursor + 1);
    }
    return false;
}

bool podsim_chip_slice(const podsim_chip *chip, int32_t index, int32_t extent[PODSIM_AXES]) {
    const char *cursor = chip->slices;
    for (; podsim_extent_read(&cursor, extent); index--)
        if (index == 0) return true;
    memcpy(extent, chip->pod_shape, sizeof chip->pod_shape);
    return index == 0;
}

static podsim_status check_slices(const podsim_chip *chip, podsim_error *err) {
    int32_t extent[PODSIM_AXES];
    for (const char *cursor = skip_spaces(chip->slices); *cursor;)
        if (!podsim_extent_read(&cursor, extent) || podsim_extent_least(extent) < 1)
            return PODSIM_REFUSE(err, "chip.slices",
                                 "'%s' is not a list of shapes, such as '2x2 4x4 4x8'",
                                 chip->slices);
    return PODSIM_OK;
}

podsim_status podsim_chip_check(const podsim_chip *chip, podsim_error *err) {
    const double tiny = 1e-9, huge = 1e30; /* Far from where a time would overflow. */
    const struct {
        const char *setting;
        double value, low, high;
    } figures[] = {
        {"chip.cores", chip->cores, 1, PODSIM_MAX_CORES_PER_CHIP},
        {"chip.tensor_cores", chip->tensor_cores, 1, PODSIM_MAX_CORES_PER_CHIP},
        {"chip.torus_rank", chip->torus_rank, 2, PODSIM_AXES},
        {"chip.pod_shape", podsim_extent_least(chip->pod_shape), 1, PODSIM_MAX_SIDE},
        {"chip.host_shape", podsim_extent_least(chip->host_shape), 1, PODSIM_MAX_SIDE},
        {"chip.single_host_chips", chip->single_host_chips, 0, PODSIM_MAX_CORES},
        {"chip.wrap_rule", chip->wrap_rule, 0, PODSIM_WRAP_NEVER},
        {"chip.peak_flops", chip->peak_flops, 1, huge},
        {"chip.hbm_bytes", chip->hbm_bytes, 1, huge},
        {"chip.hbm_bandwidth", chip->hbm_bandwidth, 1, huge},
        {"chip.mxu_side", chip->mxu_side, 1, PODSIM_MAX_MXU_SIDE},
        {"chip.link_bandwidth", chip->link_bandwidth, 1, huge},
        {"chip.link_efficiency", chip->link_efficiency, tiny, 1},
        {"chip.core_bandwidth", chip->core_bandwidth, 1, huge},
        {"chip.hop_latency", chip->hop_latency, 0, huge},
        {"chip.launch_overhead", chip->launch_overhead, 0, huge},
        {"chip.host_bandwidth", chip->host_bandwidth, 0, huge},
        {"chip.dcn_bandwidth", chip->dcn_bandwidth, 0, huge},
        {"chip.dcn_efficiency", chip->dcn_efficiency, 0, 1},
        {"chip.dcn_latency", chip->dcn_latency, 0, huge},
        {"chip.price", chip->price, 0, huge},
        {"chip.int8_speedup", chip->int8_speedup, 0, huge},
        {"chip.fp8_speedup", chip->fp8_speedup, 0, huge},
        {"chip.mxu_efficiency", chip->mxu_efficiency, 0, 1},
        {"chip.ragged_efficiency", chip->ragged_efficiency, 0, 1},
        {"chip.attention_efficiency", chip->attention_efficiency, 0, 1},
        {"chip.hbm_efficiency", chip->hbm_efficiency, 0, 1},
        {"chip.kernel_overhead", chip->kernel_overhead, 0, huge},
        {"chip.fill_bytes", chip->fill_bytes, 0, huge},
        {"chip.softmax_passes", chip->softmax_passes, 0, huge},
        {"chip.score_bytes", chip->score_bytes, 0, huge},
        {"chip.gather_overhead", chip->gather_overhead, 0, huge},
        {"chip.activation_passes", chip->activation_passes, 0, huge},
        {"chip.weight_passes", chip->weight_passes, 0, huge},
        {"chip.collective_overlap", chip->collective_overlap, 0, 1},
        {"chip.slice_lag", chip->slice_lag, 0, 1},
        {"chip.step_error", chip->step_error, 0, PODSIM_MAX_STEP_ERROR},
    };
    for (size_t i = 0; i < PODSIM_COUNT_OF(figures); i++)
        if (!(figures[i].value >= figures[i].low && figures[i].value <= figures[i].high))
            return PODSIM_REFUSE(err, figures[i].setting, "%s must lie between %g and %g, not %g",
                                 figures[i].setting, figures[i].low, figures[i].high,
                                 figures[i].value);
    return check_slices(chip, err);
}
