/* Machines from settings, and from result files. */
#include "tests/sim/config_fixture.h"
#include "tests/sim/scratch.h"

#include "sim/machine/figures.h"
#include "sim/machine/machine.h"

#define PROTO TEST_DATA "/placement/topology_proto/"

static const struct example {
    const char *name, *yaml, *pod, *assignment;
} examples[] = {
    {"defaults", "seed: 0", "v3-8: 2x2 mesh, 4 chips, 8 cores",
     "8 replicas of 1 core, tensorflow packer"},
    {"the smallest slice for a count", "assignment: {replicas: 33}",
     "v3-64: 4x8 mesh, 32 chips, 64 cores", "33 replicas of 1 core, tensorflow packer"},
    {"the smallest slice for a block of rank 3", "assignment: {computation_shape: [4, 1, 2]}",
     "v3-32: 4x4 mesh, 16 chips, 32 cores", "4 replicas of 8 cores, tensorflow packer"},
    {"the smallest slice with a core missing",
     "{pod: {missing_cores: [0, 0, 1]}, assignment: {replicas: 8}}",
     "v3-32: 4x4 mesh, 16 chips, 32 cores, 1 missing core",
     "8 replicas of 1 core, tensorflow packer"},
    {"the smallest slice with a fault that lies outside smaller ones",
     "{pod: {failed_links: ['3,3,0:+y']}, assignment: {replicas: 64}}",
     "v3-64: 4x8 mesh, 32 chips, 64 cores, 1 failed link",
     "64 replicas of 1 core, tensorflow packer"},
    {"a placement of one's own", "assignment: {core_assignment: [[[3, 0, 0, 1]], [[0, 0, 0, 0]]]}",
     "v3-32: 4x4 mesh, 16 chips, 32 cores", "2 replicas of 1 core, placed as given"},
    {"one wrapped axis", "{pod: {slice: v6e-128}, assignment: {packer: random}}",
     "v6e-128: 8x16 mesh wrapped in y, 128 chips, 128 cores",
     "128 replicas of 1 core, random packer"},
    {"every fault",
     "pod: {slice: v4-256, twisted: true, missing_cores: [[0, 1, 0, 0]], failed_chips: [2, 2, 2],\n"
     "      failed_links: ['3,0,0:+x'], slow_links: ['0,0,0:-Z=0.1'], slow_cores: "
     "['1,0,0,0=0.5']}\n"
     "assignment: {packer: locality}",
     "v4-256: 4x4x8 twisted torus, 128 chips, 128 cores, 2 missing cores, 1 slow core, 7 failed "
     "links, 1 slow link",
     "126 replicas of 1 core, locality packer"},
    {"a mesh shape of a named generation", "pod: {slice: v5p, mesh_shape: [3, 5, 2], wrap: y}",
     "v5p:3x5x1 mesh wrapped in y, 15 chips, 30 cores", "30 replicas of 1 core, tensorflow packer"},
    {"a TopologyProto", "pod: {topology_proto: '" PROTO "missing_4x4x2.pb'}",
     "v4:4x4x2 mesh, 32 chips, 64 cores, 8 missing cores",
     "56 replicas of 1 core, tensorflow packer"},
    {"changed figures",
     "{pod: {slice: v5e-16}, chip: {name: fast, link_bandwidth: 1TB/s, wrap_rule: always}}",
     "fast-16: 4x4 torus, 16 chips, 16 cores", "16 replicas of 1 core, tensorflow packer"},
};

static podsim_status write_machine(podsim_h5_writer *writer, void *machine, podsim_error *err) {
    (void)err;
    podsim_machine_write(machine, writer);
    return PODSIM_OK;
}

static void assert_same_chip(const podsim_chip *a, const podsim_chip *b) {
    for (const podsim_figure *figure = podsim_figures; figure->name; figure++) {
        const char *mine = (const char *)a + figure->offset;
        size_t bytes = figure->kind == PODSIM_FIGURE_TEXT ? strlen(mine) + 1 : figure->bytes;
        assert_memory_equal(mine, (const char *)b + figure->offset, bytes);
    }
}

static void assert_same(const podsim_machine *a, const podsim_machine *b) {
    assert_same_chip(&a->pod->spec.chip, &b->pod->spec.chip);
    assert_string_equal(podsim_machine_describe_pod(a).text, podsim_machine_describe_pod(b).text);
    assert_memory_equal(a->pod->sites, b->pod->sites,
                        (size_t)a->pod->chip_count * sizeof(podsim_site));
    assert_memory_equal(a->pod->cores, b->pod->cores,
                        (size_t)a->pod->core_count * sizeof(podsim_core));
    for (int32_t link = 0; link < a->pod->link_count; link++)
        assert_true(a->pod->links[link].speed == b->pod->links[link].speed);
    const podsim_assignment *placed = a->assignment;
    assert_string_equal(podsim_machine_describe_assignment(a).text,
                        podsim_machine_describe_assignment(b).text);
    assert_int_equal(placed->rank, b->assignment->rank);
    assert_memory_equal(placed->cores, b->assignment->cores,
                        (size_t)(placed->replica_count * placed->cores_per_replica) *
                            sizeof(int32_t));
}

