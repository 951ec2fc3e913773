/* A value in the environment would beat the user's parameter files. So the defaults go in a file of
 * their own, last in Open MPI's list, where every other source beats them. */
#include "replica/mca_defaults.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <mpi.h>

/* Between ranks of one host, copying through shared memory beats the kernel's single copy on
 * buffers that are in the cache, and containers often forbid the latter. And a message above the
 * eager limit waits for a handshake, which is slow when ranks take turns on a core; 32 KiB is the
 * largest fragment. */
static const char defaults[] = "btl_vader_single_copy_mechanism = none\n"
                               "btl_vader_eager_limit = 32768\n";

enum { LIST_BYTES = 4096 };

/* Asked at run time, since versions 4 and 5 share a library name. */
static bool is_open_mpi_4(void) {
    static const char name[] = "Open MPI v4.";
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    return strncmp(version, name, strlen(name)) == 0;
}

/* For a child process: it hides the components, which take 0.2 s to load, and leaves Open MPI's
 * parameters already read. */
static bool read_file_list(char *list) {
    int threads, index, length;
    MPI_T_cvar_handle handle;
    setenv("OMPI_MCA_mca_base_component_path", "/dev/null", 1);
    return MPI_T_init_thread(MPI_THREAD_SINGLE, &threads) == MPI_SUCCESS &&
           MPI_T_cvar_get_index("mca_base_param_files", &index) == MPI_SUCCESS &&
           MPI_T_cvar_handle_alloc(index, NULL, &handle, &length) == MPI_SUCCESS &&
           length <= LIST_BYTES && MPI_T_cvar_read(handle, list) == MPI_SUCCESS;
}

static void append_defaults(const char *list) {
    char longer[LIST_BYTES + 32];
    int file = memfd_create("mca-params.conf", MFD_CLOEXEC); /* It stays open for MPI_Init. */
    if (file < 0 || dprintf(file, "%s", defaults) < 0) return;
    snprintf(longer, sizeof longer, "%s,/proc/self/fd/%d", list, file);
    setenv("OMPI_MCA_mca_base_param_files", longer, 1);
}

void podsim_mca_defaults_offer(void) {
    if (!is_open_mpi_4()) return;
    char *list = mmap(NULL, LIST_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (list == MAP_FAILED) return;
    pid_t child = fork();
    if (child == 0) _exit(read_file_list(list) ? EXIT_SUCCESS : EXIT_FAILURE);
    int status;
    if (child > 0 && waitpid(child, &status, 0) == child && status == 0 &&
        strcmp(list, "none") != 0) /* The word that turns all files off. */
        append_defaults(list);
    munmap(list, LIST_BYTES);
}
