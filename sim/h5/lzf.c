#include "sim/h5/lzf.h"

#include <limits.h>

#include <lzf.h>

enum {
    LZF_FILTER_ID = 32000,
    CHUNK_BYTES_PARAMETER = 2 /* Where h5py records a chunk's decoded size. */
};

static size_t filter(unsigned flags, size_t parameter_count, const unsigned parameters[],
                     size_t bytes, size_t *buffer_bytes, void **buffer) {
    if (!(flags & H5Z_FLAG_REVERSE) || parameter_count <= CHUNK_BYTES_PARAMETER) return 0;
    size_t capacity = parameters[CHUNK_BYTES_PARAMETER] + sizeof(uint32_t); /* And a checksum. */
    if (bytes == 0 || bytes > UINT_MAX || capacity > UINT_MAX) return 0;
    void *decoded = H5allocate_memory(capacity, false);
    if (!decoded) return 0;
    size_t made = lzf_decompress(*buffer, (unsigned)bytes, decoded, (unsigned)capacity);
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
