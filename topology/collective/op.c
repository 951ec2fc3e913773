#include "topology/collective/op.h"

#include <ctype.h>

static const char *const op_names[PODSIM_COLLECTIVE_OPS] = {PODSIM_COLLECTIVE_OP_NAMES};

podsim_names podsim_collective_op_names(void) {
    return PODSIM_NAMES(op_names);
}

const char *podsim_collective_op_name(podsim_collective_op op) {
    return (unsigned)op < PODSIM_COLLECTIVE_OPS ? op_names[op] : NULL;
}

/* Equal but for letter case, and for how the words are joined. */
static bool spells(const char *given, const char *name) {
    for (; *name; name++) {
        if (*name == '-')
            given += *given == '-' || *given == '_';
        else if (tolower((unsigned char)*given++) != *name)
            return false;
    }
    return !*given;
}

podsim_status podsim_collective_op_find(const char *name, podsim_collective_op *op,
                                        podsim_error *err) {
    for (int i = 0; i < PODSIM_COLLECTIVE_OPS; i++)
        if (spells(name, op_names[i])) name = op_names[i];
    int index;
    PODSIM_TRY(podsim_names_find(PODSIM_NAMES(op_names), "collective", name, &index, err));
    *op = (podsim_collective_op)index;
    return PODSIM_OK;
}
