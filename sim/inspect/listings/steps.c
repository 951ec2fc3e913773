/* The listing of a run's steps. */
#include "sim/inspect/listing.h"

static const struct {
    const char *dataset, *title, *csv_name;
    enum { VALUE, SECONDS, COUNT } kind;
} columns[] = {
    {"/steps/loss", "loss", "loss", VALUE},
    {"/steps/seconds", "time", "seconds", SECONDS},
    {"/steps/compute_seconds", "compute", "compute_seconds", SECONDS},
    {"/steps/communication_seconds", "communication", "communication_seconds", SECONDS},
    {"/steps/learning_rate", "learning rate", "learning_rate", VALUE},
    {"/steps/loss_scale", "loss scale", "loss_scale", VALUE},
    {"/steps/skipped", "skipped", "skipped", COUNT},
};

static void add_cell(podsim_table *table, size_t column, double value) {
    switch (columns[column].kind) {
    case VALUE: podsim_table_value(table, value); break;
    case SECONDS: podsim_table_quantity(table, value, PODSIM_UNIT_SECONDS); break;
    case COUNT: podsim_table_integer(table, llround(value)); break;
    }
}

podsim_status podsim_list_steps(podsim_view *view, podsim_focus focus, podsim_table *table,
                                podsim_error *err) {
    const double *values[PODSIM_COUNT_OF(columns)];
    podsim_table_heading(table, "step", "step");
    for (size_t i = 0; i < PODSIM_COUNT_OF(columns); i++) {
        PODSIM_TRY(
            podsim_view_load_column(view, columns[i].dataset, view->step_count, &values[i], err));
        podsim_table_heading(table, columns[i].title, columns[i].csv_name);
    }
    podsim_table_end_row(table);
    podsim_range steps = podsim_focus_range(focus.step, view->step_count);
    for (int64_t step = steps.begin; step < steps.end; step++) {
        podsim_table_integer(table, step);
        for (size_t i = 0; i < PODSIM_COUNT_OF(columns); i++) add_cell(table, i, values[i][step]);
        podsim_table_end_row(table);
    }
    return PODSIM_OK;
}
