#include "sim/host/bytes.h"

#include <byteswap.h>
#include <endian.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

bool podsim_bytes_read(int descriptor, int64_t offset, int64_t bytes, void *out) {
    for (int64_t done = 0; done < bytes;) {
        errno = 0;
        ssize_t got = pread(descriptor, (char *)out + done, (size_t)(bytes - done), offset + done);
        if (got <= 0) return false;
        done += got;
    }
    return true;
}

bool podsim_bytes_write(int descriptor, int64_t offset, int64_t bytes, const void *data) {
    for (int64_t done = 0; done < bytes;) {
        ssize_t put =
            pwrite(descriptor, (const char *)data + done, (size_t)(bytes - done), offset + done);
        if (put < 0 && errno == EINTR) continue;
        if (put <= 0) return false;
        done += put;
    }
    return true;
}

uint64_t podsim_bytes_little_endian(const uint8_t *bytes, int count) {
    uint64_t value = 0;
    memcpy(&value, bytes, (size_t)count);
    return le64toh(value);
}

void podsim_bytes_swap(void *values, int64_t count, size_t value_bytes) {
    uint16_t *shorts = values;
    uint32_t *words = values;
    uint64_t *longs = values;
    for (int64_t i = 0; i < count && value_bytes == sizeof *shorts; i++)
        shorts[i] = bswap_16(shorts[i]);
    for (int64_t i = 0; i < count && value_bytes == sizeof *words; i++)
        words[i] = bswap_32(words[i]);
    for (int64_t i = 0; i < count && value_bytes == sizeof *longs; i++)
        longs[i] = bswap_64(longs[i]);
}
