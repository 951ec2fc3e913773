/* Listings of tensors: their range, or their hashes step by step. */
#include <inttypes.h>

#include "sim/h5/pieces.h"
#include "sim/inspect/listing.h"

typedef struct {
    double low, high, sum;
} tally;

/* Complex values count by their magnitude. */
static podsim_status tally_tensor(podsim_h5_file *file, const char *name,
                                  const podsim_h5_info *info, tally *out, podsim_error *err) {
    bool is_complex = podsim_dtype_is_complex(info->dtype);
    podsim_status status = PODSIM_OK;
    podsim_arena arena = {0};
    podsim_pieces pieces;
    *out = (tally){INFINITY, -INFINITY, 0};
    PODSIM_CHECK(podsim_pieces_start(&pieces, file, name, &info->shape,
                                     is_complex ? PODSIM_COMPLEX128 : PODSIM_FLOAT64, &arena, err));
    while (podsim_pieces_remain(&pieces)) {
        PODSIM_CHECK(podsim_pieces_read_next(&pieces, err));
        const double *parts = pieces.values;
        for (int64_t i = 0; i < pieces.count; i++) {
            double value = is_complex ? hypot(parts[2 * i], parts[2 * i + 1]) : parts[i];
            *out = (tally){PODSIM_MIN(value, out->low), PODSIM_MAX(value, out->high),
                           out->sum + value};
        }
    }
done:
    podsim_arena_release(arena);
    return status;
}

static podsim_status add_tensor(podsim_h5_file *file, const char *name, const char *label,
                                podsim_table *table, podsim_error *err) {
    podsim_h5_info info;
    tally found;
    PODSIM_TRY(podsim_h5_describe(file, name, &info, err));
    if (info.is_text) return PODSIM_OK;
    PODSIM_TRY(tally_tensor(file, name, &info, &found, err));
    bool any = found.low <= found.high;
    podsim_table_copy(table, label);
    podsim_table_copy(table, podsim_dtype_name(info.dtype));
    podsim_table_copy(table, podsim_h5_shape_format(&info.shape).text);
    podsim_table_value(table, any ? found.low : NAN);
    podsim_table_value(table, any ? found.sum / (double)podsim_h5_shape_count(&info.shape) : NAN);
    podsim_table_value(table, any ? found.high : NAN);
    podsim_table_end_row(table);
    return PODSIM_OK;
}

/* `group` ends with a slash. */
static podsim_status list_tensors(podsim_view *view, const char *group, podsim_table *table,
                                  podsim_error *err) {
    podsim_h5_strings names;
    PODSIM_TRY(podsim_h5_list(view->result.file, group, &view->result.arena, &names, err));
    PODSIM_HEADING_ROW(table, {"tensor", "name"}, {"type", "dtype"}, {"shape", "shape"},
                       {"least", "min"}, {"mean", "mean"}, {"greatest", "max"});
    for (int64_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (podsim_dataset_subject(name) == PODSIM_ABOUT_VALUES)
            PODSIM_TRY(add_tensor(view->result.file, name, name + strlen(group), table, err));
    }
    return PODSIM_OK;
}

podsim_status podsim_list_variables(podsim_view *view, podsim_focus focus, podsim_table *table,
                                    podsim_error *err) {
    (void)focus;
    return list_tensors(view, "/variables/", table, err);
}

podsim_status podsim_list_outputs(podsim_view *view, podsim_focus focus, podsim_table *table,
                                  podsim_error *err) {
    (void)focus;
    return list_tensors(view, "/", table, err);
}

podsim_status podsim_list_digests(podsim_view *view, podsim_focus focus, podsim_table *table,
                                  podsim_error *err) {
    podsim_digests digests;
    PODSIM_TRY(podsim_view_load_digests(view, &digests, err));
    PODSIM_HEADING_ROW(table, {"step", "step"}, {"tensor", "name"}, {"hash", "digest"});
    podsim_range steps = podsim_focus_range(focus.step, view->step_count);
    for (int64_t step = steps.begin; step < steps.end; step++)
        for (int64_t i = 0; i < digests.names.count; i++) {
            podsim_table_integer(table, step);
            podsim_table_copy(table, digests.names.items[i]);
            podsim_table_text(table, "0x%016" PRIx64,
                              digests.values[step * digests.names.count + i]);
            podsim_table_end_row(table);
        }
    return PODSIM_OK;
}
