#include "sim/text/axes.h"

#include <strings.h>

#include <podsim/internal/fail.h>

#include "topology/spelling.h"

/* The axis whose name starts the text; or -1. */
static int leading_axis(const char *text, int axis_count) {
    for (int axis = 0; axis < axis_count; axis++)
        if (strncasecmp(text, podsim_axis_names[axis], strlen(podsim_axis_names[axis])) == 0)
            return axis;
    return -1;
}

podsim_status podsim_axes_parse(const char *text, int axis_count, bool *chosen, podsim_error *err) {
    bool all = strcasecmp(text, "all") == 0;
    for (int axis = 0; axis < axis_count; axis++) chosen[axis] = all;
    if (all || strcasecmp(text, "none") == 0) return PODSIM_OK;

    const char *at = text + strspn(text, " ");
    do {
        int axis = leading_axis(at, axis_count);
        if (axis < 0 || chosen[axis])
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "'%.60s' is not a list of axes; use some of x,y,z%s, each once, or "
                               "all or none",
                               text, axis_count > PODSIM_AXES ? ",core" : "");
        chosen[axis] = true;
        at += strlen(podsim_axis_names[axis]);
        at += strspn(at, ", ");
    } while (*at);
    return PODSIM_OK;
}
