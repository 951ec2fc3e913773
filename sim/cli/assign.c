/* podsim assign: places replicas and draws the map. */
#include "sim/cli/command.h"
#include "sim/cli/source.h"
#include "sim/placement/advice.h"
#include "sim/placement/map.h"
#include "sim/placement/mesh_listing.h"
#include "sim/placement/replica_listing.h"
#include "sim/placement/typical.h"
#include "sim/predict/placing.h"
#include "sim/predict/prediction.h"
#include "sim/text/terminal.h"

enum {
    LISTED_CORES = 32,   /* Unless --list asks for all. */
    PRINTED_PLACES = 256 /* In the Python for a layout that is not JAX's own, unless --jax asks. */
};

static podsim_status describe_replicas(const podsim_replica_listing *placed, bool lists_all,
                                       podsim_error *err) {
    const podsim_assignment *assignment = placed->machine->assignment;
    int32_t cores = assignment->replica_count * assignment->cores_per_replica;
    PODSIM_TRY(podsim_replicas_print_summary(placed, stdout, err));
    putchar('\n');
    PODSIM_TRY(podsim_machine_draw(placed->machine, placed->group_size, stdout, err));
    if (cores == 0) return PODSIM_OK;
    putchar('\n');
    if (lists_all || cores <= LISTED_CORES)
        return podsim_replicas_print_cores(placed, PODSIM_TABLE_ALIGNED, stdout, err);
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

static podsim_status describe(podsim_call *call, const podsim_machine *machine, podsim_error *err) {
    if (podsim_call_option(call, "jax")) {
        if (call->json || podsim_call_option(call, "csv"))
            return PODSIM_FAIL(err, PODSIM_EINPUT, "give only one of --jax, --json and --csv");
        return podsim_mesh_print_jax(machine, stdout, err);
    }
    if (podsim_machine_has_named_mesh(machine) && !call->json)
        return describe_mesh(call, machine, err);
    podsim_replica_listing placed;
    PODSIM_TRY(podsim_replicas_measure(machine, call->config, &call->arena, &placed, err));
    if (call->json) return podsim_replicas_print_json(&placed, stdout, err);
    if (podsim_call_option(call, "csv"))
        return podsim_replicas_print_cores(&placed, PODSIM_TABLE_CSV, stdout, err);
    return describe_replicas(&placed, podsim_call_option(call, "list"), err);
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
    PODSIM_CHECK(call->operands[0] ? podsim_call_configure_step(call, &stored, err)
                                   : podsim_call_configure(call, NULL, err));
    PODSIM_CHECK(choose_replicas(call, err));
    PODSIM_CHECK(podsim_config_resolve(call->config, err));
    PODSIM_CHECK(place(call->config, &machine, err));
    podsim_machine_warn_of_lost_shape(machine, call->config);
    status = describe(call, machine, err);
done:
    podsim_result_close(&stored);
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
