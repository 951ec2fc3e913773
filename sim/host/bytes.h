/* Raw bytes in files and in memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most that a byte of a deflate stream can expand to, according to zlib. */
enum { PODSIM_MAX_DEFLATE_RATIO = 1032 };

/* These two move all the bytes, or return false with errno set: to 0 if the file is too short. */
bool podsim_bytes_read(int descriptor, int64_t offset, int64_t bytes, void *out);
bool podsim_bytes_write(int descriptor, int64_t offset, int64_t bytes, const void *data);

/* The unsigned number in up to 8 bytes, the least significant first. */
uint64_t podsim_bytes_little_endian(const uint8_t *bytes, int count);
/* Reverses the byte order of each value. */
void podsim_bytes_swap(void *values, int64_t count, size_t value_bytes);
