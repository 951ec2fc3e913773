#include "sim/h5/writer.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include <podsim/internal/list.h>

#include "sim/h5/file.h"
#include "sim/h5/merge.h"
#include "sim/h5/rows.h"
#include "sim/h5/sink.h"

/* A chunk is the unit of a checksum. Two fit in HDF5's default cache, and one in a CPU's. */
enum { CHUNK_BYTES = 512 << 10, COMPACT_LIMIT_BYTES = 32 << 10 };

typedef struct {
    char *name;
    hid_t dataset;
    podsim_h5_shape shape;
} declared_dataset;

struct podsim_h5_writer {
    const char *shown_path;
    podsim_h5_sink sink;
    hid_t file, link_properties;
    PODSIM_LIST(declared_dataset) declared; /* Kept open, with their half-filled chunks. */
    podsim_error error;                     /* Other than the sink's. */
};

static bool failed(const podsim_h5_writer *writer) {
    return writer->sink.error || writer->error.status;
}

/* Takes what an HDF5 call returned for the object `name`. */
static void check(podsim_h5_writer *writer, int64_t outcome, const char *name) {
    if (outcome >= 0 || failed(writer)) return;
    podsim_error_set(&writer->error, PODSIM_EIO, "", "%s: cannot write '%s': %s",
                     writer->shown_path, name, podsim_h5_last_cause().text);
}

void podsim_h5_writer_out_of_memory(podsim_h5_writer *writer) {
    if (!failed(writer)) (void)PODSIM_OUT_OF_MEMORY(&writer->error);
}

static void set_attribute(podsim_h5_writer *writer, const char *object, const char *key, hid_t type,
                          const void *value) {
    if (failed(writer)) return;
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate_by_name(writer->file, object, key, type, space, H5P_DEFAULT,
                                        H5P_DEFAULT, H5P_DEFAULT);
    check(writer, attribute < 0 ? -1 : H5Awrite(attribute, type, value), object);
    podsim_h5_drop(attribute);
    podsim_h5_drop(space);
}

void podsim_h5_set_int(podsim_h5_writer *writer, const char *object, const char *key,
                       int64_t value) {
    set_attribute(writer, object, key, H5T_NATIVE_INT64, &value);
}

/* Of variable length, because h5py gives only those as str. */
void podsim_h5_set_string(podsim_h5_writer *writer, const char *object, const char *key,
                          const char *text) {
    hid_t type = podsim_h5_text_type_create(H5T_VARIABLE);
    set_attribute(writer, object, key, type, &text);
    podsim_h5_drop(type);
}

/* Whole trailing axes while they fit, then even pieces of one axis, so that a chunk is one run of
 * values and the last is nearly full. */
static void set_chunks(hid_t properties, const podsim_h5_shape *shape, int64_t value_bytes) {
    hsize_t chunk[PODSIM_H5_MAX_RANK];
    int64_t room = PODSIM_MAX(CHUNK_BYTES / value_bytes, 1);
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        int64_t extent = shape->dims[axis], pieces = PODSIM_MAX(podsim_ceil_div(extent, room), 1);
        chunk[axis] = (hsize_t)podsim_ceil_div(extent, pieces);
        room = pieces > 1 ? 1 : room / extent;
    }
    H5Pset_chunk(properties, shape->rank, chunk);
}

/* Only chunks take a checksum, and a scalar cannot be chunked. It lives in its dataset's header,
 * which has a checksum of its own. */
static hid_t dataset_properties_create(const podsim_h5_shape *shape, hid_t type) {
    int64_t value_bytes = (int64_t)H5Tget_size(type);
    hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(properties, false);
    if (shape->rank == 0 && value_bytes <= COMPACT_LIMIT_BYTES) {
        H5Pset_layout(properties, H5D_COMPACT);
    } else if (shape->rank > 0 && podsim_h5_shape_count(shape) > 0) {
        set_chunks(properties, shape, value_bytes);
        H5Pset_fletcher32(properties);
    }
    return properties;
}

/* HDF5 could make these itself, but would stamp them with the time. */
static void create_parents(podsim_h5_writer *writer, const char *name) {
    char *path = strdup(name);
    if (!path) {
        podsim_h5_writer_out_of_memory(writer);
        return;
    }
    hid_t properties = H5Pcreate(H5P_GROUP_CREATE);
    H5Pset_obj_track_times(properties, false);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (H5Lexists(writer->file, path, H5P_DEFAULT) == 0) {
            hid_t group =
                H5Gcreate2(writer->file, path, writer->link_properties, properties, H5P_DEFAULT);
            check(writer, group, path);
            podsim_h5_drop(group);
        }
        *slash = '/';
    }
    podsim_h5_drop(properties);
    free(path);
}

