/* A result as one HTML page that needs no network, and stays under 20 MiB. */
#pragma once

#include "sim/inspect/view.h"

/* `other` is a result to set beside it; or NULL. */
podsim_status podsim_page_write(podsim_view *view, podsim_view *other, FILE *out,
                                podsim_error *err);
