#include "sim/h5/encoding.h"

#include <math.h>
#include <stdlib.h>

#include <podsim/internal/fail.h>

#include "kernels/array.h"
#include "sim/h5/rows.h"

enum { PIECE_VALUES = 1 << 16 };

static bool has_bfloat16_fields(hid_t type) {
    size_t sign, exponent, exponent_bits, mantissa, mantissa_bits;
    return H5Tget_fields(type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits) >= 0 &&
           sign == 15 && exponent == 7 && exponent_bits == 8 && mantissa == 0 &&
           mantissa_bits == 7 && H5Tget_ebias(type) == 127 && H5Tget_order(type) == H5T_ORDER_LE;
}

/* Keras stores bfloat16 as opaque bytes, and names the type in an attribute. */
static bool is_marked_bfloat16(hid_t dataset) {
    hid_t attribute = H5Aopen(dataset, "dtype", H5P_DEFAULT);
    hid_t type = podsim_h5_text_type_create(H5T_VARIABLE);
    char *name = NULL;
    bool marked = podsim_h5_attribute_is_single(attribute) &&
                  H5Aread(attribute, type, (void *)&name) >= 0 && name &&
                  strcmp(name, "bfloat16") == 0;
    H5free_memory(name);
    podsim_h5_drop(type);
    podsim_h5_drop(attribute);
    return marked;
}

static bool is_bfloat16(hid_t dataset, hid_t type) {
    if (H5Tget_size(type) != 2) return false;
    return H5Tget_class(type) == H5T_OPAQUE ? is_marked_bfloat16(dataset)
                                            : has_bfloat16_fields(type);
}

static const char *unsupported_name(hid_t type) {
    switch (H5Tget_class(type)) {
    case H5T_COMPOUND: return "records (a compound type)";
    case H5T_VLEN: return "ragged arrays (a variable-length type)";
    case H5T_REFERENCE: return "references";
    case H5T_OPAQUE: return "opaque bytes";
    case H5T_ARRAY: return "an array in each value (an array type)";
    case H5T_TIME: return "times";
    case H5T_BITFIELD: return "bit fields of more than 64 bits";
    default: return "a type that podsim does not know";
    }
}

/* Returns the bytes of the attribute's one number, or 0 if it is not one number. */
static size_t read_number(hid_t dataset, const char *key, double *value) {
    hid_t attribute = H5Aopen(dataset, key, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute);
    bool read = podsim_h5_attribute_is_single(attribute) &&
                H5Aread(attribute, H5T_NATIVE_DOUBLE, value) >= 0;
    size_t bytes = read ? H5Tget_size(type) : 0;
    podsim_h5_drop(type);
    podsim_h5_drop(attribute);
    return bytes;
}

/* By the CF conventions, unpacked values have the type of these attributes. */
static podsim_status find_packing(hid_t dataset, podsim_h5_encoding *encoding, podsim_error *err) {
    const char *keys[] = {"scale_factor", "add_offset"};
    double *numbers[] = {&encoding->scale, &encoding->offset};
    size_t widest = encoding->dtype == PODSIM_FLOAT64 ? sizeof(double) : 0;
    for (size_t i = 0; i < PODSIM_COUNT_OF(keys); i++) {
        if (H5Aexists(dataset, keys[i]) <= 0) continue;
        size_t bytes = read_number(dataset, keys[i], numbers[i]);
        if (bytes == 0 || !isfinite(*numbers[i]) || podsim_dtype_is_complex(encoding->dtype))
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "is packed with a %s that cannot be applied; expected one finite "
                               "number, on real values",
                               keys[i]);
        widest = PODSIM_MAX(widest, bytes);
    }
    encoding->is_packed = encoding->scale != 1 || encoding->offset != 0;
    if (!encoding->is_packed) return PODSIM_OK;
    encoding->dtype = widest > sizeof(float) ? PODSIM_FLOAT64 : PODSIM_FLOAT32;
    read_number(dataset, "_FillValue", &encoding->missing[0]);
    read_number(dataset, "missing_value", &encoding->missing[1]);
    return PODSIM_OK;
}

