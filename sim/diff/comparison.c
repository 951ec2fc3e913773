#include "sim/diff/comparison.h"

#include "sim/h5/pieces.h"
#include "sim/text/arena_format.h"

static const char digests_name[] = "/steps/digests";

typedef struct {
    podsim_difference tolerance;
    podsim_comparison *out;
} comparing;

static podsim_status compare_texts(const comparing *job, podsim_arena *scratch,
                                   podsim_dataset_change *change, podsim_error *err) {
    podsim_h5_strings a, b;
    PODSIM_TRY(podsim_h5_load_strings(job->out->a->result.file, change->name, scratch, &a, err));
    PODSIM_TRY(podsim_h5_load_strings(job->out->b->result.file, change->name, scratch, &b, err));
    for (int64_t i = 0; i < a.count && !change->mismatch; i++)
        if (strcmp(a.items[i], b.items[i]) != 0)
            change->mismatch = podsim_arena_format(&job->out->arena, "\"%.100s\" and \"%.100s\"",
                                                   a.items[i], b.items[i]);
    return PODSIM_OK;
}

static podsim_status compare_numbers(const comparing *job, podsim_dtype dtype,
                                     podsim_arena *scratch, podsim_dataset_change *change,
                                     podsim_error *err) {
    podsim_pieces a, b;
    const char *name = change->name;
    PODSIM_TRY(podsim_pieces_start(&a, job->out->a->result.file, name, &change->shape, dtype,
                                   scratch, err));
    PODSIM_TRY(podsim_pieces_start(&b, job->out->b->result.file, name, &change->shape, dtype,
                                   scratch, err));
    while (podsim_pieces_remain(&a)) {
        PODSIM_TRY(podsim_pieces_read_next(&a, err));
        PODSIM_TRY(podsim_pieces_read_next(&b, err));
        podsim_difference_add(&change->difference, dtype, a.values, b.values, a.count);
    }
    return PODSIM_OK;
}

static const char *type_name(const podsim_h5_info *info) {
    return info->is_text ? "text" : podsim_dtype_name(info->dtype);
}

static bool is_real(const podsim_h5_info *info) {
    return !info->is_text && podsim_dtype_is_floating(info->dtype);
}

/* Floating types of different widths are compared by value. */
static podsim_status compare_content(const comparing *job, podsim_dataset_change *change,
                                     podsim_error *err) {
    podsim_h5_info a, b;
    PODSIM_TRY(podsim_h5_describe(job->out->a->result.file, change->name, &a, err));
    PODSIM_TRY(podsim_h5_describe(job->out->b->result.file, change->name, &b, err));
    change->shape = a.shape;
    change->is_real = is_real(&a);
    bool same_type = strcmp(type_name(&a), type_name(&b)) == 0;
    if (!podsim_h5_shape_equal(&a.shape, &b.shape) ||
        !(same_type || (is_real(&a) && is_real(&b)))) {
        change->mismatch = podsim_arena_format(&job->out->arena, "%s %s and %s %s", type_name(&a),
                                               podsim_h5_shape_format(&a.shape).text, type_name(&b),
                                               podsim_h5_shape_format(&b.shape).text);
        return PODSIM_OK;
    }
    podsim_arena scratch = {0};
    podsim_dtype dtype = same_type ? podsim_dtype_carrier(a.dtype) : PODSIM_FLOAT64;
    podsim_status status = a.is_text ? compare_texts(job, &scratch, change, err)
                                     : compare_numbers(job, dtype, &scratch, change, err);
    podsim_arena_release(scratch);
    return status;
}

/* `order` is negative if only A has the dataset, and positive if only B has. */
static podsim_status compare_dataset(const comparing *job, const char *name, int order,
                                     podsim_error *err) {
    podsim_subject subject = podsim_dataset_subject(name);
    if (subject == PODSIM_ABOUT_HOST || strcmp(name, digests_name) == 0) return PODSIM_OK;
    podsim_dataset_change change = {name, subject == PODSIM_ABOUT_MACHINE,
                                    .difference = job->tolerance};
    if (order == 0)
        PODSIM_TRY(compare_content(job, &change, err));
    else
        change.mismatch = order < 0 ? "only in A" : "only in B";
    job->out->compared_count++;
    if (change.mismatch || change.difference.differing) PODSIM_APPEND(&job->out->datasets, change);
    return PODSIM_OK;
}

