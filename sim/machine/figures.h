/* A chip's figures one by one, for overriding them from settings and for storing them. */
#pragma once

#include <podsim/pod.h>

#include "sim/config/config.h"

typedef enum {
    PODSIM_FIGURE_TEXT,
    PODSIM_FIGURE_INT, /* An enum too. */
    PODSIM_FIGURE_BOOL,
    PODSIM_FIGURE_SHAPE,
    PODSIM_FIGURE_REAL
} podsim_figure_kind;

typedef struct {
    const char *name; /* The field of podsim_chip, and the key after "chip.". */
    podsim_figure_kind kind;
    size_t offset, bytes; /* In podsim_chip. */
    bool is_optional;     /* A chip file or a result may lack it. It is then zero. */
} podsim_figure;

extern const podsim_figure podsim_figures[]; /* Ends with a zeroed entry. */

const podsim_setting *podsim_figure_setting(const podsim_figure *figure);

/* Sets a figure of text, refusing one that is too long or could not be part of a slice's name. */
podsim_status podsim_figure_set_text(const podsim_figure *figure, const char *text,
                                     podsim_chip *chip, podsim_error *err);

/* The chip that a config describes: the generation that its slice or chip.name names, or else
 * `fallback`, with the chip settings on top. */
podsim_status podsim_chip_resolve(const podsim_config *config, const podsim_chip *fallback,
                                  podsim_chip *chip, podsim_error *err);
