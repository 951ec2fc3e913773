/* A lock file that gives a path to one process, and that a killed process does not keep. Where the
 * file system has no locks, taking it always succeeds. */
#pragma once

#include <podsim/error.h>

typedef struct {
    const char *path; /* Borrowed. */
    int descriptor;
} podsim_lock;

/* Waits up to `patience_seconds` for another holder to end. Messages name `guarded_path`. On
 * failure there is nothing to drop. */
podsim_status podsim_lock_take(podsim_lock *lock, const char *path, const char *guarded_path,
                               double patience_seconds, podsim_error *err);
void podsim_lock_drop(const podsim_lock *lock);
