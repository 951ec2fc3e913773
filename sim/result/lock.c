#include "sim/result/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <podsim/internal/fail.h>

enum { RETRY_MILLISECONDS = 50 };

/* Whether the open lock file is now ours. On a file system without locks it always is. */
static bool try_to_own(const podsim_lock *lock) {
    if (flock(lock->descriptor, LOCK_EX | LOCK_NB)) return errno != EWOULDBLOCK;
    /* The last holder may have removed the file after we opened it. */
    struct stat held, named;
    return fstat(lock->descriptor, &held) == 0 && stat(lock->path, &named) == 0 &&
           held.st_ino == named.st_ino;
}

/* Only for the message that another process prints. */
static void record_owner(const podsim_lock *lock) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    if (ftruncate(lock->descriptor, 0) == 0)
        dprintf(lock->descriptor, " (process %d on %s)", (int)getpid(), host);
}

podsim_status podsim_lock_take(podsim_lock *lock, const char *path, const char *guarded_path,
                               double patience_seconds, podsim_error *err) {
    lock->path = path;
    for (int retries = (int)(patience_seconds * 1000) / RETRY_MILLISECONDS;; retries--) {
        lock->descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (lock->descriptor < 0)
            return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: cannot write: %s", guarded_path,
                               errno == ENOENT ? "its folder does not exist" : strerror(errno));
        if (try_to_own(lock)) {
            record_owner(lock);
            return PODSIM_OK;
        }
        char owner[HOST_NAME_MAX + 32] = "";
        bool is_known = read(lock->descriptor, owner, sizeof owner - 1) > 0;
        close(lock->descriptor);
        if (retries <= 0)
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "%s is being written by another podsim%s; wait for it to end, or "
                               "choose another output",
                               guarded_path, is_known ? owner : "");
        usleep(RETRY_MILLISECONDS * 1000);
    }
}

void podsim_lock_drop(const podsim_lock *lock) {
    unlink(lock->path);
    close(lock->descriptor);
}
