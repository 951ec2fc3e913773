#include "sim/text/file.h"

#include <errno.h>

#include <podsim/internal/fail.h>

#include "sim/text/units.h"

static podsim_status refuse_unreadable(const char *path, podsim_error *err) {
    return PODSIM_FAIL(err, PODSIM_EINPUT, "cannot read '%s': %s", path, strerror(errno));
}

podsim_status podsim_file_read(const char *path, size_t max_bytes, podsim_arena *arena,
                               podsim_file_content *out, podsim_error *err) {
    FILE *file = fopen(path, "rbe");
    if (!file) return refuse_unreadable(path, err);
    podsim_status status;
    /* A pipe's length is unknown, and pages that stay untouched cost nothing. */
    char *room = malloc(max_bytes + 1);
    PODSIM_CHECK(room ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    out->length = fread(room, 1, max_bytes + 1, file);
    PODSIM_CHECK(ferror(file) ? refuse_unreadable(path, err) : PODSIM_OK);
    PODSIM_REQUIRE(out->length <= max_bytes, err, PODSIM_EINPUT,
                   "'%s' is over %s, the limit for a file of this kind", path,
                   podsim_format_bytes((double)max_bytes).text);
    room[out->length] = '\0';
    out->bytes = podsim_arena_copy(arena, room, (int64_t)out->length + 1, 1);
    PODSIM_CHECK(out->bytes ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
done:
    free(room);
    fclose(file);
    return status;
}
