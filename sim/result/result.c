#include "sim/result/result.h"

#include <inttypes.h>

#include <xxhash.h>

#include <podsim/internal/names.h>

static const char *const kind_names[] = {
    [PODSIM_RESULT_RUN] = "run",           [PODSIM_RESULT_OP] = "op",
    [PODSIM_RESULT_PREDICT] = "predict",   [PODSIM_RESULT_SWEEP] = "sweep",
    [PODSIM_RESULT_SNAPSHOT] = "snapshot",
};
static const char *const status_names[] = {[false] = "incomplete", [true] = "complete"};

const char *podsim_result_kind_name(podsim_result_kind kind) {
    return kind_names[kind];
}

const char *podsim_result_status_name(bool complete) {
    return status_names[complete];
}

static int64_t config_checksum(const char *config) {
    return XXH32(config, strlen(config), 0);
}

void podsim_result_write_attributes(podsim_h5_writer *writer, podsim_result_kind kind,
                                    bool complete, const char *config) {
    podsim_h5_set_int(writer, "/", "format_version", PODSIM_RESULT_FORMAT_VERSION);
    podsim_h5_set_string(writer, "/", "kind", kind_names[kind]);
    podsim_h5_set_string(writer, "/", "status", status_names[complete]);
    podsim_h5_set_string(writer, "/", "config", config);
    /* HDF5 keeps no checksum of the text of an attribute. */
    podsim_h5_set_int(writer, "/", "config_checksum", config_checksum(config));
}

static podsim_status check_version(const podsim_result *result, podsim_error *err) {
    if (!podsim_h5_has_attribute(result->file, "/", "format_version"))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s is not a podsim result: it has no attribute 'format_version'",
                           result->path);
    int64_t version;
    PODSIM_TRY(podsim_h5_get_int(result->file, "/", "format_version", &version, err));
    if (version > PODSIM_RESULT_FORMAT_VERSION)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s has format version %" PRId64 ", and this podsim reads versions up "
                           "to %d; use a newer podsim",
                           result->path, version, PODSIM_RESULT_FORMAT_VERSION);
    return PODSIM_OK;
}

static podsim_status read_choice(podsim_result *result, const char *key, podsim_names names,
                                 int *index, podsim_error *err) {
    const char *text;
    PODSIM_TRY(podsim_h5_get_string(result->file, "/", key, &result->arena, &text, err));
    if (podsim_names_find(names, key, text, index, err))
        return podsim_error_prefix(err, "%s: ", result->path);
    return PODSIM_OK;
}

/* A user who edits the settings on purpose deletes their checksum. */
static podsim_status check_config(const podsim_result *result, podsim_error *err) {
    if (!podsim_h5_has_attribute(result->file, "/", "config_checksum")) return PODSIM_OK;
    int64_t checksum;
    PODSIM_TRY(podsim_h5_get_int(result->file, "/", "config_checksum", &checksum, err));
    if (checksum == config_checksum(result->config)) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EIO,
                       "%s: attribute 'config' is damaged or was edited; to keep an edit, delete "
                       "the attribute 'config_checksum'",
                       result->path);
}

static podsim_status read_attributes(podsim_result *result, podsim_error *err) {
    int kind = 0, complete = false;
    PODSIM_TRY(check_version(result, err));
    PODSIM_TRY(read_choice(result, "kind", PODSIM_NAMES(kind_names), &kind, err));
    PODSIM_TRY(read_choice(result, "status", PODSIM_NAMES(status_names), &complete, err));
    result->kind = (podsim_result_kind)kind;
    result->complete = complete;
    PODSIM_TRY(
        podsim_h5_get_string(result->file, "/", "config", &result->arena, &result->config, err));
    return check_config(result, err);
}

podsim_status podsim_result_open(const char *path, podsim_result *result, podsim_error *err) {
    *result = (podsim_result){0};
    PODSIM_TRY(podsim_h5_open(path, &result->file, err));
    result->path = podsim_h5_path(result->file);
    podsim_status status = read_attributes(result, err);
    if (status) podsim_result_close(result);
    return status;
}

podsim_status podsim_result_open_kind(const char *path, podsim_result_kind kind,
                                      podsim_result *result, podsim_error *err) {
    PODSIM_TRY(podsim_result_open(path, result, err));
    const podsim_result_kind found = result->kind;
    if (found == kind) return PODSIM_OK;
    podsim_result_close(result);
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "%s holds a result of kind '%s'; this needs one of podsim %s", path,
                       kind_names[found], kind_names[kind]);
}

void podsim_result_close(podsim_result *result) {
    podsim_h5_close(result->file);
    podsim_arena_release(result->arena);
    *result = (podsim_result){0};
}
