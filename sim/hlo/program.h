/* A module, with all that can be said of it without a pod or a setting. Every call is local. */
#pragma once

#include "sim/hlo/groups.h"
#include "sim/hlo/patterns.h"
#include "sim/hlo/product.h"
#include "sim/hlo/read/table.h"

/* How far the compiler has taken the module, and for what. */
typedef enum {
    PODSIM_HLO_PARTITIONED, /* Not yet fused or scheduled. */
    PODSIM_HLO_COMPILED,    /* For a TPU, or for a device that the text does not betray. */
    PODSIM_HLO_COMPILED_FOR_CPU
} podsim_hlo_origin;

/* Of one run of a computation, with all that it calls. */
typedef struct {
    double flops;                /* Of its products. A loop of unknown length counts once. */
    double instructions, arrays; /* When calls are expanded. */
    int32_t depth;
} podsim_hlo_size;

typedef struct podsim_hlo_program {
    podsim_hlo_module *module;
    podsim_hlo_devices devices;
    podsim_hlo_origin origin;
    bool keeps_order;    /* Its text is in the order of execution. */
    bool crosses_slices; /* Its devices are one slice, and it has transfers to the others. */
    /* For each instruction, its place in devices.groups or in products, or for a conditional the
     * branch with most FLOPs; else PODSIM_HLO_NONE. */
    int32_t *details;
    PODSIM_LIST(podsim_hlo_product) products;
    podsim_hlo_size *sizes; /* For each computation. */
    /* For each instruction, whether it repeats the collective of a chain of fusions that another
     * one starts. */
    bool *continues_chain;
} podsim_hlo_program;

/* Takes the module, whatever this returns. Refuses one that is not partitioned. The caller owns
 * *out, which is NULL on failure. */
podsim_status podsim_hlo_program_create(podsim_hlo_module *module, podsim_hlo_program **out,
                                        podsim_error *err);
void podsim_hlo_program_destroy(podsim_hlo_program *program); /* Accepts NULL. */

static inline int32_t podsim_hlo_device_count(const podsim_hlo_program *program) {
    return program->devices.replicas * program->devices.partitions;
}

static inline int32_t podsim_hlo_detail(const podsim_hlo_program *program,
                                        const podsim_hlo_instruction *instruction) {
    return program->details[instruction - program->module->instructions.items];
}

static inline const podsim_hlo_product *
podsim_hlo_product_of(const podsim_hlo_program *program, const podsim_hlo_instruction *product) {
    return &program->products.items[podsim_hlo_detail(program, product)];
}

#define PODSIM_HLO_TRANSFER_TYPE "_xla_megascale_transfer_type"
