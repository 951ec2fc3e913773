#include "sim/h5/numpy/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <zip.h>

#include <podsim/internal/arena.h>
#include <podsim/internal/fail.h>

#include "sim/host/bytes.h"
#include "sim/text/units.h"

enum { SKIP_BYTES = 64 << 10 };

typedef struct {
    const char *name;
    zip_uint64_t entry;          /* In the archive. */
    int64_t bytes, header_bytes; /* Of all of it, unpacked; and of what precedes its values. */
    podsim_npy_header header;
    zip_file_t *stream;
    int64_t position; /* Of the stream. */
    char *whole;      /* All of its bytes, once they have been wanted out of order. */
} npy_array;

struct podsim_numpy {
    int descriptor; /* Of a .npy file. */
    zip_t *archive; /* Or of a .npz file. */
    int64_t file_bytes;
    npy_array *arrays;
    int64_t count;
    podsim_arena arena;
};

typedef enum { NOT_NUMPY, NPY, NPZ } file_kind;

static file_kind find_kind(const char *path) {
    char magic[sizeof PODSIM_NPY_MAGIC] = "";
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) return NOT_NUMPY;
    bool has_magic = podsim_bytes_read(descriptor, 0, sizeof magic - 1, magic);
    close(descriptor);
    if (has_magic && strcmp(magic, PODSIM_NPY_MAGIC) == 0) return NPY;
    return has_magic && (!memcmp(magic, "PK\3\4", 4) || !memcmp(magic, "PK\5\6", 4)) ? NPZ
                                                                                     : NOT_NUMPY;
}

bool podsim_numpy_is_file(const char *path) {
    return find_kind(path) != NOT_NUMPY;
}

static podsim_status list_archive(podsim_numpy *file, const char *path, podsim_error *err) {
    int code = 0;
    file->archive = zip_open(path, ZIP_RDONLY, &code);
    if (!file->archive)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s is a zip archive that is damaged or cut short; copy it again from "
                           "its source",
                           path);
    zip_int64_t entries = zip_get_num_entries(file->archive, 0);
    file->arrays = PODSIM_NEW(&file->arena, npy_array, entries);
    for (zip_uint64_t entry = 0; file->arrays && entry < (zip_uint64_t)entries; entry++) {
        zip_stat_t facts;
        if (zip_stat_index(file->archive, entry, 0, &facts) || !facts.name) continue;
        char *name = podsim_arena_text(&file->arena, facts.name);
        char *ending = name ? strrchr(name, '.') : NULL;
        if (!ending || strcmp(ending, ".npy") != 0) continue;
        *ending = '\0';
        file->arrays[file->count++] = (npy_array){
            .name = name, .entry = entry, .bytes = (int64_t)PODSIM_MIN(facts.size, INT64_MAX)};
    }
    if (file->arena.failed) return PODSIM_OUT_OF_MEMORY(err);
    if (file->count > 0) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "%s is a zip archive with no NumPy arrays; write it with np.savez", path);
}

static podsim_status list_arrays(podsim_numpy *file, const char *path, podsim_error *err) {
    struct stat facts;
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (file->descriptor < 0 || fstat(file->descriptor, &facts))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: cannot read: %s", path, strerror(errno));
    file->file_bytes = facts.st_size;
    if (find_kind(path) == NPZ) return list_archive(file, path, err);
    file->arrays = PODSIM_NEW(&file->arena, npy_array, 1);
    if (!file->arrays) return PODSIM_OUT_OF_MEMORY(err);
    file->arrays[file->count++] = (npy_array){.name = PODSIM_NPY_NAME, .bytes = facts.st_size};
    return PODSIM_OK;
}

podsim_status podsim_numpy_open(const char *path, podsim_numpy **out, podsim_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return PODSIM_OUT_OF_MEMORY(err);
    podsim_status status = list_arrays(*out, path, err);
    if (status) {
        podsim_numpy_close(*out);
        *out = NULL;
    }
    return status;
}

static void close_stream(npy_array *array) {
    if (array->stream) zip_fclose(array->stream);
    array->stream = NULL;
    array->position = 0;
}

void podsim_numpy_close(podsim_numpy *file) {
    if (!file) return;
    for (int64_t i = 0; i < file->count; i++) {
        close_stream(&file->arrays[i]);
        free(file->arrays[i].whole);
    }
    if (file->archive) zip_discard(file->archive);
    if (file->descriptor >= 0) close(file->descriptor);
    podsim_arena_release(file->arena);
    free(file);
}

bool podsim_numpy_is_archive(const podsim_numpy *file) {
    return file->archive;
}

int64_t podsim_numpy_count(const podsim_numpy *file) {
    return file->count;
}

const char *podsim_numpy_name(const podsim_numpy *file, int64_t array) {
    return file->arrays[array].name;
}

static podsim_status refuse_damage(const char *cause, podsim_error *err) {
    return PODSIM_FAIL(err, PODSIM_EINPUT, "cannot be read (%s); copy it again from its source",
                       cause);
}

/* libzip checks the checksum when it is asked for a byte past the end. */
static podsim_status read_stream(npy_array *array, int64_t bytes, void *out, podsim_error *err) {
    zip_int64_t got = zip_fread(array->stream, out, (zip_uint64_t)bytes);
    if (got != bytes)
        return refuse_damage(got < 0 ? zip_file_strerror(array->stream) : "it is cut short", err);
    array->position += bytes;
    if (array->position < array->bytes || zip_fread(array->stream, &(char){0}, 1) == 0)
        return PODSIM_OK;
    return refuse_damage("its checksum is wrong", err);
}

