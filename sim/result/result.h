/* A result file, opened for reading. All calls are local. */
#pragma once

#include "sim/h5/reader.h"
#include "sim/h5/writer.h"

enum { PODSIM_RESULT_FORMAT_VERSION = 2 };

typedef enum {
    PODSIM_RESULT_RUN,
    PODSIM_RESULT_OP,
    PODSIM_RESULT_PREDICT,
    PODSIM_RESULT_SWEEP,
    PODSIM_RESULT_SNAPSHOT
} podsim_result_kind;

const char *podsim_result_kind_name(podsim_result_kind kind);
const char *podsim_result_status_name(bool complete);

typedef struct {
    const char *path;
    podsim_h5_file *file; /* One commit: later commits to the path do not change it. */
    podsim_result_kind kind;
    bool complete;
    const char *config; /* The resolved YAML. */
    podsim_arena arena; /* Released by podsim_result_close. Readers may load into it. */
} podsim_result;

/* Refuses a file that is no podsim result, or is of a newer version. On failure there is nothing
 * to close. podsim_h5_verify(result->file) then checks the datasets that will not be read. */
podsim_status podsim_result_open(const char *path, podsim_result *result, podsim_error *err);
/* The same, and refuses a result of any other kind. */
podsim_status podsim_result_open_kind(const char *path, podsim_result_kind kind,
                                      podsim_result *result, podsim_error *err);
void podsim_result_close(podsim_result *result); /* Accepts a zeroed one. */

/* The root attributes that podsim_result_open reads. Every commit writes them. */
void podsim_result_write_attributes(podsim_h5_writer *writer, podsim_result_kind kind,
                                    bool complete, const char *config);
