#include "sim/h5/lzf.h"

#include <string.h>

enum {
    LZF_FILTER_ID = 32000,
    CHUNK_BYTES_PARAMETER = 2, /* Where h5py records a chunk's decoded size. */
    LONG_MATCH = 7
};

/* The top three bits of a token are 0 for a run of literals, or else the length of a copy from
 * earlier output. Returns the bytes decoded, or 0 if the input is malformed. */
static size_t decode(const uint8_t *in, size_t in_bytes, uint8_t *out, size_t capacity) {
    size_t taken = 0, made = 0;
    while (taken < in_bytes) {
        size_t length = in[taken] >> 5, low = in[taken] & 31;
        taken++;
        if (length == 0) {
            if (low >= in_bytes - taken || low >= capacity - made) return 0;
            memcpy(out + made, in + taken, low + 1);
            taken += low + 1;
            made += low + 1;
            continue;
        }
        if (length == LONG_MATCH && taken < in_bytes) length += in[taken++];
        if (taken == in_bytes) return 0;
        size_t distance = (low << 8) + in[taken++] + 1, end = made + length + 2;
        if (distance > made || end > capacity) return 0;
        for (; made < end; made++) out[made] = out[made - distance];
    }
    return made;
}

static size_t filter(unsigned flags, size_t parameter_count, const unsigned parameters[],
                     size_t bytes, size_t *buffer_bytes, void **buffer) {
    if (!(flags & H5Z_FLAG_REVERSE) || parameter_count <= CHUNK_BYTES_PARAMETER) return 0;
    size_t capacity = parameters[CHUNK_BYTES_PARAMETER] + sizeof(uint32_t); /* And a checksum. */
    void *decoded = H5allocate_memory(capacity, false);
    if (!decoded) return 0;
    size_t made = decode(*buffer, bytes, decoded, capacity);
    H5free_memory(*buffer);
    *buffer = decoded;
    *buffer_bytes = capacity;
    return made;
}

const H5Z_class2_t podsim_h5_lzf_filter = {.version = H5Z_CLASS_T_VERS,
                                           .id = LZF_FILTER_ID,
                                           .decoder_present = 1,
                                           .name = "lzf",
                                           .filter = filter};
