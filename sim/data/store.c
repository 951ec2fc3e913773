#include "sim/data/store.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <xxhash.h>

#include "kernels/array.h"
#include "sim/host/bytes.h"
#include "sim/host/host.h"
#include "sim/text/units.h"

enum { PIECE_BYTES = 4 << 20, TILE = 2048, MAX_MAPPED_BYTES = 256 << 20, LIMIT_PARTS = 16 };

static int64_t bytes_of(const podsim_data_array *array) {
    return array->info.shape.dims[0] * podsim_data_array_row_bytes(array);
}

/* A batch system may limit each process's address space, and counts shared memory in full. */
bool podsim_store_can_map(double bytes) {
    rlim_t most = MAX_MAPPED_BYTES;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0) most = PODSIM_MIN(most, limit.rlim_cur / LIMIT_PARTS);
    if (getrlimit(RLIMIT_DATA, &limit) == 0) most = PODSIM_MIN(most, limit.rlim_cur / LIMIT_PARTS);
    return bytes <= (double)most;
}

static bool is_small(const podsim_data_array *array) {
    return podsim_store_can_map((double)bytes_of(array));
}

static void find_not_finite(podsim_dtype dtype, int64_t first, int64_t count, const char *values,
                            podsim_array_facts *facts) {
    if (!podsim_dtype_is_floating(dtype)) return;
    for (int64_t at = 0; at < count && facts->not_finite < 0; at += TILE) {
        double tile[TILE];
        int64_t length = PODSIM_MIN(TILE, count - at), bad = 0;
        podsim_array_load(PODSIM_FLOAT64, dtype, length,
                          values + (size_t)at * podsim_dtype_bytes(dtype), 1, 0, tile);
        if (podsim_array_is_finite(PODSIM_FLOAT64, length, tile)) continue;
        while (isfinite(tile[bad])) bad++;
        facts->not_finite = first + at + bad;
        facts->is_nan = isnan(tile[bad]);
    }
}

static uint64_t hash_header(const podsim_h5_info *info, uint64_t seed) {
    const char *type = podsim_dtype_name(info->dtype);
    seed = XXH3_64bits_withSeed(type, strlen(type), seed);
    return XXH3_64bits_withSeed(info->shape.dims, (size_t)info->shape.rank * sizeof(int64_t), seed);
}

static const char *scratch_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

static podsim_status refuse_copy(const podsim_data_array *array, bool in_memory,
                                 podsim_error *err) {
    const char *cause = strerror(errno);
    return PODSIM_REFUSE_ARRAY(err, array, "needs a copy of %s in %.200s: %s; %s",
                               podsim_format_bytes((double)bytes_of(array)).text,
                               in_memory ? "memory" : scratch_folder(), cause,
                               in_memory ? "lower data.memory"
                                         : "name a larger folder in TMPDIR, or store it as .npy or "
                                           "as plain HDF5, which need no copy");
}

/* Reads the whole array for its facts, and copies it if the store has a place for that. */
static podsim_status scan(podsim_store *store, bool in_memory, uint64_t seed, podsim_error *err) {
    const podsim_data_array *array = store->array;
    int64_t rows = array->info.shape.dims[0], row_bytes = podsim_data_array_row_bytes(array);
    int64_t width = podsim_h5_shape_row_count(&array->info.shape);
    int64_t stride = PODSIM_MIN(PODSIM_MAX(PIECE_BYTES / row_bytes, 1), rows);
    bool copies_to_file = store->has_descriptor && !store->reader.array;
    podsim_status status;
    podsim_array_reader reader;
    char *scratch = store->values ? NULL : malloc((size_t)(stride * row_bytes));
    XXH3_state_t *hash = XXH3_createState();
    PODSIM_CHECK(podsim_array_reader_open(&reader, array, err));
    PODSIM_CHECK(hash && (scratch || store->values) ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    XXH3_64bits_reset_withSeed(hash, hash_header(&array->info, seed));
    store->facts.not_finite = -1;
    for (int64_t row = 0; row < rows; row += stride) {
        int64_t count = PODSIM_MIN(stride, rows - row);
        char *piece = scratch ? scratch : store->values + row * row_bytes;
        PODSIM_CHECK(
            podsim_array_reader_read(&reader, (podsim_range){row, row + count}, piece, err));
        XXH3_64bits_update(hash, piece, (size_t)(count * row_bytes));
        find_not_finite(array->info.dtype, row * width, count * width, piece, &store->facts);
        if (copies_to_file &&
            !podsim_bytes_write(store->descriptor, row * row_bytes, count * row_bytes, piece))
            PODSIM_CHECK(refuse_copy(array, in_memory, err));
    }
    store->facts.hash = XXH3_64bits_digest(hash);
done:
    podsim_array_reader_close(&reader);
    XXH3_freeState(hash);
    free(scratch);
    return status;
}

/* The file has no name, so it ends with the last process that has it open. */
static podsim_status create_copy(podsim_store *store, bool in_memory, podsim_error *err) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/podsim-data-XXXXXX", scratch_folder());
    store->descriptor =
        in_memory ? memfd_create("podsim-data", MFD_CLOEXEC) : mkostemp(path, O_CLOEXEC);
    store->has_descriptor = store->descriptor >= 0;
    if (!store->has_descriptor) return refuse_copy(store->array, in_memory, err);
    if (!in_memory) unlink(path);
    struct statvfs disk;
    double room = podsim_host_memory_bytes();
    if (!in_memory)
        room = fstatvfs(store->descriptor, &disk) ? INFINITY
                                                  : (double)disk.f_bavail * (double)disk.f_frsize;
    errno = in_memory ? ENOMEM : ENOSPC;
    return (double)bytes_of(store->array) > room ? refuse_copy(store->array, in_memory, err)
                                                 : PODSIM_OK;
}

