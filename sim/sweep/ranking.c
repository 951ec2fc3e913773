#include "sim/sweep/ranking.h"

#include <math.h>

#include <podsim/internal/text.h>

#include "sim/sweep/columns.h"
#include "sim/text/terminal.h"
#include "sim/timing/summary.h"
#include "topology/spelling.h"

void podsim_ranking_release(podsim_ranking *ranking) {
    podsim_arena_release(ranking->arena);
    *ranking = (podsim_ranking){0};
}

static void add_texts(podsim_table *table, const char *const *texts, int64_t count) {
    for (int64_t i = 0; i < count; i++) podsim_table_copy(table, texts[i]);
}

/* A key's last word, such as "packer", unless another key ends in it too. */
static const char *short_key(const podsim_ranking *ranking, int64_t index) {
    const char *key = ranking->keys[index], *last = strrchr(key, '.');
    for (int64_t i = 0; last && i < ranking->key_count; i++) {
        const char *other = strrchr(ranking->keys[i], '.');
        if (i != index && other && strcmp(other, last) == 0) return key;
    }
    if (strcmp(key, "mesh.axes") == 0) return "mesh";
    return last ? last + 1 : key;
}

static void add_short_keys(podsim_table *table, const podsim_ranking *ranking) {
    for (int64_t i = 0; i < ranking->key_count; i++)
        podsim_table_copy(table, short_key(ranking, i));
}

const char *podsim_ranking_rule(const podsim_ranking *ranking) {
    static const char *const rules[] = {
        [PODSIM_ORDER_STEP_SECONDS] = "step time",
        [PODSIM_ORDER_EXAMPLES_PER_SECOND] =
            "examples a second, since the global batch differs between them",
        [PODSIM_ORDER_TOKENS_PER_SECOND] = "tokens a second, since the batch differs between them",
        [PODSIM_ORDER_COST] = "cost",
        [PODSIM_ORDER_UNIT_COST] = "the cost of the same work"};
    return rules[ranking->order];
}

static bool data_differ(const podsim_ranking *ranking) {
    for (int64_t i = 0; ranking->is_trained && i < ranking->feasible_count; i++)
        if (strcmp(ranking->rows[i].evaluated_on, ranking->rows[0].evaluated_on) != 0 ||
            strcmp(ranking->rows[i].evaluated_on, "both") == 0)
            return true;
    return false;
}

const char *podsim_ranking_data(const podsim_ranking *ranking) {
    if (!ranking->is_trained || ranking->feasible_count == 0 || data_differ(ranking)) return NULL;
    return *ranking->rows[0].evaluated_on ? ranking->rows[0].evaluated_on : NULL;
}

static bool batches_differ(const podsim_ranking *ranking) {
    for (int64_t i = 1; i < ranking->feasible_count; i++)
        if (ranking->rows[i].global_batch != ranking->rows[0].global_batch) return true;
    return false;
}

static podsim_label format_count(double count) {
    return podsim_format_count(llround(count));
}

static podsim_label format_loss(double loss) {
    return podsim_format_quantity(loss, PODSIM_UNIT_NONE);
}

/* With two decimals, since seeds differ by tenths of a point. */
static podsim_label format_fine_percent(double fraction) {
    podsim_label label;
    snprintf(label.text, sizeof label.text, "%.2f%%", 100 * fraction);
    return label;
}

/* Whether a setting is varied, and every row's figure at `offset` just says it again. */
static bool repeats_setting(const podsim_ranking *ranking, const char *key, size_t offset) {
    int64_t index = 0;
    while (index < ranking->key_count && strcmp(ranking->keys[index], key) != 0) index++;
    bool repeats = index < ranking->key_count;
    for (int64_t i = 0; repeats && i < ranking->feasible_count; i++)
        repeats = strtod(ranking->rows[i].settings[index], NULL) ==
                  *podsim_sweep_figure(&ranking->rows[i], offset);
    return repeats;
}

/* The columns that only a look at all the rows decides. */
typedef struct {
    bool batch, microbatches, data;
} extras;

static extras extras_of(const podsim_ranking *ranking) {
    return (extras){.batch = batches_differ(ranking) &&
                             !repeats_setting(ranking, "data.global_batch",
                                              offsetof(podsim_sweep_row, global_batch)),
                    .microbatches = ranking->has_tokens &&
                                    !repeats_setting(ranking, "workload.transformer.microbatches",
                                                     offsetof(podsim_sweep_row, microbatches)),
                    .data = data_differ(ranking)};
}

