#include "sim/timing/findings.h"

#include <math.h>

#include "topology/spelling.h"

podsim_finding podsim_findings_placement(const podsim_findings *findings) {
    podsim_finding said = {""};
    if (*findings->better_flags)
        PODSIM_APPEND_TEXT(said.text, "placement: %s would take %s%s, not %s",
                           findings->better_flags, findings->is_better_estimated ? "about " : "",
                           podsim_format_seconds(findings->better_seconds).text,
                           podsim_format_seconds(findings->own.seconds).text);
    return said;
}

/* "12.5% slower than", "3.20 times as slow as", "as fast as" */
static podsim_label contrast(podsim_pace pace, podsim_pace other) {
    const double slowdown = podsim_slowdown(pace, other);
    const char *each = pace.examples == other.examples ? "" : " for each example";
    podsim_label said = {""};
    if (fabs(slowdown - 1) < 5e-4)
        PODSIM_APPEND_TEXT(said.text, "as fast%s as", each);
    else if (slowdown >= 2)
        PODSIM_APPEND_TEXT(said.text, "%s times as slow%s as",
                           podsim_format_quantity(slowdown, PODSIM_UNIT_NONE).text, each);
    else
        PODSIM_APPEND_TEXT(said.text, "%s %s%s than",
                           podsim_format_percent(fabs(slowdown - 1)).text,
                           slowdown > 1 ? "slower" : "faster", each);
    return said;
}

podsim_finding podsim_findings_faults(const podsim_findings *findings) {
    const podsim_pace own = findings->own, healthy = findings->healthy;
    podsim_finding said = {""};
    if (healthy.seconds <= 0) return said;
    PODSIM_APPEND_TEXT(said.text, "%s on the healthy pod, which takes %s",
                       contrast(own, healthy).text, podsim_format_seconds(healthy.seconds).text);
    if (healthy.examples != own.examples)
        PODSIM_APPEND_TEXT(said.text, " at a batch of %s",
                           podsim_format_count(healthy.examples).text);
    if (podsim_slowdown(healthy, own) > 1 + PODSIM_NOTABLE_LOSS)
        PODSIM_APPEND_TEXT(said.text, ", since its mesh, placement or routes happen to be worse");
    return said;
}

static int64_t idle_replicas(const podsim_findings *findings) {
    return PODSIM_MAX(findings->uneven_replicas - findings->own.examples, 0);
}

static int64_t most_examples(const podsim_findings *findings) {
    return podsim_ceil_div(findings->own.examples, findings->uneven_replicas);
}

podsim_finding podsim_describe_idle_replicas(int64_t examples, int64_t replicas) {
    podsim_finding said = {""};
    if (examples > 0 && examples < replicas)
        PODSIM_APPEND_TEXT(
            said.text, "a global batch of %s leaves %s of the %s replicas idle, with no example",
            podsim_format_count(examples).text, podsim_format_count(replicas - examples).text,
            podsim_format_count(replicas).text);
    return said;
}

podsim_finding podsim_findings_batch(const podsim_findings *findings) {
    const int64_t examples = findings->own.examples, replicas = findings->uneven_replicas;
    podsim_finding said = podsim_describe_idle_replicas(examples, replicas);
    if (replicas == 0 || *said.text) return said;
    const int64_t most = most_examples(findings);
    PODSIM_APPEND_TEXT(
        said.text,
        "uneven: of %s replicas, all wait for the %s with %s examples; a global "
        "batch of %s or %s would divide evenly",
        podsim_format_count(replicas).text, podsim_format_count(examples % replicas).text,
        podsim_format_count(most).text, podsim_format_count((most - 1) * replicas).text,
        podsim_format_count(most * replicas).text);
    return said;
}

void podsim_findings_add_facts(const podsim_findings *findings, podsim_table *table) {
    if (findings->healthy.seconds > 0)
        podsim_table_fact(table, "cost of faults", "%s", podsim_findings_faults(findings).text);
    for (int32_t i = 0; i < findings->fault_count && findings->fault_count > 1; i++)
        podsim_table_fact(table, "", "%s: %s without it", findings->faults[i].name,
                          contrast(findings->own, findings->faults[i].without).text);
    if (findings->uneven_replicas)
        podsim_table_fact(table, "batch", "%s", podsim_findings_batch(findings).text);
}

static json_t *fault_cost_json(const podsim_findings *findings) {
    json_t *faults = json_array();
    for (const podsim_fault_cost *cost = findings->faults;
         cost < findings->faults + findings->fault_count; cost++)
        json_array_append_new(
            faults, json_pack("{so so sI so}", "fault", podsim_json_text(cost->name),
                              "seconds_without", podsim_json_number(cost->without.seconds),
                              "examples_without", (json_int_t)cost->without.examples, "slowdown",
                              podsim_json_number(podsim_slowdown(findings->own, cost->without))));
    return json_pack(
        "{so sI so so}", "healthy_seconds", podsim_json_number(findings->healthy.seconds),
        "healthy_examples", (json_int_t)findings->healthy.examples, "slowdown",
        podsim_json_number(podsim_slowdown(findings->own, findings->healthy)), "faults", faults);
}

