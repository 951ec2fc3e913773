/* How podsim reports failure. A function that can fail returns a status and, only when that is not
 * PODSIM_OK, fills the caller's podsim_error. */
#pragma once

typedef enum {
    PODSIM_OK = 0,
    PODSIM_EINPUT, /* The request is wrong or cannot be met. */
    PODSIM_EIO,    /* A file is damaged, or could not be written. */
    PODSIM_ENOMEM, /* An allocation failed. */
    PODSIM_EFAILED /* The work began and went wrong, as when a loss turns NaN. */
} podsim_status;

typedef struct {
    podsim_status status;
    char setting[64];   /* The setting at fault, such as "assignment.replicas"; or empty. */
    char message[1024]; /* Names the value and the fix. No final newline. */
} podsim_error;