static podsim_label format_if_known(double figure) {
    return isnan(figure) ? (podsim_label){"unknown"} : podsim_format_rate(figure);
}

enum { HEADINGS = -1 };

/* Adds the figures of the row at `index`, or else their HEADINGS. */
static void add_figures(podsim_table *table, const podsim_ranking *ranking, extras shown,
                        int64_t index) {
    const podsim_sweep_row *row = &ranking->rows[PODSIM_MAX(index, 0)];
    bool has_tokens = ranking->has_tokens;
    bool has_examples = !has_tokens && ranking->rows[0].global_batch > 0;
    const struct {
        bool is_shown;
        const char *heading;
        podsim_label (*format)(double);
        double value, deviation;
    } figures[] = {{true, "step", podsim_format_seconds, row->step_seconds, row->step_seconds_std},
                   {shown.batch, "batch", format_count, row->global_batch, 0},
                   {shown.microbatches, "microbatches", format_count, row->microbatches, 0},
                   {has_tokens, "tokens/s", podsim_format_rate, row->tokens_per_second, 0},
                   {has_tokens, "MFU", podsim_format_percent, row->mfu, 0},
                   {has_examples, "examples/s", podsim_format_rate, row->examples_per_second, 0},
                   {has_examples, "per chip", podsim_format_rate, row->examples_per_chip_second, 0},
                   {ranking->has_days, "days", format_if_known, row->days, 0},
                   {ranking->has_days, "cost", format_if_known, row->cost, 0},
                   {ranking->order == PODSIM_ORDER_UNIT_COST, "cost of a million", format_if_known,
                    row->unit_cost, 0},
                   {ranking->is_trained, "loss", format_loss, row->loss, row->loss_std},
                   {ranking->is_trained, "accuracy",
                    ranking->mean_over ? format_fine_percent : podsim_format_percent, row->accuracy,
                    row->accuracy_std}};
    for (size_t i = 0; i < PODSIM_COUNT_OF(figures); i++) {
        if (!figures[i].is_shown) continue;
        if (index == HEADINGS) {
            podsim_table_copy(table, figures[i].heading);
            continue;
        }
        char text[2 * sizeof(podsim_label) + 8] = "";
        PODSIM_APPEND_TEXT(text, "%s", figures[i].format(figures[i].value).text);
        if (figures[i].deviation > 0)
            PODSIM_APPEND_TEXT(text, " +/- %s", figures[i].format(figures[i].deviation).text);
        podsim_table_number(table, figures[i].value, text);
    }
    if (shown.data) podsim_table_copy(table, index == HEADINGS ? "data" : row->evaluated_on);
}

void podsim_ranking_add_figures(const podsim_ranking *ranking, int64_t top, podsim_table *table) {
    if (ranking->feasible_count == 0) return;
    const extras shown = extras_of(ranking);
    for (int64_t i = HEADINGS; i < PODSIM_MIN(top, ranking->feasible_count); i++) {
        add_figures(table, ranking, shown, i);
        podsim_table_end_row(table);
    }
}

static podsim_status print_some(podsim_table *table, int64_t count, int64_t top, FILE *out,
                                podsim_error *err) {
    PODSIM_TRY(podsim_table_print(table, out, err));
    if (count > top) fprintf(out, "... and %s more\n", podsim_format_count(count - top).text);
    return PODSIM_OK;
}

static podsim_status print_feasible(const podsim_ranking *ranking, int64_t top, FILE *out,
                                    podsim_error *err) {
    const char *noun = ranking->mean_over ? "row" : "point";
    fprintf(out, "%s %s%s, ranked by %s\n", podsim_format_count(ranking->feasible_count).text, noun,
            podsim_plural(ranking->feasible_count), podsim_ranking_rule(ranking));
    if (ranking->mean_over) {
        fputs("each is the mean +/- standard deviation over ", out);
        podsim_terminal_print(out, ranking->mean_over);
        fputc('\n', out);
    }
    const char *data = podsim_ranking_data(ranking);
    if (data) {
        fputs("loss and accuracy are on the ", out);
        podsim_terminal_print(out, data);
        fputs(" data\n", out);
    }
    fputc('\n', out);
    const extras shown = extras_of(ranking);
    podsim_table table = {0};
    podsim_table_text(&table, "#");
    add_short_keys(&table, ranking);
    add_figures(&table, ranking, shown, HEADINGS);
    podsim_table_text(&table, "why");
    podsim_table_end_row(&table);
    for (int64_t i = 0; i < PODSIM_MIN(top, ranking->feasible_count); i++) {
        podsim_table_integer(&table, i + 1);
        add_texts(&table, ranking->rows[i].settings, ranking->key_count);
        add_figures(&table, ranking, shown, i);
        podsim_table_copy(&table, ranking->rows[i].reason);
        podsim_table_end_row(&table);
    }
    return print_some(&table, ranking->feasible_count, top, out, err);
}

