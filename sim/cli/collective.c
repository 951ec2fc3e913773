#include "sim/cli/command.h"
#include "sim/collective/print.h"
#include "sim/placement/advice.h"
#include "sim/text/axes.h"
#include "sim/text/member_pairs.h"
#include "sim/text/terminal.h"
#include "topology/collective/op.h"
#include "topology/collective/permute.h"
#include "topology/spelling.h"

static podsim_status read_sizes(const podsim_call *call, podsim_sizes *sizes, podsim_error *err) {
    const char *text;
    for (int i = 0; (text = podsim_call_option_at(call, "bytes", i)); i++)
        if (podsim_sizes_parse(text, sizes, err)) return podsim_error_prefix(err, "--bytes: ");
    return PODSIM_OK;
}

static podsim_status read_collective(const podsim_call *call, podsim_collective *collective,
                                     podsim_error *err) {
    int64_t shift = 1;
    PODSIM_TRY(podsim_collective_op_find(call->operands[0], &collective->op, err));
    PODSIM_TRY(podsim_call_integer(call, "shift", -INT32_MAX, INT32_MAX, &shift, err));
    if (collective->op != PODSIM_PERMUTE && podsim_call_option(call, "shift"))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "--shift is for permute alone; leave it out");
    collective->shift = (int32_t)shift;
    collective->algorithm = call->config->collectives.algorithm;
    return PODSIM_OK;
}

static podsim_status group_by_axes(const podsim_call *call, podsim_pricing *pricing,
                                   podsim_error *err) {
    const char *axes = podsim_call_option(call, "axes");
    bool *spans = pricing->grouping.spans;
    pricing->grouping.kind = PODSIM_GROUP_ALONG_POD;
    if (podsim_axes_parse(axes, PODSIM_COORDINATES, spans, err) ||
        podsim_grouping_apply(&pricing->grouping, pricing->machine, &pricing->groups, err))
        return podsim_error_prefix(err, "--axes: ");
    if (podsim_config_given(call->config, "assignment"))
        podsim_warn("--axes takes the groups from the pod, so the assignment plays no part");
    if (call->config->mesh.axes)
        podsim_warn("--axes takes the groups from the pod, so the mesh plays no part; --over takes "
                    "its axes");
    if (pricing->groups.size == 1)
        podsim_warn("the pod is one core long on these axes, so each group is a single core and "
                    "nothing moves");

    char *text = pricing->groups_origin.text;
    for (int axis = 0; axis < PODSIM_COORDINATES; axis++)
        if (spans[axis])
            text = stpcpy(stpcpy(text, text == pricing->groups_origin.text ? "along " : ","),
                          podsim_axis_names[axis]);
    return PODSIM_OK;
}

static podsim_status group_by_assignment(const podsim_call *call, podsim_pricing *pricing,
                                         podsim_error *err) {
    const podsim_assignment *assignment = pricing->machine->assignment;
    bool within = podsim_call_option(call, "within-replica");
    snprintf(pricing->groups_origin.text, sizeof pricing->groups_origin.text, "%s %.120s",
             within ? "within" : "across",
             podsim_machine_describe_assignment(pricing->machine).text);
    podsim_machine_warn_of_lost_shape(pricing->machine, call->config);
    if (within && assignment->cores_per_replica == 1)
        podsim_warn("without a larger --computation-shape, each group is a single core and nothing "
                    "moves");
    pricing->grouping.kind = within ? PODSIM_GROUP_WITHIN_REPLICAS : PODSIM_GROUP_ACROSS_REPLICAS;
    pricing->grouping.group_size = call->config->model.group_size;
    return podsim_grouping_apply(&pricing->grouping, pricing->machine, &pricing->groups, err);
}

/* Without --over, a group spans the whole mesh. */
static podsim_status group_by_mesh(const podsim_call *call, podsim_pricing *pricing,
                                   podsim_error *err) {
    const podsim_mesh *mesh = pricing->machine->mesh;
    const char *names = podsim_call_option(call, "over");
    podsim_mesh_selection over = {0};
    int32_t rank;
    podsim_mesh_axes(mesh, &rank);
    if (names && podsim_mesh_select(mesh, names, &over, err)) {
        if (!podsim_machine_has_named_mesh(pricing->machine))
            PODSIM_APPEND_TEXT(err->message, "; or name axes with --mesh");
        return podsim_error_prefix(err, "--over: ");
    }
    for (; !names && over.count < rank; over.count++) over.axes[over.count] = over.count;
    pricing->grouping = (podsim_grouping){PODSIM_GROUP_OVER_MESH, .over = over};
    PODSIM_TRY(podsim_grouping_apply(&pricing->grouping, pricing->machine, &pricing->groups, err));
    if (pricing->groups.size == 1)
        podsim_warn("these axes have the size 1, so each group is a single core and nothing moves");

    pricing->groups_origin = podsim_mesh_describe_axes(mesh, &over, 0);
    PODSIM_APPEND_TEXT(pricing->groups_origin.text, " of %s",
                       podsim_machine_describe_assignment(pricing->machine).text);
    return PODSIM_OK;
}

