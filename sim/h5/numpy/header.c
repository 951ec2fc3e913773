#include "sim/h5/numpy/header.h"

#include <ctype.h>
#include <stdlib.h>

#include <podsim/internal/fail.h>

#include "sim/host/bytes.h"
#include "sim/text/affix.h"

enum {
    VERSION_AT = sizeof PODSIM_NPY_MAGIC - 1,
    LENGTH_AT = VERSION_AT + 2,
    LAST_VERSION = 3,
    MAX_HEADER_BYTES = 1 << 20
};

static podsim_status refuse_header(podsim_error *err) {
    return PODSIM_FAIL(err, PODSIM_EINPUT, "has a damaged header; save it again");
}

/* The length is little-endian, in two bytes in version 1 and in four since. */
static int dict_offset(int version) {
    return LENGTH_AT + (version == 1 ? 2 : 4);
}

podsim_status podsim_npy_header_length(const uint8_t prefix[PODSIM_NPY_PREFIX_BYTES],
                                       int64_t *bytes, podsim_error *err) {
    if (memcmp(prefix, PODSIM_NPY_MAGIC, VERSION_AT) != 0) return refuse_header(err);
    int version = prefix[VERSION_AT];
    if (version < 1 || version > LAST_VERSION)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "is in version %d of NumPy's format; expected 1 to %d", version,
                           LAST_VERSION);
    int start = dict_offset(version);
    *bytes = start + (int64_t)podsim_bytes_little_endian(prefix + LENGTH_AT, start - LENGTH_AT);
    return *bytes < PODSIM_NPY_PREFIX_BYTES || *bytes > MAX_HEADER_BYTES ? refuse_header(err)
                                                                         : PODSIM_OK;
}

/* Passes over blanks, and over the word if it comes next. */
static bool take(const char **cursor, const char *word) {
    while (isspace((unsigned char)**cursor)) ++*cursor;
    if (!podsim_starts_with(*cursor, word)) return false;
    *cursor += strlen(word);
    return true;
}

typedef struct {
    char text[24];
} word;

static bool take_string(const char **cursor, word *out) {
    if (!take(cursor, "'") && !take(cursor, "\"")) return false;
    const char *end = strchr(*cursor, (*cursor)[-1]);
    if (!end) return false;
    snprintf(out->text, sizeof out->text, "%.*s", (int)(end - *cursor), *cursor);
    *cursor = end + 1;
    return true;
}

static bool take_shape(const char **cursor, podsim_h5_shape *shape) {
    if (!take(cursor, "(")) return false;
    for (shape->rank = 0; !take(cursor, ")"); shape->rank++) {
        if (shape->rank == PODSIM_H5_MAX_RANK || !isdigit((unsigned char)**cursor)) return false;
        char *end;
        shape->dims[shape->rank] = strtoll(*cursor, &end, 10);
        *cursor = end + (*end == 'L'); /* As Python 2 wrote them. */
        if (!take(cursor, ",") && **cursor != ')') return false;
    }
    return true;
}

static podsim_status refuse_type(const char *code, podsim_error *err) {
    if (*code == 'O')
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "holds Python objects, which podsim does not unpickle; save an array "
                           "of numbers, such as np.stack makes");
    const char *kind = *code == 'U' || *code == 'S'   ? "text"
                       : *code == 'M' || *code == 'm' ? "times"
                       : *code == 'V'                 ? "opaque bytes"
                                                      : "an unsupported type";
    return PODSIM_FAIL(err, PODSIM_EINPUT, "holds %s (%s); expected numbers, such as float32", kind,
                       code);
}

static podsim_status read_type(const char *descr, podsim_npy_header *header, podsim_error *err) {
    static const struct {
        const char *code;
        podsim_dtype dtype;
    } types[] = {{"b1", PODSIM_UINT8},     {"i1", PODSIM_INT8},       {"i2", PODSIM_INT16},
                 {"i4", PODSIM_INT32},     {"i8", PODSIM_INT64},      {"u1", PODSIM_UINT8},
                 {"u2", PODSIM_UINT16},    {"u4", PODSIM_UINT32},     {"u8", PODSIM_UINT64},
                 {"f2", PODSIM_FLOAT16},   {"f4", PODSIM_FLOAT32},    {"f8", PODSIM_FLOAT64},
                 {"c8", PODSIM_COMPLEX64}, {"c16", PODSIM_COMPLEX128}};
    header->is_swapped = *descr == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
    if (*descr && strchr("<>|=", *descr)) descr++;
    for (size_t i = 0; i < PODSIM_COUNT_OF(types); i++) {
        header->dtype = types[i].dtype;
        if (strcmp(descr, types[i].code) == 0) return PODSIM_OK;
    }
    return refuse_type(descr, err);
}

enum { HAS_TYPE = 1, HAS_ORDER = 2, HAS_SHAPE = 4, HAS_ALL = 7 };

static podsim_status read_item(const char **cursor, podsim_npy_header *header, int *found,
                               podsim_error *err) {
    word key, descr;
    if (!take_string(cursor, &key) || !take(cursor, ":")) return refuse_header(err);
    if (strcmp(key.text, "descr") == 0) {
        *found |= HAS_TYPE;
        if (take(cursor, "["))
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "holds records (a structured array); expected numbers");
        return take_string(cursor, &descr) ? read_type(descr.text, header, err)
                                           : refuse_header(err);
    }
    if (strcmp(key.text, "fortran_order") == 0) {
        *found |= HAS_ORDER;
        header->is_fortran = take(cursor, "True");
        return header->is_fortran || take(cursor, "False") ? PODSIM_OK : refuse_header(err);
    }
    *found |= HAS_SHAPE;
    return strcmp(key.text, "shape") == 0 && take_shape(cursor, &header->shape)
               ? PODSIM_OK
               : refuse_header(err);
}

podsim_status podsim_npy_header_parse(const char *text, podsim_npy_header *header,
                                      podsim_error *err) {
    const char *cursor = text + dict_offset(text[VERSION_AT]);
    int found = 0;
    *header = (podsim_npy_header){0};
    if (!take(&cursor, "{")) return refuse_header(err);
    while (!take(&cursor, "}")) {
        PODSIM_TRY(read_item(&cursor, header, &found, err));
        if (!take(&cursor, ",") && *cursor != '}') return refuse_header(err);
    }
    header->is_fortran &= header->shape.rank > 1;
    return found == HAS_ALL ? PODSIM_OK : refuse_header(err);
}
