#include "sim/sweep/grid.h"

#include "sim/config/resolve.h"
#include "sim/config/table.h"
#include "sim/sweep/shapes.h"
#include "sim/text/affix.h"
#include "sim/text/arena_format.h"
#include "sim/transformer/transformer.h"

static const podsim_source option_source = {.name = "--vary"};

int32_t podsim_sweep_grid_find_axis(const podsim_sweep_grid *grid, const char *key) {
    for (int32_t axis = 0; axis < grid->axis_count; axis++)
        if (strcmp(grid->axes[axis].key, key) == 0) return axis;
    return -1;
}

static podsim_status put_axis(podsim_sweep_grid *grid, podsim_node axis, podsim_error *err) {
    int32_t at = podsim_sweep_grid_find_axis(grid, axis.key);
    if (at < 0) at = grid->axis_count;
    if (at == PODSIM_MAX_SWEEP_AXES)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "a sweep can vary at most %d settings",
                           PODSIM_MAX_SWEEP_AXES);
    if (at < grid->axis_count && grid->axes[at].source == axis.source)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: %s is varied twice; give its values together",
                           axis.source->name, axis.key);
    grid->axes[at] = axis;
    grid->axis_count = PODSIM_MAX(grid->axis_count, at + 1);
    return PODSIM_OK;
}

/* Keys may be dotted, or nested as in the rest of the file. */
static podsim_status put_written_axes(podsim_sweep_grid *grid, const podsim_node *map,
                                      const char *prefix, podsim_error *err) {
    for (int32_t i = 0; i < map->count; i++) {
        podsim_node axis = map->items[i];
        const char *key = podsim_arena_format(podsim_config_arena(grid->base), "%s%s%s", prefix,
                                              *prefix ? "." : "", axis.key);
        if (!key) return PODSIM_OUT_OF_MEMORY(err);
        axis.key = key;

        const podsim_node *given = podsim_config_given(grid->base, key);
        bool is_fixed = given && !given->source->has_lines && axis.source->has_lines;
        if (axis.kind == PODSIM_NODE_MAP)
            PODSIM_TRY(put_written_axes(grid, &axis, key, err));
        else if (!is_fixed)
            PODSIM_TRY(put_axis(grid, axis, err));
    }
    return PODSIM_OK;
}

podsim_status podsim_sweep_grid_start(podsim_config *base, podsim_sweep_grid **out,
                                      podsim_error *err) {
    *out = PODSIM_NEW(podsim_config_arena(base), podsim_sweep_grid, 1);
    if (!*out) return PODSIM_OUT_OF_MEMORY(err);
    (*out)->base = base;
    return base->sweep.vary ? put_written_axes(*out, base->sweep.vary, "", err) : PODSIM_OK;
}

/* A flag's name stands for its setting, also with underscores, as the table heads it. */
static const char *full_key(const char *key) {
    const podsim_setting *row;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++) {
        if (!row->flag || (podsim_key_within(row->key, key) && !row->takes_pairs)) continue;
        const char *dot = strrchr(row->key, '.');
        if (strcmp(row->flag, key) == 0 || (dot && strcmp(dot + 1, key) == 0 && strchr(key, '_')))
            return row->key;
    }
    return key;
}

podsim_status podsim_sweep_grid_vary(podsim_sweep_grid *grid, const char *option,
                                     podsim_error *err) {
    char *key = podsim_arena_text(podsim_config_arena(grid->base), option);
    if (!key) return PODSIM_OUT_OF_MEMORY(err);
    const char *values = podsim_cut_at(key, "=");
    if (!*key || !values || !*values)
        return PODSIM_FAIL(
            err, PODSIM_EINPUT,
            "--vary: expected KEY=A,B, as in --vary model.group_size=2,4, but got '%.100s'",
            option);
    return put_axis(grid,
                    (podsim_node){.kind = PODSIM_NODE_SCALAR,
                                  .key = full_key(key),
                                  .text = values,
                                  .source = &option_source},
                    err);
}

static podsim_status try_value(const podsim_config *base, const char *key, const podsim_node *value,
                               podsim_error *err) {
    podsim_config *config = NULL;
    podsim_status status = podsim_config_copy(base, &config, err);
    if (!status) status = podsim_config_set_node(config, key, value, err);
    podsim_config_destroy(config);
    return status;
}

