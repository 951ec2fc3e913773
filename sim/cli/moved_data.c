#include "sim/cli/moved_data.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/config/table.h"
#include "sim/text/arena_format.h"

/* The data files that a config names. */
typedef struct {
    const char *keys[PODSIM_MAX_SETTINGS];
    const char *paths[PODSIM_MAX_SETTINGS];
    int count;
} data_files;

static void list_files(const podsim_config *config, data_files *files) {
    const podsim_setting *row;
    files->count = 0;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++) {
        if (!row->is_path || !podsim_key_within(row->key, "data")) continue;
        files->keys[files->count] = row->key;
        files->paths[files->count] = podsim_config_path(config, row);
        files->count += files->paths[files->count] != NULL;
    }
}

static podsim_status move(podsim_config *config, const char *key, const char *path,
                          podsim_error *err) {
    return podsim_config_set_text(config, key, path, "--data", err);
}

static podsim_status move_to_file(podsim_config *config, const char *file, podsim_error *err) {
    const podsim_data_config *data = &config->data;
    if (!data->train.file)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "--data %s: the run did not read one HDF5 file; give the folder of its "
                           "data files, if it has any",
                           file);
    if (data->eval.file && strcmp(data->eval.file, data->train.file) == 0)
        PODSIM_TRY(move(config, "data.eval.file", file, err));
    return move(config, "data.file", file, err);
}

static podsim_status check_names_differ(const data_files *files, const char *folder,
                                        podsim_error *err) {
    for (int i = 0; i < files->count; i++)
        for (int k = 0; k < i; k++) {
            const char *a = files->paths[k], *b = files->paths[i];
            if (strcmp(a, b) == 0 || strcmp(basename(a), basename(b)) != 0) continue;
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "--data %s: the run read two files called %s; give their places "
                               "with --set %s=PATH and --set %s=PATH",
                               folder, basename(a), files->keys[k], files->keys[i]);
        }
    return PODSIM_OK;
}

static podsim_status move_to_folder(const data_files *files, const char *folder,
                                    podsim_config *config, podsim_error *err) {
    PODSIM_TRY(check_names_differ(files, folder, err));
    for (int i = 0; i < files->count; i++) {
        const char *path = podsim_arena_format(podsim_config_arena(config), "%s/%s", folder,
                                               basename(files->paths[i]));
        if (!path) return PODSIM_OUT_OF_MEMORY(err);
        PODSIM_TRY(move(config, files->keys[i], path, err));
    }
    return PODSIM_OK;
}

podsim_status podsim_moved_data_find(podsim_config *config, const char *moved, podsim_error *err) {
    data_files files;
    list_files(config, &files);
    if (moved) {
        struct stat facts;
        if (stat(moved, &facts) != 0)
            return PODSIM_FAIL(err, PODSIM_EINPUT, "--data %s: %s", moved, strerror(errno));
        PODSIM_TRY(S_ISDIR(facts.st_mode) ? move_to_folder(&files, moved, config, err)
                                          : move_to_file(config, moved, err));
        list_files(config, &files);
    }
    for (int i = 0; i < files.count; i++)
        if (access(files.paths[i], F_OK) != 0)
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "the run's data file %s is not there; say where it is with %s--set "
                               "%s=PATH",
                               files.paths[i], moved ? "" : "--data FOLDER or ", files.keys[i]);
    return PODSIM_OK;
}

podsim_status podsim_moved_data_follow(podsim_config *config, const podsim_config *later,
                                       podsim_error *err) {
    data_files own, others;
    list_files(config, &own);
    list_files(later, &others);
    for (int i = 0; i < own.count; i++)
        for (int k = 0; k < others.count; k++)
            if (strcmp(own.keys[i], others.keys[k]) == 0 && access(own.paths[i], F_OK) != 0)
                PODSIM_TRY(move(config, own.keys[i], others.paths[k], err));
    return PODSIM_OK;
}
