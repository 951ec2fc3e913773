/* Text of any length, formatted into an arena. */
#pragma once

#include <podsim/internal/arena.h>
#include <podsim/internal/fail.h>

/* Both return NULL if memory runs out, and then arena->failed is set. */

PODSIM_PRINTF(2, 3) char *podsim_arena_format(podsim_arena *arena, const char *format, ...);
/* Moves a string from the heap to the arena. NULL stands for a failed allocation. */
char *podsim_arena_take_text(podsim_arena *arena, char *text);
