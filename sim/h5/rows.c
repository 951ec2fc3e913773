#include "sim/h5/rows.h"

#include <stdlib.h>

#include "kernels/array.h"

typedef struct {
    hid_t memory, file;
} selection;

/* Both sides keep the dataset's rank, which lets HDF5 copy whole runs and not single values. */
static selection select_rows(const podsim_h5_shape *shape, podsim_range rows) {
    podsim_h5_shape piece = *shape;
    piece.dims[0] = podsim_range_length(rows);
    selection spaces = {podsim_h5_space_create(&piece), podsim_h5_space_create(shape)};
    if (shape->rank) {
        hsize_t start[PODSIM_H5_MAX_RANK] = {(hsize_t)rows.begin}, count[PODSIM_H5_MAX_RANK];
        H5Sget_simple_extent_dims(spaces.memory, count, NULL);
        H5Sselect_hyperslab(spaces.file, H5S_SELECT_SET, start, NULL, count, NULL);
    }
    return spaces;
}

/* HDF5 converts float16 bit by bit, far slower than the kernels do. So between such a
 * dataset and floats or doubles, the values pass through a buffer of float16. */
typedef struct {
    hid_t type;
    void *values; /* NULL if HDF5 is to do the conversion. */
    podsim_dtype carrier;
} float16_buffer;

static float16_buffer float16_buffer_create(hid_t dataset, hid_t memory_type, int64_t count) {
    float16_buffer buffer = {.type = H5Dget_type(dataset)};
    podsim_dtype stored;
    bool needed = podsim_h5_type_to_dtype(buffer.type, &stored) && stored == PODSIM_FLOAT16 &&
                  podsim_h5_type_to_dtype(memory_type, &buffer.carrier) &&
                  (buffer.carrier == PODSIM_FLOAT32 || buffer.carrier == PODSIM_FLOAT64);
    podsim_h5_drop(buffer.type);
    buffer.type = needed ? podsim_h5_type_create(PODSIM_FLOAT16) : H5I_INVALID_HID;
    if (needed) buffer.values = malloc((size_t)count * podsim_dtype_bytes(PODSIM_FLOAT16));
    return buffer;
}

static void release(selection spaces, float16_buffer halves) {
    podsim_h5_drop(spaces.memory);
    podsim_h5_drop(spaces.file);
    podsim_h5_drop(halves.type);
    free(halves.values);
}

herr_t podsim_h5_rows_read(hid_t dataset, const podsim_h5_shape *shape, podsim_range rows,
                           hid_t type, void *values) {
    int64_t count = podsim_range_length(rows) * podsim_h5_shape_row_count(shape);
    if (count == 0) return 0;
    selection spaces = select_rows(shape, rows);
    float16_buffer halves = float16_buffer_create(dataset, type, count);
    herr_t outcome = H5Dread(dataset, halves.values ? halves.type : type, spaces.memory,
                             spaces.file, H5P_DEFAULT, halves.values ? halves.values : values);
    if (halves.values && outcome >= 0)
        podsim_array_load(halves.carrier, PODSIM_FLOAT16, count, halves.values, 1, 0, values);
    release(spaces, halves);
    return outcome;
}

herr_t podsim_h5_rows_write(hid_t dataset, const podsim_h5_shape *shape, podsim_range rows,
                            hid_t type, const void *values) {
    int64_t count = podsim_range_length(rows) * podsim_h5_shape_row_count(shape);
    if (count == 0) return 0;
    selection spaces = select_rows(shape, rows);
    float16_buffer halves = float16_buffer_create(dataset, type, count);
    if (halves.values)
        podsim_array_store(halves.carrier, PODSIM_FLOAT16, count, values, halves.values);
    herr_t outcome = H5Dwrite(dataset, halves.values ? halves.type : type, spaces.memory,
                              spaces.file, H5P_DEFAULT, halves.values ? halves.values : values);
    release(spaces, halves);
    return outcome;
}
