#include "sim/result/host.h"

#include <sys/utsname.h>

#include <H5public.h>

void podsim_host_write(podsim_h5_writer *writer, int ranks, double wall_seconds) {
    struct utsname system = {0};
    uname(&system);
    podsim_h5_write_real(writer, "/host/wall_seconds", wall_seconds, "s",
                         "Real time spent on this result up to its last commit");
    podsim_h5_write_int(writer, "/host/ranks", ranks, NULL, "MPI ranks; 1 without a launcher");
    podsim_h5_write_string(writer, "/host/name", system.nodename, "The host of rank 0");
    podsim_h5_write_string(writer, "/host/cpu", podsim_host_cpu().text, "The processor of rank 0");
    podsim_h5_write_string(writer, "/host/podsim_version", PODSIM_VERSION,
                           "The podsim that wrote this file");
    podsim_h5_write_string(writer, "/host/hdf5_version", H5_PACKAGE_VERSION,
                           "The HDF5 library that podsim was built with");
}

podsim_status podsim_host_read_name(podsim_h5_file *file, const char *dataset,
                                    podsim_host_name *name, podsim_error *err) {
    podsim_arena arena = {0};
    const char *text = "";
    podsim_status status = podsim_h5_load_optional_string(file, dataset, &arena, &text, err);
    snprintf(name->text, sizeof name->text, "%s", text);
    podsim_arena_release(arena);
    return status;
}
