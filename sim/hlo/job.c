#include "sim/hlo/job.h"

#include <sys/stat.h>

#include "sim/hlo/emit/parts.h"
#include "sim/text/affix.h"

static const char DATASET[] = "/workload/hlo";

static bool has_ending(const char *path, const char *const *endings) {
    while (*endings && !podsim_path_ends_in(path, *endings)) endings++;
    return *endings != NULL;
}

bool podsim_hlo_is_module(const char *path) {
    static const char *const sure[] = {".hlo",    ".gz",        ".pb", ".mlir",
                                       ".mlirbc", ".stablehlo", NULL};
    static const char *const settings[] = {".yaml", ".yml", ".json", ".h5", NULL};
    static const char *const marks[] = {"HloModule ", " parameter(0)", "module @", "stablehlo."};
    struct stat facts;
    if (has_ending(path, sure)) return true;
    /* A pipe cannot be read twice. */
    if (has_ending(path, settings) || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return false;
    char head[4096];
    FILE *file = fopen(path, "rbe");
    size_t length = file ? fread(head, 1, sizeof head, file) : 0;
    if (file) fclose(file);
    for (size_t i = 0; i < PODSIM_COUNT_OF(marks); i++)
        if (memmem(head, length, marks[i], strlen(marks[i]))) return true;
    return has_ending(path, (const char *const[]){".txt", ".bin", NULL}) &&
           (length == 0 || memchr(head, 0, length));
}

/* The module of workload.hlo if the command has loaded it; NULL if a sweep has named another. */
static const podsim_hlo_program *loaded_program(const podsim_config *config) {
    const podsim_loaded_hlo *loaded = &config->workload.loaded_hlo;
    return loaded->path == config->workload.hlo ? loaded->program : NULL;
}

podsim_status podsim_hlo_create_machine(const podsim_config *config, podsim_machine **out,
                                        podsim_error *err) {
    static const podsim_mesh_axis axis = {"devices", -1};
    return podsim_machine_create_with_mesh(config, &(podsim_mesh_spec){&axis, .axis_count = 1}, out,
                                           err);
}

podsim_status podsim_hlo_default_slice(const podsim_hlo_program *program, podsim_config *config,
                                       podsim_error *err) {
    if (podsim_config_has_pod(config)) return PODSIM_OK;
    int32_t slices = program->crosses_slices ? 1 : PODSIM_MAX(config->pod.slices, 1);
    int32_t devices = PODSIM_MAX(podsim_hlo_device_count(program) / slices, 1);
    char name[32];
    podsim_pod_spec spec;
    snprintf(name, sizeof name, "v5e-%d", devices);
    if (podsim_pod_spec_from_slice(name, NULL, &spec, err))
        snprintf(name, sizeof name, "v5p-%d", 2 * devices);
    if (podsim_pod_spec_from_slice(name, NULL, &spec, err))
        snprintf(name, sizeof name, "v5e:%dx1", devices);
    return podsim_config_set(config, "pod.slice", name, "the module's default", err);
}

podsim_status podsim_hlo_emit(const podsim_config *config, const podsim_machine *machine,
                              podsim_workload *out, podsim_error *err) {
    podsim_status status;
    const podsim_hlo_program *program = loaded_program(config);
    podsim_hlo_program *own = NULL;
    podsim_hlo_graph graph;
    podsim_matmul_precision precision =
        podsim_config_matmul_precision(config, PODSIM_MATMUL_DEFAULT);
    if (!program) {
        podsim_hlo_module *module;
        PODSIM_TRY(podsim_hlo_read(config->workload.hlo, &module, err));
        PODSIM_TRY(podsim_hlo_program_create(module, &own, err));
        program = own;
    }
    PODSIM_CHECK(podsim_hlo_graph_build(program, config->workload.loops,
                                        config->workload.custom_calls, &graph, err));
    PODSIM_CHECK(podsim_workload_init(out, machine->assignment, err));
    PODSIM_CHECK(podsim_hlo_add_nodes(&graph, machine, precision, out->step, err));
    PODSIM_CHECK(podsim_hlo_describe(&graph, machine, out, err));
done:
    podsim_hlo_graph_release(&graph);
    podsim_hlo_program_destroy(own);
    return status;
}

podsim_status podsim_hlo_write(const podsim_config *config, podsim_h5_writer *writer,
                               podsim_error *err) {
    if (!config->workload.hlo) return PODSIM_OK;
    const podsim_hlo_program *program = loaded_program(config);
    podsim_hlo_module *own = NULL;
    if (!program) PODSIM_TRY(podsim_hlo_read(config->workload.hlo, &own, err));
    void *bytes;
    size_t length;
    podsim_status status =
        podsim_hlo_compress(program ? program->module : own, &bytes, &length, err);
    podsim_hlo_destroy(own);
    if (status) return status;
    podsim_h5_write(writer, DATASET, PODSIM_UINT8, PODSIM_H5_SHAPE((int64_t)length), bytes, NULL,
                    "The text of the HLO module, gzipped");
    free(bytes);
    return PODSIM_OK;
}

bool podsim_hlo_is_stored(podsim_h5_file *file) {
    return podsim_h5_has(file, DATASET);
}

podsim_status podsim_hlo_read_stored(podsim_h5_file *file, const char *path,
                                     podsim_hlo_module **out, podsim_error *err) {
    podsim_arena arena = {0};
    podsim_h5_array bytes;
    *out = NULL;
    podsim_status status = podsim_h5_load(file, DATASET, PODSIM_UINT8, 1, &arena, &bytes, err);
    if (!status) status = podsim_hlo_read_bytes(path, bytes.values, (size_t)bytes.count, out, err);
    podsim_arena_release(arena);
    return status;
}