/* KEY=[A, B] is one value if the setting can hold that list, and otherwise two. */
static bool is_list_of_values(const podsim_sweep_grid *grid, const podsim_node *axis,
                              const podsim_values *values) {
    podsim_error ignored;
    return axis->kind == PODSIM_NODE_SCALAR && values->count == 1 &&
           values->items[0].kind == PODSIM_NODE_LIST &&
           try_value(grid->base, axis->key, &values->items[0], &ignored) != PODSIM_OK;
}

/* In mesh=data=4,tensor=8 the commas belong to the value, so only semicolons part such values. */
static bool is_one_list_of_pairs(const podsim_node *axis) {
    const podsim_setting *row = podsim_setting_find(axis->key);
    return row && row->takes_pairs && axis->kind == PODSIM_NODE_SCALAR && strchr(axis->text, '=') &&
           !strpbrk(axis->text, ";[{\"'");
}

/* Turns the axis as it was written into a plain list. */
static podsim_status spell_out(podsim_sweep_grid *grid, podsim_node *axis, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_arena *arena = podsim_config_arena(grid->base);
    const podsim_sweep_pods pods = {grid->base, grid->axes, grid->axis_count};
    const podsim_setting *row = podsim_setting_find(axis->key);
    const podsim_unit unit = row ? row->unit : PODSIM_UNIT_NONE;
    podsim_values listed = {0}, values = {0};
    const podsim_node alone = {.kind = PODSIM_NODE_LIST, .items = axis, .count = 1};
    PODSIM_CHECK(podsim_values_expand(&listed, is_one_list_of_pairs(axis) ? &alone : axis, unit,
                                      arena, err));
    if (is_list_of_values(grid, axis, &listed)) {
        const podsim_node list = listed.items[--listed.count];
        PODSIM_CHECK(podsim_values_expand(&listed, &list, unit, arena, err));
    }
    for (int64_t i = 0; i < listed.count; i++)
        PODSIM_CHECK(podsim_values_add_shapes(&values, axis->key, &listed.items[i], &pods, err));

    axis->kind = PODSIM_NODE_LIST;
    axis->count = (int32_t)values.count;
    axis->items = podsim_arena_copy(arena, values.items, values.count, sizeof *values.items);
    if (!axis->items || values.failed) status = PODSIM_OUT_OF_MEMORY(err);
done:
    free(listed.items);
    free(values.items);
    return status ? podsim_node_blame_key(axis, axis->key, err) : PODSIM_OK;
}

static podsim_status finish_axis(podsim_sweep_grid *grid, podsim_node *axis, podsim_error *err) {
    PODSIM_TRY(spell_out(grid, axis, err));
    grid->point_count = podsim_size_mul(grid->point_count, axis->count);
    if (grid->point_count > PODSIM_MAX_SWEEP_POINTS) {
        podsim_error_set(err, PODSIM_EINPUT, "",
                         "this makes %s points, but the limit is %s; vary fewer values",
                         podsim_format_count(grid->point_count).text,
                         podsim_format_count(PODSIM_MAX_SWEEP_POINTS).text);
        return podsim_node_blame_key(axis, axis->key, err);
    }
    for (int32_t i = 0; i < axis->count; i++)
        PODSIM_TRY(try_value(grid->base, axis->key, &axis->items[i], err));
    return PODSIM_OK;
}

/* A sweep that looks for the best mesh looks for the best remat policy too, unless it is told one.
 * The policies that auto would pass over fit with more microbatches, or use the host. */
static podsim_status add_remat_axis(podsim_sweep_grid *grid, podsim_error *err) {
    static const char keys[] =
        "workload.transformer.remat workload.transformer.saved workload.transformer.offloaded";
    const podsim_transformer_config *given = &grid->base->workload.transformer;
    bool is_told = given->remat != PODSIM_UNSET || given->saved.items || given->offloaded.items;
    for (int32_t axis = 0; axis < grid->axis_count; axis++)
        is_told |= podsim_key_is_among(grid->axes[axis].key, keys);
    if (is_told || !grid->base->sweep.fold || !podsim_config_has_transformer(grid->base))
        return PODSIM_OK;
    PODSIM_TRY(podsim_sweep_grid_vary(grid, "remat=auto,none,offload_qkv", err));
    return finish_axis(grid, &grid->axes[grid->axis_count - 1], err);
}