podsim_status podsim_h5_encoding_find(hid_t dataset, podsim_h5_encoding *encoding,
                                      podsim_error *err) {
    *encoding = (podsim_h5_encoding){.dtype = PODSIM_FLOAT32, .scale = 1, .missing = {NAN, NAN}};
    hid_t type = H5Dget_type(dataset);
    podsim_status status = PODSIM_OK;
    if (is_bfloat16(dataset, type))
        encoding->kind = PODSIM_H5_BFLOAT16;
    else if (!podsim_h5_type_to_dtype(type, &encoding->dtype))
        status =
            PODSIM_FAIL(err, PODSIM_EINPUT, "holds %s; expected numbers", unsupported_name(type));
    else if (H5Tget_class(type) == H5T_BITFIELD)
        encoding->kind = PODSIM_H5_BITS;
    podsim_h5_drop(type);
    return status ? status : find_packing(dataset, encoding, err);
}

/* Fills wide[] with the stored values. It has room for a double a value, as `spare` has. */
static herr_t read_wide(hid_t dataset, const podsim_h5_encoding *encoding,
                        const podsim_h5_shape *shape, podsim_range rows, double *wide,
                        void *spare) {
    if (encoding->kind == PODSIM_H5_NUMBERS)
        return podsim_h5_rows_read(dataset, shape, rows, H5T_NATIVE_DOUBLE, wide);
    bool is_bits = encoding->kind == PODSIM_H5_BITS;
    hid_t type = is_bits ? H5Tcopy(H5T_NATIVE_B64) : H5Dget_type(dataset);
    herr_t outcome = podsim_h5_rows_read(dataset, shape, rows, type, spare);
    podsim_h5_drop(type);
    if (outcome >= 0)
        podsim_array_load(PODSIM_FLOAT64, is_bits ? PODSIM_UINT64 : PODSIM_BFLOAT16,
                          podsim_range_length(rows) * podsim_h5_shape_row_count(shape), spare, 1, 0,
                          wide);
    return outcome;
}

static void unpack(const podsim_h5_encoding *encoding, int64_t count, double *values) {
    for (int64_t i = 0; i < count; i++) {
        bool missing = values[i] == encoding->missing[0] || values[i] == encoding->missing[1];
        values[i] = missing ? NAN : values[i] * encoding->scale + encoding->offset;
    }
}

static herr_t decode_in_pieces(hid_t dataset, const podsim_h5_encoding *encoding,
                               const podsim_h5_shape *shape, podsim_range rows, hid_t type,
                               char *values) {
    int64_t width = podsim_h5_shape_row_count(shape);
    if (width == 0) return 0;
    int64_t stride = podsim_h5_shape_rows_within(shape, PIECE_VALUES);
    double *wide = calloc(2 * (size_t)(stride * width), sizeof *wide);
    herr_t outcome = wide ? 0 : -1;
    for (int64_t row = rows.begin; row < rows.end && outcome >= 0; row += stride) {
        podsim_range piece = {row, PODSIM_MIN(row + stride, rows.end)};
        int64_t count = podsim_range_length(piece) * width;
        outcome = read_wide(dataset, encoding, shape, piece, wide, wide + count);
        if (outcome < 0) break;
        if (encoding->is_packed) unpack(encoding, count, wide);
        outcome = H5Tconvert(H5T_NATIVE_DOUBLE, type, (size_t)count, wide, NULL, H5P_DEFAULT);
        size_t bytes = (size_t)count * H5Tget_size(type);
        memcpy(values, wide, bytes);
        values += bytes;
    }
    free(wide);
    return outcome;
}

/* HDF5 matches the parts of a complex number by name, so they get the names that the file uses. */
static hid_t memory_type_create(hid_t dataset, podsim_dtype dtype) {
    if (!podsim_dtype_is_complex(dtype)) return podsim_h5_type_create(dtype);
    hid_t stored = H5Dget_type(dataset);
    hid_t type = podsim_h5_complex_type_create(dtype, stored);
    podsim_h5_drop(stored);
    return type;
}

herr_t podsim_h5_rows_decode(hid_t dataset, const podsim_h5_encoding *encoding,
                             const podsim_h5_shape *shape, podsim_range rows, podsim_dtype dtype,
                             void *values) {
    hid_t type = memory_type_create(dataset, dtype);
    herr_t outcome = encoding->kind == PODSIM_H5_NUMBERS && !encoding->is_packed
                         ? podsim_h5_rows_read(dataset, shape, rows, type, values)
                         : decode_in_pieces(dataset, encoding, shape, rows, type, values);
    podsim_h5_drop(type);
    return outcome;
}