void podsim_findings_add_json(const podsim_findings *findings, json_t *object) {
    json_t *better = json_null(), *uneven = json_null();
    if (*findings->better_flags)
        better = json_pack("{so so sb}", "flags", podsim_json_text(findings->better_flags),
                           "seconds", podsim_json_number(findings->better_seconds), "is_estimate",
                           findings->is_better_estimated);
    if (findings->uneven_replicas)
        uneven = json_pack("{sI sI sI}", "replicas", (json_int_t)findings->uneven_replicas,
                           "most_examples", (json_int_t)most_examples(findings), "idle_replicas",
                           (json_int_t)idle_replicas(findings));
    json_object_set_new(object, "better_placement", better);
    json_object_set_new(object, "fault_cost",
                        findings->healthy.seconds > 0 ? fault_cost_json(findings) : json_null());
    json_object_set_new(object, "uneven_batch", uneven);
}

static void write_faults(const podsim_findings *findings, podsim_h5_writer *writer) {
    const char *names[PODSIM_MAX_PRICED_FAULTS];
    const int32_t count = findings->fault_count;
    for (int32_t i = 0; i < count; i++) names[i] = findings->faults[i].name;
    podsim_h5_write_strings(writer, "/findings/faults/name",
                            (podsim_names){names, (size_t)count, sizeof *names},
                            "Each fault, in the order of /pod/faults");
    podsim_h5_write_column(writer, "/findings/faults/seconds_without", PODSIM_FLOAT64,
                           PODSIM_H5_COLUMN(findings->faults, count, without.seconds), "s",
                           "The step's time with all the other faults");
    podsim_h5_write_column(writer, "/findings/faults/examples_without", PODSIM_INT64,
                           PODSIM_H5_COLUMN(findings->faults, count, without.examples), NULL,
                           "The global batch of that step");
}

void podsim_findings_write(const podsim_findings *findings, podsim_h5_writer *writer) {
    if (*findings->better_flags) {
        podsim_h5_write_string(writer, "/findings/better_flags", findings->better_flags,
                               "The flags of a notably faster placement");
        podsim_h5_write_real(writer, "/findings/better_seconds", findings->better_seconds, "s",
                             "The step's time with those flags");
        podsim_h5_write_int(writer, "/findings/better_is_estimate", findings->is_better_estimated,
                            NULL, "1 if that time was estimated, and not priced");
    }
    if (findings->healthy.seconds > 0) {
        podsim_h5_write_real(writer, "/findings/healthy_seconds", findings->healthy.seconds, "s",
                             "The step's time on the pod without faults");
        podsim_h5_write_int(writer, "/findings/healthy_examples", findings->healthy.examples, NULL,
                            "The global batch of that step");
    }
    if (findings->fault_count) write_faults(findings, writer);
    if (findings->uneven_replicas)
        podsim_h5_write_int(writer, "/findings/uneven_replicas", findings->uneven_replicas, NULL,
                            "The replicas, since they share the batch notably unevenly");
}

static podsim_status read_faults(podsim_h5_file *file, podsim_arena *arena,
                                 podsim_findings *findings, podsim_error *err) {
    podsim_h5_strings names;
    double seconds[PODSIM_MAX_PRICED_FAULTS];
    int64_t examples[PODSIM_MAX_PRICED_FAULTS];
    PODSIM_TRY(podsim_h5_load_strings(file, "/findings/faults/name", arena, &names, err));
    const int32_t count = (int32_t)PODSIM_MIN(names.count, PODSIM_MAX_PRICED_FAULTS);
    PODSIM_TRY(podsim_h5_read(file, "/findings/faults/seconds_without", PODSIM_FLOAT64,
                              PODSIM_H5_SHAPE(count), seconds, err));
    PODSIM_TRY(podsim_h5_read(file, "/findings/faults/examples_without", PODSIM_INT64,
                              PODSIM_H5_SHAPE(count), examples, err));
    for (int32_t i = 0; i < count; i++) {
        findings->faults[i] = (podsim_fault_cost){.without = {seconds[i], examples[i]}};
        PODSIM_APPEND_TEXT(findings->faults[i].name, "%s", names.items[i]);
    }
    findings->fault_count = count;
    return PODSIM_OK;
}

static podsim_status read_all(podsim_h5_file *file, podsim_arena *arena, podsim_findings *findings,
                              podsim_error *err) {
    if (podsim_h5_has(file, "/findings/better_flags")) {
        const char *flags;
        PODSIM_TRY(podsim_h5_load_string(file, "/findings/better_flags", arena, &flags, err));
        PODSIM_APPEND_TEXT(findings->better_flags, "%s", flags);
        int64_t is_estimate;
        PODSIM_TRY(podsim_h5_read_int(file, "/findings/better_is_estimate", &is_estimate, err));
        findings->is_better_estimated = is_estimate;
        PODSIM_TRY(
            podsim_h5_read_real(file, "/findings/better_seconds", &findings->better_seconds, err));
    }
    if (podsim_h5_has(file, "/findings/healthy_seconds")) {
        podsim_pace *healthy = &findings->healthy;
        PODSIM_TRY(podsim_h5_read_real(file, "/findings/healthy_seconds", &healthy->seconds, err));
        PODSIM_TRY(podsim_h5_read_int(file, "/findings/healthy_examples", &healthy->examples, err));
    }
    if (podsim_h5_has(file, "/findings/faults"))
        PODSIM_TRY(read_faults(file, arena, findings, err));
    if (!podsim_h5_has(file, "/findings/uneven_replicas")) return PODSIM_OK;
    return podsim_h5_read_int(file, "/findings/uneven_replicas", &findings->uneven_replicas, err);
}

podsim_status podsim_findings_read(podsim_h5_file *file, podsim_findings *findings,
                                   podsim_error *err) {
    podsim_arena arena = {0};
    *findings = (podsim_findings){.own = findings->own};
    const podsim_status status = read_all(file, &arena, findings, err);
    podsim_arena_release(arena);
    return status;
}
