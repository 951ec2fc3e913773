#include "sim/sweep/columns.h"

typedef struct {
    char text[512];
} dataset_name;

static dataset_name name_in(const char *group, const char *folder, const char *leaf) {
    dataset_name name;
    snprintf(name.text, sizeof name.text, "%s/%s%s", group, folder, leaf);
    return name;
}

/* The feasible rows and the infeasible ones each have a group of their own. */
typedef struct {
    const char *group, *reasons;
    podsim_sweep_row *rows;
    int64_t count;
} section;

static section feasible(const podsim_ranking *ranking) {
    return (section){"/sweep", "/sweep/reason", ranking->rows, ranking->feasible_count};
}

static section infeasible(const podsim_ranking *ranking) {
    return (section){"/sweep/infeasible", "/sweep/infeasible/cause",
                     ranking->rows + ranking->feasible_count, ranking->infeasible_count};
}

static void write_texts(const podsim_ranking *ranking, section part, const char *description,
                        podsim_h5_writer *writer) {
    podsim_h5_write_strings(
        writer, part.reasons,
        (podsim_names){&part.rows->reason, (size_t)part.count, sizeof *part.rows}, description);
    const char **values = calloc((size_t)part.count + 1, sizeof *values);
    if (!values) podsim_h5_writer_out_of_memory(writer);
    for (int64_t key = 0; values && key < ranking->key_count; key++) {
        for (int64_t i = 0; i < part.count; i++) values[i] = part.rows[i].settings[key];
        podsim_h5_write_strings(writer, name_in(part.group, "settings/", ranking->keys[key]).text,
                                (podsim_names){values, (size_t)part.count, sizeof *values},
                                "This setting's value at each point, as --set reads it");
    }
    free(values);
}

static void write_figures(const podsim_ranking *ranking, podsim_h5_writer *writer) {
    size_t count = 0;
    const podsim_sweep_column *columns = podsim_ranking_columns(ranking, &count);
    double *values = calloc((size_t)ranking->feasible_count + 1, sizeof *values);
    if (!values) podsim_h5_writer_out_of_memory(writer);
    for (const podsim_sweep_column *column = columns; values && column < columns + count;
         column++) {
        for (int64_t i = 0; i < ranking->feasible_count; i++)
            values[i] = *podsim_sweep_figure(&ranking->rows[i], column);
        podsim_h5_write_as(writer, name_in("/sweep", "", column->name).text, PODSIM_FLOAT64,
                           column->is_count ? PODSIM_INT64 : PODSIM_FLOAT64,
                           PODSIM_H5_SHAPE(ranking->feasible_count), values, column->unit,
                           column->description);
    }
    free(values);
}

void podsim_ranking_write(const podsim_ranking *ranking, podsim_h5_writer *writer) {
    podsim_h5_write_strings(
        writer, "/sweep/keys",
        (podsim_names){ranking->keys, (size_t)ranking->key_count, sizeof *ranking->keys},
        "The settings that were varied");
    podsim_h5_write_string(writer, "/sweep/ranked_by", podsim_ranking_order(ranking),
                           "The dataset by which the rows are ordered, best first");
    write_texts(ranking, feasible(ranking), "Why each row has its place", writer);
    write_texts(ranking, infeasible(ranking), "Why each of these points cannot run", writer);
    write_figures(ranking, writer);
}

static podsim_status read_texts(podsim_h5_file *file, podsim_ranking *ranking, section part,
                                const char **reasons, podsim_error *err) {
    const char **settings =
        PODSIM_NEW(&ranking->arena, const char *, podsim_size_mul(part.count, ranking->key_count));
    if (!settings) return PODSIM_OUT_OF_MEMORY(err);
    for (int64_t i = 0; i < part.count; i++)
        part.rows[i] =
            (podsim_sweep_row){.settings = settings + i * ranking->key_count, .reason = reasons[i]};

    for (int64_t key = 0; key < ranking->key_count; key++) {
        dataset_name name = name_in(part.group, "settings/", ranking->keys[key]);
        podsim_h5_strings values;
        PODSIM_TRY(podsim_h5_load_strings(file, name.text, &ranking->arena, &values, err));
        if (values.count != part.count)
            return PODSIM_FAIL(err, PODSIM_EIO, "%s: %s and %s differ in length",
                               podsim_h5_path(file), name.text, part.reasons);
        for (int64_t i = 0; i < part.count; i++) part.rows[i].settings[key] = values.items[i];
    }
    return PODSIM_OK;
}

static podsim_status read_figures(podsim_h5_file *file, podsim_ranking *ranking,
                                  podsim_error *err) {
    double *values = PODSIM_NEW(&ranking->arena, double, ranking->feasible_count);
    if (!values) return PODSIM_OUT_OF_MEMORY(err);
    size_t count = 0;
    const podsim_sweep_column *columns = podsim_ranking_columns(ranking, &count);
    for (const podsim_sweep_column *column = columns; column < columns + count; column++) {
        PODSIM_TRY(podsim_h5_read(file, name_in("/sweep", "", column->name).text, PODSIM_FLOAT64,
                                  PODSIM_H5_SHAPE(ranking->feasible_count), values, err));
        for (int64_t i = 0; i < ranking->feasible_count; i++)
            *podsim_sweep_figure(&ranking->rows[i], column) = values[i];
    }
    return PODSIM_OK;
}

podsim_status podsim_ranking_read(podsim_h5_file *file, podsim_ranking *out, podsim_error *err) {
    *out = (podsim_ranking){.is_trained = podsim_h5_has(file, "/sweep/loss")};
    podsim_h5_strings keys, reasons, causes;
    const char *order = NULL;
    PODSIM_TRY(podsim_h5_load_strings(file, "/sweep/keys", &out->arena, &keys, err));
    PODSIM_TRY(podsim_h5_load_strings(file, "/sweep/reason", &out->arena, &reasons, err));
    PODSIM_TRY(podsim_h5_load_strings(file, "/sweep/infeasible/cause", &out->arena, &causes, err));
    PODSIM_TRY(podsim_h5_load_string(file, "/sweep/ranked_by", &out->arena, &order, err));

    out->keys = keys.items;
    out->key_count = keys.count;
    out->feasible_count = reasons.count;
    out->infeasible_count = causes.count;
    out->by_rate = strcmp(order, "step_seconds") != 0;
    out->rows = PODSIM_NEW(&out->arena, podsim_sweep_row, reasons.count + causes.count);
    if (!out->rows) return PODSIM_OUT_OF_MEMORY(err);
    PODSIM_TRY(read_texts(file, out, feasible(out), reasons.items, err));
    PODSIM_TRY(read_texts(file, out, infeasible(out), causes.items, err));
    return read_figures(file, out, err);
}
