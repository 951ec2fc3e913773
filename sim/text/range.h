/* A range as users write one: FIRST..LAST, FIRST..LAST:STEP, or FIRST..LAST:xFACTOR. */
#pragma once

#include "sim/text/affix.h"

typedef struct {
    const char *first, *last, *step; /* The last two are NULL if the text lacks them. */
    bool is_factor;                  /* The step is marked as one. */
} podsim_range_text;

/* Cuts the text into its parts, in place. */
static inline podsim_range_text podsim_range_cut(char *text) {
    char *last = podsim_cut_at(text, ".."), *step = last ? podsim_cut_at(last, ":") : NULL;
    bool is_factor = step && (*step == 'x' || *step == '*');
    return (podsim_range_text){text, last, is_factor ? step + 1 : step, is_factor};
}
