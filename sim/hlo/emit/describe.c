/* What the summary and --json say of a module: what it is, and what its price leaves out. */
#include "sim/hlo/emit/parts.h"

#include <math.h>

#include <podsim/internal/text.h>

#include "sim/hlo/source.h"
#include "sim/text/json.h"
#include "sim/text/mentions.h"
#include "sim/timing/evidence.h"
#include "topology/spelling.h"

enum { LISTED = 6 };

/* Hidden work that could be more than this part of the known FLOPs makes the time a bound. */
static const double NEGLIGIBLE_PART = 0.05;

static const char *const origins[] = {[PODSIM_HLO_PARTITIONED] = "partitioned",
                                      [PODSIM_HLO_COMPILED] = "compiled",
                                      [PODSIM_HLO_COMPILED_FOR_CPU] = "compiled for a CPU"};
static const char *const pricings[] = {[PODSIM_HLO_UNPRICED] = "unpriced",
                                       [PODSIM_HLO_ESTIMATED] = "estimated",
                                       [PODSIM_HLO_GIVEN] = "given"};

static void mention(podsim_mentions *list, podsim_hlo_text name) {
    podsim_mentions_add(list, "%.60s", podsim_hlo_printable(name).text);
}

static void note_module(const podsim_hlo_graph *graph, podsim_workload *workload) {
    static const char *const treatments[] = {
        [PODSIM_HLO_PARTITIONED] = "fused and overlapped as a TPU's compiler would",
        [PODSIM_HLO_COMPILED] = "in its own order and fusions",
        [PODSIM_HLO_COMPILED_FOR_CPU] = "in its own order and fusions"};
    const podsim_hlo_program *program = graph->program;
    int32_t devices = podsim_hlo_device_count(program);
    podsim_workload_note(workload, "module", "%s for %s device%s, %s",
                         podsim_hlo_printable(program->module->header.name).text,
                         podsim_format_count(devices).text, podsim_plural(devices),
                         treatments[program->origin]);
    podsim_workload_note(workload, "products", "%s a core",
                         podsim_format_quantity(graph->matmul_flops, PODSIM_UNIT_FLOPS).text);
    if (program->origin == PODSIM_HLO_COMPILED_FOR_CPU)
        podsim_workload_note(
            workload, "CPU module",
            "its compiler has widened any bfloat16 to float32, and overlaps nothing; for a "
            "TPU's times, price the module of podsim.dump_hlo");
}

static json_t *list_loops(const podsim_hlo_graph *graph, podsim_workload *workload,
                          podsim_mentions *unknown) {
    json_t *rows = json_array();
    for (int64_t i = 0; i < graph->loops.count; i++) {
        const podsim_hlo_loop *loop = &graph->loops.items[i];
        podsim_hlo_name name = podsim_hlo_printable(loop->instruction->name);
        podsim_hlo_name source = podsim_hlo_source_name(graph->program->module, loop->instruction);
        bool is_known = loop->trips != PODSIM_HLO_UNKNOWN_TRIPS;
        json_array_append_new(rows,
                              json_pack("{ss ss so sb}", "name", name.text, "source", source.text,
                                        "trips", is_known ? json_integer(loop->trips) : json_null(),
                                        "given", loop->is_given));
        if (is_known) continue;
        mention(unknown, loop->instruction->name);
        if (unknown->count <= LISTED)
            podsim_workload_note(workload, "unknown loop",
                                 "%s counts as one trip; give its count with --set "
                                 "'workload.loops=[{name: %s, trips: N}]'",
                                 source.text, name.text);
    }
    return rows;
}

static json_t *list_opaques(const podsim_hlo_graph *graph, podsim_workload *workload,
                            podsim_mentions *by_pricing, double *possible_flops) {
    json_t *rows = json_array();
    for (int64_t i = 0; i < graph->opaques.count; i++) {
        const podsim_hlo_opaque *opaque = &graph->opaques.items[i];
        podsim_hlo_name name = podsim_hlo_printable(opaque->name);
        podsim_label runs = podsim_format_count(llround(fmin(opaque->runs, 1e18)));
        json_array_append_new(
            rows, json_pack("{ss ss sf ss}", "name", name.text, "source",
                            podsim_hlo_source_name(graph->program->module, opaque->first).text,
                            "runs", opaque->runs, "cost", pricings[opaque->pricing]));
        mention(&by_pricing[opaque->pricing], opaque->name);
        if (opaque->pricing == PODSIM_HLO_UNPRICED) *possible_flops += opaque->possible_flops;
        if (by_pricing[opaque->pricing].count > LISTED) continue;
        if (opaque->pricing == PODSIM_HLO_UNPRICED)
            podsim_workload_note(workload, "unpriced",
                                 "%s x %s, but for its HBM traffic; give its cost with --set "
                                 "'workload.custom_calls=[{name: %s, flops: N}]'",
                                 runs.text, name.text, name.text);
        else if (opaque->pricing == PODSIM_HLO_ESTIMATED)
            podsim_workload_note(workload, "estimated",
                                 "%s x %s, by its own cost_estimate, which may be far too high",
                                 runs.text, name.text);
    }
    return rows;
}

podsim_status podsim_hlo_describe(const podsim_hlo_graph *graph, const podsim_machine *machine,
                                  podsim_workload *workload, podsim_error *err) {
    const podsim_hlo_program *program = graph->program;
    podsim_mentions unknown = {.most = LISTED}, calls[PODSIM_COUNT_OF(pricings)];
    for (size_t i = 0; i < PODSIM_COUNT_OF(calls); i++) calls[i] = unknown;
    double possible_flops = 0;
    note_module(graph, workload);
    json_t *loops = list_loops(graph, workload, &unknown);
    json_t *opaques = list_opaques(graph, workload, calls, &possible_flops);
    bool lacks_slices = program->crosses_slices && podsim_pod_slice_count(machine->pod) == 1;
    workload->is_lower_bound =
        unknown.count > 0 || lacks_slices || possible_flops > NEGLIGIBLE_PART * graph->matmul_flops;

    podsim_workload_weigh_evidence(workload, machine->pod,
                                   "the compute model is not fitted to HLO modules");
    if (program->origin == PODSIM_HLO_COMPILED_FOR_CPU)
        PODSIM_APPEND_TEXT(workload->evidence, "; a CPU's final module, which widens bfloat16");
    if (workload->is_lower_bound) PODSIM_APPEND_TEXT(workload->evidence, "; a lower bound");
    if (unknown.count)
        PODSIM_APPEND_TEXT(workload->evidence, "; loops of unknown length: %s", unknown.text);
    for (int pricing = PODSIM_HLO_UNPRICED; pricing <= PODSIM_HLO_GIVEN; pricing++)
        if (calls[pricing].count)
            PODSIM_APPEND_TEXT(workload->evidence, "; %s: %s", pricings[pricing],
                               calls[pricing].text);
    if (lacks_slices)
        PODSIM_APPEND_TEXT(workload->evidence, "; its transfers between slices need --slices");

    workload->facts =
        json_pack("{so s{ss ss si so so}}", "matmul_flops", podsim_json_count(graph->matmul_flops),
                  "hlo", "module", podsim_hlo_printable(program->module->header.name).text,
                  "origin", origins[program->origin], "devices", podsim_hlo_device_count(program),
                  "loops", loops, "custom_calls", opaques);
    return workload->facts && !workload->notes.failed ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}
