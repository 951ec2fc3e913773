/* A lock file that gives a path to one process, and that a killed process does not keep. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include <podsim/error.h>

typedef struct {
    const char *path, *guarded_path; /* Borrowed. Messages name the second. */
    int descriptor;
    char owner[HOST_NAME_MAX + 64]; /* "HOST PID START_TIME", as the file holds it. */
} podsim_lock;

/* Waits up to `patience_seconds` for another holder to end. On failure there is nothing to drop. */
podsim_status podsim_lock_take(podsim_lock *lock, const char *path, const char *guarded_path,
                               double patience_seconds, podsim_error *err);
/* Tells other hosts that the holder lives. Fails if one of them has taken the lock meanwhile,
 * which can happen only on a file system without locks. */
podsim_status podsim_lock_renew(const podsim_lock *lock, podsim_error *err);
void podsim_lock_drop(const podsim_lock *lock);
