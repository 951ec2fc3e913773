/* An XLA HLO module, read from its text: the program of one device, which all devices run.
 *
 * The reader checks the grammar, the names and the shapes. An attribute stays text until it is
 * asked for, since most never are. Every call is local. */
#pragma once

#include <podsim/dtype.h>
#include <podsim/internal/fail.h>
#include <podsim/internal/list.h>

#include "sim/hlo/read/opcode.h"

enum {
    PODSIM_HLO_MAX_BYTES = 1 << 30,        /* Of text, after decompression. */
    PODSIM_HLO_MAX_INSTRUCTIONS = 1 << 22, /* In the text, and again with every call expanded. */
    PODSIM_HLO_MAX_ARRAYS = 1 << 24,       /* In all their shapes, likewise. */
    PODSIM_HLO_MAX_DEPTH = 60,             /* Of tuples, and of calls and loops. */
    PODSIM_HLO_MAX_RANK = 32,
    PODSIM_HLO_MAX_DEVICES = 1 << 20,
    PODSIM_HLO_NONE = -1
};

/* A piece of the module's text. `at` is NULL for one that is absent. */
typedef struct {
    const char *at;
    int32_t length;
} podsim_hlo_text;

/* For "%.*s", cut to a length that suits a message. */
#define PODSIM_HLO_SHOW(text) ((text).length < 100 ? (int)(text).length : 100), (text).at

static inline bool podsim_hlo_are_equal(podsim_hlo_text a, podsim_hlo_text b) {
    return a.length == b.length && memcmp(a.at, b.at, (size_t)a.length) == 0;
}

typedef enum { PODSIM_HLO_IN_HBM, PODSIM_HLO_ON_CHIP, PODSIM_HLO_ON_HOST } podsim_hlo_space;

typedef struct {
    double elements;
    double stored_bytes;   /* With the padding of its tiles. */
    int32_t first_dim;     /* In the module's integers. */
    uint16_t tile[2];      /* Its sides along the two most minor dimensions; 0 without a tile. */
    uint8_t tiled_dims[2]; /* Those dimensions. */
    uint8_t rank, bits;
    uint8_t space; /* A podsim_hlo_space. */
    bool is_floating;
    bool is_complex; /* It is floating too, and its bits are those of both parts. */
} podsim_hlo_array;

/* An array or a tuple, as the flat list of its arrays. */
typedef struct {
    int32_t first_array, array_count;
    int32_t element_count; /* PODSIM_HLO_NONE for an array. */
    int32_t first_offset;  /* In the module's integers: where each element starts in that list. */
} podsim_hlo_shape;

/* The attributes that podsim reads. Each is named as in the text. */
// clang-format off
#define PODSIM_HLO_ATTRIBUTES(X)                                                                   \
    X(metadata) X(index) X(backend_config) X(sharding) X(frontend_attributes) X(calls)             \
    X(to_apply) X(channel_id) X(replica_groups) X(use_global_device_ids) X(source_target_pairs)    \
    X(lhs_contracting_dims) X(lhs_batch_dims) X(rhs_group_dims) X(operand_precision) X(direction)  \
    X(window) X(dim_labels) X(custom_call_target) X(body) X(condition) X(branch_computations)      \
    X(true_computation) X(false_computation) X(is_host_transfer) X(is_scheduled) X(replica_count)  \
    X(num_partitions) X(input_output_alias) X(index_vector_dim)
// clang-format on

#define PODSIM_HLO_KEY(name) PODSIM_HLO_##name,
typedef enum { PODSIM_HLO_ATTRIBUTES(PODSIM_HLO_KEY) PODSIM_HLO_KEYS } podsim_hlo_key;

typedef struct {
    podsim_hlo_key key;
    podsim_hlo_text value;
} podsim_hlo_attribute;

typedef struct {
    podsim_hlo_text name;
    podsim_hlo_text word;    /* The opcode as it is spelt. */
    podsim_hlo_text literal; /* Of a constant or a parameter. */
    podsim_hlo_opcode opcode;
    podsim_hlo_shape shape;
    int32_t first_operand, operand_count; /* In the module's references. */
    int32_t first_callee, callee_count;   /* Likewise. A while has its body, then its condition. */
    int32_t first_attribute, attribute_count;
    int32_t use_count, last_user; /* Being the root is a use. */
} podsim_hlo_instruction;

typedef struct {
    podsim_hlo_text name;
    int32_t first, count, root; /* Of instructions. */
} podsim_hlo_computation;

/* Of the table FileLocations. */
typedef struct {
    int32_t file, line;
} podsim_hlo_location;

