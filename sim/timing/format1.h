/* The migration of a stored step from format version 1. */
#pragma once

#include "sim/timing/entries.h"

/* Works out what that version did not store: ends, exposed times, and that there were no blocks or
 * stages. It kept no collective's own links, so their plans stay unknown. */
void podsim_entries_complete_format1(podsim_entries *entries);