/* `offset` may not lie behind an archive's stream. */
static podsim_status read_forward(podsim_numpy *file, npy_array *array, int64_t offset,
                                  int64_t bytes, void *out, podsim_error *err) {
    if (!file->archive)
        return podsim_bytes_read(file->descriptor, offset, bytes, out)
                   ? PODSIM_OK
                   : refuse_damage(errno ? strerror(errno) : "it is cut short", err);
    if (!array->stream) array->stream = zip_fopen_index(file->archive, array->entry, 0);
    if (!array->stream) return refuse_damage(zip_strerror(file->archive), err);
    for (char skipped[SKIP_BYTES]; array->position < offset;)
        PODSIM_TRY(
            read_stream(array, PODSIM_MIN(offset - array->position, SKIP_BYTES), skipped, err));
    return read_stream(array, bytes, out, err);
}

static podsim_status check_size(const podsim_numpy *file, const npy_array *array,
                                podsim_error *err) {
    const podsim_npy_header *header = &array->header;
    int64_t needed = podsim_size_mul(podsim_h5_shape_count(&header->shape),
                                     (int64_t)podsim_dtype_bytes(header->dtype));
    int64_t present =
        PODSIM_MIN(array->bytes, podsim_size_mul(file->file_bytes, PODSIM_MAX_DEFLATE_RATIO));
    present -= array->header_bytes;
    if (needed == present) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "has %s bytes of values, and its shape %s takes %s; %s",
                       podsim_format_count(present).text,
                       podsim_h5_shape_format(&header->shape).text,
                       podsim_format_count(needed).text,
                       needed > present ? "it is cut short, so copy it again from its source"
                                        : "save one array to a file, or several with np.savez");
}

static podsim_status read_header(podsim_numpy *file, npy_array *array, podsim_error *err) {
    uint8_t prefix[PODSIM_NPY_PREFIX_BYTES];
    PODSIM_TRY(read_forward(file, array, 0, sizeof prefix, prefix, err));
    PODSIM_TRY(podsim_npy_header_length(prefix, &array->header_bytes, err));
    char *text = calloc((size_t)array->header_bytes + 1, 1);
    if (!text) return PODSIM_OUT_OF_MEMORY(err);
    memcpy(text, prefix, sizeof prefix);
    podsim_status status =
        read_forward(file, array, sizeof prefix, array->header_bytes - (int64_t)sizeof prefix,
                     text + sizeof prefix, err);
    if (!status) status = podsim_npy_header_parse(text, &array->header, err);
    free(text);
    return status ? status : check_size(file, array, err);
}

podsim_status podsim_numpy_describe(podsim_numpy *file, int64_t index, podsim_npy_header *header,
                                    podsim_error *err) {
    npy_array *array = &file->arrays[index];
    close_stream(array);
    podsim_status status = read_header(file, array, err);
    close_stream(array);
    *header = array->header;
    return status;
}

static podsim_status load_whole(podsim_numpy *file, npy_array *array, podsim_error *err) {
    close_stream(array);
    char *whole = malloc((size_t)array->bytes);
    if (!whole)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "does not fit in memory; save it as a .npy file in C order");
    podsim_status status = read_forward(file, array, 0, array->bytes, whole, err);
    close_stream(array);
    if (status)
        free(whole);
    else
        array->whole = whole;
    return status;
}

/* In Fortran's order a row is scattered, one value in each column of dims[0] values. */
static void gather_fortran(const npy_array *array, podsim_range rows, char *out) {
    const podsim_h5_shape *shape = &array->header.shape;
    size_t bytes = podsim_dtype_bytes(array->header.dtype);
    int64_t width = podsim_h5_shape_row_count(shape);
    for (int64_t place = 0; place < width; place++) {
        int64_t column = 0, rest = place;
        for (int axis = shape->rank - 1; axis > 0; axis--) {
            column = column * shape->dims[axis] + rest % shape->dims[axis];
            rest /= shape->dims[axis];
        }
        const char *values = array->whole + array->header_bytes;
        for (int64_t row = rows.begin; row < rows.end; row++)
            memcpy(out + (size_t)((row - rows.begin) * width + place) * bytes,
                   values + (size_t)(column * shape->dims[0] + row) * bytes, bytes);
    }
}

podsim_status podsim_numpy_read(podsim_numpy *file, int64_t index, podsim_range rows, void *values,
                                podsim_error *err) {
    npy_array *array = &file->arrays[index];
    const podsim_npy_header *header = &array->header;
    int64_t value_bytes = (int64_t)podsim_dtype_bytes(header->dtype);
    int64_t row_bytes = podsim_h5_shape_row_count(&header->shape) * value_bytes;
    int64_t offset = array->header_bytes + rows.begin * row_bytes;
    int64_t bytes = podsim_range_length(rows) * row_bytes;
    if (bytes == 0) return PODSIM_OK;
    if (!array->whole && (header->is_fortran || offset < array->position))
        PODSIM_TRY(load_whole(file, array, err));
    if (!array->whole)
        PODSIM_TRY(read_forward(file, array, offset, bytes, values, err));
    else if (header->is_fortran)
        gather_fortran(array, rows, values);
    else
        memcpy(values, array->whole + offset, (size_t)bytes);
    int64_t part_bytes = podsim_dtype_is_complex(header->dtype) ? value_bytes / 2 : value_bytes;
    if (header->is_swapped) podsim_bytes_swap(values, bytes / part_bytes, (size_t)part_bytes);
    return PODSIM_OK;
}
