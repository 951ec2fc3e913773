/* Other names for a file's datasets. */
#include <podsim/internal/fail.h>

#include "sim/h5/file.h"
#include "sim/text/affix.h"

static bool is_npy_path(const podsim_h5_file *file, const char *target) {
    return podsim_path_ends_in(target, ".npy") ||
           (podsim_h5_is_one_array(file) && strcmp(target, file->path) == 0);
}

podsim_status podsim_h5_alias(podsim_h5_file *file, const char *name, const char *target,
                              podsim_error *err) {
    podsim_h5_named_target alias = {.name = name, .target = target};
    if (is_npy_path(file, target)) {
        PODSIM_TRY(podsim_h5_open(target, &alias.other, err));
        alias.target = PODSIM_NPY_NAME;
    }
    PODSIM_APPEND(&file->aliases, alias);
    if (!file->aliases.failed) return PODSIM_OK;
    podsim_h5_close(alias.other);
    return PODSIM_OUT_OF_MEMORY(err);
}

bool podsim_h5_follow_alias(podsim_h5_file **file, const char **name) {
    for (int64_t i = 0; i < (*file)->aliases.count; i++) {
        podsim_h5_named_target *alias = &(*file)->aliases.items[i];
        if (strcmp(alias->name, *name) != 0) continue;
        alias->is_used = true;
        *name = alias->target;
        if (alias->other) *file = alias->other;
        return true;
    }
    return false;
}

const char *podsim_h5_path_of(podsim_h5_file *file, const char *name) {
    podsim_h5_follow_alias(&file, &name);
    return file->path;
}

const char *podsim_h5_unused_alias(const podsim_h5_file *file) {
    for (int64_t i = 0; i < file->aliases.count; i++)
        if (!file->aliases.items[i].is_used) return file->aliases.items[i].name;
    return NULL;
}
