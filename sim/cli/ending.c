#include "sim/cli/ending.h"

#include "sim/text/terminal.h"

podsim_status podsim_ending_report(podsim_ending ending, const char *progress, podsim_error *err) {
    if (ending == PODSIM_ENDED_BY_SIGNAL)
        return PODSIM_FAIL(err, PODSIM_EFAILED, "interrupted %s", progress);
    if (ending == PODSIM_ENDED_AT_TIME_LIMIT)
        podsim_warn("stopped for the time limit %s", progress);
    return PODSIM_OK;
}