static int compare_importance(const void *first, const void *second) {
    const podsim_dataset_change *a = first, *b = second;
    double a_gap = a->difference.largest.gap, b_gap = b->difference.largest.gap;
    if (a->is_about_machine != b->is_about_machine) return a->is_about_machine ? 1 : -1;
    if (!a->is_about_machine && a->is_real != b->is_real) return a->is_real ? -1 : 1;
    if (!a->is_about_machine && a_gap != b_gap) return a_gap > b_gap ? -1 : 1;
    return strcmp(a->name, b->name);
}

static podsim_status compare_datasets(const comparing *job, podsim_error *err) {
    podsim_comparison *out = job->out;
    podsim_h5_strings a, b;
    PODSIM_TRY(podsim_h5_list(job->out->a->result.file, "/", &out->arena, &a, err));
    PODSIM_TRY(podsim_h5_list(job->out->b->result.file, "/", &out->arena, &b, err));
    for (int64_t i = 0, j = 0; i < a.count || j < b.count;) {
        int order = i == a.count ? 1 : j == b.count ? -1 : strcmp(a.items[i], b.items[j]);
        PODSIM_TRY(compare_dataset(job, order <= 0 ? a.items[i] : b.items[j], order, err));
        i += order <= 0;
        j += order >= 0;
    }
    if (out->arena.failed || out->datasets.failed) return PODSIM_OUT_OF_MEMORY(err);
    if (out->datasets.count)
        qsort(out->datasets.items, (size_t)out->datasets.count, sizeof *out->datasets.items,
              compare_importance);
    return PODSIM_OK;
}

/* Looks for a tensor whose hash differs in one of the first `steps`. */
static podsim_status compare_digests(const comparing *job, int64_t steps, podsim_error *err) {
    podsim_digests a, b;
    PODSIM_TRY(podsim_view_load_digests(job->out->a, &a, err));
    PODSIM_TRY(podsim_view_load_digests(job->out->b, &b, err));
    for (int64_t i = 0; i < a.names.count; i++) {
        int64_t j = 0;
        while (j < b.names.count && strcmp(a.names.items[i], b.names.items[j]) != 0) j++;
        for (int64_t step = 0; step < steps && j < b.names.count; step++) {
            if (a.values[step * a.names.count + i] == b.values[step * b.names.count + j]) continue;
            job->out->diverging_step = steps = step;
            job->out->diverging_tensor = a.names.items[i];
        }
    }
    return PODSIM_OK;
}

static bool values_differ(const podsim_comparison *found) {
    for (int64_t i = 0; i < found->datasets.count; i++) {
        const podsim_dataset_change *change = &found->datasets.items[i];
        if (!change->is_about_machine && change->difference.differing) return true;
    }
    return false;
}

/* Within a step the loss comes before the tensors that the step updates. */
static podsim_status find_divergence(const comparing *job, podsim_error *err) {
    int64_t steps = PODSIM_MIN(job->out->a->step_count, job->out->b->step_count);
    if (steps == 0) return PODSIM_OK;
    podsim_difference losses = job->tolerance;
    podsim_difference_add(&losses, PODSIM_FLOAT64, job->out->a->losses, job->out->b->losses, steps);
    if (losses.differing) {
        job->out->diverging_step = steps = losses.first.offset;
        job->out->diverging_tensor = "loss";
    }
    if (job->out->is_exact) return compare_digests(job, steps, err);
    if (losses.differing || !values_differ(job->out)) return PODSIM_OK;
    job->out->diverges_in_bits = true;
    return compare_digests(job, steps, err);
}

podsim_status podsim_comparison_make(podsim_view *a, podsim_view *b, podsim_difference tolerance,
                                     podsim_comparison *out, podsim_error *err) {
    *out = (podsim_comparison){a, b, podsim_difference_is_exact(&tolerance), .diverging_step = -1};
    const comparing job = {tolerance, out};
    PODSIM_TRY(podsim_config_compare(a->config, b->config, &out->arena, &out->settings, err));
    PODSIM_TRY(compare_datasets(&job, err));
    PODSIM_TRY(find_divergence(&job, err));
    out->same = out->datasets.count == 0 && out->diverging_step < 0 &&
                a->result.complete == b->result.complete;
    for (int32_t i = 0; i < out->settings.count; i++) out->same &= out->settings.items[i].is_inert;
    return PODSIM_OK;
}

void podsim_comparison_release(podsim_comparison *comparison) {
    free(comparison->datasets.items);
    podsim_arena_release(comparison->arena);
}
