#include "sim/host/host.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include <podsim/internal/fail.h>
#include <podsim/internal/integer.h>
#include <podsim/kernels.h>

#include "sim/text/units.h"
#include "topology/spelling.h"

/* Fills `text` from the first line of a file that fits a format with one %127 conversion. */
static void scan_file(const char *path, const char *format, podsim_host_name *text) {
    FILE *file = fopen(path, "re");
    if (!file) return;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (sscanf(line, format, text->text) == 1) break;
    fclose(file);
}

podsim_host_name podsim_host_cpu(void) {
    struct utsname system = {0};
    podsim_host_name name;
    uname(&system);
    snprintf(name.text, sizeof name.text, "%s", system.machine);
    scan_file("/proc/cpuinfo", "model name : %127[^\n]", &name);
    return name;
}

/* The tightest limit on this process's control group or one above it, where batch systems put a
 * job's. `format` finds the group's path in /proc/self/cgroup. */
static double group_limit_bytes(const char *format, const char *mount, const char *leaf) {
    podsim_host_name group = {""};
    scan_file("/proc/self/cgroup", format, &group);
    double least = INFINITY;
    for (char *end = strchr(group.text, '\0'); end; end = strrchr(group.text, '/')) {
        char path[sizeof group.text + 64];
        podsim_host_name limit = {"inf"};
        *end = '\0';
        snprintf(path, sizeof path, "%s%s/%s", mount, group.text, leaf);
        scan_file(path, "%127[0-9]", &limit);
        least = fmin(least, strtod(limit.text, NULL));
    }
    return least;
}

double podsim_host_memory_bytes(void) {
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double version_1 =
        group_limit_bytes("%*d:memory:%127[^\n]", "/sys/fs/cgroup/memory", "memory.limit_in_bytes");
    double version_2 = group_limit_bytes("0::%127[^\n]", "/sys/fs/cgroup", "memory.max");
    return fmin(physical, fmin(version_1, version_2));
}

static podsim_status check_address_space(double needed, const char *remedy, podsim_error *err) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ||
        needed <= (double)limit.rlim_cur)
        return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "this needs about %s (%.0f bytes) of memory in one process, and ulimit -v "
                       "allows %s; raise that, or %s",
                       podsim_format_bytes(needed).text, needed,
                       podsim_format_bytes((double)limit.rlim_cur).text, remedy);
}

podsim_status podsim_host_check_memory(const podsim_comm *comm, double rank_bytes,
                                       double root_bytes, const char *remedy, podsim_error *err) {
    int ranks = podsim_comm_ranks_on_host(comm);
    double extra_bytes = podsim_comm_rank(comm) == 0 ? root_bytes : 0;
    double needed = rank_bytes * ranks + extra_bytes;
    double present = podsim_host_memory_bytes();
    if (needed <= present) return check_address_space(rank_bytes + extra_bytes, remedy, err);
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "this needs about %s (%.0f bytes) of memory for the %d rank%s on this host, "
                       "which has %s; %s",
                       podsim_format_bytes(needed).text, needed, ranks, podsim_plural(ranks),
                       podsim_format_bytes(present).text, remedy);
}

double podsim_host_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

podsim_status podsim_host_agree(podsim_comm *comm, podsim_status status, podsim_error *err) {
    struct utsname system;
    if (status && podsim_comm_rank(comm) != 0 && uname(&system) == 0)
        podsim_error_prefix(err, "on rank %d (%s): ", podsim_comm_rank(comm), system.nodename);
    return podsim_comm_agree(comm, status, err);
}

podsim_status podsim_host_agree_on_isa(podsim_comm *comm, const char *name, podsim_error *err) {
    int64_t narrowest = -(int64_t)podsim_isa_best();
    podsim_comm_max(comm, &narrowest, 1);
    podsim_isa isa = (podsim_isa)-narrowest;
    podsim_status status = name ? podsim_isa_parse(name, &isa, err) : PODSIM_OK;
    if (!status) status = podsim_isa_set(isa, err);
    if (status) podsim_error_blame(err, "instruction_set");
    return podsim_host_agree(comm, status, err);
}
