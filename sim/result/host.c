#include "sim/result/host.h"

#include <sys/utsname.h>

#include <H5public.h>

typedef struct {
    char text[128];
} cpu_name;

/* Only some architectures give a model's name. */
static cpu_name read_cpu_name(const char *architecture) {
    cpu_name name;
    snprintf(name.text, sizeof name.text, "%s", architecture);
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file) return name;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (sscanf(line, "model name : %127[^\n]", name.text) == 1) break;
    fclose(file);
    return name;
}

void podsim_host_write(podsim_h5_writer *writer, int ranks, double wall_seconds) {
    struct utsname system = {0};
    uname(&system);
    podsim_h5_write_real(writer, "/host/wall_seconds", wall_seconds, "s",
                         "Real time spent on this result up to its last commit");
    podsim_h5_write_int(writer, "/host/ranks", ranks, NULL, "MPI ranks; 1 without a launcher");
    podsim_h5_write_string(writer, "/host/name", system.nodename, "The host of rank 0");
    podsim_h5_write_string(writer, "/host/cpu", read_cpu_name(system.machine).text,
                           "The processor of rank 0");
    podsim_h5_write_string(writer, "/host/podsim_version", PODSIM_VERSION,
                           "The podsim that wrote this file");
    podsim_h5_write_string(writer, "/host/hdf5_version", H5_PACKAGE_VERSION,
                           "The HDF5 library that podsim was built with");
}
