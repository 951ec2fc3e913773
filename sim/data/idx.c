/* The format: two zero bytes, a type code, the rank, each extent in four bytes, then the values.
 * Every number is big-endian. */
#include "sim/data/idx.h"

#include <endian.h>
#include <errno.h>
#include <sys/stat.h>

#include <zlib.h>

#include <podsim/internal/fail.h>

#include "sim/text/units.h"

enum { MAX_DEFLATE_RATIO = 1032, BUFFER_BYTES = 128 << 10, MAX_READ_BYTES = 1 << 30 };

static const struct {
    uint8_t code;
    podsim_dtype dtype;
} types[] = {{0x08, PODSIM_UINT8}, {0x09, PODSIM_INT8},    {0x0b, PODSIM_INT16},
             {0x0c, PODSIM_INT32}, {0x0d, PODSIM_FLOAT32}, {0x0e, PODSIM_FLOAT64}};

typedef struct {
    const char *path;
    gzFile stream;
    int64_t file_bytes;
} idx_file;

static podsim_status open_file(const char *path, idx_file *file, podsim_error *err) {
    struct stat facts;
    if (stat(path, &facts) == 0) {
        if (!S_ISREG(facts.st_mode))
            return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: is not a plain file; name an IDX file",
                               path);
        *file = (idx_file){path, gzopen(path, "rbe"), facts.st_size};
        if (file->stream && gzbuffer(file->stream, BUFFER_BYTES) == 0) return PODSIM_OK;
    }
    return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: cannot open: %s", path, strerror(errno));
}

/* Ask after every read: newer versions of zlib forget a missing end at the next one. */
static int last_error(const idx_file *file) {
    int code;
    gzerror(file->stream, &code);
    return code;
}

static podsim_status refuse_damage(const idx_file *file, podsim_error *err) {
    int code = last_error(file);
    return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: %s; fetch the file again", file->path,
                       code == Z_ERRNO        ? strerror(errno)
                       : code == Z_DATA_ERROR ? "its compressed data is damaged"
                                              : "it is cut short");
}

static podsim_status read_bytes(const idx_file *file, void *out, int64_t bytes, podsim_error *err) {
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

static podsim_status read_header(const idx_file *file, podsim_h5_info *info, podsim_error *err) {
    uint8_t magic[4];
    PODSIM_TRY(read_bytes(file, magic, sizeof magic, err));
    size_t type = 0;
    while (type < PODSIM_COUNT_OF(types) && types[type].code != magic[2]) type++;
    if (magic[0] || magic[1] || type == PODSIM_COUNT_OF(types) || magic[3] < 1 ||
        magic[3] > PODSIM_H5_MAX_RANK)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s: is not an IDX file: it starts with %02x %02x %02x %02x, where "
                           "images have 00 00 08 03",
                           file->path, magic[0], magic[1], magic[2], magic[3]);
    *info = (podsim_h5_info){.shape.rank = magic[3], .dtype = types[type].dtype};
    for (int axis = 0; axis < info->shape.rank; axis++) {
        uint32_t extent;
        PODSIM_TRY(read_bytes(file, &extent, sizeof extent, err));
        info->shape.dims[axis] = be32toh(extent);
    }
    int64_t ratio = gzdirect(file->stream) ? 1 : MAX_DEFLATE_RATIO;
    if (value_bytes(info) > podsim_size_mul(file->file_bytes, ratio))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s: it is cut short: %s cannot hold the shape %s of its header",
                           file->path, podsim_format_bytes((double)file->file_bytes).text,
                           podsim_h5_shape_format(&info->shape).text);
    return PODSIM_OK;
}

podsim_status podsim_idx_describe(const char *path, podsim_h5_info *info, podsim_error *err) {
    idx_file file;
    PODSIM_TRY(open_file(path, &file, err));
    podsim_status status = read_header(&file, info, err);
    gzclose(file.stream);
    return status;
}

static void to_host_order(void *values, int64_t count, size_t bytes) {
    uint16_t *shorts = values;
    uint32_t *words = values;
    uint64_t *longs = values;
    for (int64_t i = 0; i < count && bytes == sizeof *shorts; i++) shorts[i] = be16toh(shorts[i]);
    for (int64_t i = 0; i < count && bytes == sizeof *words; i++) words[i] = be32toh(words[i]);
    for (int64_t i = 0; i < count && bytes == sizeof *longs; i++) longs[i] = be64toh(longs[i]);
}

/* Reading past the values is also what makes zlib test the checksum. */
static podsim_status read_end(const idx_file *file, const podsim_h5_info *info, podsim_error *err) {
    if (gzgetc(file->stream) >= 0)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s: has more values than the shape %s of its header", file->path,
                           podsim_h5_shape_format(&info->shape).text);
    return last_error(file) == Z_OK ? PODSIM_OK : refuse_damage(file, err);
}

podsim_status podsim_idx_read(const char *path, const podsim_h5_info *info, void *values,
                              podsim_error *err) {
    podsim_status status;
    podsim_h5_info found;
    idx_file file;
    PODSIM_TRY(open_file(path, &file, err));
    PODSIM_CHECK(read_header(&file, &found, err));
    PODSIM_REQUIRE(found.dtype == info->dtype && podsim_h5_shape_equal(&found.shape, &info->shape),
                   err, PODSIM_EINPUT, "%s: changed while it was being read", path);
    PODSIM_CHECK(read_bytes(&file, values, value_bytes(info), err));
    PODSIM_CHECK(read_end(&file, info, err));
    to_host_order(values, podsim_h5_shape_count(&info->shape), podsim_dtype_bytes(info->dtype));
done:
    gzclose(file.stream);
    return status;
}
