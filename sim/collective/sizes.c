#include "sim/collective/sizes.h"

#include <podsim/internal/fail.h>
#include <podsim/internal/integer.h>

#include "sim/text/range.h"
#include "sim/text/units.h"

static podsim_status parse_size(const char *text, int64_t *bytes, podsim_error *err) {
    PODSIM_TRY(podsim_parse_integer(text, PODSIM_UNIT_BYTES, bytes, err));
    if (*bytes >= 0) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "'%.60s' is negative; a size is at least 0", text);
}

static podsim_status append(podsim_sizes *sizes, int64_t bytes, podsim_error *err) {
    if (sizes->count == PODSIM_MAX_SIZES)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "more than the limit of %d sizes", PODSIM_MAX_SIZES);
    PODSIM_APPEND(sizes, bytes);
    return sizes->failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

static podsim_status parse_item(char *text, podsim_sizes *sizes, podsim_error *err) {
    const podsim_range_text range = podsim_range_cut(text); /* Its step is always a factor. */
    int64_t bytes, last, factor = 2;
    PODSIM_TRY(parse_size(range.first, &bytes, err));
    if (!range.last) return append(sizes, bytes, err);

    PODSIM_TRY(parse_size(range.last, &last, err));
    if (range.step) PODSIM_TRY(podsim_parse_integer(range.step, PODSIM_UNIT_NONE, &factor, err));
    if (bytes < 1 || last < bytes || factor < 2)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "the range from %.60s to %.60s must start above 0 and rise, by a factor "
                           "of at least 2, as in 1KiB..1GiB or 1KiB..1GiB:4",
                           range.first, range.last);
    for (; bytes <= last / factor; bytes *= factor) PODSIM_TRY(append(sizes, bytes, err));
    return append(sizes, bytes, err);
}

podsim_status podsim_sizes_parse(const char *text, podsim_sizes *sizes, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    char *copy = strdup(text);
    if (!copy) return PODSIM_OUT_OF_MEMORY(err);
    for (char *rest = copy; rest && !status;) status = parse_item(strsep(&rest, ","), sizes, err);
    free(copy);
    return status;
}
