#include "sim/sweep/outcome.h"

#include "sim/config/table.h"
#include "sim/timing/summary.h"

podsim_outcome podsim_outcome_of_error(const podsim_error *err) {
    podsim_outcome outcome = {.is_feasible = false};
    podsim_error cause = *err;
    podsim_error_name_flags(&cause);
    snprintf(outcome.text, sizeof outcome.text, "%.*s", (int)sizeof outcome.text - 1,
             cause.message);
    return outcome;
}

/* Groups that no placement of replicas made are left unmeasured. */
static podsim_status measure_hops(const podsim_assignment *assignment, const char *label,
                                  podsim_outcome_part *out, podsim_error *err) {
    bool is_within_groups = strcmp(label, podsim_scope_label(PODSIM_OVER_GROUP)) == 0;
    out->is_across_replicas = strcmp(label, podsim_scope_label(PODSIM_OVER_REPLICAS)) == 0;
    if (!is_within_groups && !out->is_across_replicas &&
        strcmp(label, podsim_scope_label(PODSIM_OVER_CORES)) != 0)
        return PODSIM_OK;
    podsim_packing packing;
    PODSIM_TRY(podsim_assignment_measure(assignment, is_within_groups ? out->group_size : 1,
                                         &packing, err));
    out->hops = out->is_across_replicas ? packing.ring_hops_max : packing.group_diameter;
    return PODSIM_OK;
}

static podsim_status describe_part(const podsim_timeline *timeline, const podsim_step_part *part,
                                   podsim_outcome_part *out, podsim_error *err) {
    *out = (podsim_outcome_part){.seconds = part->seconds,
                                 .bandwidth_seconds = part->bandwidth_seconds,
                                 .culprit = podsim_timeline_culprit(timeline, part)};
    memcpy(out->name, part->name, sizeof out->name);
    if (part->largest == PODSIM_NO_NODE || !timeline->spans[part->largest].plan) return PODSIM_OK;

    const podsim_step *step = timeline->workload->step;
    const podsim_span *span = &timeline->spans[part->largest];
    const podsim_step_node *node = podsim_step_get_node(step, part->largest);
    const podsim_step_groups *groups = &step->groups.items[node->groups];
    out->bytes = span->runs * node->collective.bytes;
    out->bytes_per_s = out->bytes / span->bandwidth_seconds;
    out->group_size = groups->groups.size;
    snprintf(out->algorithm, sizeof out->algorithm, "%s", podsim_plan_algorithm(span->plan));
    return measure_hops(timeline->machine->assignment, groups->label, out, err);
}

static podsim_status describe_parts(const podsim_timeline *timeline, podsim_arena *arena,
                                    podsim_outcome *out, podsim_error *err) {
    const podsim_step_parts all = podsim_timeline_split(timeline);
    podsim_outcome_part parts[PODSIM_MAX_PARTS];
    int32_t count = 0;
    PODSIM_TRY(describe_part(timeline, &all.items[PODSIM_PART_COMPUTE], &parts[count++], err));
    for (int32_t i = 0; i < all.count; i++) {
        const podsim_step_part *part = &all.items[i];
        if (i != PODSIM_PART_COMPUTE && (part->seconds > 0 || part->largest != PODSIM_NO_NODE))
            PODSIM_TRY(describe_part(timeline, part, &parts[count++], err));
    }
    out->parts = podsim_arena_copy(arena, parts, count, sizeof *parts);
    out->part_count = count;
    return out->parts ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}

static podsim_status describe(const podsim_timeline *timeline, podsim_arena *arena,
                              podsim_outcome *out, podsim_error *err) {
    if (!podsim_step_fits(&timeline->totals))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s",
                           podsim_step_describe_memory(&timeline->totals).text);
    out->pod = podsim_machine_describe_pod(timeline->machine);
    out->chips = timeline->machine->pod->chip_count;
    out->replicas = timeline->machine->assignment->replica_count;
    out->cores = out->replicas * timeline->machine->assignment->cores_per_replica;
    out->price = out->chips * timeline->machine->pod->spec.chip.price;
    out->tokens = timeline->workload->tokens;
    if (out->tokens > 0) {
        const json_t *facts = timeline->workload->facts;
        out->outlook = podsim_outlook_of(timeline);
        out->microbatches = json_number_value(json_object_get(facts, "microbatches"));
        const char *remat = json_string_value(json_object_get(facts, "remat"));
        PODSIM_APPEND_TEXT(out->remat, "%s", remat ? remat : "");
    }
    snprintf(out->text, sizeof out->text, "%s", podsim_timeline_limit(timeline).text);
    return describe_parts(timeline, arena, out, err);
}

podsim_outcome podsim_outcome_of_step(const podsim_timeline *timeline, podsim_arena *arena) {
    podsim_outcome outcome = {.is_feasible = true};
    podsim_error err;
    if (describe(timeline, arena, &outcome, &err)) outcome = podsim_outcome_of_error(&err);
    outcome.totals = timeline->totals;
    return outcome;
}
