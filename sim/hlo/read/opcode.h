/* HLO's opcodes, in the classes that cost alike. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
    PODSIM_HLO_OTHER, /* Such as sort and fft, and any that podsim does not know. */
    PODSIM_HLO_PARAMETER,
    PODSIM_HLO_CONSTANT,
    PODSIM_HLO_GENERATOR, /* Reads no array: iota, partition-id, after-all. */
    PODSIM_HLO_TUPLE,
    PODSIM_HLO_GET_ELEMENT,
    PODSIM_HLO_IDENTITY, /* Moves no data: bitcast, opt-barrier. */
    PODSIM_HLO_RESHAPE,
    PODSIM_HLO_COPY,
    PODSIM_HLO_TRANSPOSE,
    PODSIM_HLO_BROADCAST,
    PODSIM_HLO_CONVERT,
    PODSIM_HLO_SLICE,
    PODSIM_HLO_DYNAMIC_SLICE,
    PODSIM_HLO_UPDATE_SLICE,
    PODSIM_HLO_GATHER,
    PODSIM_HLO_SCATTER,
    PODSIM_HLO_ELEMENTWISE,
    PODSIM_HLO_REDUCE,
    PODSIM_HLO_DOT,
    PODSIM_HLO_CONVOLUTION,
    PODSIM_HLO_COLLECTIVE,
    PODSIM_HLO_SEND,
    PODSIM_HLO_RECEIVE,
    PODSIM_HLO_CUSTOM_CALL,
    PODSIM_HLO_FUSION,
    PODSIM_HLO_CALL, /* And async-start, which wraps a computation. */
    PODSIM_HLO_WHILE,
    PODSIM_HLO_CONDITIONAL
} podsim_hlo_kind;

/* Of an asynchronous operation, which is spelt X-start, X-update and X-done. */
typedef enum {
    PODSIM_HLO_SYNC,
    PODSIM_HLO_START,
    PODSIM_HLO_UPDATE,
    PODSIM_HLO_DONE
} podsim_hlo_phase;

typedef struct {
    uint8_t kind;       /* A podsim_hlo_kind. */
    uint8_t phase;      /* A podsim_hlo_phase. */
    uint8_t collective; /* A podsim_collective_op. */
    uint8_t least_operands;
} podsim_hlo_opcode;

podsim_hlo_opcode podsim_hlo_opcode_find(const char *word, size_t length);