static hid_t dataset_create(podsim_h5_writer *writer, const char *name, hid_t type,
                            const podsim_h5_shape *shape, const char *unit,
                            const char *description) {
    if (failed(writer)) return H5I_INVALID_HID;
    create_parents(writer, name);
    hid_t space = podsim_h5_space_create(shape);
    hid_t properties = dataset_properties_create(shape, type);
    hid_t dataset = H5Dcreate2(writer->file, name, type, space, writer->link_properties, properties,
                               H5P_DEFAULT);
    check(writer, dataset, name);
    podsim_h5_drop(properties);
    podsim_h5_drop(space);
    podsim_h5_set_string(writer, name, "description", description);
    if (unit) podsim_h5_set_string(writer, name, "unit", unit);
    return dataset;
}

static hid_t stored_type_create(podsim_dtype stored) {
    return podsim_h5_type_create(stored == PODSIM_BFLOAT16 ? PODSIM_FLOAT32 : stored);
}

static void write_rows(podsim_h5_writer *writer, const char *name, hid_t dataset,
                       const podsim_h5_shape *shape, podsim_range rows, hid_t type,
                       const void *values) {
    if (!failed(writer))
        check(writer, podsim_h5_rows_write(dataset, shape, rows, type, values), name);
}

static void write_whole(podsim_h5_writer *writer, const char *name, hid_t given, hid_t stored,
                        const podsim_h5_shape *shape, const void *values, const char *unit,
                        const char *description) {
    hid_t dataset = dataset_create(writer, name, stored, shape, unit, description);
    podsim_range rows = {0, podsim_h5_shape_rows(shape)};
    write_rows(writer, name, dataset, shape, rows, given, values);
    if (dataset >= 0) check(writer, H5Dclose(dataset), name);
}

void podsim_h5_write_as(podsim_h5_writer *writer, const char *name, podsim_dtype given,
                        podsim_dtype stored, podsim_h5_shape shape, const void *values,
                        const char *unit, const char *description) {
    hid_t given_type = podsim_h5_type_create(given), stored_type = stored_type_create(stored);
    write_whole(writer, name, given_type, stored_type, &shape, values, unit, description);
    podsim_h5_drop(given_type);
    podsim_h5_drop(stored_type);
}

void podsim_h5_write(podsim_h5_writer *writer, const char *name, podsim_dtype dtype,
                     podsim_h5_shape shape, const void *values, const char *unit,
                     const char *description) {
    podsim_h5_write_as(writer, name, dtype, dtype, shape, values, unit, description);
}

void podsim_h5_write_int(podsim_h5_writer *writer, const char *name, int64_t value,
                         const char *unit, const char *description) {
    podsim_h5_write(writer, name, PODSIM_INT64, PODSIM_H5_SCALAR, &value, unit, description);
}

void podsim_h5_write_real(podsim_h5_writer *writer, const char *name, double value,
                          const char *unit, const char *description) {
    podsim_h5_write(writer, name, PODSIM_FLOAT64, PODSIM_H5_SCALAR, &value, unit, description);
}

/* Zeroed room for `count` values; or NULL, and the writer has failed. */
static char *packing_alloc(podsim_h5_writer *writer, int64_t count, size_t value_bytes) {
    char *packed = calloc((size_t)PODSIM_MAX(count, 1), value_bytes);
    if (!packed) podsim_h5_writer_out_of_memory(writer);
    return packed;
}

void podsim_h5_write_column(podsim_h5_writer *writer, const char *name, podsim_dtype dtype,
                            podsim_h5_column column, const char *unit, const char *description) {
    size_t bytes = podsim_dtype_bytes(dtype);
    char *packed = packing_alloc(writer, column.count, bytes);
    if (!packed) return;
    for (size_t i = 0; i < (size_t)column.count; i++)
        memcpy(packed + i * bytes, (const char *)column.first + i * column.stride_bytes, bytes);
    podsim_h5_write(writer, name, dtype, PODSIM_H5_SHAPE(column.count), packed, unit, description);
    free(packed);
}

