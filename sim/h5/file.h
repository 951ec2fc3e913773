/* The inside of a file that is open for reading. For sim/h5 only. */
#pragma once

#include <podsim/internal/list.h>

#include "sim/h5/encoding.h"
#include "sim/h5/numpy/file.h"
#include "sim/h5/reader.h"

typedef struct {
    char *name; /* NULL while the slot is free. */
    hid_t id;
    podsim_h5_info info;
    podsim_h5_encoding encoding;
    int64_t value_bytes; /* In the file. */
    int64_t chunk_rows;  /* 1 if it has no chunks. */
    int64_t array;       /* Its index in a NumPy file. */
} podsim_h5_dataset;

typedef struct {
    const char *name, *target;
    podsim_h5_file *other; /* The file that has the target, or NULL for the same. */
    bool is_used;
} podsim_h5_named_target;

struct podsim_h5_file {
    hid_t id;
    hid_t group;         /* Where a name without a first slash starts: at first, the file itself. */
    podsim_numpy *numpy; /* Or NULL. See numpy/datasets.h. */
    PODSIM_LIST(podsim_h5_named_target) aliases;
    /* The latest datasets stay open, and so keep their decoded chunks. */
    podsim_h5_dataset recent[4];
    size_t oldest;
    char path[];
};

/* If the name has an alias, replaces both by what it stands for, and returns true. */
bool podsim_h5_follow_alias(podsim_h5_file **file, const char **name);

/* The file owns *out, which is valid until the next call. */
podsim_status podsim_h5_dataset_find(podsim_h5_file *file, const char *name,
                                     const podsim_h5_dataset **out, podsim_error *err);

/* Fails if `name`, or a group on the way to it, is a link whose target is missing. */
podsim_status podsim_h5_check_links(const podsim_h5_file *file, const char *name,
                                    podsim_error *err);
/* Puts the file and `name` before a message that lacks its subject. Returns the status. */
podsim_status podsim_h5_blame(const podsim_h5_file *file, const char *name, podsim_error *err);
/* Blames the last failed HDF5 call on damage to `name`. Returns PODSIM_EIO. */
podsim_status podsim_h5_fail_damaged(const podsim_h5_file *file, const char *name,
                                     podsim_error *err);
/* Room in the arena for what `name` holds, if this host's memory could hold it. */
podsim_status podsim_h5_alloc(const podsim_h5_file *file, const char *name, int64_t count,
                              size_t value_bytes, podsim_arena *arena, void **out,
                              podsim_error *err);
