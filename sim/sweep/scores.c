#include "sim/sweep/scores.h"

#include <errno.h>
#include <unistd.h>

#include "sim/config/table.h"
#include "sim/result/settings.h"
#include "sim/sweep/ranking.h"

podsim_status podsim_scores_check_settings(const podsim_result *stored, const podsim_config *config,
                                           podsim_error *err) {
    podsim_status status;
    podsim_arena arena = {0};
    podsim_config *before;
    podsim_config_changes changes;
    PODSIM_CHECK(podsim_result_read_config(stored, &before, err));
    PODSIM_CHECK(podsim_config_compare(before, config, &arena, &changes, err));
    for (const podsim_config_change *c = changes.items; c < changes.items + changes.count; c++)
        PODSIM_REQUIRE(c->is_inert, err, PODSIM_EINPUT,
                       "%s was swept with other settings: %s was %.100s and is now %.100s; restore "
                       "it, or start a new sweep",
                       stored->path, c->key, c->before, c->after);
done:
    podsim_config_destroy(before);
    podsim_arena_release(arena);
    return status;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const podsim_sweep_score *)a)->point, ((const podsim_sweep_score *)b)->point);
}

static podsim_status match(podsim_ranking *earlier, const podsim_sweep_grid *grid,
                           podsim_point_score *scores, podsim_error *err) {
    size_t count = (size_t)earlier->score_count;
    if (count == 0) return PODSIM_OK;
    bool *is_used = PODSIM_NEW(&earlier->arena, bool, earlier->score_count);
    if (!is_used) return PODSIM_OUT_OF_MEMORY(err);
    qsort(earlier->scores, count, sizeof *earlier->scores, by_name);
    for (int64_t index = 0; index < grid->point_count; index++) {
        char *name = podsim_sweep_grid_name(grid, index);
        if (!name) return PODSIM_OUT_OF_MEMORY(err);
        const podsim_sweep_score *found = bsearch(&(podsim_sweep_score){.point = name},
                                                  earlier->scores, count, sizeof *found, by_name);
        free(name);
        if (!found) continue;
        is_used[found - earlier->scores] = true;
        scores[index] = (podsim_point_score){true, strcmp(found->evaluated_on, "evaluation") == 0,
                                             found->loss, found->accuracy, found->data_hash};
    }
    /* A value that was given twice has two scores of one name, and the search finds one. */
    bool is_in_grid = false;
    for (size_t i = 0; i < count; i++) {
        is_in_grid |= is_used[i];
        if (i + 1 < count && by_name(&earlier->scores[i], &earlier->scores[i + 1]) == 0) continue;
        if (!is_in_grid)
            return PODSIM_FAIL(
                err, PODSIM_EINPUT,
                "has trained the point %.200s, which this sweep lacks; vary the same "
                "settings over at least the same values, or start a new sweep",
                earlier->scores[i].point);
        is_in_grid = false;
    }
    return PODSIM_OK;
}

/* Whether the setting names an input file, and lies in `key`, which may be a section. */
static bool is_file_within(const podsim_setting *row, const char *key) {
    return row->is_path && !row->is_inert && podsim_key_within(row->key, key);
}

static bool holds_file(const char *key) {
    const podsim_setting *row;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++)
        if (is_file_within(row, key)) return true;
    return false;
}

static bool have_same_files(const podsim_sweep_grid *grid, int64_t a, int64_t b) {
    for (int32_t axis = 0; axis < grid->axis_count; axis++)
        if (podsim_sweep_grid_index_along(grid, a, axis) !=
                podsim_sweep_grid_index_along(grid, b, axis) &&
            holds_file(grid->axes[axis].key))
            return false;
    return true;
}

static bool shares_data_with_earlier(const podsim_sweep_grid *grid,
                                     const podsim_point_score *scores, int64_t index) {
    for (int64_t other = index - 1; other >= 0; other--)
        if (scores[other].is_known && scores[other].data_hash == scores[index].data_hash &&
            have_same_files(grid, index, other))
            return true;
    return false;
}

static bool loads_values(const podsim_sweep_grid *grid) {
    return grid->base->model.init.file || podsim_sweep_grid_find_axis(grid, "model.init.file") >= 0;
}

