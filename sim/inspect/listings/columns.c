/* Listings of parallel datasets, one a column. */
#include "sim/inspect/listing.h"

typedef enum { TEXT, COUNT, VALUE, SECONDS, BYTES } column_kind;

typedef struct {
    const char *dataset, *title, *csv_name;
    column_kind kind;
} column;

enum { MAX_COLUMNS = 9 };

static const column step_columns[MAX_COLUMNS] = {
    {"/steps/loss", "loss", "loss", VALUE},
    {"/steps/seconds", "time", "seconds", SECONDS},
    {"/steps/compute_seconds", "compute", "compute_seconds", SECONDS},
    {"/steps/communication_seconds", "communication", "communication_seconds", SECONDS},
    {"/steps/learning_rate", "learning rate", "learning_rate", VALUE},
    {"/steps/loss_scale", "loss scale", "loss_scale", VALUE},
    {"/steps/skipped", "skipped", "skipped", COUNT},
};

typedef struct {
    const column *columns;
    int column_count;
    const double *numbers[MAX_COLUMNS];
    const char *const *texts[MAX_COLUMNS];
} loaded_columns;

/* Also adds their headings. */
static podsim_status load(podsim_view *view, const column *columns, loaded_columns *out,
                          podsim_table *table, podsim_error *err) {
    podsim_h5_info first;
    PODSIM_TRY(podsim_h5_describe(view->result.file, columns[0].dataset, &first, err));
    int64_t rows = podsim_h5_shape_rows(&first.shape);
    *out = (loaded_columns){.columns = columns};
    for (int i = 0; i < MAX_COLUMNS && columns[i].dataset; i++, out->column_count++) {
        const char *name = columns[i].dataset;
        PODSIM_TRY(columns[i].kind == TEXT
                       ? podsim_view_load_texts(view, name, rows, &out->texts[i], err)
                       : podsim_view_load_column(view, name, rows, &out->numbers[i], err));
        podsim_table_heading(table, columns[i].title, columns[i].csv_name);
    }
    podsim_table_end_row(table);
    return PODSIM_OK;
}

static void add_row(const loaded_columns *from, int64_t row, podsim_table *table) {
    for (int i = 0; i < from->column_count; i++) {
        double number = from->numbers[i] ? from->numbers[i][row] : 0;
        switch (from->columns[i].kind) {
        case TEXT: podsim_table_copy(table, from->texts[i][row]); break;
        case COUNT: podsim_table_integer(table, llround(number)); break;
        case VALUE: podsim_table_value(table, number); break;
        case SECONDS: podsim_table_quantity(table, number, PODSIM_UNIT_SECONDS); break;
        case BYTES: podsim_table_quantity(table, number, PODSIM_UNIT_BYTES); break;
        }
    }
    podsim_table_end_row(table);
}

podsim_status podsim_list_steps(podsim_view *view, podsim_focus focus, podsim_table *table,
                                podsim_error *err) {
    loaded_columns loaded;
    podsim_table_heading(table, "step", "step");
    PODSIM_TRY(load(view, step_columns, &loaded, table, err));
    podsim_range steps = podsim_focus_range(focus.step, view->step_count);
    for (int64_t step = steps.begin; step < steps.end; step++) {
        podsim_table_integer(table, step);
        add_row(&loaded, step, table);
    }
    return PODSIM_OK;
}
