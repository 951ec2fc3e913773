/* podsim assign: places replicas and draws the map. */
#include "sim/cli/command.h"
#include "sim/cli/source.h"
#include "sim/machine/core_table.h"
#include "sim/placement/advice.h"
#include "sim/placement/map.h"
#include "sim/placement/mesh_listing.h"
#include "sim/placement/typical.h"
#include "sim/predict/placing.h"
#include "sim/predict/prediction.h"
#include "sim/text/json.h"
#include "sim/text/table.h"
#include "sim/text/terminal.h"
#include "topology/packing.h"
#include "topology/spelling.h"

enum {
    LISTED_CORES = 32,   /* Unless --list asks for all. */
    PRINTED_PLACES = 256 /* In the Python for a layout that is not JAX's own, unless --jax asks. */
};

typedef struct {
    const podsim_machine *machine;
    int32_t group_size; /* 0 for all replicas. */
    podsim_packing packing;
    podsim_advice advice;
    podsim_core_table cores;
} report;

/* Nested lists of these extents. */
static json_t *nest(const int32_t *values, const int32_t *extents, int depth) {
    if (depth == 1) return podsim_json_integers(values, extents[0]);
    ptrdiff_t step = 1;
    for (int level = 1; level < depth; level++) step *= extents[level];
    json_t *list = json_array();
    for (int32_t i = 0; list && i < extents[0]; i++)
        if (json_array_append_new(list, nest(values + i * step, extents + 1, depth - 1))) {
            json_decref(list);
            list = NULL;
        }
    return list;
}

/* For each task, the replicas that have a core on it. */
static json_t *task_replicas_json(const report *placed) {
    const podsim_assignment *assignment = placed->machine->assignment;
    json_t *tasks = json_array();
    int failed = 0;
    for (int32_t task = 0; task < placed->machine->pod->task_count; task++)
        failed |= json_array_append_new(tasks, json_array());
    for (int32_t i = 0; i < assignment->replica_count * assignment->cores_per_replica; i++) {
        int32_t replica = i / assignment->cores_per_replica;
        json_t *list = json_array_get(tasks, (size_t)placed->cores.tasks[i]);
        json_t *last = json_array_get(list, json_array_size(list) - 1);
        if (!last || json_integer_value(last) != replica)
            failed |= json_array_append_new(list, json_integer(replica));
    }
    if (failed) json_decref(tasks);
    return failed ? NULL : tasks;
}

static podsim_status print_json(const report *placed, podsim_error *err) {
    const podsim_assignment *assignment = placed->machine->assignment;
    const podsim_packing *packing = &placed->packing;
    const int32_t extents[] = {assignment->replica_count, assignment->cores_per_replica,
                               placed->cores.coordinate_count};
    json_t *advice = json_array();
    for (int32_t i = 0; i < placed->advice.count; i++)
        json_array_append_new(advice, json_string(placed->advice.sentences[i]));
    /* clang-format off */
    json_t *document = json_pack(
        "{s:o, s:s, s:i, s:i, s:{s:i, s:f}, s:i, s:i, s:i, s:o, s:o, s:o, s:o, s:o}",
        "pod", podsim_machine_pod_json(placed->machine),
        "packer", assignment->packer,
        "replicas", assignment->replica_count,
        "cores_per_replica", assignment->cores_per_replica,
        "ring_hops", "max", packing->ring_hops_max, "mean", packing->ring_hops_mean,
        "replica_diameter", packing->replica_diameter,
        "group_diameter", packing->group_diameter,
        "unused_cores", packing->unused_cores,
        "advice", advice,
        "core_assignment", nest(placed->cores.coordinates, extents, 3),
        "host_task", nest(placed->cores.tasks, extents, 2),
        "tpu_ordinal", nest(placed->cores.ordinals, extents, 2),
        "task_replicas", task_replicas_json(placed));
    /* clang-format on */
    if (document && podsim_machine_has_named_mesh(placed->machine) &&
        podsim_mesh_add_json(placed->machine, document, err)) {
        json_decref(document);
        return err->status;
    }
    return podsim_json_print(document, stdout, err);
}