static podsim_status find_mean_axis(podsim_sweep_grid *grid, podsim_error *err) {
    const char *key = grid->base->sweep.mean_over;
    grid->mean_axis = key ? podsim_sweep_grid_find_axis(grid, full_key(key)) : -1;
    if (!key || grid->mean_axis >= 0) return PODSIM_OK;
    return PODSIM_REFUSE(err, "sweep.mean_over",
                         "%.100s is not varied; give its values, as in --vary seed=0..2", key);
}

podsim_status podsim_sweep_grid_finish(podsim_sweep_grid *grid, podsim_error *err) {
    if (grid->axis_count == 0)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "nothing to vary; give --vary KEY=A,B or a sweep.vary section");
    PODSIM_TRY(find_mean_axis(grid, err));
    /* The pods come first, since "every computation shape" depends on them. */
    grid->point_count = 1;
    for (podsim_node *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++)
        if (podsim_key_describes_pod(axis->key)) PODSIM_TRY(finish_axis(grid, axis, err));
    for (podsim_node *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++)
        if (!podsim_key_describes_pod(axis->key)) PODSIM_TRY(finish_axis(grid, axis, err));
    PODSIM_TRY(add_remat_axis(grid, err));

    const podsim_node vary = {.kind = PODSIM_NODE_MAP,
                              .items = grid->axes,
                              .count = grid->axis_count,
                              .source = &option_source};
    const podsim_node *kept =
        podsim_arena_copy(podsim_config_arena(grid->base), &vary, 1, sizeof vary);
    if (!kept) return PODSIM_OUT_OF_MEMORY(err);
    return podsim_config_set_node(grid->base, "sweep.vary", kept, err);
}

int64_t podsim_sweep_grid_stride(const podsim_sweep_grid *grid, int32_t axis) {
    int64_t stride = 1;
    for (int32_t faster = axis + 1; faster < grid->axis_count; faster++)
        stride *= grid->axes[faster].count;
    return stride;
}

int32_t podsim_sweep_grid_index_along(const podsim_sweep_grid *grid, int64_t point, int32_t axis) {
    return (int32_t)(point / podsim_sweep_grid_stride(grid, axis) % grid->axes[axis].count);
}

static const podsim_node *value_at(const podsim_sweep_grid *grid, int64_t point, int32_t axis) {
    return &grid->axes[axis].items[podsim_sweep_grid_index_along(grid, point, axis)];
}

char *podsim_sweep_grid_label(const podsim_sweep_grid *grid, int64_t point, int32_t axis) {
    return podsim_node_text(value_at(grid, point, axis));
}

/* The axis whose key comes next after `key` in the alphabet, or -1. */
static int32_t next_axis(const podsim_sweep_grid *grid, const char *key) {
    int32_t next = -1;
    for (int32_t axis = 0; axis < grid->axis_count; axis++)
        if (strcmp(grid->axes[axis].key, key) > 0 &&
            (next < 0 || strcmp(grid->axes[axis].key, grid->axes[next].key) < 0))
            next = axis;
    return next;
}

char *podsim_sweep_grid_name(const podsim_sweep_grid *grid, int64_t point) {
    char *name = strdup("");
    for (int32_t axis = next_axis(grid, ""); name && axis >= 0;
         axis = next_axis(grid, grid->axes[axis].key)) {
        char *label = podsim_sweep_grid_label(grid, point, axis), *start = name;
        if (!label ||
            asprintf(&name, "%s%s%s=%s", start, *start ? "," : "", grid->axes[axis].key, label) < 0)
            name = NULL;
        free(label);
        free(start);
    }
    return name;
}

podsim_status podsim_sweep_grid_configure(const podsim_sweep_grid *grid, int64_t point,
                                          podsim_config **out, podsim_error *err) {
    PODSIM_TRY(podsim_config_copy(grid->base, out, err));
    PODSIM_TRY(podsim_config_set(*out, "sweep", "null", option_source.name, err));
    for (int32_t axis = 0; axis < grid->axis_count; axis++)
        PODSIM_TRY(
            podsim_config_set_node(*out, grid->axes[axis].key, value_at(grid, point, axis), err));
    return podsim_config_resolve(*out, err);
}
