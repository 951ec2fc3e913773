/* Writes an HDF5 file that HDF5 1.10 reads, with checksums, and with the same bytes for the same
 * calls. The first failure sticks and turns later calls into no-ops, so a section of a file is a
 * plain list of calls. All calls are local.
 *
 * A `name` is a full path such as "/steps/loss", whose groups are made on the way. Every dataset
 * has a `description`; its `unit` may be NULL. float16 and complex values are spelled as h5py
 * spells them; bfloat16, which HDF5 lacks, is stored as float32. */
#pragma once

#include <podsim/dtype.h>
#include <podsim/internal/names.h>

#include "sim/h5/reader.h"

typedef struct podsim_h5_writer podsim_h5_writer;

/* Writes a file's content. It need not check the writer: its own status is for other failures. */
typedef podsim_status podsim_h5_content_fn(podsim_h5_writer *writer, void *context,
                                           podsim_error *err);

/* Replaces the file at `path` in place and syncs it; messages call it `shown_path`. `content` is
 * called exactly once, even if the file cannot be made, so it may exchange messages with other
 * ranks. Results go through sim/result/output.h, which makes this atomic. */
podsim_status podsim_h5_write_file(const char *path, const char *shown_path,
                                   podsim_h5_content_fn *content, void *context, podsim_error *err);

void podsim_h5_write(podsim_h5_writer *writer, const char *name, podsim_dtype dtype,
                     podsim_h5_shape shape, const void *values, const char *unit,
                     const char *description);
/* For values that memory holds as `given`, such as their carrier, and the file as `stored`. */
void podsim_h5_write_as(podsim_h5_writer *writer, const char *name, podsim_dtype given,
                        podsim_dtype stored, podsim_h5_shape shape, const void *values,
                        const char *unit, const char *description);

/* One field of an array of structs, as a dataset of rank 1. */
typedef struct {
    const void *first;
    int64_t count;
    size_t stride_bytes;
} podsim_h5_column;
#define PODSIM_H5_COLUMN(rows, count, field)                                                       \
    ((podsim_h5_column){(count) ? &(rows)->field : NULL, (count), sizeof *(rows)})
void podsim_h5_write_column(podsim_h5_writer *writer, const char *name, podsim_dtype dtype,
                            podsim_h5_column column, const char *unit, const char *description);

/* Scalars: datasets of rank 0. */
void podsim_h5_write_int(podsim_h5_writer *writer, const char *name, int64_t value,
                         const char *unit, const char *description);
void podsim_h5_write_real(podsim_h5_writer *writer, const char *name, double value,
                          const char *unit, const char *description);
void podsim_h5_write_string(podsim_h5_writer *writer, const char *name, const char *text,
                            const char *description);
/* A dataset of rank 1. For a plain array, pass (podsim_names){array, count, sizeof *array}. */
void podsim_h5_write_strings(podsim_h5_writer *writer, const char *name, podsim_names texts,
                             const char *description);

/* Attributes of "/" or of a group or dataset that has been written. */
void podsim_h5_set_int(podsim_h5_writer *writer, const char *object, const char *key,
                       int64_t value);
void podsim_h5_set_string(podsim_h5_writer *writer, const char *object, const char *key,
                          const char *text);

/* A dataset too large to hold at once: declare it, then write all its rows in pieces of any size.
 * Pieces in order are fastest. Several datasets may be under way together. */
void podsim_h5_declare(podsim_h5_writer *writer, const char *name, podsim_dtype stored,
                       podsim_h5_shape shape, const char *unit, const char *description);
void podsim_h5_write_rows(podsim_h5_writer *writer, const char *name, podsim_range rows,
                          podsim_dtype given, const void *values);

/* Comes last. Copies all that `earlier` has and this file lacks, such as a user's own datasets,
 * links and attributes, but for the objects at the `omitted` paths. One that ends with a slash
 * stands for all that its group holds. */
void podsim_h5_keep(podsim_h5_writer *writer, podsim_h5_file *earlier, podsim_names omitted);

/* Makes the file fail as out of memory, for a section that could not gather its values. */
void podsim_h5_writer_out_of_memory(podsim_h5_writer *writer);