static podsim_status print_summary(const report *placed, podsim_error *err) {
    const podsim_packing *packing = &placed->packing;
    const podsim_assignment *assignment = placed->machine->assignment;
    int32_t group = placed->group_size ? placed->group_size : assignment->replica_count;
    podsim_table facts = {0};
    podsim_table_fact(&facts, "pod", "%s", podsim_machine_describe_pod(placed->machine).text);
    podsim_table_fact(&facts, "placement", "%s",
                      podsim_machine_describe_assignment(placed->machine).text);
    podsim_table_fact(&facts, "ring hops", "max %d, mean %.2f", packing->ring_hops_max,
                      packing->ring_hops_mean);
    if (packing->replica_diameter)
        podsim_table_fact(&facts, "replica diameter", "%d hop%s", packing->replica_diameter,
                          podsim_plural(packing->replica_diameter));
    podsim_table_fact(&facts, "group diameter", "%d hop%s across %s replica%s",
                      packing->group_diameter, podsim_plural(packing->group_diameter),
                      podsim_format_count(group).text, podsim_plural(group));
    podsim_table_fact(&facts, "unused cores", "%s",
                      podsim_format_count(packing->unused_cores).text);
    for (int32_t i = 0; i < placed->advice.count; i++)
        podsim_table_fact(&facts, i ? "" : "advice", "%s", placed->advice.sentences[i]);
    return podsim_table_print(&facts, stdout, err);
}

static podsim_status print_cores(const report *placed, podsim_table_style style,
                                 podsim_error *err) {
    const podsim_assignment *assignment = placed->machine->assignment;
    int32_t width = assignment->cores_per_replica, rank = placed->cores.coordinate_count;
    podsim_table table = {.style = style};
    podsim_table_heading(&table, "replica", "replica");
    podsim_table_heading(&table, "logical core", "logical_core");
    for (int32_t axis = 0; axis < rank; axis++) {
        const char *name = axis == PODSIM_COORDINATES
                               ? "slice"
                               : podsim_axis_names[axis == rank - 1 ? PODSIM_CORE_AXIS : axis];
        podsim_table_heading(&table, name, name);
    }
    podsim_table_heading(&table, "host task", "host_task");
    podsim_table_heading(&table, "ordinal", "tpu_ordinal");
    podsim_table_end_row(&table);
    for (int32_t i = 0; i < assignment->replica_count * width; i++) {
        podsim_table_integer(&table, i / width);
        podsim_table_integer(&table, i % width);
        for (int32_t axis = 0; axis < rank; axis++)
            podsim_table_integer(&table, placed->cores.coordinates[i * rank + axis]);
        podsim_table_integer(&table, placed->cores.tasks[i]);
        podsim_table_integer(&table, placed->cores.ordinals[i]);
        podsim_table_end_row(&table);
    }
    return podsim_table_print(&table, stdout, err);
}

static podsim_status print_text(const report *placed, bool lists_all, podsim_error *err) {
    const podsim_assignment *assignment = placed->machine->assignment;
    int32_t cores = assignment->replica_count * assignment->cores_per_replica;
    PODSIM_TRY(print_summary(placed, err));
    putchar('\n');
    PODSIM_TRY(podsim_machine_draw(placed->machine, placed->group_size, stdout, err));
    if (cores == 0) return PODSIM_OK;
    putchar('\n');
    if (lists_all || cores <= LISTED_CORES) return print_cores(placed, PODSIM_TABLE_ALIGNED, err);
    printf("--list prints the coordinates, host task and ordinal of all %s cores.\n",
           podsim_format_count(cores).text);
    return PODSIM_OK;
}

static podsim_status describe_mesh(const podsim_call *call, const podsim_machine *machine,
                                   podsim_error *err) {
    if (podsim_call_option(call, "csv"))
        return podsim_mesh_print_positions(machine, PODSIM_TABLE_CSV, stdout, err);
    PODSIM_TRY(podsim_mesh_print_summary(machine, stdout, err));
    putchar('\n');
    PODSIM_TRY(podsim_machine_draw(machine, 0, stdout, err));
    putchar('\n');
    int32_t cores;
    podsim_mesh_cores(machine->mesh, &cores);
    if (machine->layout != PODSIM_LAYOUT_JAX && cores <= PRINTED_PLACES &&
        !podsim_call_option(call, "list"))
        return podsim_mesh_print_jax(machine, stdout, err);
    if (podsim_call_option(call, "list") || cores <= LISTED_CORES)
        return podsim_mesh_print_positions(machine, PODSIM_TABLE_ALIGNED, stdout, err);
    printf("--list prints all %s positions, and --jax the Python that makes this mesh.\n",
           podsim_format_count(cores).text);
    return PODSIM_OK;
}

