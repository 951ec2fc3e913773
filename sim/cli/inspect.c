#include "sim/cli/command.h"
#include "sim/inspect/listing.h"
#include "sim/inspect/overview.h"
#include "sim/placement/map.h"

enum { MAX_LISTINGS = 6, RANKING_ROWS = 20, INDENT = 2 };

/* What to show. The listings that a result cannot give are left out. */
typedef struct {
    bool has_overview;
    const char *listings[MAX_LISTINGS + 1]; /* Ends with NULL. */
    podsim_focus focus;
} selection;

static podsim_status read_index(const podsim_call *call, const podsim_view *view, const char *name,
                                int64_t count, int64_t *index, podsim_error *err) {
    if (count == 0 && podsim_call_option(call, name))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "--%s: %s, a result of %s, has no %ss", name,
                           view->result.path, podsim_result_kind_name(view->result.kind), name);
    return podsim_call_integer(call, name, 0, count - 1, index, err);
}

static podsim_status select_named(const podsim_view *view, const char *name, selection *out,
                                  podsim_error *err) {
    const podsim_listing *listing;
    if (podsim_listing_find(name, &listing, err)) return podsim_error_prefix(err, "--table: ");
    if (!podsim_listing_applies(listing, view))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "--table %s: %s, a result of %s, has no %s", name,
                           view->result.path, podsim_result_kind_name(view->result.kind),
                           listing->needs[0]);
    out->listings[0] = listing->name;
    return PODSIM_OK;
}

static selection select_default(const podsim_view *view, podsim_focus focus, bool is_csv) {
    podsim_result_kind kind = view->result.kind;
    if (focus.replica != PODSIM_ALL) {
        if (focus.step == PODSIM_ALL) focus.step = PODSIM_MAX(view->step_count - 1, 0);
        return (selection){false, {"cores", "links", "batch_norm"}, focus};
    }
    if (focus.step != PODSIM_ALL)
        return (selection){false, {"steps", "digests", "batch_norm", "timeline"}, focus};
    if (kind == PODSIM_RESULT_PREDICT) return (selection){true, {"collectives"}, focus};
    if (kind != PODSIM_RESULT_RUN) return (selection){true, {"outputs", "collectives"}, focus};
    if (is_csv) return (selection){false, {"steps"}, focus};
    focus.step = PODSIM_MAX(view->step_count - 1, 0);
    return (selection){true, {"variables", "batch_norm", "collectives"}, focus};
}

static podsim_status select_content(const podsim_call *call, const podsim_view *view,
                                    selection *out, podsim_error *err) {
    *out = (selection){.focus = PODSIM_NO_FOCUS};
    int32_t replicas = view->machine ? view->machine->assignment->replica_count : 0;
    PODSIM_TRY(read_index(call, view, "step", view->step_count, &out->focus.step, err));
    PODSIM_TRY(read_index(call, view, "replica", replicas, &out->focus.replica, err));
    const char *table = podsim_call_option(call, "table");
    if (table) return select_named(view, table, out, err);
    *out = select_default(view, out->focus, podsim_call_option(call, "csv"));
    return PODSIM_OK;
}

static podsim_status print_overview(podsim_view *view, podsim_error *err) {
    podsim_table facts = {0};
    podsim_status status = podsim_overview_add_facts(view, true, &facts, err);
    if (!status) status = podsim_table_print(&facts, stdout, err);
    podsim_table_release(&facts);
    if (status) return status;
    putchar('\n');
    if (!view->machine) return podsim_ranking_print(&view->ranking, RANKING_ROWS, stdout, err);
    return podsim_machine_draw(view->machine, view->group_sizes.items[0], stdout, err);
}

