#include "sim/config/table.h"
#include "topology/collective/algorithms/registry.h"
#include "topology/collective/op.h"

#define ENTRY(field) PODSIM_FIELD(podsim_entry_config, field)
#define MEMORY(field) PODSIM_FIELD(podsim_memory_config, field)
/* Far above any model, and low enough that no product of the figures overflows a double. */
#define AMOUNT(kind) .initial = "0", .unit = (kind), PODSIM_BETWEEN(0, 1e30)

static podsim_names types(void) {
    static const char *const names[] = {
        PODSIM_COLLECTIVE_OP_NAMES,         [PODSIM_ENTRY_COMPUTE] = "compute",
        [PODSIM_ENTRY_TO_HOST] = "to-host", [PODSIM_ENTRY_FROM_HOST] = "from-host",
        [PODSIM_ENTRY_BLOCK] = "block",     [PODSIM_ENTRY_PIPELINE] = "pipeline"};
    return PODSIM_NAMES(names);
}

const char *podsim_entry_type_name(int32_t type) {
    return podsim_names_at(types(), (size_t)type);
}

static podsim_names contents(void) {
    static const char *const names[] = {[PODSIM_HOLDS_VARIABLES] = "variables",
                                        [PODSIM_HOLDS_GRADIENTS] = "gradients",
                                        [PODSIM_HOLDS_OPTIMIZER] = "optimizer",
                                        [PODSIM_HOLDS_ACTIVATIONS] = "activations"};
    return PODSIM_NAMES(names);
}

static const podsim_record_table entries;

static const podsim_setting entry_rows[] = {
    {ENTRY(type), .is_required = true, .choices = types,
     .help = "Compute, a collective, a transfer over the host link, or a list of entries."},
    {ENTRY(name), .help = "Names it in listings, in after and in --set. Without one, listings show "
                          "its type and its index."},
    {ENTRY(flops), AMOUNT(PODSIM_UNIT_FLOPS),
     .help = "One replica's FLOPs that do not grow with its batch."},
    {ENTRY(flops_per_example), AMOUNT(PODSIM_UNIT_FLOPS),
     .help = "Added for each example of the replica."},
    {ENTRY(product), PODSIM_AT_LEAST(1),
     .help = "Adds a matrix product [m, n, k], padded to the MXU. It has m rows for each example. "
             "split divides its n columns, or with a mesh the examples first."},
    {ENTRY(efficiency), PODSIM_BETWEEN(1e-6, 1),
     .help = "Prices it by a plain roofline, with this fraction of the peak arithmetic rate. By "
             "default the chip's calibrated figures apply."},
    {ENTRY(recomputed), .initial = "false",
     .help = "It repeats earlier work, so utilization leaves its FLOPs out."},
    {ENTRY(duration), AMOUNT(PODSIM_UNIT_SECONDS),
     .help = "Adds a fixed time on each core, which split does not divide."},
    {ENTRY(policy), .help = "Replaces precision.policy, whose compute type sets the peak rate."},
    {ENTRY(bytes), AMOUNT(PODSIM_UNIT_BYTES),
     .help = "One replica's HBM traffic, or its buffer on the wire, whatever its batch."},
    {ENTRY(bytes_per_example), AMOUNT(PODSIM_UNIT_BYTES),
     .help = "Added for each example of the replica."},
    {ENTRY(over), .initial = "replicas", .joins = true,
     .help = "The mesh axes that a collective's groups span. Without a mesh: replicas (the same "
             "core of each), group (the same, of group_size consecutive replicas) or cores (those "
             "of one replica)."},
    {ENTRY(group_size), PODSIM_AT_LEAST(1), .help = "Replaces model.group_size for this entry."},
    {ENTRY(algorithm), .choices = podsim_algorithm_choices,
     .help = "Replaces collectives.algorithm for this entry."},
    {ENTRY(shift), .initial = "1", .help = "How far a permute moves each buffer."},
    {ENTRY(pairs), .rank = 2, PODSIM_AT_LEAST(0),
     .help = "In place of the shift, a list of [source, target] members of each group."},
    {ENTRY(split), .joins = true,
     .help = "The cores among which its FLOPs and bytes are sharded: mesh axes, cores (of a "
             "replica), replicas, all or none. By "
             "default cores, but none for a collective over cores or over mesh axes."},
    {ENTRY(entries), .records = &entries, .is_required = true,
     .help = "What a block repeats, or what every stage of a pipeline runs for a microbatch."},
    {ENTRY(reverse), .initial = "false", .help = "Go from the last stage to the first."},
    {ENTRY(repeat), .initial = "1", PODSIM_BETWEEN(1, 1e9),
     .help = "How many times it runs, back to back; or a pipeline's microbatches."},
    {ENTRY(after), .help = "The names of the entries of its list that it waits for. By default it "
                           "waits for all above it."},
    {ENTRY(overlap), .initial = "false", .help = "Start together with the entry above."},
    {ENTRY(stage), PODSIM_AT_LEAST(0), PODSIM_ALIASES({"last", PODSIM_LAST_STAGE}),
     .help = "Run only at this index of the mesh axis stage. By default on all cores."},
};

