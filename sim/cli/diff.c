#include "sim/cli/command.h"
#include "sim/diff/print.h"

enum { SHOWN_DATASETS = 10 };

static podsim_status run(podsim_call *call, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_difference tolerance = {0};
    podsim_view a = {0}, b = {0};
    podsim_comparison found = {0};
    PODSIM_CHECK(podsim_call_tolerance(call, "atol", &tolerance.absolute_tolerance, err));
    PODSIM_CHECK(podsim_call_tolerance(call, "rtol", &tolerance.relative_tolerance, err));
    PODSIM_CHECK(podsim_view_open(call->operands[0], &a, err));
    PODSIM_CHECK(podsim_view_open(call->operands[1], &b, err));
    PODSIM_CHECK(podsim_comparison_make(&a, &b, tolerance, &found, err));
    call->found_difference = !found.same;
    int64_t limit = podsim_call_option(call, "all") ? INT64_MAX : SHOWN_DATASETS;
    status = call->json ? podsim_comparison_print_json(&found, err)
                        : podsim_comparison_print(&found, limit, err);
done:
    podsim_comparison_release(&found);
    podsim_view_close(&a);
    podsim_view_close(&b);
    return status;
}

const podsim_command podsim_diff_command = {
    .name = "diff",
    .summary = "Compare two result files",
    .operands = "A B",
    .description = "Shows the settings that differ, the first step at which two runs diverge, the "
                   "times, and the largest differences. Facts about the host do not count. The "
                   "exit status is 0 if the results are the same, and 1 if not.",
    .example = "podsim diff before.h5 after.h5\n"
               "podsim diff laptop.h5 cluster.h5 --rtol 1e-4 --atol 1e-6",
    .options =
        (const podsim_option[]){
            {.name = "rtol",
             .metavar = "X",
             .help = "Relative tolerance: values match if |a - b| <= atol + rtol * max(|a|, |b|)."},
            {.name = "atol", .metavar = "X", .help = "Absolute tolerance. Both are 0 by default."},
            {.name = "all", .help = "List every dataset that differs."},
            {0}},
    .run = run,
};
