/* How far the groups of a batch-norm layer disagree about its statistics. */
#include "sim/inspect/listing.h"
#include "sim/text/arena_format.h"

/* One sampled step of one layer. */
typedef struct {
    int64_t groups, channels;
    double *means, *variances; /* [groups][channels] */
} sample;

/* Root mean squares over channels and over the groups in focus, of their distance from the average
 * of all groups. Neither has a unit, so layers can be compared. */
typedef struct {
    double mean;     /* In standard deviations of the layer's input. */
    double variance; /* As a part of the average variance. */
} spread;

static double square(double x) {
    return x * x;
}

/* A group that had no examples has NaN for its statistics. */
static bool has_examples(const sample *from, int64_t group) {
    return from->channels > 0 && !isnan(from->means[group * from->channels]);
}

static double count_groups(const sample *from, podsim_range groups) {
    double count = 0;
    for (int64_t group = groups.begin; group < groups.end; group++)
        count += has_examples(from, group);
    return count;
}

/* Fills average[channels]. */
static void average_groups(const sample *from, const double *values, double *average) {
    double share = 1 / count_groups(from, (podsim_range){0, from->groups});
    memset(average, 0, (size_t)from->channels * sizeof *average);
    for (int64_t group = 0; group < from->groups; group++)
        for (int64_t c = 0; c < from->channels && has_examples(from, group); c++)
            average[c] += share * values[group * from->channels + c];
}

/* The mean over these groups of the squared distance from the average, summed over channels. */
static double scatter(const sample *from, const double *values, const double *average,
                      podsim_range groups) {
    double sum = 0;
    for (int64_t group = groups.begin; group < groups.end; group++)
        for (int64_t c = 0; c < from->channels && has_examples(from, group); c++)
            sum += square(values[group * from->channels + c] - average[c]);
    return sum / count_groups(from, groups);
}

static spread measure_spread(const sample *from, podsim_range groups, double *scratch) {
    double *mean = scratch, *variance = scratch + from->channels;
    average_groups(from, from->means, mean);
    average_groups(from, from->variances, variance);
    spread gap = {scatter(from, from->means, mean, groups),
                  scatter(from, from->variances, variance, groups)};
    spread scale = {scatter(from, from->means, mean, (podsim_range){0, from->groups}), 0};
    for (int64_t c = 0; c < from->channels; c++) {
        scale.mean += variance[c];
        scale.variance += square(variance[c]);
    }
    return (spread){gap.mean == 0 ? 0 : sqrt(gap.mean / scale.mean),
                    gap.variance == 0 ? 0 : sqrt(gap.variance / scale.variance)};
}

typedef struct {
    podsim_view *view;
    const int64_t *steps; /* Of each sample. */
    podsim_range samples;
    int64_t replica;
    podsim_table *table;
} request;

static void add_row(const request *job, const char *layer, int64_t index, const sample *from,
                    double *scratch) {
    podsim_table *table = job->table;
    int64_t replicas = job->view->machine->assignment->replica_count;
    int64_t group = job->replica == PODSIM_ALL
                        ? PODSIM_ALL
                        : job->replica / podsim_ceil_div(replicas, from->groups);
    spread found = measure_spread(from, podsim_focus_range(group, from->groups), scratch);
    podsim_table_copy(table, layer);
    podsim_table_integer(table, job->steps[index]);
    podsim_table_integer(table, group == PODSIM_ALL ? from->groups : group);
    podsim_table_integer(table, from->channels);
    podsim_table_number(table, found.mean, podsim_format_percent(found.mean).text);
    podsim_table_number(table, found.variance, podsim_format_percent(found.variance).text);
    podsim_table_end_row(table);
}

static podsim_status add_layer(const request *job, const char *layer, const char *means_name,
                               const char *variances_name, podsim_error *err) {
    podsim_result *result = &job->view->result;
    podsim_h5_info means, variances;
    PODSIM_TRY(podsim_h5_describe(result->file, means_name, &means, err));
    PODSIM_TRY(podsim_h5_describe(result->file, variances_name, &variances, err));
    if (means.shape.rank != 3 || means.shape.dims[1] == 0 ||
        !podsim_h5_shape_equal(&means.shape, &variances.shape))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s: '%s' and '%s' must both be [samples][groups][channels]",
                           result->path, means_name, variances_name);
    int64_t count = podsim_h5_shape_row_count(&means.shape);
    sample from = {means.shape.dims[1], means.shape.dims[2],
                   PODSIM_NEW(&result->arena, double, count),
                   PODSIM_NEW(&result->arena, double, count)};
    double *scratch = PODSIM_NEW(&result->arena, double, 2 * from.channels);
    if (result->arena.failed) return PODSIM_OUT_OF_MEMORY(err);
    for (int64_t index = job->samples.begin; index < job->samples.end; index++) {
        podsim_range row = {index, index + 1};
        PODSIM_TRY(
            podsim_h5_read_rows(result->file, means_name, row, PODSIM_FLOAT64, from.means, err));
        PODSIM_TRY(podsim_h5_read_rows(result->file, variances_name, row, PODSIM_FLOAT64,
                                       from.variances, err));
        add_row(job, layer, index, &from, scratch);
    }
    return PODSIM_OK;
}

/* With a step in focus, the last sample that is not after it. */
static podsim_range choose_samples(const podsim_h5_array *steps, int64_t step) {
    if (step == PODSIM_ALL) return (podsim_range){0, steps->count};
    int64_t end = steps->count;
    while (end > 0 && ((const int64_t *)steps->values)[end - 1] > step) end--;
    return (podsim_range){PODSIM_MAX(end - 1, 0), end};
}

podsim_status podsim_list_batch_norm(podsim_view *view, podsim_focus focus, podsim_table *table,
                                     podsim_error *err) {
    static const char group[] = "/batch_norm/";
    podsim_result *result = &view->result;
    podsim_h5_array steps;
    podsim_h5_strings names;
    PODSIM_TRY(podsim_h5_load(result->file, "/batch_norm/steps", PODSIM_INT64, 1, &result->arena,
                              &steps, err));
    PODSIM_TRY(podsim_h5_list(result->file, group, &result->arena, &names, err));
    const char *groups = focus.replica == PODSIM_ALL ? "groups" : "group";
    PODSIM_HEADING_ROW(table, {"layer", "layer"}, {"step", "step"}, {groups, groups},
                       {"channels", "channels"}, {"spread of means", "mean_spread"},
                       {"spread of variances", "variance_spread"});
    request job = {view, steps.values, choose_samples(&steps, focus.step), focus.replica, table};
    /* The names are sorted, so a layer's variance follows its mean. */
    for (int64_t i = 0; i + 1 < names.count; i++) {
        const char *layer = names.items[i] + strlen(group), *leaf = strrchr(layer, '/');
        if (!leaf || strcmp(leaf, "/mean") != 0) continue;
        char *label = podsim_arena_format(&result->arena, "%.*s", (int)(leaf - layer), layer);
        if (!label) return PODSIM_OUT_OF_MEMORY(err);
        PODSIM_TRY(add_layer(&job, label, names.items[i], names.items[i + 1], err));
    }
    return PODSIM_OK;
}
