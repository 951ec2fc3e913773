/* What a front end makes of a job: the graph of one step, and what that step gets done. */
#pragma once

#include <jansson.h>

#include <podsim/device.h>
#include <podsim/internal/fail.h>
#include <podsim/mesh.h>

#include "sim/config/resolve.h"
#include "topology/step/graph.h"

/* The mesh axis of pipeline stages. Stage s is the step's class s + 1. */
#define PODSIM_STAGE_AXIS "stage"

/* Which cores of a placement form the groups of a collective. Members are in order of replica, or
 * of logical core. */
typedef enum {
    PODSIM_OVER_REPLICAS, /* The same logical core of every replica. */
    PODSIM_OVER_GROUP,    /* The same logical core of some consecutive replicas. */
    PODSIM_OVER_CORES     /* The logical cores of one replica. */
} podsim_scope;

/* A line of a prediction's summary. */
typedef struct {
    char label[24], text[400];
} podsim_note;

enum { PODSIM_EVIDENCE_BYTES = 768 };

typedef struct {
    podsim_step *step;
    int64_t examples; /* The global batch; 0 if it is not known. */
    /* Of a language model; else 0. The total is of a whole run, and NaN if none is given. */
    double tokens, total_tokens, parameters, model_flops;

    /* What else the front end has to say. All of it may be left empty. */
    PODSIM_LIST(podsim_note) notes;
    json_t *facts;                        /* An object, whose members join those of --json. */
    char evidence[PODSIM_EVIDENCE_BYTES]; /* How far to trust the time. */
    bool is_lower_bound;                  /* The step has work whose cost is not known. */
    podsim_derived_settings derived;      /* What was worked out to build it. */
} podsim_workload;

/* An empty step on the cores that hold a replica. */
podsim_status podsim_workload_init(podsim_workload *workload, const podsim_assignment *assignment,
                                   podsim_error *err);
void podsim_workload_release(podsim_workload *workload); /* Accepts a zeroed one. */

PODSIM_PRINTF(3, 4)
void podsim_workload_note(podsim_workload *workload, const char *label, const char *format, ...);

/* Says how many MXU passes the step's float32 products take, if it has any, and what those beyond
 * the first cost. */
void podsim_workload_note_passes(podsim_workload *workload, const podsim_chip *chip);

/* The time that a core of a class computes in the nodes so far, at no more than that precision. */
double podsim_step_compute_seconds(const podsim_step *step, const podsim_chip *chip,
                                   int32_t core_class, podsim_matmul_precision most);

/* Adds a node that waits for all before it. */
void podsim_workload_append(podsim_workload *workload, podsim_step_node node, const char *name);

/* The label of such groups: "across replicas", "within groups" or "within replicas". */
const char *podsim_scope_label(podsim_scope scope);
/* Sets *id to the step's groups of that scope. `group_size` counts only for PODSIM_OVER_GROUP. */
podsim_status podsim_workload_add_groups(podsim_workload *workload,
                                         const podsim_assignment *assignment, podsim_scope scope,
                                         int32_t group_size, int32_t *id, podsim_error *err);

/* Sets *id to the step's groups over some axes, labelled as "over fsdp,tensor": those of one
 * pipeline stage, or all of them for a stage of -1. */
podsim_status podsim_workload_add_mesh_groups(podsim_workload *workload, const podsim_mesh *mesh,
                                              const podsim_mesh_selection *over, int32_t stage,
                                              int32_t *id, podsim_error *err);
/* Gives each pipeline stage its class, unless that has been done. The mesh must have the axis. */
podsim_status podsim_workload_add_stages(podsim_workload *workload, const podsim_mesh *mesh,
                                         podsim_error *err);

/* Adds the copies that take each replica its share of a tensor, all at once. The node depends on
 * nothing yet. */
podsim_status podsim_workload_add_copies(podsim_workload *workload,
                                         const podsim_assignment *assignment,
                                         const podsim_tensor *tensor, const void *action,
                                         const char *name, int32_t *id, podsim_error *err);

/* Adds memory that every core holds throughout the step. */
void podsim_workload_hold(podsim_workload *workload, podsim_buffer_content content, double bytes);
