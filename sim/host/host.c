#include "sim/host/host.h"

#include <math.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include <podsim/internal/fail.h>
#include <podsim/kernels.h>

#include "sim/text/units.h"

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

double podsim_host_memory_bytes(void) {
    podsim_host_name limit = {"inf"};
    scan_file("/sys/fs/cgroup/memory.max", "%127[0-9]", &limit);
    return fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE),
                strtod(limit.text, NULL));
}

podsim_status podsim_host_check_memory(const podsim_comm *comm, double rank_bytes,
                                       double root_bytes, const char *remedy, podsim_error *err) {
    int ranks = podsim_comm_ranks_on_host(comm);
    double needed = rank_bytes * ranks + (podsim_comm_rank(comm) == 0 ? root_bytes : 0);
    double present = podsim_host_memory_bytes();
    if (needed <= present) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "this needs about %s (%.0f bytes) of memory for the %d rank%s on this host, "
                       "which has %s; %s",
                       podsim_format_bytes(needed).text, needed, ranks, ranks == 1 ? "" : "s",
                       podsim_format_bytes(present).text, remedy);
}

double podsim_host_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

podsim_status podsim_host_agree_on_isa(podsim_comm *comm, const char *name, podsim_error *err) {
    int64_t narrowest = -(int64_t)podsim_isa_best();
    podsim_comm_max(comm, &narrowest, 1);
    podsim_isa isa = (podsim_isa)-narrowest;
    podsim_status status = name ? podsim_isa_parse(name, &isa, err) : PODSIM_OK;
    if (!status) status = podsim_isa_set(isa, err);
    if (status) podsim_error_blame(err, "instruction_set");
    return podsim_comm_agree(comm, status, err);
}
