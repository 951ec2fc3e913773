#include "sim/machine/figures.h"

#include <ctype.h>

#include "sim/config/table.h"
#include "topology/chip.h"

#define FIELD(field) offsetof(podsim_chip, field), sizeof((podsim_chip *)0)->field
#define FIGURE(kind, field)                                                                        \
    { #field, PODSIM_FIGURE_##kind, FIELD(field), false }
#define OPTIONAL_FIGURE(kind, field)                                                               \
    { #field, PODSIM_FIGURE_##kind, FIELD(field), true }

const podsim_figure podsim_figures[] = {
    OPTIONAL_FIGURE(TEXT, name),
    OPTIONAL_FIGURE(TEXT, alias),
    FIGURE(INT, cores),
    FIGURE(INT, tensor_cores),
    FIGURE(INT, torus_rank),
    FIGURE(SHAPE, pod_shape),
    FIGURE(SHAPE, host_shape),
    FIGURE(INT, wrap_rule),
    OPTIONAL_FIGURE(TEXT, slices),
    FIGURE(REAL, peak_flops),
    FIGURE(REAL, hbm_bytes),
    FIGURE(REAL, hbm_bandwidth),
    FIGURE(INT, mxu_side),
    FIGURE(REAL, link_bandwidth),
    FIGURE(REAL, link_efficiency),
    FIGURE(REAL, core_bandwidth),
    FIGURE(REAL, hop_latency),
    FIGURE(REAL, launch_overhead),
    OPTIONAL_FIGURE(BOOL, measured),
    OPTIONAL_FIGURE(INT, single_host_chips),
    OPTIONAL_FIGURE(REAL, host_bandwidth),
    OPTIONAL_FIGURE(REAL, dcn_bandwidth),
    OPTIONAL_FIGURE(REAL, dcn_efficiency),
    OPTIONAL_FIGURE(REAL, dcn_latency),
    OPTIONAL_FIGURE(REAL, price),
    OPTIONAL_FIGURE(REAL, int8_speedup),
    OPTIONAL_FIGURE(REAL, fp8_speedup),
    OPTIONAL_FIGURE(REAL, mxu_efficiency),
    OPTIONAL_FIGURE(REAL, ragged_efficiency),
    OPTIONAL_FIGURE(REAL, attention_efficiency),
    OPTIONAL_FIGURE(REAL, hbm_efficiency),
    OPTIONAL_FIGURE(REAL, kernel_overhead),
    OPTIONAL_FIGURE(REAL, fill_bytes),
    OPTIONAL_FIGURE(REAL, softmax_passes),
    OPTIONAL_FIGURE(REAL, score_bytes),
    OPTIONAL_FIGURE(REAL, gather_overhead),
    OPTIONAL_FIGURE(REAL, activation_passes),
    OPTIONAL_FIGURE(REAL, weight_passes),
    OPTIONAL_FIGURE(REAL, collective_overlap),
    OPTIONAL_FIGURE(REAL, slice_lag),
    OPTIONAL_FIGURE(REAL, step_error),
    OPTIONAL_FIGURE(INT, measured_steps),
    {0},
};

extern const podsim_section podsim_chip_section;

const podsim_setting *podsim_figure_setting(const podsim_figure *figure) {
    const podsim_setting *row = podsim_chip_section.settings.rows;
    while (strcmp(podsim_key_within(row->key, "chip"), figure->name) != 0) row++;
    return row;
}

podsim_status podsim_figure_set_text(const podsim_figure *figure, const char *text,
                                     podsim_chip *chip, podsim_error *err) {
    const char *key = podsim_figure_setting(figure)->key;
    size_t length = strlen(text);
    if (length >= figure->bytes)
        return PODSIM_REFUSE(err, key, "'%.40s...' is longer than the limit of %zu characters",
                             text, figure->bytes - 1);
    for (const char *letter = text; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr(" ._-", *letter))
            return PODSIM_REFUSE(err, key,
                                 "'%s' may hold only letters, digits, spaces, dots, hyphens and "
                                 "underscores",
                                 text);
    memcpy((char *)chip + figure->offset, text, length + 1);
    return PODSIM_OK;
}

static podsim_status set_shape(const char *key, podsim_ints given, int32_t shape[PODSIM_AXES],
                               podsim_error *err) {
    if (given.count < 1 || given.count > PODSIM_AXES)
        return PODSIM_REFUSE(err, key, "a shape has 1 to 3 sides, not %d", given.count);
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        shape[axis] = axis < given.count ? given.items[axis] : 1;
    return PODSIM_OK;
}

static bool is_set(const podsim_figure *figure, const void *given) {
    switch (figure->kind) {
    case PODSIM_FIGURE_TEXT: return *(const char *const *)given;
    case PODSIM_FIGURE_SHAPE: return ((const podsim_ints *)given)->items;
    case PODSIM_FIGURE_REAL: return !isnan(*(const double *)given);
    default: return *(const int32_t *)given != PODSIM_UNSET;
    }
}

static podsim_status override(const podsim_figure *figure, const void *given, podsim_chip *chip,
                              podsim_error *err) {
    void *field = (char *)chip + figure->offset;
    switch (figure->kind) {
    case PODSIM_FIGURE_TEXT:
        return podsim_figure_set_text(figure, *(const char *const *)given, chip, err);
    case PODSIM_FIGURE_SHAPE:
        return set_shape(podsim_figure_setting(figure)->key, *(const podsim_ints *)given, field,
                         err);
    case PODSIM_FIGURE_BOOL: *(bool *)field = *(const int32_t *)given; break;
    default: memcpy(field, given, figure->bytes);
    }
    return PODSIM_OK;
}

/* NULL for a new generation. */
static const podsim_chip *find_base(const podsim_config *config, const podsim_chip *fallback) {
    const podsim_chip *base = NULL;
    podsim_error unknown;
    if (config->pod.slice)
        podsim_chip_find(podsim_slice_generation(config->pod.slice).text, &base, &unknown);
    if (base || !config->chip.name) return base ? base : fallback;
    podsim_chip_find(config->chip.name, &base, &unknown);
    return base;
}

podsim_status podsim_chip_resolve(const podsim_config *config, const podsim_chip *fallback,
                                  podsim_chip *chip, podsim_error *err) {
    const podsim_chip *base = find_base(config, fallback);
    *chip = base ? *base : (podsim_chip){0};
    if (config->chip.name && !podsim_chip_is_called(chip, config->chip.name)) *chip->alias = '\0';
    for (const podsim_figure *figure = podsim_figures; figure->name; figure++) {
        const void *given = (const char *)config + podsim_figure_setting(figure)->offset;
        if (is_set(figure, given))
            PODSIM_TRY(override(figure, given, chip, err));
        else if (!base && !figure->is_optional)
            return PODSIM_REFUSE(err, "chip.name",
                                 "the new chip '%s' lacks %s; give every figure, or start from a "
                                 "generation by naming it, as in pod.slice=v4-8",
                                 chip->name, figure->name);
    }
    /* The timings are of the generation that the chip is called, or else that it starts from. */
    const podsim_chip *timed;
    podsim_error unknown;
    if (podsim_chip_find(chip->name, &timed, &unknown)) timed = base;
    if (timed) chip->measured &= podsim_chips_have_same_links(chip, timed);
    return podsim_chip_check(chip, err);
}
