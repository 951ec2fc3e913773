/* Lists of buffer sizes, as `podsim collective --bytes` takes them. */
#pragma once

#include <podsim/error.h>
#include <podsim/internal/list.h>

enum { PODSIM_MAX_SIZES = 10000 };

typedef PODSIM_LIST(int64_t) podsim_sizes;

/* Appends sizes and ranges, separated by commas: "4096,1MiB". The range "1KiB..1GiB" doubles from
 * its first size for as long as it stays within the second; "1KiB..1GiB:4" quadruples. */
podsim_status podsim_sizes_parse(const char *text, podsim_sizes *sizes, podsim_error *err);
