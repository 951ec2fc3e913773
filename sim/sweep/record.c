#include "sim/sweep/columns.h"

typedef struct {
    char text[512];
} dataset_name;

static dataset_name setting_in(const char *group, const char *key) {
    dataset_name name;
    snprintf(name.text, sizeof name.text, "%s/settings/%s", group, key);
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

#define TEXTS(items, count, field)                                                                 \
    ((podsim_names){&(items)->field, (size_t)(count), sizeof *(items)})

static void write_texts(const podsim_ranking *ranking, section part, const char *description,
                        podsim_h5_writer *writer) {
    podsim_h5_write_strings(writer, part.reasons, TEXTS(part.rows, part.count, reason),
                            description);
    const char **values = calloc((size_t)part.count + 1, sizeof *values);
    if (!values) podsim_h5_writer_out_of_memory(writer);
    for (int64_t key = 0; values && key < ranking->key_count; key++) {
        for (int64_t i = 0; i < part.count; i++) values[i] = part.rows[i].settings[key];
        podsim_h5_write_strings(writer, setting_in(part.group, ranking->keys[key]).text,
                                (podsim_names){values, (size_t)part.count, sizeof *values},
                                "This setting's value at each point, as --set reads it");
    }
    free(values);
}

static void write_figures(const podsim_ranking *ranking, podsim_h5_writer *writer) {
    const podsim_sweep_columns columns = podsim_ranking_columns(ranking);
    double *values = calloc((size_t)ranking->feasible_count + 1, sizeof *values);
    if (!values) podsim_h5_writer_out_of_memory(writer);
    for (size_t c = 0; values && c < columns.count; c++) {
        const podsim_sweep_column *column = columns.items[c];
        bool is_whole = column->is_count;
        for (int64_t i = 0; i < ranking->feasible_count; i++) {
            values[i] = *podsim_sweep_figure(&ranking->rows[i], column->offset);
            is_whole &= podsim_sweep_is_whole(column, values[i]);
        }
        podsim_h5_write_as(
            writer, column->dataset, PODSIM_FLOAT64, is_whole ? PODSIM_INT64 : PODSIM_FLOAT64,
            PODSIM_H5_SHAPE(ranking->feasible_count), values, column->unit, column->description);
    }
    free(values);
}

static const char data_description[] = "Whether on the training or the evaluation data";

static void write_scores(const podsim_ranking *ranking, podsim_h5_writer *writer) {
    const podsim_sweep_score *scores = ranking->scores;
    int64_t count = ranking->score_count;
    podsim_h5_write_strings(writer, "/sweep/evaluated_on",
                            TEXTS(ranking->rows, ranking->feasible_count, evaluated_on),
                            data_description);
    podsim_h5_write_strings(writer, "/sweep/trained/point", TEXTS(scores, count, point),
                            "The settings of each point that has been trained");
    podsim_h5_write_strings(writer, "/sweep/trained/evaluated_on",
                            TEXTS(scores, count, evaluated_on), data_description);
    podsim_h5_write_column(writer, "/sweep/trained/loss", PODSIM_FLOAT64,
                           PODSIM_H5_COLUMN(scores, count, loss), NULL, "Its loss");
    podsim_h5_write_column(writer, "/sweep/trained/accuracy", PODSIM_FLOAT64,
                           PODSIM_H5_COLUMN(scores, count, accuracy), NULL, "Its accuracy");
    podsim_h5_write_column(writer, "/sweep/trained/data_hash", PODSIM_UINT64,
                           PODSIM_H5_COLUMN(scores, count, data_hash), NULL,
                           "XXH3 hash of its training and evaluation data");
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
    podsim_h5_write_strings(writer, "/sweep/pod",
                            TEXTS(ranking->rows, ranking->feasible_count, pod),
                            "The pod of each row, in words");
    podsim_h5_write_int(writer, "/sweep/finished", ranking->finished_count, NULL,
                        "Points that have been evaluated");
    podsim_h5_write_int(writer, "/sweep/pending", ranking->pending_count, NULL,
                        "Points that have not");
    if (ranking->is_trained) write_scores(ranking, writer);
    if (ranking->mean_over)
        podsim_h5_write_string(writer, "/sweep/mean_over", ranking->mean_over,
                               "The setting over whose values each row is a mean");
    if (ranking->has_results)
        podsim_h5_write_strings(writer, "/sweep/result",
                                TEXTS(ranking->rows, ranking->feasible_count, result),
                                "The file that was kept of each row");
}

/* Fills one field of `count` structs. */
static podsim_status read_text_field(podsim_h5_file *file, const char *name, podsim_arena *arena,
                                     const char **first, int64_t count, size_t stride_bytes,
                                     podsim_error *err) {
    podsim_h5_strings texts;
    PODSIM_TRY(podsim_h5_load_strings(file, name, arena, &texts, err));
    if (texts.count != count)
        return PODSIM_FAIL(err, PODSIM_EIO, "%s: %s has the wrong length", podsim_h5_path(file),
                           name);
    for (int64_t i = 0; i < count; i++)
        *(const char **)((char *)first + (size_t)i * stride_bytes) = texts.items[i];
    return PODSIM_OK;
}

static podsim_status read_texts(podsim_h5_file *file, podsim_ranking *ranking, section part,
                                const char **reasons, podsim_error *err) {
    const char **settings =
        PODSIM_NEW(&ranking->arena, const char *, podsim_size_mul(part.count, ranking->key_count));
    if (!settings) return PODSIM_OUT_OF_MEMORY(err);
    for (int64_t i = 0; i < part.count; i++)
        part.rows[i] = (podsim_sweep_row){.settings = settings + i * ranking->key_count,
                                          .reason = reasons[i],
                                          .evaluated_on = ""}; /* Format 1 does not say. */

    for (int64_t key = 0; key < ranking->key_count; key++)
        PODSIM_TRY(read_text_field(file, setting_in(part.group, ranking->keys[key]).text,
                                   &ranking->arena, settings + key, part.count,
                                   (size_t)ranking->key_count * sizeof *settings, err));
    return PODSIM_OK;
}

static podsim_status read_figures(podsim_h5_file *file, podsim_ranking *ranking,
                                  podsim_error *err) {
    double *values = PODSIM_NEW(&ranking->arena, double, ranking->feasible_count);
    if (!values) return PODSIM_OUT_OF_MEMORY(err);
    const podsim_sweep_columns columns = podsim_ranking_columns(ranking);
    for (size_t c = 0; c < columns.count; c++) {
        const podsim_sweep_column *column = columns.items[c];
        PODSIM_TRY(podsim_h5_read(file, column->dataset, PODSIM_FLOAT64,
                                  PODSIM_H5_SHAPE(ranking->feasible_count), values, err));
        for (int64_t i = 0; i < ranking->feasible_count; i++)
            *podsim_sweep_figure(&ranking->rows[i], column->offset) = values[i];
    }
    return PODSIM_OK;
}

static podsim_status read_scores(podsim_h5_file *file, podsim_ranking *ranking, podsim_error *err) {
    podsim_arena *arena = &ranking->arena;
    PODSIM_TRY(read_text_field(file, "/sweep/evaluated_on", arena, &ranking->rows->evaluated_on,
                               ranking->feasible_count, sizeof *ranking->rows, err));
    podsim_h5_array losses;
    PODSIM_TRY(podsim_h5_load(file, "/sweep/trained/loss", PODSIM_FLOAT64, 1, arena, &losses, err));
    double *accuracies = PODSIM_NEW(arena, double, losses.count);
    uint64_t *hashes = PODSIM_NEW(arena, uint64_t, losses.count);
    podsim_sweep_score *scores = PODSIM_NEW(arena, podsim_sweep_score, losses.count);
    if (!accuracies || !hashes || !scores) return PODSIM_OUT_OF_MEMORY(err);
    PODSIM_TRY(podsim_h5_read(file, "/sweep/trained/accuracy", PODSIM_FLOAT64, losses.shape,
                              accuracies, err));
    PODSIM_TRY(
        podsim_h5_read(file, "/sweep/trained/data_hash", PODSIM_UINT64, losses.shape, hashes, err));
    for (int64_t i = 0; i < losses.count; i++)
        scores[i] = (podsim_sweep_score){.loss = ((double *)losses.values)[i],
                                         .accuracy = accuracies[i],
                                         .data_hash = hashes[i]};
    ranking->scores = scores;
    ranking->score_count = losses.count;
    PODSIM_TRY(read_text_field(file, "/sweep/trained/point", arena, &scores->point, losses.count,
                               sizeof *scores, err));
    return read_text_field(file, "/sweep/trained/evaluated_on", arena, &scores->evaluated_on,
                           losses.count, sizeof *scores, err);
}

/* What a sweep may lack. */
static podsim_status read_optional_parts(podsim_h5_file *file, podsim_ranking *ranking,
                                         podsim_error *err) {
    ranking->finished_count = ranking->feasible_count + ranking->infeasible_count;
    if (podsim_h5_has(file, "/sweep/pending")) {
        PODSIM_TRY(podsim_h5_read_int(file, "/sweep/finished", &ranking->finished_count, err));
        PODSIM_TRY(podsim_h5_read_int(file, "/sweep/pending", &ranking->pending_count, err));
    }
    PODSIM_TRY(podsim_h5_load_optional_string(file, "/sweep/mean_over", &ranking->arena,
                                              &ranking->mean_over, err));
    if (podsim_h5_has(file, "/sweep/pod"))
        PODSIM_TRY(read_text_field(file, "/sweep/pod", &ranking->arena, &ranking->rows->pod,
                                   ranking->feasible_count, sizeof *ranking->rows, err));
    ranking->has_results = podsim_h5_has(file, "/sweep/result");
    if (ranking->has_results)
        PODSIM_TRY(read_text_field(file, "/sweep/result", &ranking->arena, &ranking->rows->result,
                                   ranking->feasible_count, sizeof *ranking->rows, err));
    return podsim_h5_has(file, "/sweep/trained") ? read_scores(file, ranking, err) : PODSIM_OK;
}

podsim_status podsim_ranking_read(podsim_h5_file *file, podsim_ranking *out, podsim_error *err) {
    *out = (podsim_ranking){.is_trained = podsim_ranking_is_trained(file)};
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
    int order_index = 0;
    if (podsim_names_find(podsim_sweep_order_names(), "order", order, &order_index, err))
        return podsim_error_prefix(err, "%s: /sweep/ranked_by: ", podsim_h5_path(file));
    out->order = (podsim_sweep_order)order_index;
    out->has_tokens = podsim_h5_has(file, "/sweep/mfu");
    out->has_bubbles = podsim_h5_has(file, "/sweep/bubble_seconds");
    out->has_days = podsim_h5_has(file, "/sweep/days");
    out->rows = PODSIM_NEW(&out->arena, podsim_sweep_row, reasons.count + causes.count);
    if (!out->rows) return PODSIM_OUT_OF_MEMORY(err);
    PODSIM_TRY(read_texts(file, out, feasible(out), reasons.items, err));
    PODSIM_TRY(read_texts(file, out, infeasible(out), causes.items, err));
    PODSIM_TRY(read_optional_parts(file, out, err));
    return read_figures(file, out, err);
}

bool podsim_ranking_is_trained(podsim_h5_file *file) {
    return podsim_h5_has(file, "/sweep/loss");
}