static podsim_status open_in_place(podsim_store *store, podsim_error *err) {
    store->descriptor = open(store->array->path, O_RDONLY | O_CLOEXEC);
    store->has_descriptor = store->descriptor >= 0;
    return podsim_array_reader_open(&store->reader, store->array, err);
}

static podsim_status fill(podsim_store *store, bool is_alone, bool in_memory, uint64_t seed,
                          podsim_error *err) {
    if (is_alone && in_memory && is_small(store->array)) {
        store->values = malloc((size_t)bytes_of(store->array));
        if (!store->values) return PODSIM_OUT_OF_MEMORY(err);
    } else if (!store->reader.array) {
        PODSIM_TRY(create_copy(store, in_memory, err));
    }
    return scan(store, in_memory, seed, err);
}

/* What a host's first rank tells the others. */
typedef struct {
    podsim_status status;
    podsim_array_facts facts;
    struct stat source, copy;
    uint64_t header_hash;
    int process, descriptor;
} offer;

static bool is_same_version(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* Fails if the ranks see different files, or cannot see each other, as in separate containers. */
static bool accept_offer(podsim_store *store, const offer *first, uint64_t header_hash) {
    if (first->header_hash != header_hash || !is_same_version(&first->source, &store->source))
        return false;
    store->facts = first->facts;
    if (store->reader.array) return true;
    char path[64];
    struct stat copy;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", first->process, first->descriptor);
    if (stat(path, &copy) || !is_same_version(&copy, &first->copy)) return false;
    store->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    store->has_descriptor = store->descriptor >= 0;
    return store->has_descriptor;
}

static void map_copy(podsim_store *store) {
    void *values =
        mmap(NULL, (size_t)bytes_of(store->array), PROT_READ, MAP_SHARED, store->descriptor, 0);
    store->is_mapped = values != MAP_FAILED;
    if (store->is_mapped) store->values = values;
}

podsim_status podsim_store_load(podsim_store *store, const podsim_data_array *array,
                                podsim_comm *comm, bool in_memory, uint64_t seed,
                                podsim_error *err) {
    *store = (podsim_store){.array = array};
    if (array->path) stat(array->path, &store->source);
    bool is_first = podsim_comm_rank_on_host(comm) == 0;
    podsim_status status =
        !in_memory && array->info.has_random_access ? open_in_place(store, err) : PODSIM_OK;
    if (!status && is_first)
        status = fill(store, podsim_comm_ranks_on_host(comm) == 1, in_memory, seed, err);

    uint64_t header_hash = hash_header(&array->info, seed);
    offer first = {status,
                   store->facts,
                   store->source,
                   .header_hash = header_hash,
                   .process = getpid(),
                   .descriptor = store->descriptor};
    if (store->has_descriptor) fstat(store->descriptor, &first.copy);
    podsim_comm_broadcast_on_host(comm, &first, sizeof first);
    if (!status && first.status) /* The first rank has the lower number, so its message wins. */
        return PODSIM_FAIL(err, first.status, "another rank could not load the data");
    if (!status && !is_first && !accept_offer(store, &first, header_hash))
        status = fill(store, true, in_memory, seed, err);
    if (!status && !store->values && in_memory && is_small(array)) map_copy(store);
    return status;
}

void podsim_store_release(podsim_store *store) {
    if (store->is_mapped)
        munmap(store->values, (size_t)bytes_of(store->array));
    else
        free(store->values);
    if (store->has_descriptor) close(store->descriptor);
    podsim_array_reader_close(&store->reader);
    *store = (podsim_store){0};
}

podsim_status podsim_store_read(podsim_store *store, podsim_range rows, void *values,
                                podsim_error *err) {
    int64_t row_bytes = podsim_data_array_row_bytes(store->array);
    int64_t offset = rows.begin * row_bytes, bytes = podsim_range_length(rows) * row_bytes;
    if (store->reader.array) return podsim_array_reader_read(&store->reader, rows, values, err);
    if (store->values)
        memcpy(values, store->values + offset, (size_t)bytes);
    else if (!podsim_bytes_read(store->descriptor, offset, bytes, values))
        return PODSIM_REFUSE_ARRAY(err, store->array, "cannot be read from its copy: %s",
                                   strerror(errno));
    return PODSIM_OK;
}

podsim_status podsim_store_check_unchanged(const podsim_store *store, podsim_error *err) {
    struct stat now;
    if (!store->reader.array ||
        (fstat(store->descriptor, &now) == 0 && is_same_version(&now, &store->source)))
        return PODSIM_OK;
    return PODSIM_REFUSE_ARRAY(err, store->array,
                               "was changed while the run was reading it; restore it, and resume");
}
