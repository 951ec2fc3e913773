#include "sim/h5/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <podsim/internal/integer.h>

#include "sim/host/bytes.h"

#if H5_VERSION_GE(1, 13, 2)
#include <H5FDdevelop.h>
#endif

enum { WRITE_BACK_BYTES = 8 << 20 };

typedef struct {
    H5FD_t base;
    podsim_h5_sink *sink;
    haddr_t allocated, written, written_back; /* Each is an end of the file. */
} sink_file;

static H5FD_t *open_file(const char *name, unsigned flags, hid_t access, haddr_t limit) {
    (void)name, (void)flags, (void)limit;
    sink_file *file = calloc(1, sizeof *file);
    if (file) file->sink = *(podsim_h5_sink *const *)H5Pget_driver_info(access);
    return (H5FD_t *)file;
}

static herr_t close_file(H5FD_t *base) {
    sink_file *file = (sink_file *)base;
    podsim_h5_sink *sink = file->sink;
    if (!sink->error && ftruncate(sink->descriptor, (off_t)file->allocated)) sink->error = errno;
    free(file);
    return 0;
}

static haddr_t get_allocated(const H5FD_t *base, H5FD_mem_t kind) {
    (void)kind;
    return ((const sink_file *)base)->allocated;
}

static herr_t set_allocated(H5FD_t *base, H5FD_mem_t kind, haddr_t end) {
    (void)kind;
    ((sink_file *)base)->allocated = end;
    return 0;
}

static haddr_t get_written(const H5FD_t *base, H5FD_mem_t kind) {
    (void)kind;
    return ((const sink_file *)base)->written;
}

static herr_t read_bytes(H5FD_t *base, H5FD_mem_t kind, hid_t transfer, haddr_t offset,
                         size_t bytes, void *data) {
    (void)kind, (void)transfer;
    podsim_h5_sink *sink = ((sink_file *)base)->sink;
    ssize_t got = pread(sink->descriptor, data, bytes, (off_t)offset);
    if (got < 0 && !sink->error) sink->error = errno;
    size_t filled = (size_t)PODSIM_MAX(got, 0);
    memset((char *)data + filled, 0, bytes - filled);
    return 0;
}

/* Starts write-back early, so that the final fsync has little left to do. */
static void start_write_back(sink_file *file) {
    haddr_t waiting = file->written - file->written_back;
    if (waiting < WRITE_BACK_BYTES) return;
    sync_file_range(file->sink->descriptor, (off_t)file->written_back, (off_t)waiting,
                    SYNC_FILE_RANGE_WRITE);
    file->written_back = file->written;
}

static herr_t write_bytes(H5FD_t *base, H5FD_mem_t kind, hid_t transfer, haddr_t offset,
                          size_t bytes, const void *data) {
    (void)kind, (void)transfer;
    sink_file *file = (sink_file *)base;
    podsim_h5_sink *sink = file->sink;
    if (!sink->error &&
        !podsim_bytes_write(sink->descriptor, (int64_t)offset, (int64_t)bytes, data))
        sink->error = errno ? errno : EIO;
    file->written = PODSIM_MAX(file->written, offset + bytes);
    start_write_back(file);
    return 0;
}

static const H5FD_class_t driver_class = {
#if H5_VERSION_GE(1, 13, 2)
    .version = H5FD_CLASS_VERSION,
    .value = H5_VFD_RESERVED, /* The first number that HDF5 leaves to unpublished drivers. */
#endif
    .name = "podsim",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_STRONG,
    .fapl_size = sizeof(podsim_h5_sink *),
    .open = open_file,
    .close = close_file,
    .get_eoa = get_allocated,
    .set_eoa = set_allocated,
    .get_eof = get_written,
    .read = read_bytes,
    .write = write_bytes,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};

/* Metadata that is evicted after an error is lost, and closing the file would miss it. */
static herr_t keep_metadata_in_memory(hid_t access) {
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (H5Pget_mdc_config(access, &cache) < 0) return -1;
    cache.evictions_enabled = false;
    cache.incr_mode = H5C_incr__off;
    cache.flash_incr_mode = H5C_flash_incr__off;
    cache.decr_mode = H5C_decr__off;
    return H5Pset_mdc_config(access, &cache);
}

herr_t podsim_h5_sink_attach(podsim_h5_sink *sink, hid_t access) {
    static hid_t driver = H5I_INVALID_HID; /* Registered once, for the life of the process. */
    if (driver < 0) driver = H5FDregister(&driver_class);
    if (H5Pset_driver(access, driver, &sink) < 0) return -1;
    return keep_metadata_in_memory(access);
}
