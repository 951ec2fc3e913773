/* The format: two zero bytes, a type code, the rank, each extent in four bytes, then the values.
 * Every number is big-endian. */
#include "sim/data/idx.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include <zlib.h>

#include <podsim/internal/fail.h>

#include "sim/host/bytes.h"
#include "sim/text/units.h"

enum { BUFFER_BYTES = 128 << 10, MAX_READ_BYTES = 1 << 30 };

static const struct {
    uint8_t code;
    podsim_dtype dtype;
} types[] = {{0x08, PODSIM_UINT8}, {0x09, PODSIM_INT8},    {0x0b, PODSIM_INT16},
             {0x0c, PODSIM_INT32}, {0x0d, PODSIM_FLOAT32}, {0x0e, PODSIM_FLOAT64}};

struct podsim_idx {
    const char *path;
    gzFile stream;
    int64_t file_bytes;
    podsim_h5_info info;
    int64_t values_left;
};

static podsim_status open_file(const char *path, podsim_idx *file, podsim_error *err) {
    struct stat facts;
    if (stat(path, &facts) == 0) {
        if (!S_ISREG(facts.st_mode))
            return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: is not a plain file; name an IDX file",
                               path);
        *file =
            (podsim_idx){.path = path, .stream = gzopen(path, "rbe"), .file_bytes = facts.st_size};
        if (file->stream && gzbuffer(file->stream, BUFFER_BYTES) == 0) return PODSIM_OK;
    }
    return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: cannot open: %s", path, strerror(errno));
}

/* Ask after every read: newer versions of zlib forget a missing end at the next one. */
static int last_error(const podsim_idx *file) {
    int code;
    gzerror(file->stream, &code);
    return code;
}

static podsim_status refuse_damage(const podsim_idx *file, podsim_error *err) {
    int code = last_error(file);
    return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: %s; fetch the file again", file->path,
                       code == Z_ERRNO        ? strerror(errno)
                       : code == Z_DATA_ERROR ? "its compressed data is damaged"
                                              : "it is cut short");
}

static podsim_status read_bytes(const podsim_idx *file, void *out, int64_t bytes,
                                podsim_error *err) {
    for (int64_t at = 0; at < bytes; at += MAX_READ_BYTES) {
        int wanted = (int)PODSIM_MIN(bytes - at, MAX_READ_BYTES);
        if (gzread(file->stream, (char *)out + at, (unsigned)wanted) != wanted ||
            last_error(file) != Z_OK)
            return refuse_damage(file, err);
    }
    return PODSIM_OK;
}

static int64_t value_bytes(const podsim_h5_info *info) {
    return podsim_size_mul(podsim_h5_shape_count(&info->shape),
                           (int64_t)podsim_dtype_bytes(info->dtype));
}

static podsim_status read_header(const podsim_idx *file, podsim_h5_info *info, podsim_error *err) {
    uint8_t magic[4];
    PODSIM_TRY(read_bytes(file, magic, sizeof magic, err));
    size_t type = 0;
    while (type < PODSIM_COUNT_OF(types) && types[type].code != magic[2]) type++;
    if (magic[0] || magic[1] || type == PODSIM_COUNT_OF(types) || magic[3] < 1 ||
        magic[3] > PODSIM_H5_MAX_RANK)
        return PODSIM_FAIL(
            err, PODSIM_EINPUT,
            "%s: is not an IDX file, nor .npy: it starts with %02x %02x %02x %02x, where "
            "images have 00 00 08 03",
            file->path, magic[0], magic[1], magic[2], magic[3]);
    *info = (podsim_h5_info){.shape.rank = magic[3], .dtype = types[type].dtype};
    for (int axis = 0; axis < info->shape.rank; axis++) {
        uint32_t extent;
        PODSIM_TRY(read_bytes(file, &extent, sizeof extent, err));
        info->shape.dims[axis] = be32toh(extent);
    }
    int64_t ratio = gzdirect(file->stream) ? 1 : PODSIM_MAX_DEFLATE_RATIO;
    if (value_bytes(info) > podsim_size_mul(file->file_bytes, ratio))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s: it is cut short: %s cannot hold the shape %s of its header",
                           file->path, podsim_format_bytes((double)file->file_bytes).text,
                           podsim_h5_shape_format(&info->shape).text);
    return PODSIM_OK;
}

podsim_status podsim_idx_open(const char *path, podsim_idx **out, podsim_h5_info *info,
                              podsim_error *err) {
    podsim_idx *file = calloc(1, sizeof *file);
    *out = NULL;
    if (!file) return PODSIM_OUT_OF_MEMORY(err);
    podsim_status status = open_file(path, file, err);
    if (!status) status = read_header(file, &file->info, err);
    if (status) {
        podsim_idx_close(file);
        return status;
    }
    file->values_left = podsim_h5_shape_count(&file->info.shape);
    *info = file->info;
    *out = file;
    return PODSIM_OK;
}

void podsim_idx_close(podsim_idx *file) {
    if (file && file->stream) gzclose(file->stream);
    free(file);
}

/* Reading past the values is also what makes zlib test the checksum. */
static podsim_status read_end(const podsim_idx *file, const podsim_h5_info *info,
                              podsim_error *err) {
    if (gzgetc(file->stream) >= 0)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s: has more values than the shape %s of its header", file->path,
                           podsim_h5_shape_format(&info->shape).text);
    return last_error(file) == Z_OK ? PODSIM_OK : refuse_damage(file, err);
}

podsim_status podsim_idx_read(podsim_idx *file, int64_t count, void *values, podsim_error *err) {
    size_t bytes = podsim_dtype_bytes(file->info.dtype);
    PODSIM_TRY(read_bytes(file, values, count * (int64_t)bytes, err));
    if (BYTE_ORDER == LITTLE_ENDIAN) podsim_bytes_swap(values, count, bytes);
    file->values_left -= count;
    return file->values_left ? PODSIM_OK : read_end(file, &file->info, err);
}