/* A table by itself has no title, and is printed even if it has no rows. */
static podsim_status print_listing(podsim_view *view, const selection *chosen, size_t index,
                                   podsim_table_style style, podsim_error *err) {
    const podsim_listing *listing;
    PODSIM_TRY(podsim_listing_find(chosen->listings[index], &listing, err));
    if (!podsim_listing_applies(listing, view)) return PODSIM_OK;
    bool alone = style == PODSIM_TABLE_CSV || (!chosen->has_overview && !chosen->listings[1]);
    char title[128];
    snprintf(title, sizeof title, "%s%s", chosen->has_overview || index ? "\n" : "",
             listing->title);
    podsim_table_format format = {style, alone ? 0 : INDENT, alone ? NULL : title};
    return podsim_listing_print(listing, view, chosen->focus, format, stdout, err);
}

static podsim_status print_text(podsim_view *view, const selection *chosen, podsim_error *err) {
    if (chosen->has_overview) PODSIM_TRY(print_overview(view, err));
    for (size_t i = 0; chosen->listings[i]; i++)
        PODSIM_TRY(print_listing(view, chosen, i, PODSIM_TABLE_ALIGNED, err));
    return PODSIM_OK;
}

static podsim_status print_csv(podsim_view *view, const selection *chosen, podsim_error *err) {
    if (!view->machine) return podsim_ranking_print_csv(&view->ranking, stdout, err);
    return print_listing(view, chosen, 0, PODSIM_TABLE_CSV, err);
}

/* A whole table may have millions of rows, so it is not built in memory. */
static podsim_status print_table_json(podsim_view *view, const selection *chosen,
                                      podsim_error *err) {
    const podsim_listing *listing;
    PODSIM_TRY(podsim_listing_find(chosen->listings[0], &listing, err));
    printf("{\n  \"%s\": ", listing->name);
    PODSIM_TRY(podsim_listing_print_json(listing, view, chosen->focus, stdout, err));
    puts("\n}");
    return PODSIM_OK;
}

static podsim_status print_json(podsim_view *view, const selection *chosen, podsim_error *err) {
    if (!chosen->has_overview && !chosen->listings[1]) return print_table_json(view, chosen, err);
    json_t *document = json_object();
    podsim_status status =
        chosen->has_overview ? podsim_overview_add_json(view, document, err) : PODSIM_OK;
    if (!status)
        status = podsim_listings_add_json(chosen->listings, view, chosen->focus, document, err);
    if (!status) return podsim_json_print(document, stdout, err);
    json_decref(document);
    return status;
}

static podsim_status run(podsim_call *call, podsim_error *err) {
    bool is_csv = podsim_call_option(call, "csv");
    podsim_status status = PODSIM_OK;
    podsim_view view;
    selection chosen;
    PODSIM_CHECK(podsim_view_open(call->operands[0], &view, err));
    PODSIM_CHECK(select_content(call, &view, &chosen, err));
    status = (call->json ? print_json : is_csv ? print_csv : print_text)(&view, &chosen, err);
done:
    podsim_view_close(&view);
    return status;
}

const podsim_command podsim_inspect_command = {
    .name = "inspect",
    .summary = "Summarize a result file, or list a part of it",
    .operands = "FILE",
    .description = "Checks every checksum of a result of run, op, predict or sweep, and shows what "
                   "it holds. Of a run that is under way it shows the last committed step.",
    .example = "podsim inspect out.h5\n"
               "podsim inspect out.h5 --step 10 --replica 3\n"
               "podsim inspect out.h5 --table links --csv",
    .options =
        (const podsim_option[]){
            {.name = "step", .metavar = "N", .help = "Show one step of a run, counting from 0."},
            {.name = "replica",
             .metavar = "N",
             .help = "Show one replica: its cores, its links and its batch-norm group."},
            {.name = "table",
             .metavar = "NAME",
             .help = "Show one table alone: steps, digests, batch_norm, variables, outputs, "
                     "timeline, collectives, cores or links."},
            {.name = "csv",
             .help = "Print one table as CSV: that of --table, or else a run's steps, an op's "
                     "outputs, a prediction's collectives or a sweep's ranking."},
            {0}},
    .run = run,
};