/* The caller frees *resolved. */
static podsim_machine *machine_of(const char *yaml, char **resolved) {
    podsim_error err;
    podsim_config *config;
    podsim_machine *machine;
    assert_ok(podsim_config_create(&config, &err));
    assert_ok(config_read(config, yaml, &err));
    assert_ok(podsim_config_resolve(config, &err));
    assert_ok(podsim_machine_create(config, &machine, &err));
    podsim_derived_settings derived = {0};
    podsim_machine_derive_settings(machine, &derived);
    assert_ok(podsim_config_write_stored(config, &derived, resolved, &err));
    podsim_config_destroy(config);
    return machine;
}

static void test_example(void **state) {
    const struct example *example = *state;
    char *resolved, *resolved_again;
    podsim_machine *machine = machine_of(example->yaml, &resolved), *stored;
    assert_string_equal(podsim_machine_describe_pod(machine).text, example->pod);
    assert_string_equal(podsim_machine_describe_assignment(machine).text, example->assignment);

    podsim_machine *rebuilt = machine_of(resolved, &resolved_again);
    assert_same(machine, rebuilt);
    assert_string_equal(resolved, resolved_again);

    podsim_error err;
    podsim_h5_file *file;
    assert_ok(podsim_h5_write_file("machine.h5", "machine.h5", write_machine, machine, &err));
    assert_ok(podsim_h5_open("machine.h5", &file, &err));
    assert_ok(podsim_machine_read(file, &stored, &err));
    assert_same(machine, stored);

    podsim_h5_close(file);
    podsim_machine_destroy(stored);
    podsim_machine_destroy(rebuilt);
    podsim_machine_destroy(machine);
    free(resolved_again);
    free(resolved);
}

/* The build and the YAML reader each read the chip files, and must agree. */
static void test_chip_files_read_as_they_were_compiled(void **state) {
    (void)state;
    size_t count;
    const podsim_chip *chips = podsim_chips(&count);
    for (size_t i = 0; i < count; i++) {
        char yaml[4096], *resolved;
        snprintf(yaml, sizeof yaml, "chip: {file: '%s/../../configs/chips/%s.yaml'}", TEST_DATA,
                 chips[i].name);
        podsim_machine *machine = machine_of(yaml, &resolved);
        assert_same_chip(&chips[i], &machine->pod->spec.chip);
        podsim_machine_destroy(machine);
        free(resolved);
    }
}

static void test_changed_link_figures_are_no_longer_measured(void **state) {
    (void)state;
    const char *configs[] = {"{pod: {slice: v5e-4}, chip: {hbm_bytes: 1GiB}}",
                             "{pod: {slice: v5e-4}, chip: {link_efficiency: 1}}"};
    for (int changed = 0; changed < 2; changed++) {
        char *resolved;
        podsim_machine *machine = machine_of(configs[changed], &resolved);
        assert_int_equal(machine->pod->spec.chip.measured, !changed);
        podsim_machine_destroy(machine);
        free(resolved);
    }
}

static void test_cores_are_found_by_coordinates(void **state) {
    (void)state;
    char *resolved;
    podsim_machine *machine =
        machine_of("pod: {slice: v3-8, missing_cores: [0, 0, 0, 1]}", &resolved);
    podsim_error err;
    int32_t core;
    assert_ok(podsim_machine_find_core(machine, "here", (int32_t[]){1, 1, 1}, 3, &core, &err));
    assert_string_equal(podsim_machine_core_name(machine, core).text, "1,1,0,1");
    assert_refused(podsim_machine_find_core(machine, "here", (int32_t[]){0, 0, 1}, 3, &core, &err),
                   "is missing");
    assert_refused(podsim_machine_find_core(machine, "here", (int32_t[]){2, 0, 0}, 3, &core, &err),
                   "lies outside v3-8");
    assert_refused(podsim_machine_find_core(machine, "here", (int32_t[]){0, 0}, 2, &core, &err),
                   "write x,y,z,core");
    podsim_machine_destroy(machine);
    free(resolved);
}

int main(void) {
    struct CMUnitTest tests[3 + PODSIM_COUNT_OF(examples)] = {
        cmocka_unit_test(test_chip_files_read_as_they_were_compiled),
        cmocka_unit_test(test_changed_link_figures_are_no_longer_measured),
        cmocka_unit_test(test_cores_are_found_by_coordinates)};
    table_cases(tests + 3, examples, test_example);
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
