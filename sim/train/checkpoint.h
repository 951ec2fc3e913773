/* A trainer's state in a file. All calls are rank 0's. */
#pragma once

#include "replica/training/trainer.h"
#include "sim/h5/reader.h"
#include "sim/h5/writer.h"
#include "sim/train/names.h"

/* One set of tensors of the state, and the group of a result that holds it as LAYER/VARIABLE. */
typedef struct {
    char group[256];
    podsim_shares shares;
    int32_t variable_count; /* The model's first so many. */
    bool is_slot;
} podsim_checkpoint_part;

enum { PODSIM_CHECKPOINT_PARTS = 1 + PODSIM_MAX_SLOTS };

/* The variables, then each slot. Returns how many parts there are. */
int podsim_checkpoint_parts(const podsim_state *state, const podsim_optimizer *optimizer,
                            const char *root,
                            podsim_checkpoint_part parts[PODSIM_CHECKPOINT_PARTS]);
podsim_checkpoint_part podsim_checkpoint_variables(podsim_shares shares, const char *group);

/* Room for any one whole variable. The caller frees it. */
void *podsim_checkpoint_room(const podsim_model *model);

void podsim_checkpoint_write_part(const podsim_checkpoint_part *part, const char *description,
                                  podsim_h5_writer *writer);
/* Every variable must be there, moving statistics included, and is rounded to its type. */
podsim_status podsim_checkpoint_read_part(const podsim_checkpoint_part *part, podsim_h5_file *file,
                                          podsim_error *err);
/* Reads those that the file has in the same shape, of which there must be some. It leaves the rest
 * as they are, and with `warn` names them. */
podsim_status podsim_checkpoint_read_matching(const podsim_checkpoint_part *part,
                                              podsim_h5_file *file, bool warn, podsim_error *err);
/* Warns of the datasets in the part's group that are none of its variables. */
podsim_status podsim_checkpoint_warn_of_unused(const podsim_checkpoint_part *part,
                                               podsim_h5_file *file, podsim_error *err);
podsim_status podsim_checkpoint_draw(podsim_shares shares, uint64_t seed, podsim_error *err);

/* ROOT/variables, and the trainer's part of ROOT/state. The root is "", or a group's path. */
void podsim_checkpoint_write(const podsim_state *state, const podsim_optimizer *optimizer,
                             const char *root, podsim_h5_writer *writer);
podsim_status podsim_checkpoint_read(podsim_state *state, const podsim_optimizer *optimizer,
                                     const char *root, podsim_h5_file *file, podsim_error *err);
