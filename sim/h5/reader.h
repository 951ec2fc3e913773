/* Reads results, and users' HDF5, .npy and .npz files. It takes no file lock, checks the checksums
 * of all that it reads, and names the file and the dataset in each error: PODSIM_EINPUT for what is
 * missing or of the wrong kind, PODSIM_EIO for damage. All calls are local. */
#pragma once

#include <podsim/dtype.h>
#include <podsim/internal/arena.h>

#include "sim/h5/shape.h"

typedef struct podsim_h5_file podsim_h5_file;

/* *out is NULL on failure. */
podsim_status podsim_h5_open(const char *path, podsim_h5_file **out, podsim_error *err);
void podsim_h5_close(podsim_h5_file *file); /* Accepts NULL. */
/* Makes the names of datasets that lack a first slash start at `group`. Call it at most once, and
 * before any dataset is read. */
podsim_status podsim_h5_enter(podsim_h5_file *file, const char *group, podsim_error *err);
/* Makes `name` stand for another dataset of the file; or for the array of the .npy file at that
 * path, which may be the file itself. Both strings are borrowed. */
podsim_status podsim_h5_alias(podsim_h5_file *file, const char *name, const char *target,
                              podsim_error *err);
/* The path of the file that holds the dataset, which an alias may put in another. */
const char *podsim_h5_path_of(podsim_h5_file *file, const char *name);
/* A name with an alias that nothing has asked for, or NULL. */
const char *podsim_h5_unused_alias(const podsim_h5_file *file);
const char *podsim_h5_path(const podsim_h5_file *file);
/* Whether `path` starts as an HDF5 file does, sound or not. */
bool podsim_h5_is_hdf5(const char *path);
/* The same for any kind of file that this reads. */
bool podsim_h5_has_arrays(const char *path);
/* Whether it is a .npy file. */
bool podsim_h5_is_one_array(const podsim_h5_file *file);

/* A `name` is a path from the root, with or without the first slash. */
bool podsim_h5_has(podsim_h5_file *file, const char *name);
bool podsim_h5_has_attribute(podsim_h5_file *file, const char *object, const char *key);

typedef struct {
    podsim_h5_shape shape;
    bool is_text; /* If so, dtype means nothing. */
    /* In any byte order. A boolean, an enum or a bit field counts as its integer, bfloat16 as
     * float32, and packed numbers as what they unpack to. */
    podsim_dtype dtype;
    bool has_random_access; /* Reading any one row decodes little besides. */
} podsim_h5_info;

/* Refuses a dataset that holds neither numbers nor text, whose bytes overflow an int64_t, or whose
 * storage is missing. */
podsim_status podsim_h5_describe(podsim_h5_file *file, const char *name, podsim_h5_info *info,
                                 podsim_error *err);

/* Numbers are converted to `dtype`, which is not bfloat16. An integer dtype truncates fractions and
 * clamps, so read as float64 what must be checked. Real and complex do not convert to each other.
 */

/* Fills values[] from a dataset that must have this very shape. */
podsim_status podsim_h5_read(podsim_h5_file *file, const char *name, podsim_dtype dtype,
                             podsim_h5_shape shape, void *values, podsim_error *err);
/* Fills values[] with some rows, which may be none. Consecutive calls share decoded chunks. */
podsim_status podsim_h5_read_rows(podsim_h5_file *file, const char *name, podsim_range rows,
                                  podsim_dtype dtype, void *values, podsim_error *err);
/* Datasets of one value. */
podsim_status podsim_h5_read_int(podsim_h5_file *file, const char *name, int64_t *value,
                                 podsim_error *err);
podsim_status podsim_h5_read_real(podsim_h5_file *file, const char *name, double *value,
                                  podsim_error *err);
/* Leaves *value alone if there is no such dataset. */
podsim_status podsim_h5_read_optional(podsim_h5_file *file, const char *name, double *value,
                                      podsim_error *err);

/* The calls below allocate in the arena, and refuse what this host's memory cannot hold. */

typedef struct {
    podsim_h5_shape shape;
    int64_t count;
    void *values;
} podsim_h5_array;

enum { PODSIM_H5_ANY_RANK = -1 };
/* A whole dataset of this rank, whatever its extents. */
podsim_status podsim_h5_load(podsim_h5_file *file, const char *name, podsim_dtype dtype, int rank,
                             podsim_arena *arena, podsim_h5_array *out, podsim_error *err);

typedef struct {
    const char **items;
    int64_t count;
} podsim_h5_strings;

/* A dataset of text, of fixed or variable length and any shape. */
podsim_status podsim_h5_load_strings(podsim_h5_file *file, const char *name, podsim_arena *arena,
                                     podsim_h5_strings *out, podsim_error *err);
/* A dataset of one text. */
podsim_status podsim_h5_load_string(podsim_h5_file *file, const char *name, podsim_arena *arena,
                                    const char **text, podsim_error *err);
/* Leaves *text alone if there is no such dataset. */
podsim_status podsim_h5_load_optional_string(podsim_h5_file *file, const char *name,
                                             podsim_arena *arena, const char **text,
                                             podsim_error *err);
/* The full paths of the datasets of numbers or text at any depth under a group, sorted; none if it
 * does not exist. */
podsim_status podsim_h5_list(podsim_h5_file *file, const char *group, podsim_arena *arena,
                             podsim_h5_strings *out, podsim_error *err);

/* Attributes of "/", a group or a dataset. */
podsim_status podsim_h5_get_string(podsim_h5_file *file, const char *object, const char *key,
                                   podsim_arena *arena, const char **text, podsim_error *err);
podsim_status podsim_h5_get_int(podsim_h5_file *file, const char *object, const char *key,
                                int64_t *value, podsim_error *err);

/* Reads every such dataset, in little memory, so that any bad checksum shows. */
podsim_status podsim_h5_verify(podsim_h5_file *file, podsim_error *err);
