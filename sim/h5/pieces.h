/* Reads a dataset of numbers of any size, some rows at a time. */
#pragma once

#include "sim/h5/reader.h"

typedef struct {
    podsim_h5_file *file;
    const char *name;
    podsim_h5_shape shape;
    podsim_dtype dtype;
    int64_t next_row, rows_at_once;
    void *values;  /* The piece last read. */
    int64_t count; /* Its values. */
} podsim_pieces;

/* The buffer lives in the arena. */
podsim_status podsim_pieces_start(podsim_pieces *pieces, podsim_h5_file *file, const char *name,
                                  const podsim_h5_shape *shape, podsim_dtype dtype,
                                  podsim_arena *arena, podsim_error *err);
bool podsim_pieces_remain(const podsim_pieces *pieces);
podsim_status podsim_pieces_read_next(podsim_pieces *pieces, podsim_error *err);
