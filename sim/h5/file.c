/* Opening a file, and finding one's way in it. */
#include "sim/h5/file.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include <podsim/internal/fail.h>
#include <podsim/internal/list.h>

#include "sim/h5/numpy/datasets.h"
#include "sim/host/host.h"
#include "sim/text/arena_format.h"

bool podsim_h5_is_hdf5(const char *path) {
    podsim_h5_start();
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && H5Fis_hdf5(path) > 0;
}

bool podsim_h5_has_arrays(const char *path) {
    return podsim_numpy_is_file(path) || podsim_h5_is_hdf5(path);
}

bool podsim_h5_is_one_array(const podsim_h5_file *file) {
    return file->numpy && !podsim_numpy_is_archive(file->numpy);
}

static podsim_status require_regular_file(const char *path, podsim_error *err) {
    struct stat facts;
    if (stat(path, &facts) || access(path, R_OK))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: cannot read: %s", path, strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s is %s; expected an HDF5 file", path,
                           S_ISDIR(facts.st_mode) ? "a folder" : "a pipe or a device");
    return PODSIM_OK;
}

static podsim_status explain_failed_open(const char *path, podsim_error *err) {
    podsim_h5_cause cause = podsim_h5_last_cause();
    if (cause.truncated)
        return PODSIM_FAIL(err, PODSIM_EIO, "%s is cut short; copy it again from its source", path);
    if (!podsim_h5_is_hdf5(path))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s is not an HDF5 file, nor .npy or .npz", path);
    return PODSIM_FAIL(err, PODSIM_EIO, "%s is damaged or still being written (%s)", path,
                       cause.text);
}

static podsim_status open_file(podsim_h5_file *file, podsim_error *err) {
    if (podsim_numpy_is_file(file->path)) return podsim_h5_numpy_open(file, err);
    file->id = podsim_h5_open_unlocked(file->path);
    return file->id < 0 ? explain_failed_open(file->path, err) : PODSIM_OK;
}

podsim_status podsim_h5_open(const char *path, podsim_h5_file **out, podsim_error *err) {
    *out = NULL;
    PODSIM_TRY(require_regular_file(path, err));
    size_t path_bytes = strlen(path) + 1;
    podsim_h5_file *file = calloc(1, sizeof *file + path_bytes);
    if (!file) return PODSIM_OUT_OF_MEMORY(err);
    memcpy(file->path, path, path_bytes);
    file->id = H5I_INVALID_HID;
    podsim_status status = open_file(file, err);
    file->group = file->id;
    if (status)
        podsim_h5_close(file);
    else
        *out = file;
    return status;
}

void podsim_h5_close(podsim_h5_file *file) {
    if (!file) return;
    for (size_t i = 0; i < PODSIM_COUNT_OF(file->recent); i++) {
        if (file->recent[i].name) podsim_h5_drop(file->recent[i].id);
        free(file->recent[i].name);
    }
    if (file->group != file->id) podsim_h5_drop(file->group);
    podsim_h5_drop(file->id);
    podsim_numpy_close(file->numpy);
    for (int64_t i = 0; i < file->aliases.count; i++) podsim_h5_close(file->aliases.items[i].other);
    free(file->aliases.items);
    free(file);
}

static podsim_status check_link(const podsim_h5_file *file, const char *name, podsim_error *err) {
    H5L_info_t link;
    char value[2 * PATH_MAX] = "";
    if (H5Lget_info(file->group, name, &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD ||
        H5Oexists_by_name(file->group, name, H5P_DEFAULT) > 0 ||
        H5Lget_val(file->group, name, value, sizeof value - 1, H5P_DEFAULT) < 0)
        return PODSIM_OK;
    const char *target = value, *holder = "the same file";
    if (link.type == H5L_TYPE_EXTERNAL)
        H5Lunpack_elink_val(value, PODSIM_MIN(link.u.val_size, sizeof value), NULL, &holder,
                            &target);
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "%s: '%s' is a link to '%s' in %s, which is missing; restore it", file->path,
                       name, target, holder);
}

podsim_status podsim_h5_check_links(const podsim_h5_file *file, const char *name,
                                    podsim_error *err) {
    char prefix[PATH_MAX];
    for (size_t end = 1; end <= strlen(name) && end < sizeof prefix; end++) {
        if (name[end] != '/' && name[end] != '\0') continue;
        snprintf(prefix, sizeof prefix, "%.*s", (int)end, name);
        PODSIM_TRY(check_link(file, prefix, err));
    }
    return PODSIM_OK;
}

podsim_status podsim_h5_enter(podsim_h5_file *file, const char *group, podsim_error *err) {
    PODSIM_TRY(podsim_h5_check_links(file, group, err));
    hid_t id = H5Gopen2(file->id, group, H5P_DEFAULT);
    if (id < 0) return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: no group '%s'", file->path, group);
    file->group = id;
    return PODSIM_OK;
}

