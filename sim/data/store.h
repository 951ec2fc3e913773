/* Gives the ranks any row of an array, in its stored type, without a copy for each of them. For
 * this folder only.
 *
 * One rank of each host decodes the array into a file that the host's ranks share. That file lies
 * in memory if it may, and otherwise in TMPDIR; but then an array with random access needs no copy,
 * and is read where it is. A small copy is mapped. From the others, rows are fetched as needed. */
#pragma once

#include <sys/stat.h>

#include "replica/comm.h"
#include "sim/data/array.h"

/* What one pass over the whole array finds. */
typedef struct {
    uint64_t hash;      /* Of its type, shape and values. */
    int64_t not_finite; /* The offset of the first value that is so, or -1. */
    bool is_nan;        /* Whether that is a NaN. */
} podsim_array_facts;

typedef struct {
    const podsim_data_array *array;
    podsim_array_facts facts;
    char *values; /* All of them, if they are mapped or this process's own; else NULL. */
    bool is_mapped;
    bool has_descriptor;
    int descriptor;             /* Of the host's copy; or, with a reader, of the array's file. */
    podsim_array_reader reader; /* Open if the array is read where it is. */
    struct stat source;         /* Its file, as it was when it was opened. */
} podsim_store;

/* Whether a copy of this size in memory is mapped. */
bool podsim_store_can_map(double bytes);

/* Collective; the status is this rank's own. `seed` starts the hash. The array is borrowed. Release
 * the store whatever this returns. */
podsim_status podsim_store_load(podsim_store *store, const podsim_data_array *array,
                                podsim_comm *comm, bool in_memory, uint64_t seed,
                                podsim_error *err);
void podsim_store_release(podsim_store *store); /* Accepts a zeroed one. */

/* These two are local. */
podsim_status podsim_store_read(podsim_store *store, podsim_range rows, void *values,
                                podsim_error *err);
/* Fails if what has been read may differ from what was hashed. */
podsim_status podsim_store_check_unchanged(const podsim_store *store, podsim_error *err);
