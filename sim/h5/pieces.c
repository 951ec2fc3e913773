#include "sim/h5/pieces.h"

#include <podsim/internal/fail.h>

enum { PIECE_VALUES = 1 << 17 };

podsim_status podsim_pieces_start(podsim_pieces *pieces, podsim_h5_file *file, const char *name,
                                  const podsim_h5_shape *shape, podsim_dtype dtype,
                                  podsim_arena *arena, podsim_error *err) {
    int64_t row_count = podsim_h5_shape_row_count(shape);
    int64_t rows =
        PODSIM_MIN(podsim_h5_shape_rows_within(shape, PIECE_VALUES), podsim_h5_shape_rows(shape));
    *pieces = (podsim_pieces){file, name, *shape, dtype, .rows_at_once = rows};
    pieces->values = podsim_arena_alloc(arena, rows * row_count, podsim_dtype_bytes(dtype));
    return pieces->values ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}

bool podsim_pieces_remain(const podsim_pieces *pieces) {
    return pieces->next_row < podsim_h5_shape_rows(&pieces->shape) &&
           podsim_h5_shape_count(&pieces->shape) > 0;
}

podsim_status podsim_pieces_read_next(podsim_pieces *pieces, podsim_error *err) {
    int64_t end = pieces->next_row + pieces->rows_at_once;
    podsim_range rows = {pieces->next_row, PODSIM_MIN(end, podsim_h5_shape_rows(&pieces->shape))};
    pieces->next_row = rows.end;
    pieces->count = podsim_range_length(rows) * podsim_h5_shape_row_count(&pieces->shape);
    return podsim_h5_read_rows(pieces->file, pieces->name, rows, pieces->dtype, pieces->values,
                               err);
}