/* Of fixed length, because HDF5 keeps text of variable length where no checksum reaches. */
static void write_texts(podsim_h5_writer *writer, const char *name, podsim_h5_shape shape,
                        podsim_names texts, const char *description) {
    size_t width = 1;
    for (size_t i = 0; i < texts.count; i++)
        width = PODSIM_MAX(width, strlen(podsim_names_at(texts, i)));
    char *packed = packing_alloc(writer, (int64_t)texts.count, width);
    if (!packed) return;
    for (size_t i = 0; i < texts.count; i++)
        memccpy(packed + i * width, podsim_names_at(texts, i), '\0', width);
    hid_t type = podsim_h5_text_type_create(width);
    write_whole(writer, name, type, type, &shape, packed, NULL, description);
    podsim_h5_drop(type);
    free(packed);
}

void podsim_h5_write_string(podsim_h5_writer *writer, const char *name, const char *text,
                            const char *description) {
    write_texts(writer, name, PODSIM_H5_SCALAR, (podsim_names){&text, 1, sizeof text}, description);
}

void podsim_h5_write_strings(podsim_h5_writer *writer, const char *name, podsim_names texts,
                             const char *description) {
    write_texts(writer, name, PODSIM_H5_SHAPE((int64_t)texts.count), texts, description);
}

void podsim_h5_declare(podsim_h5_writer *writer, const char *name, podsim_dtype stored,
                       podsim_h5_shape shape, const char *unit, const char *description) {
    hid_t type = stored_type_create(stored);
    hid_t dataset = dataset_create(writer, name, type, &shape, unit, description);
    podsim_h5_drop(type);
    if (failed(writer)) return;
    char *copy = strdup(name);
    if (copy) PODSIM_APPEND(&writer->declared, (declared_dataset){copy, dataset, shape});
    if (!copy || writer->declared.failed) {
        free(copy);
        podsim_h5_writer_out_of_memory(writer);
    }
}

void podsim_h5_write_rows(podsim_h5_writer *writer, const char *name, podsim_range rows,
                          podsim_dtype given, const void *values) {
    if (failed(writer)) return;
    const declared_dataset *target = writer->declared.items;
    for (; strcmp(target->name, name) != 0; target++)
        assert(target + 1 < writer->declared.items + writer->declared.count);
    hid_t type = podsim_h5_type_create(given);
    write_rows(writer, name, target->dataset, &target->shape, rows, type, values);
    podsim_h5_drop(type);
}

void podsim_h5_keep(podsim_h5_writer *writer, podsim_h5_file *earlier, podsim_names omitted) {
    if (!failed(writer))
        check(writer, podsim_h5_merge(earlier->id, writer->file, omitted), "what was added to it");
}

static void open_file(podsim_h5_writer *writer, const char *path) {
    podsim_h5_sink *sink = &writer->sink;
    sink->descriptor = open(path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (sink->descriptor < 0) sink->error = errno;
    writer->link_properties = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_char_encoding(writer->link_properties, H5T_CSET_UTF8);
    hid_t creation = H5Pcreate(H5P_FILE_CREATE), access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_obj_track_times(creation, false);
    /* The oldest format with a checksum on every header and chunk index. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    check(writer, podsim_h5_sink_attach(sink, access), "/");
    if (!failed(writer)) writer->file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    check(writer, writer->file, "/");
    podsim_h5_drop(creation);
    podsim_h5_drop(access);
}

static void close_file(podsim_h5_writer *writer, bool sync) {
    for (int64_t i = 0; i < writer->declared.count; i++) {
        const declared_dataset *declared = &writer->declared.items[i];
        check(writer, H5Dclose(declared->dataset), declared->name);
        free(declared->name);
    }
    free(writer->declared.items);
    podsim_h5_drop(writer->link_properties);
    if (writer->file >= 0) check(writer, H5Fclose(writer->file), "/");
    podsim_h5_sink *sink = &writer->sink;
    if (sync && !failed(writer) && fsync(sink->descriptor)) sink->error = errno;
    if (sink->descriptor >= 0 && close(sink->descriptor) && !sink->error) sink->error = errno;
}

podsim_status podsim_h5_write_file(const char *path, const char *shown_path,
                                   podsim_h5_content_fn *content, void *context,
                                   podsim_error *err) {
    podsim_h5_start();
    podsim_h5_writer writer = {.shown_path = shown_path, .file = H5I_INVALID_HID};
    open_file(&writer, path);
    podsim_status status = content(&writer, context, err);
    close_file(&writer, status == PODSIM_OK);
    if (status) return status;
    if (writer.sink.error)
        return PODSIM_FAIL(err, PODSIM_EIO, "%s: cannot write: %s", shown_path,
                           strerror(writer.sink.error));
    if (writer.error.status) *err = writer.error;
    return writer.error.status;
}