static podsim_status make_groups(const podsim_call *call, podsim_pricing *pricing,
                                 podsim_error *err) {
    bool by_axes = podsim_call_option(call, "axes"), by_mesh = podsim_call_option(call, "over");
    int ways = by_axes + by_mesh + (podsim_call_option(call, "within-replica") != NULL) +
               (call->config->model.group_size > 0);
    if (ways > 1)
        return PODSIM_FAIL(
            err, PODSIM_EINPUT,
            "--over, --axes, --within-replica and --group-size each say what a group is; "
            "give only one");
    if (by_mesh || (ways == 0 && podsim_machine_has_named_mesh(pricing->machine)))
        return group_by_mesh(call, pricing, err);
    return by_axes ? group_by_axes(call, pricing, err) : group_by_assignment(call, pricing, err);
}

/* Members are numbered within a group, so this needs the groups. */
static podsim_status read_pairs(const podsim_call *call, podsim_pricing *pricing,
                                podsim_error *err) {
    const char *text = podsim_call_option(call, "pairs");
    if (!text) return PODSIM_OK;
    if (pricing->collective.op != PODSIM_PERMUTE)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "--pairs is for permute alone; leave it out");
    if (podsim_call_option(call, "shift"))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "give --shift or --pairs, not both");
    int32_t *targets = PODSIM_NEW(&pricing->arena, int32_t, pricing->groups.size);
    if (!targets) return PODSIM_OUT_OF_MEMORY(err);
    pricing->collective.targets = targets;
    int32_t *pairs, count;
    if (podsim_member_pairs_parse(text, &pricing->arena, &pairs, &count, err) ||
        podsim_targets_from_pairs(pairs, count, pricing->groups.size, targets, err))
        return podsim_error_prefix(err, "--pairs: ");
    return PODSIM_OK;
}

static podsim_status run(podsim_call *call, podsim_error *err) {
    podsim_status status;
    podsim_machine *machine = NULL;
    podsim_sizes sizes = {0};
    podsim_pricing pricing = {.compares = podsim_call_option(call, "compare")};
    bool csv = podsim_call_option(call, "csv");

    PODSIM_CHECK(podsim_call_configure(call, NULL, err));
    PODSIM_CHECK(read_collective(call, &pricing.collective, err));
    PODSIM_CHECK(read_sizes(call, &sizes, err));
    PODSIM_CHECK(podsim_config_resolve(call->config, err));
    PODSIM_CHECK(podsim_machine_create(call->config, &machine, err));
    pricing.machine = machine;
    pricing.config = call->config;
    PODSIM_CHECK(make_groups(call, &pricing, err));
    PODSIM_CHECK(read_pairs(call, &pricing, err));
    PODSIM_CHECK(podsim_pricing_compute(&pricing, &sizes, err));
    status = call->json ? podsim_pricing_print_json(&pricing, stdout, err)
             : csv      ? podsim_pricing_print_csv(&pricing, stdout, err)
                        : podsim_pricing_print(&pricing, stdout, err);
done:
    podsim_arena_release(pricing.arena);
    podsim_groups_release(&pricing.groups);
    podsim_machine_destroy(machine);
    free(sizes.items);
    return status;
}

static const podsim_option options[] = {
    {.name = "bytes",
     .metavar = "SIZES",
     .is_required = true,
     .repeats = true,
     .help = "One core's whole buffer: the output of all-gather, the input of the others. Also a "
             "list (1MiB,1GiB), or a range that doubles (1KiB..1GiB) or steps by a factor "
             "(1KiB..1GiB:4)."},
    {.name = "over",
     .metavar = "AXES",
     .help = "A group spans these axes of the mesh, such as fsdp,tensor. By default all of them."},
    {.name = "axes",
     .metavar = "AXES",
     .help = "A group spans these physical axes, from x,y,z,core. Without it the groups come from "
             "the assignment."},
    {.name = "within-replica", .help = "A group is the cores of one replica."},
    {.name = "shift",
     .metavar = "N",
     .help = "By how many members permute moves each buffer. By default 1."},
    {.name = "pairs",
     .metavar = "FROM:TO,...",
     .help = "In place of a shift: permute's senders and receivers, as indices in each group."},
    {.name = "compare", .help = "Price every algorithm, side by side."},
    {.name = "csv", .help = "Print the table as CSV."},
    {0}};

const podsim_command podsim_collective_command = {
    .name = "collective",
    .summary = "Price a collective on the pod's links",
    .operands = "OP",
    .description = "Says how long a collective takes when all groups run it at once on shared "
                   "links, how long any algorithm must take, and which links are busiest. By "
                   "default a group is the same core of every replica, or of --group-size "
                   "consecutive replicas.",
    .example = "podsim collective all-reduce --slice v4-128 --bytes 64MiB\n"
               "podsim collective all-gather --slice v5e-128 --axes y --bytes 1KiB..1GiB --csv\n"
               "podsim collective all-gather --slice v5p-256 --mesh fsdp=-1,tensor=4 --over fsdp "
               "--bytes 1GB\n"
               "podsim collective all-reduce --slice v5p:4x4x8 --bytes 1MiB --compare",
    .options = options,
    .settings = "pod chip assignment mesh collectives.algorithm model.group_size seed",
    .subjects = podsim_collective_op_names,
    .run = run};
