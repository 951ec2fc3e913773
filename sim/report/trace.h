/* One step in the Trace Event format, which Perfetto and chrome://tracing open. */
#pragma once

#include "sim/inspect/view.h"

/* The view has a machine. */
podsim_status podsim_trace_write(podsim_view *view, FILE *out, podsim_error *err);
