#include "sim/cli/claim.h"
#include "sim/report/page.h"
#include "sim/report/trace.h"
#include "sim/text/affix.h"
#include "sim/text/arena_format.h"

/* `views` is the result and the one to set beside it, which may be zeroed. */
static podsim_status write_page(FILE *stream, void *views, podsim_error *err) {
    podsim_view *other = (podsim_view *)views + 1;
    return podsim_page_write(views, other->result.file ? other : NULL, stream, err);
}

static podsim_status write_trace(FILE *stream, void *view, podsim_error *err) {
    return podsim_trace_write(view, stream, err);
}

typedef struct {
    const char *name;
    podsim_text_content_fn *write;
    const char *path; /* NULL if it is not wanted. */
    podsim_output *output;
} product;

enum { PAGE, TRACE, PRODUCTS };

static podsim_status open_result(const podsim_call *call, const char *path, podsim_view *view,
                                 podsim_error *err) {
    PODSIM_TRY(podsim_view_open(path, view, err));
    if (view->machine && !view->has_step)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s holds no step to draw; give the run that it came from", path);
    if (call->operands[1] && !view->machine)
        return PODSIM_FAIL(
            err, PODSIM_EINPUT,
            "%s is a sweep, which has a page of its own; to compare two of its rows, "
            "store each with `podsim predict -o`",
            path);
    return PODSIM_OK;
}

static podsim_status choose_paths(podsim_call *call, const podsim_view *view, product *products,
                                  podsim_error *err) {
    const char *page = podsim_call_option(call, "output"),
               *trace = podsim_call_option(call, "trace");
    if (trace && call->operands[1])
        return PODSIM_FAIL(err, PODSIM_EINPUT, "--trace takes one result; leave out %s",
                           call->operands[1]);
    if (trace && !view->machine)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "--trace: %s is a sweep, which has no timeline; store one of its rows "
                           "with `podsim predict -o`",
                           view->result.path);
    const char *result = view->result.path;
    products[PAGE].path = page || trace
                              ? page
                              : podsim_arena_format(&call->arena, "%.*s.html",
                                                    podsim_path_stem_length(result), result);
    products[TRACE].path = trace;
    return products[PAGE].path || trace ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}

/* Claims every output before writing any, so that a refusal leaves no file behind. */
static podsim_status write_products(const podsim_call *call, podsim_view *view, product *products,
                                    podsim_error *err) {
    product *page = &products[PAGE], *trace = &products[TRACE];
    PODSIM_TRY(podsim_call_claim(call, page->path, &page->output, err));
    if (page->output && trace->path && podsim_output_is_at(page->output, trace->path))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "the page and the trace cannot both be %s",
                           page->path);
    PODSIM_TRY(podsim_call_claim(call, trace->path, &trace->output, err));
    for (product *each = products; each < products + PRODUCTS; each++)
        if (each->path) PODSIM_TRY(podsim_output_commit_text(each->output, each->write, view, err));
    return PODSIM_OK;
}

static podsim_status announce(const product *products, bool json, podsim_error *err) {
    if (json)
        return podsim_json_print(json_pack("{so so}", "page", podsim_json_text(products[PAGE].path),
                                           "trace", podsim_json_text(products[TRACE].path)),
                                 stdout, err);
    podsim_table facts = {0};
    for (const product *each = products; each < products + PRODUCTS; each++)
        if (each->path) podsim_table_fact(&facts, each->name, "%s", each->path);
    return podsim_table_print(&facts, stdout, err);
}

static podsim_status run(podsim_call *call, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_view views[2] = {0};
    product products[PRODUCTS] = {[PAGE] = {.name = "page", .write = write_page},
                                  [TRACE] = {.name = "trace", .write = write_trace}};
    PODSIM_CHECK(open_result(call, call->operands[0], &views[0], err));
    if (call->operands[1]) PODSIM_CHECK(open_result(call, call->operands[1], &views[1], err));
    PODSIM_CHECK(choose_paths(call, views, products, err));
    PODSIM_CHECK(write_products(call, views, products, err));
    status = announce(products, call->json, err);
done:
    for (int i = 0; i < PRODUCTS; i++) podsim_output_release(products[i].output);
    for (int i = 0; i < 2; i++) podsim_view_close(&views[i]);
    return status;
}

const podsim_command podsim_report_command = {
    .name = "report",
    .summary = "Draw a result as a web page, or export a step as a trace",
    .operands = "FILE [OTHER]",
    .description =
        "Writes one HTML page that needs no network: where a step's time and HBM go, its "
        "timeline, the placement, the load on each link and the learning curves; or a "
        "sweep's ranking. With OTHER, the page starts with the two side by side.",
    .example = "podsim report out.h5 -o out.html\n"
               "podsim report healthy.h5 faulty.h5 -o both.html\n"
               "podsim report out.h5 --trace step.json",
    .options =
        (const podsim_option[]){
            {.name = "output",
             .letter = 'o',
             .metavar = "PAGE",
             .help = "The page. With neither this nor --trace, it is FILE's name with .html."},
            {.name = "trace",
             .metavar = "JSON",
             .help = "Write one full step as a Chrome trace, which Perfetto opens."},
            {.name = "force", .help = "Replace outputs that exist."},
            {0}},
    .run = run,
};