const char *podsim_h5_path(const podsim_h5_file *file) {
    return file->path;
}

podsim_status podsim_h5_blame(const podsim_h5_file *file, const char *name, podsim_error *err) {
    if (podsim_h5_is_one_array(file)) return podsim_error_prefix(err, "%s ", file->path);
    return podsim_error_prefix(err, "%s: '%s' ", file->path, name);
}

podsim_status podsim_h5_fail_damaged(const podsim_h5_file *file, const char *name,
                                     podsim_error *err) {
    return PODSIM_FAIL(err, PODSIM_EIO, "%s: '%s' is damaged (%s)", file->path, name,
                       podsim_h5_last_cause().text);
}

podsim_status podsim_h5_alloc(const podsim_h5_file *file, const char *name, int64_t count,
                              size_t value_bytes, podsim_arena *arena, void **out,
                              podsim_error *err) {
    int64_t bytes = podsim_size_mul(count, (int64_t)value_bytes);
    int64_t memory_bytes = (int64_t)podsim_host_memory_bytes();
    if (bytes > memory_bytes)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s: '%s' needs %" PRId64 " bytes of memory, and this host has %" PRId64,
                           file->path, name, bytes, memory_bytes);
    *out = podsim_arena_alloc(arena, count, value_bytes);
    return *out ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}

/* What is damaged, or a link to nothing, counts as present, so that reading it reports that. */
bool podsim_h5_has(podsim_h5_file *file, const char *name) {
    if (podsim_h5_follow_alias(&file, &name)) return true;
    hid_t object = H5Oopen(file->group, name, H5P_DEFAULT);
    podsim_h5_drop(object);
    return object >= 0 || !podsim_h5_last_cause().missing ||
           podsim_h5_check_links(file, name, &(podsim_error){0});
}

bool podsim_h5_has_attribute(podsim_h5_file *file, const char *object, const char *key) {
    return podsim_h5_has(file, object) &&
           H5Aexists_by_name(file->id, object, key, H5P_DEFAULT) != 0;
}

typedef struct {
    podsim_h5_file *file;
    podsim_arena *arena;
    const char *prefix; /* The group's path, less its outer slashes. */
    int prefix_length;
    PODSIM_LIST(const char *) paths;
    podsim_status status;
    podsim_error *err;
} listing;

static bool holds_numbers_or_text(hid_t object) {
    if (H5Iget_type(object) != H5I_DATASET) return false;
    podsim_dtype dtype;
    hid_t type = H5Dget_type(object);
    bool known = H5Tget_class(type) == H5T_STRING || podsim_h5_type_to_dtype(type, &dtype);
    podsim_h5_drop(type);
    return known;
}

static herr_t list_link(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    listing *list = context;
    if (link->type != H5L_TYPE_HARD) return 0;
    char *path = podsim_arena_format(list->arena, "/%.*s%s%s", list->prefix_length, list->prefix,
                                     list->prefix_length ? "/" : "", name);
    if (!path) return -1;
    hid_t object = H5Oopen(group, name, H5P_DEFAULT);
    if (object < 0) {
        list->status = podsim_h5_fail_damaged(list->file, path, list->err);
        return -1;
    }
    if (holds_numbers_or_text(object)) PODSIM_APPEND(&list->paths, path);
    podsim_h5_drop(object);
    return 0;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

podsim_status podsim_h5_list(podsim_h5_file *file, const char *group, podsim_arena *arena,
                             podsim_h5_strings *out, podsim_error *err) {
    *out = (podsim_h5_strings){0};
    if (!podsim_h5_has(file, group)) return PODSIM_OK;
    PODSIM_TRY(podsim_h5_check_links(file, group, err));
    listing list = {.file = file, .arena = arena, .prefix = group + strspn(group, "/"), .err = err};
    list.prefix_length = (int)strlen(list.prefix);
    while (list.prefix_length && list.prefix[list.prefix_length - 1] == '/') list.prefix_length--;
    herr_t outcome = H5Lvisit_by_name(file->id, group, H5_INDEX_NAME, H5_ITER_NATIVE, list_link,
                                      &list, H5P_DEFAULT);
    if (outcome < 0 && !list.status) list.status = podsim_h5_fail_damaged(file, group, err);
    const char **paths =
        podsim_arena_copy(arena, list.paths.items, list.paths.count, sizeof *paths);
    free(list.paths.items);
    if (arena->failed || list.paths.failed) return PODSIM_OUT_OF_MEMORY(err);
    if (list.status) return list.status;
    qsort(paths, (size_t)list.paths.count, sizeof *paths, compare_paths);
    *out = (podsim_h5_strings){paths, list.paths.count};
    return PODSIM_OK;
}