/* Operands come before their users, and computations before their callers. */
typedef struct podsim_hlo_module {
    char *path;
    char *text; /* Ends with a NUL. */
    size_t text_bytes;
    podsim_hlo_instruction header; /* Its name and attributes are the module's. */
    int32_t entry;
    bool has_tiles;
    PODSIM_LIST(podsim_hlo_computation) computations;
    PODSIM_LIST(podsim_hlo_instruction) instructions;
    PODSIM_LIST(podsim_hlo_attribute) attributes;
    PODSIM_LIST(podsim_hlo_array) arrays;
    PODSIM_LIST(int64_t) integers;
    PODSIM_LIST(int32_t) references;
    PODSIM_LIST(podsim_hlo_text) files;
    PODSIM_LIST(podsim_hlo_location) locations;
    PODSIM_LIST(int32_t) frames; /* The location of each stack frame. */
} podsim_hlo_module;

/* Reads a file or a pipe, which may be gzipped. The caller owns *out, which is NULL on failure. */
podsim_status podsim_hlo_read(const char *path, podsim_hlo_module **out, podsim_error *err);
/* The same from bytes, which it copies. Errors cite `path`. */
podsim_status podsim_hlo_read_bytes(const char *path, const void *bytes, size_t length,
                                    podsim_hlo_module **out, podsim_error *err);
void podsim_hlo_destroy(podsim_hlo_module *module); /* Accepts NULL. */

/* The text, gzipped. The caller frees *bytes. */
podsim_status podsim_hlo_compress(const podsim_hlo_module *module, void **bytes, size_t *length,
                                  podsim_error *err);

/* Refuses the module, citing the line of `at`, which points into its text. */
#define PODSIM_HLO_REFUSE(module, at, err, ...)                                                    \
    (podsim_error_set(err, PODSIM_EINPUT, "", __VA_ARGS__), podsim_hlo_cite(module, at, err),      \
     (podsim_status)PODSIM_EINPUT)
void podsim_hlo_cite(const podsim_hlo_module *module, const char *at, podsim_error *err);

podsim_hlo_text podsim_hlo_get(const podsim_hlo_module *module,
                               const podsim_hlo_instruction *instruction, podsim_hlo_key key);
/* What follows a key inside an attribute, be that HLO, JSON or quoted JSON, without its quotes. */
podsim_hlo_text podsim_hlo_field(podsim_hlo_text attribute, const char *key);
/* A field of its frontend_attributes. */
podsim_hlo_text podsim_hlo_frontend_field(const podsim_hlo_module *module,
                                          const podsim_hlo_instruction *instruction,
                                          const char *key);
/* Whether the text is one number, which *value then is. */
bool podsim_hlo_number(podsim_hlo_text text, double *value);
bool podsim_hlo_is(podsim_hlo_text text, const char *word);
bool podsim_hlo_contains(podsim_hlo_text text, const char *word);
/* Of a custom call, without quotes. */
podsim_hlo_text podsim_hlo_target(const podsim_hlo_module *module,
                                  const podsim_hlo_instruction *instruction);

static inline const podsim_hlo_instruction *
podsim_hlo_operand(const podsim_hlo_module *module, const podsim_hlo_instruction *instruction,
                   int32_t index) {
    return &module->instructions
                .items[module->references.items[instruction->first_operand + index]];
}

static inline int32_t podsim_hlo_callee(const podsim_hlo_module *module,
                                        const podsim_hlo_instruction *instruction, int32_t index) {
    return module->references.items[instruction->first_callee + index];
}

static inline const podsim_hlo_instruction *podsim_hlo_root(const podsim_hlo_module *module,
                                                            int32_t computation) {
    return &module->instructions.items[module->computations.items[computation].root];
}

/* Whether it is a ragged-dot or a ragged-all-to-all. */
static inline bool podsim_hlo_is_ragged(const podsim_hlo_instruction *instruction) {
    return podsim_hlo_contains(instruction->word, "ragged-");
}

/* The arrays of an instruction's result. */
static inline const podsim_hlo_array *podsim_hlo_arrays(const podsim_hlo_module *module,
                                                        const podsim_hlo_instruction *instruction) {
    return &module->arrays.items[instruction->shape.first_array];
}

static inline int64_t podsim_hlo_dim(const podsim_hlo_module *module, const podsim_hlo_array *array,
                                     int64_t index) {
    return module->integers.items[array->first_dim + index];
}

/* Without padding, as it travels. */
static inline double podsim_hlo_bytes(const podsim_hlo_array *array) {
    return array->elements * array->bits / 8;
}

/* Where a tuple's element starts among its arrays. `index` may be the element count. */
static inline int32_t podsim_hlo_offset(const podsim_hlo_module *module, podsim_hlo_shape tuple,
                                        int32_t index) {
    return index == tuple.element_count
               ? tuple.array_count
               : (int32_t)module->integers.items[tuple.first_offset + index];
}

/* The `index` of a get-tuple-element, or a parameter's number. The reader has checked it. */
int32_t podsim_hlo_index(const podsim_hlo_module *module,
                         const podsim_hlo_instruction *instruction);
