/* The ranking of a page: the best `rows` and their `figures`, the first of the `infeasible`, and
 * the best's settings. */
#include "sim/report/content.h"
#include "sim/result/provenance.h"
#include "sim/text/arena_format.h"

enum { MOST_ROWS = 2000 };

/* As --set reads them. JSON's numbers would lose digits on the page, and its commands with them. */
static json_t *setting_texts(const podsim_ranking *ranking, const podsim_sweep_row *row) {
    json_t *settings = json_object();
    for (int64_t key = 0; key < ranking->key_count; key++)
        json_object_set_new(settings, ranking->keys[key], podsim_json_text(row->settings[key]));
    return settings;
}

/* The list under `key` has the ranking's rows from `first` on. */
static void add_rows(podsim_page_content *content, const char *key, const char *count_key,
                     int64_t first) {
    const podsim_ranking *ranking = &content->view->ranking;
    json_t *rows = json_incref(json_object_get(content->object, key));
    json_object_set_new(content->object, count_key,
                        json_integer((json_int_t)json_array_size(rows)));
    while (json_array_size(rows) > MOST_ROWS) json_array_remove(rows, json_array_size(rows) - 1);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const podsim_sweep_row *row = &ranking->rows[first + (int64_t)i];
        json_object_update_new(json_array_get(rows, i),
                               json_pack("{so so}", "settings", setting_texts(ranking, row), "pod",
                                         podsim_json_text(row->pod)));
    }
    json_object_set_new(content->object, key, podsim_page_afford(content, rows));
}

/* A row that is a mean has a list of values for one key, so its settings remain a sweep. */
static podsim_status set_key(const podsim_view *view, podsim_config *config, const char *key,
                             const char *value, podsim_error *err) {
    const char *mean_over = view->ranking.mean_over, *source = view->result.path;
    if (!mean_over || strcmp(key, mean_over) != 0)
        return podsim_config_set(config, key, value, source, err);
    PODSIM_TRY(podsim_config_set(config, "sweep.mean_over", key, source, err));
    const char *vary = podsim_arena_format(podsim_config_arena(config), "{%s: %s}", key, value);
    return vary ? podsim_config_set(config, "sweep.vary", vary, source, err)
                : PODSIM_OUT_OF_MEMORY(err);
}

/* The caller frees *text. */
static podsim_status write_settings(const podsim_view *view, const podsim_sweep_row *row,
                                    char **text, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_config *config = NULL;
    PODSIM_CHECK(podsim_config_copy(view->config, &config, err));
    PODSIM_CHECK(podsim_config_set(config, "sweep", "null", view->result.path, err));
    for (int64_t key = 0; key < view->ranking.key_count; key++)
        PODSIM_CHECK(set_key(view, config, view->ranking.keys[key], row->settings[key], err));
    status = podsim_config_write(config, text, err);
done:
    podsim_config_destroy(config);
    return status;
}

podsim_status podsim_page_add_sweep(podsim_page_content *content, podsim_error *err) {
    const podsim_ranking *ranking = &content->view->ranking;
    podsim_host_name release;
    PODSIM_TRY(
        podsim_host_read_name(content->view->result.file, "/host/podsim_version", &release, err));
    if (podsim_release_is_other(release))
        json_object_set_new(content->object, "other_release", podsim_json_text(release.text));
    podsim_table figures = {0};
    podsim_ranking_add_figures(ranking, MOST_ROWS, &figures);
    json_object_set_new(content->object, "figures",
                        podsim_page_afford(content, podsim_page_table(&figures)));
    json_object_set_new(content->object, "rule", json_string(podsim_ranking_rule(ranking)));
    json_object_set_new(
        content->object, "evaluated_on",
        podsim_page_afford(content, podsim_json_text(podsim_ranking_data(ranking))));
    add_rows(content, "rows", "row_count", 0);
    add_rows(content, "infeasible", "infeasible_count", ranking->feasible_count);
    if (ranking->feasible_count == 0) return PODSIM_OK;
    char *text = NULL;
    PODSIM_TRY(write_settings(content->view, ranking->rows, &text, err));
    json_object_set_new(content->object, "best_config",
                        podsim_page_afford(content, podsim_json_text(text)));
    free(text);
    return PODSIM_OK;
}