static podsim_status describe(const podsim_call *call, const podsim_machine *machine,
                              podsim_arena *arena, podsim_error *err) {
    const bool has_mesh = podsim_machine_has_named_mesh(machine);
    if (podsim_call_option(call, "jax")) {
        if (call->json || podsim_call_option(call, "csv"))
            return PODSIM_FAIL(err, PODSIM_EINPUT, "give only one of --jax, --json and --csv");
        return podsim_mesh_print_jax(machine, stdout, err);
    }
    if (has_mesh && !call->json) return describe_mesh(call, machine, err);
    report placed = {.machine = machine, .group_size = call->config->model.group_size};
    PODSIM_TRY(podsim_group_size_check(placed.group_size, machine->assignment->replica_count, err));
    PODSIM_TRY(
        podsim_assignment_measure(machine->assignment, placed.group_size, &placed.packing, err));
    if (!has_mesh) PODSIM_TRY(podsim_machine_advise(machine, call->config, &placed.advice, err));
    if (!podsim_core_table_fill(machine->assignment, arena, &placed.cores))
        return PODSIM_OUT_OF_MEMORY(err);
    if (call->json) return print_json(&placed, err);
    if (podsim_call_option(call, "csv")) return print_cores(&placed, PODSIM_TABLE_CSV, err);
    return print_text(&placed, podsim_call_option(call, "list"), err);
}

/* TensorFlow's default is one replica. A configuration is shown as `run` would place it. */
static podsim_status choose_replicas(const podsim_call *call, podsim_error *err) {
    const podsim_assignment_config *assignment = &call->config->assignment;
    bool fills = podsim_call_option(call, "fill");
    if (fills && assignment->replicas != PODSIM_UNSET &&
        !podsim_config_is_from_file(call->config, "assignment.replicas"))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "give --fill or --replicas, not both");
    if (fills) return podsim_config_set(call->config, "assignment.replicas", "null", "--fill", err);
    bool is_counted = call->operands[0] || call->config->mesh.axes || assignment->file ||
                      assignment->core_assignment.items;
    if (assignment->replicas == PODSIM_UNSET && !is_counted)
        return podsim_config_set(call->config, "assignment.replicas", "1", "the default", err);
    return PODSIM_OK;
}

/* Destroy *out whatever this returns. */
static podsim_status place(podsim_config *config, podsim_machine **out, podsim_error *err) {
    if (podsim_config_has_workload(config)) return podsim_workload_create_machine(config, out, err);
    PODSIM_TRY(podsim_machine_create_even_if_empty(config, out, err));
    if (config->model.layers.count) {
        if (podsim_machine_place_for_step(*out, config, err) == PODSIM_OK) return PODSIM_OK;
        podsim_warn("the step cannot be priced, so a run may be placed otherwise: %s",
                    err->message);
    }
    const podsim_job job = podsim_typical_job(config);
    return podsim_machine_has_named_mesh(*out) ? podsim_job_place(&job, *out, err) : PODSIM_OK;
}

static podsim_status run(podsim_call *call, podsim_error *err) {
    podsim_status status;
    podsim_machine *machine = NULL;
    podsim_result stored = {0};
    podsim_arena arena = {0};
    PODSIM_CHECK(call->operands[0] ? podsim_call_configure_step(call, &stored, err)
                                   : podsim_call_configure(call, NULL, err));
    PODSIM_CHECK(choose_replicas(call, err));
    PODSIM_CHECK(podsim_config_resolve(call->config, err));
    PODSIM_CHECK(place(call->config, &machine, err));
    podsim_machine_warn_of_lost_shape(machine, call->config);
    status = describe(call, machine, &arena, err);
done:
    podsim_result_close(&stored);
    podsim_arena_release(arena);
    podsim_machine_destroy(machine);
    return status;
}

static const podsim_option options[] = {
    {.name = "fill", .help = "Place as many replicas as fit."},
    {.name = "list", .help = "List every core, however many there are."},
    {.name = "csv", .help = "Print only that list, as CSV."},
    {.name = "jax", .help = "Print only the Python that makes this jax.sharding.Mesh."},
    {0}};

const podsim_command podsim_assign_command = {
    .name = "assign",
    .summary = "Place replicas or a device mesh on a pod and draw the map",
    .operands = "[CONFIG]",
    .description =
        "Gives each replica its cores, by default exactly as TensorFlow's "
        "device_assignment does, and says how well they are packed. It places one "
        "replica unless told otherwise; with CONFIG, those that run or predict would place. With "
        "--mesh "
        "it lays out a device mesh, by default exactly as JAX does, and gives the hops along each "
        "axis.",
    .example = "podsim assign --slice v3-32 --replicas 8 --computation-shape 1,2,1,2\n"
               "podsim assign --slice v5e-64 --fill --packer locality --group-size 8\n"
               "podsim assign --slice v5p-128 --mesh fsdp=-1,tensor=4\n"
               "podsim assign --mesh-shape 4,4,2 --replicas 6 --json",
    .options = options,
    .settings = "pod chip assignment mesh model.group_size seed",
    .run = run};