static podsim_status print_infeasible(const podsim_ranking *ranking, int64_t top, FILE *out,
                                      podsim_error *err) {
    fprintf(out, "%s%s infeasible\n\n", ranking->feasible_count ? "\n" : "",
            podsim_format_count(ranking->infeasible_count).text);
    podsim_table table = {0};
    add_short_keys(&table, ranking);
    podsim_table_text(&table, "cause");
    podsim_table_end_row(&table);
    for (int64_t i = 0; i < PODSIM_MIN(top, ranking->infeasible_count); i++) {
        const podsim_sweep_row *row = &ranking->rows[ranking->feasible_count + i];
        add_texts(&table, row->settings, ranking->key_count);
        podsim_table_copy(&table, row->reason);
        podsim_table_end_row(&table);
    }
    return print_some(&table, ranking->infeasible_count, top, out, err);
}

podsim_status podsim_ranking_print(const podsim_ranking *ranking, int64_t top, FILE *out,
                                   podsim_error *err) {
    if (ranking->feasible_count) PODSIM_TRY(print_feasible(ranking, top, out, err));
    if (ranking->infeasible_count) PODSIM_TRY(print_infeasible(ranking, top, out, err));
    if (ranking->pending_count)
        fprintf(out, "%s%s not yet evaluated\n", ranking->finished_count ? "\n" : "",
                podsim_format_count(ranking->pending_count).text);
    return PODSIM_OK;
}

static void add_csv_row(podsim_table *table, const podsim_ranking *ranking, int64_t index) {
    const podsim_sweep_columns columns = podsim_ranking_columns(ranking);
    podsim_sweep_row *row = &ranking->rows[index];
    bool is_feasible = index < ranking->feasible_count;
    if (is_feasible)
        podsim_table_integer(table, index + 1);
    else
        podsim_table_copy(table, "");
    add_texts(table, row->settings, ranking->key_count);
    for (size_t i = 0; i < columns.count; i++) {
        double figure = *podsim_sweep_figure(row, columns.items[i]->offset);
        if (!is_feasible)
            podsim_table_copy(table, "");
        else if (podsim_sweep_is_whole(columns.items[i], figure))
            podsim_table_integer(table, llround(figure));
        else
            podsim_table_quantity(table, figure, PODSIM_UNIT_NONE);
    }
    podsim_table_copy(table, is_feasible ? podsim_ranking_order(ranking) : "");
    podsim_table_copy(table, row->reason);
    if (ranking->is_trained) podsim_table_copy(table, is_feasible ? row->evaluated_on : "");
    if (ranking->has_results) podsim_table_copy(table, is_feasible ? row->result : "");
    podsim_table_end_row(table);
}

podsim_status podsim_ranking_print_csv(const podsim_ranking *ranking, FILE *out,
                                       podsim_error *err) {
    const podsim_sweep_columns columns = podsim_ranking_columns(ranking);
    podsim_table table = {.style = PODSIM_TABLE_CSV};
    podsim_table_text(&table, "rank");
    add_texts(&table, ranking->keys, ranking->key_count);
    for (size_t i = 0; i < columns.count; i++) podsim_table_copy(&table, columns.items[i]->name);
    add_texts(&table, (const char *[]){"ranked_by", "reason"}, 2);
    if (ranking->is_trained) podsim_table_text(&table, "evaluated_on");
    if (ranking->has_results) podsim_table_text(&table, "result");
    podsim_table_end_row(&table);
    for (int64_t i = 0; i < ranking->feasible_count + ranking->infeasible_count; i++)
        add_csv_row(&table, ranking, i);
    return podsim_table_print(&table, out, err);
}
