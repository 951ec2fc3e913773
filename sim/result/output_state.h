/* The inside of an output, which claim.c makes and commit.c uses. For this folder only. */
#pragma once

#include "sim/result/lock.h"
#include "sim/result/output.h"

struct podsim_output {
    podsim_arena arena;
    const char *shown;  /* As the user gave it. */
    const char *target; /* With symbolic links followed, so that a commit does not replace them. */
    const char *folder, *partial, *previous, *lock_path;
    podsim_lock lock;
    bool must_keep_old; /* The target is still the file that --force replaces. */
    bool owns_previous; /* PATH.previous, if there is one, goes when the result is complete. */
    double claimed_at, committed_at, commit_seconds;
};
