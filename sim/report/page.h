/* A result as one HTML page that needs no other file. The files in page/ draw it from JSON. */
#pragma once

#include "sim/inspect/view.h"

podsim_status podsim_page_write(podsim_view *view, FILE *out, podsim_error *err);
