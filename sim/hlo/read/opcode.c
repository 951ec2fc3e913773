#include "sim/hlo/read/opcode.h"

#include <stdlib.h>
#include <string.h>

#include <podsim/collective.h>
#include <podsim/internal/integer.h>

typedef struct {
    const char *word;
    podsim_hlo_opcode opcode;
} row;

/* clang-format off */
#define OPCODE(word, class, operands) {word, {PODSIM_HLO_##class, .least_operands = (operands)}}
#define COLLECTIVE(word, op) {word, {PODSIM_HLO_COLLECTIVE, .collective = PODSIM_##op, .least_operands = 1}}
/* clang-format on */

/* Both tables are sorted. */
static const row rows[] = {
    OPCODE("add-dependency", IDENTITY, 1),
    OPCODE("after-all", GENERATOR, 0),
    COLLECTIVE("all-gather", ALL_GATHER),
    COLLECTIVE("all-reduce", ALL_REDUCE),
    COLLECTIVE("all-to-all", ALL_TO_ALL),
    OPCODE("async", CALL, 0),
    OPCODE("bitcast", IDENTITY, 1),
    OPCODE("bitcast-convert", CONVERT, 1),
    OPCODE("broadcast", BROADCAST, 1),
    OPCODE("call", CALL, 0),
    COLLECTIVE("collective-broadcast", BROADCAST),
    COLLECTIVE("collective-permute", PERMUTE),
    OPCODE("conditional", CONDITIONAL, 2),
    OPCODE("constant", CONSTANT, 0),
    OPCODE("convert", CONVERT, 1),
    OPCODE("convolution", CONVOLUTION, 2),
    OPCODE("copy", COPY, 1),
    OPCODE("custom-call", CUSTOM_CALL, 0),
    OPCODE("domain", IDENTITY, 1),
    OPCODE("dot", DOT, 2),
    OPCODE("dynamic-reshape", RESHAPE, 1),
    OPCODE("dynamic-slice", DYNAMIC_SLICE, 1),
    OPCODE("dynamic-update-slice", UPDATE_SLICE, 2),
    OPCODE("fusion", FUSION, 0),
    OPCODE("gather", GATHER, 2),
    OPCODE("get-dimension-size", GENERATOR, 0),
    OPCODE("get-tuple-element", GET_ELEMENT, 1),
    OPCODE("infeed", RECEIVE, 0),
    OPCODE("iota", GENERATOR, 0),
    OPCODE("opt-barrier", IDENTITY, 1),
    OPCODE("outfeed", SEND, 1),
    OPCODE("parameter", PARAMETER, 0),
    OPCODE("partition-id", GENERATOR, 0),
    COLLECTIVE("ragged-all-to-all", ALL_TO_ALL),
    OPCODE("ragged-dot", DOT, 2),
    OPCODE("recv", RECEIVE, 0),
    OPCODE("reduce", REDUCE, 1),
    COLLECTIVE("reduce-scatter", REDUCE_SCATTER),
    OPCODE("reduce-window", REDUCE, 1),
    OPCODE("replica-id", GENERATOR, 0),
    OPCODE("reshape", RESHAPE, 1),
    OPCODE("reverse", TRANSPOSE, 1),
    OPCODE("rng-get-and-update-state", GENERATOR, 0),
    OPCODE("scaled-dot", DOT, 2),
    OPCODE("scatter", SCATTER, 3),
    OPCODE("select-and-scatter", REDUCE, 1),
    OPCODE("send", SEND, 1),
    OPCODE("set-dimension-size", IDENTITY, 1),
    OPCODE("slice", SLICE, 1),
    OPCODE("transpose", TRANSPOSE, 1),
    OPCODE("tuple", TUPLE, 0),
    OPCODE("while", WHILE, 1),
};

/* With a few that likewise touch each element once, such as pad. */
/* clang-format off */
static const char *const elementwise[] = {
    "abs", "acos", "acosh", "add", "and", "asin", "asinh", "atan2", "atanh", "cbrt", "ceil",
    "clamp", "compare", "complex", "concatenate", "cosh", "cosine", "count-leading-zeros", "divide",
    "erf", "exponential", "exponential-minus-one", "floor", "imag", "is-finite", "log",
    "log-plus-one", "logistic", "map", "maximum", "minimum", "multiply", "negate", "not", "or",
    "pad", "popcnt", "power", "real", "reduce-precision", "remainder", "rng", "rng-bit-generator",
    "round-nearest-afz", "round-nearest-even", "rsqrt", "select", "shift-left",
    "shift-right-arithmetic", "shift-right-logical", "sign", "sine", "sinh", "sqrt",
    "stochastic-convert", "subtract", "tan", "tanh", "xor",
};
/* clang-format on */

/* An item of either table starts with its word. */
static int compare(const void *word, const void *item) {
    const char *own;
    memcpy(&own, item, sizeof own);
    return strcmp(word, own);
}

static podsim_hlo_phase cut_phase(char *word) {
    static const char *const endings[] = {[PODSIM_HLO_START] = "-start",
                                          [PODSIM_HLO_UPDATE] = "-update",
                                          [PODSIM_HLO_DONE] = "-done"};
    char *dash = strrchr(word, '-');
    for (int phase = PODSIM_HLO_START; dash && phase <= PODSIM_HLO_DONE; phase++)
        if (strcmp(dash, endings[phase]) == 0) {
            *dash = '\0';
            return (podsim_hlo_phase)phase;
        }
    return PODSIM_HLO_SYNC;
}

podsim_hlo_opcode podsim_hlo_opcode_find(const char *word, size_t length) {
    char key[48] = "";
    memcpy(key, word, PODSIM_MIN(length, sizeof key - 1));
    podsim_hlo_phase phase = cut_phase(key);
    podsim_hlo_opcode opcode = {.kind = PODSIM_HLO_OTHER};
    const row *found = bsearch(key, rows, PODSIM_COUNT_OF(rows), sizeof *rows, compare);
    if (found)
        opcode = found->opcode;
    else if (bsearch(key, elementwise, PODSIM_COUNT_OF(elementwise), sizeof *elementwise, compare))
        opcode.kind = PODSIM_HLO_ELEMENTWISE;
    opcode.phase = (uint8_t)phase;
    /* The start stands for the whole operation, so the rest only wait for it. */
    if (phase > PODSIM_HLO_START)
        opcode = (podsim_hlo_opcode){PODSIM_HLO_IDENTITY, (uint8_t)phase, .least_operands = 1};
    return opcode;
}