/* Reads the data once for all the points that were trained on the same. */
static podsim_status check_data(const char *path, const podsim_sweep_grid *grid,
                                const podsim_point_score *scores, podsim_error *err) {
    for (int64_t index = 0; index < grid->point_count; index++) {
        if (!scores[index].is_known || shares_data_with_earlier(grid, scores, index)) continue;
        uint64_t hash;
        PODSIM_TRY(podsim_point_hash_data(grid, index, &hash, err));
        if (hash == scores[index].data_hash) continue;
        char *name = podsim_sweep_grid_name(grid, index);
        if (!name) return PODSIM_OUT_OF_MEMORY(err);
        (void)PODSIM_FAIL(err, PODSIM_EINPUT,
                          "%s: the data%s has changed since the point %.200s was trained; use the "
                          "same, or start a new sweep",
                          path, loads_values(grid) ? " or model.init.file" : "", name);
        free(name);
        return err->status;
    }
    return PODSIM_OK;
}

/* `list` is as podsim_node_text writes it: "[a, b]". */
static bool lists(const char *list, const char *label) {
    for (const char *at = list; *at && (at = strstr(at + 1, label));)
        if (strchr("[ ", at[-1]) && strchr(",]", at[strlen(label)])) return true;
    return false;
}

/* Whether a ranked row has this value of the key. A mean's row lists its values. */
static bool was_ranked(const podsim_ranking *earlier, const char *key, const char *label) {
    const bool is_list = earlier->mean_over && strcmp(earlier->mean_over, key) == 0;
    for (int64_t k = 0; k < earlier->key_count; k++) {
        if (strcmp(earlier->keys[k], key) != 0) continue;
        for (int64_t i = 0; i < earlier->feasible_count; i++) {
            const char *own = earlier->rows[i].settings[k];
            if (is_list ? lists(own, label) : strcmp(own, label) == 0) return true;
        }
    }
    return false;
}

/* The value may be a file's name, or a section that holds one. */
static podsim_status check_files(const podsim_ranking *earlier, const podsim_config *base,
                                 const char *key, const podsim_node *value, podsim_error *err) {
    podsim_status status;
    podsim_config *config = NULL;
    const podsim_setting *row;
    char *label = podsim_node_text(value);
    if (!label) return PODSIM_OUT_OF_MEMORY(err);
    PODSIM_CHECK(podsim_config_copy(base, &config, err));
    PODSIM_CHECK(podsim_config_set_node(config, key, value, err));
    for (size_t i = 0; (row = podsim_setting_at(i)); i++) {
        if (!is_file_within(row, key)) continue;
        const char *file = podsim_config_path(config, row);
        PODSIM_REQUIRE(!file || access(file, R_OK) == 0 || !was_ranked(earlier, key, label), err,
                       PODSIM_EINPUT,
                       "has ranked a point with %s=%.200s: %s; restore that file, or start a new "
                       "sweep",
                       row->key, file, strerror(errno));
    }
done:
    podsim_config_destroy(config);
    free(label);
    return status;
}

/* Every point is priced again, so one whose file is gone would lose its row. */
static podsim_status check_varied_files(const podsim_ranking *earlier,
                                        const podsim_sweep_grid *grid, podsim_error *err) {
    for (const podsim_node *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++) {
        if (!holds_file(axis->key)) continue;
        for (int32_t i = 0; i < axis->count; i++)
            PODSIM_TRY(check_files(earlier, grid->base, axis->key, &axis->items[i], err));
    }
    return PODSIM_OK;
}

podsim_status podsim_scores_read(podsim_h5_file *file, const podsim_sweep_grid *grid,
                                 podsim_point_score *scores, int64_t *finished_count,
                                 podsim_error *err) {
    podsim_ranking earlier;
    podsim_status status = podsim_ranking_read(file, &earlier, err);
    if (!status && (match(&earlier, grid, scores, err) || check_varied_files(&earlier, grid, err)))
        status = podsim_error_prefix(err, "%s ", podsim_h5_path(file));
    *finished_count = earlier.finished_count;
    podsim_ranking_release(&earlier);
    return status ? status : check_data(podsim_h5_path(file), grid, scores, err);
}