static bool entry_takes(const void *record, const char *key) {
    int32_t type = ((const podsim_entry_config *)record)->type;
    if (podsim_key_is_among(
            key, "flops flops_per_example product efficiency recomputed duration policy"))
        return type == PODSIM_ENTRY_COMPUTE;
    if (podsim_key_is_among(key, "over group_size algorithm")) return type < PODSIM_COLLECTIVE_OPS;
    if (podsim_key_is_among(key, "shift pairs")) return type == PODSIM_PERMUTE;
    if (podsim_key_is_among(key, "bytes bytes_per_example split"))
        return !podsim_entry_is_block(type);
    if (strcmp(key, "entries") == 0) return podsim_entry_is_block(type);
    if (strcmp(key, "reverse") == 0) return type == PODSIM_ENTRY_PIPELINE;
    return type != PODSIM_ENTRY_PIPELINE || strcmp(key, "stage") != 0;
}

static const podsim_record_table entries = {
    .noun = "entry",
    .settings = PODSIM_SETTINGS(entry_rows),
    .record_bytes = sizeof(podsim_entry_config),
    .max_count = PODSIM_MAX_WORKLOAD_ENTRIES,
    .takes = entry_takes,
};

static const podsim_setting memory_rows[] = {
    {MEMORY(name), .is_required = true, .choices = contents, .help = "What it holds."},
    {MEMORY(bytes), AMOUNT(PODSIM_UNIT_BYTES),
     .help = "One replica's bytes that do not grow with its batch."},
    {MEMORY(bytes_per_example), AMOUNT(PODSIM_UNIT_BYTES),
     .help = "Added for each example of the replica."},
    {MEMORY(split), .initial = "cores", .joins = true, .help = "As for an entry."},
};

static const podsim_record_table memory = {
    .noun = "item",
    .settings = PODSIM_SETTINGS(memory_rows),
    .record_bytes = sizeof(podsim_memory_config),
    .max_count = PODSIM_MAX_WORKLOAD_ENTRIES,
};

#define LOOP(field) PODSIM_FIELD(podsim_loop_config, field)
#define CALL(field) PODSIM_FIELD(podsim_custom_call_config, field)
enum { MOST_HLO_HINTS = 1000 };

static const podsim_setting loop_rows[] = {
    {LOOP(name), .is_required = true,
     .help = "The while instruction's name, or its name in the summary. A * stands for any text."},
    {LOOP(trips), .is_required = true, PODSIM_BETWEEN(0, 1e15),
     .help = "How many times its body runs."},
};

static const podsim_record_table loops = {
    .noun = "loop",
    .settings = PODSIM_SETTINGS(loop_rows),
    .record_bytes = sizeof(podsim_loop_config),
    .max_count = MOST_HLO_HINTS,
};

static const podsim_setting call_rows[] = {
    {CALL(name), .is_required = true,
     .help = "The call's target, the instruction's name, or its name in the summary. A * stands "
             "for any text, and the last match applies."},
    {CALL(flops), AMOUNT(PODSIM_UNIT_FLOPS), .help = "The bfloat16 FLOPs of one call on one core."},
    {CALL(bytes), AMOUNT(PODSIM_UNIT_BYTES),
     .help = "Its HBM traffic. With 0, and no duration, that of its operands and results."},
    {.key = "duration",
     PODSIM_FIELD_AT(podsim_custom_call_config, seconds),
     AMOUNT(PODSIM_UNIT_SECONDS),
     .help = "A fixed time for one run, such as a profile gives."},
};

static const podsim_record_table custom_calls = {
    .noun = "custom call",
    .settings = PODSIM_SETTINGS(call_rows),
    .record_bytes = sizeof(podsim_custom_call_config),
    .max_count = MOST_HLO_HINTS,
};

static const podsim_setting rows[] = {
    {PODSIM_KEY(workload.entries), .records = &entries, .alternatives = "model.layers",
     .help = "A step as FLOPs, bytes and collectives, for predict and sweep, in place of a model's "
             "layers."},
    {PODSIM_KEY(workload.memory), .records = &memory, .alternatives = "model.layers",
     .help = "What that step keeps in HBM."},
    {PODSIM_KEY(workload.hlo), .is_path = true,
     .alternatives = "model.layers workload.entries workload.memory workload.transformer",
     .help = "A step as the text of a partitioned XLA HLO module, which may be gzipped."},
    {PODSIM_KEY(workload.loops), .records = &loops,
     .help = "Trip counts for that module's loops, in place of any that it gives."},
    {PODSIM_KEY(workload.custom_calls), .records = &custom_calls,
     .help = "Costs for that module's custom calls, and for opcodes such as sort."},
};

const podsim_section podsim_workload_section = {"Workload", PODSIM_SETTINGS(rows)};
