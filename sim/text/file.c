#include "sim/text/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <podsim/internal/fail.h>

#include "sim/text/units.h"

enum { CHUNK_BYTES = 1 << 16 };

podsim_status podsim_file_buffer_reserve(podsim_file_buffer *buffer, size_t expected,
                                         podsim_error *err) {
    if (PODSIM_MAX(buffer->length, expected) > buffer->max_bytes)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "'%s' is over %s, the limit for %s", buffer->path,
                           podsim_format_bytes((double)buffer->max_bytes).text, buffer->limited);
    if (buffer->length < buffer->capacity) return PODSIM_OK;
    size_t capacity = PODSIM_MAX(expected, 2 * buffer->capacity) + CHUNK_BYTES;
    capacity = PODSIM_MIN(capacity, buffer->max_bytes + 1);
    char *bytes = realloc(buffer->bytes, capacity + 1);
    if (!bytes) return PODSIM_OUT_OF_MEMORY(err);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return PODSIM_OK;
}

podsim_status podsim_file_buffer_load(podsim_file_buffer *buffer, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    struct stat facts;
    int file = open(buffer->path, O_RDONLY | O_CLOEXEC);
    ssize_t got = file < 0 || fstat(file, &facts) != 0 ? -1 : 1;
    while (got > 0) {
        PODSIM_CHECK(podsim_file_buffer_reserve(buffer, (size_t)facts.st_size, err));
        got = read(file, buffer->bytes + buffer->length, buffer->capacity - buffer->length);
        buffer->length += (size_t)PODSIM_MAX(got, 0);
    }
    PODSIM_REQUIRE(got == 0, err, PODSIM_EINPUT, "cannot read '%s': %s", buffer->path,
                   strerror(errno));
done:
    if (file >= 0) close(file);
    return status;
}

podsim_status podsim_file_read(const char *path, size_t max_bytes, podsim_arena *arena,
                               podsim_file_content *out, podsim_error *err) {
    podsim_status status;
    podsim_file_buffer buffer = {path, max_bytes, .limited = "a file of this kind"};
    PODSIM_CHECK(podsim_file_buffer_load(&buffer, err));
    buffer.bytes[buffer.length] = '\0';
    out->length = buffer.length;
    out->bytes = podsim_arena_copy(arena, buffer.bytes, (int64_t)buffer.length + 1, 1);
    PODSIM_CHECK(out->bytes ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
done:
    free(buffer.bytes);
    return status;
}
