/* The kernel's lock decides where there is one. Elsewhere the file's record of its owner does: on
 * this host by whether that process lives, and on another by how lately it renewed the record. */
#include "sim/result/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <podsim/internal/fail.h>

enum { LEASE_SECONDS = 30, RETRY_MILLISECONDS = 50 };

typedef struct {
    char text[sizeof((podsim_lock *)NULL)->owner];
} owner_record;

typedef struct {
    char host[HOST_NAME_MAX + 1], pid[16];
} process_name;

/* Empty unless the process lives. Its start time tells it from a later one with the same id. */
static owner_record describe_process(const process_name *name) {
    owner_record record = {""};
    char path[48], line[1024] = "", state = 'Z', start_time[24];
    snprintf(path, sizeof path, "/proc/%s/stat", name->pid);
    FILE *file = fopen(path, "re");
    if (!file) return record;
    const char *fields = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    const char *layout = ") %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
                         "%*s %*s %23s";
    if (fields && sscanf(fields, layout, &state, start_time) == 2 && state != 'Z')
        snprintf(record.text, sizeof record.text, "%s %s %s\n", name->host, name->pid, start_time);
    return record;
}

static process_name name_self(void) {
    process_name self = {"", ""};
    gethostname(self.host, sizeof self.host - 1);
    snprintf(self.pid, sizeof self.pid, "%d", (int)getpid());
    return self;
}

/* Opens the file anew, which is what makes a network file system show another host's writes. */
static owner_record read_record(const char *path) {
    owner_record record = {""};
    FILE *file = fopen(path, "re");
    if (!file) return record;
    if (!fgets(record.text, sizeof record.text, file)) record.text[0] = '\0';
    fclose(file);
    return record;
}

static bool recorded_owner_lives(const owner_record *record, const process_name *owner,
                                 time_t renewed) {
    if (!*owner->pid) return false;
    if (strcmp(owner->host, name_self().host) != 0) return time(NULL) - renewed < LEASE_SECONDS;
    return strcmp(describe_process(owner).text, record->text) == 0;
}

/* Whether the open lock file is now ours. If not, *owner says whose it is, as far as known. */
static bool try_to_own(const podsim_lock *lock, process_name *owner) {
    int refusal = flock(lock->descriptor, LOCK_EX | LOCK_NB) ? errno : 0;
    owner_record record = read_record(lock->path);
    *owner = (process_name){"", ""};
    sscanf(record.text, "%64s %15[0-9]", owner->host, owner->pid);
    struct stat held, named;
    if (fstat(lock->descriptor, &held) || stat(lock->path, &named) || held.st_ino != named.st_ino)
        return false; /* The last holder removed it after we opened it. */
    if (refusal == 0 || refusal == EWOULDBLOCK) return refusal == 0;
    return !recorded_owner_lives(&record, owner, held.st_mtime);
}

static podsim_status refuse_unwritable(const podsim_lock *lock, podsim_error *err) {
    return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: cannot write: %s", lock->guarded_path,
                       errno == ENOENT ? "its folder does not exist" : strerror(errno));
}

static podsim_status record_owner(podsim_lock *lock, podsim_error *err) {
    process_name self = name_self();
    memcpy(lock->owner, describe_process(&self).text, sizeof lock->owner);
    size_t bytes = strlen(lock->owner);
    if (ftruncate(lock->descriptor, 0) == 0 && write(lock->descriptor, lock->owner, bytes) >= 0)
        return PODSIM_OK;
    podsim_status status = refuse_unwritable(lock, err);
    unlink(lock->path);
    close(lock->descriptor);
    return status;
}

podsim_status podsim_lock_take(podsim_lock *lock, const char *path, const char *guarded_path,
                               double patience_seconds, podsim_error *err) {
    *lock = (podsim_lock){.path = path, .guarded_path = guarded_path};
    process_name owner;
    for (int retries = (int)(patience_seconds * 1000) / RETRY_MILLISECONDS;; retries--) {
        lock->descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (lock->descriptor < 0) return refuse_unwritable(lock, err);
        if (try_to_own(lock, &owner)) return record_owner(lock, err);
        close(lock->descriptor);
        if (retries <= 0) break;
        usleep(RETRY_MILLISECONDS * 1000);
    }
    char who[sizeof owner + 32] = "";
    if (*owner.pid) snprintf(who, sizeof who, " (process %s on %s)", owner.pid, owner.host);
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "%s is being written by another podsim%s; wait for it to end, or choose "
                       "another output",
                       guarded_path, who);
}

static bool taken_over(const podsim_lock *lock) {
    owner_record record = read_record(lock->path);
    return *record.text && strcmp(record.text, lock->owner) != 0;
}

podsim_status podsim_lock_renew(const podsim_lock *lock, podsim_error *err) {
    if (taken_over(lock))
        return PODSIM_FAIL(err, PODSIM_EIO, "%s has been taken over by another podsim",
                           lock->guarded_path);
    futimens(lock->descriptor, NULL);
    return PODSIM_OK;
}

void podsim_lock_drop(const podsim_lock *lock) {
    if (!taken_over(lock)) unlink(lock->path);
    close(lock->descriptor);
}
