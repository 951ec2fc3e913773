/* The layouts are those of "Global Heap" in the HDF5 File Format Specification. */
#include "sim/h5/heap.h"

#include "sim/h5/library.h"
#include "sim/host/bytes.h"

#if H5_VERSION_GE(1, 13, 2)
#include <H5Tdevelop.h>
#endif

enum {
    ID_BYTES = 16,     /* The text's length (4), its collection's address (8), its index (4). */
    HEADER_BYTES = 16, /* Of a collection, or of an object, which starts with its index (2). */
    SIZE_AT = 8,       /* Each header ends with a size (8). */
    ALIGNMENT = 8
};

typedef struct {
    uint64_t length, collection, index;
} heap_id;

static herr_t keep_bytes(hid_t from, hid_t to, H5T_cdata_t *state, size_t count, size_t stride,
                         size_t background_stride, void *values, void *background, hid_t transfer) {
    (void)from, (void)to, (void)state, (void)count, (void)stride, (void)background_stride;
    (void)values, (void)background, (void)transfer;
    return 0;
}

/* A no-op conversion is the only way to get the attribute's raw heap reference from HDF5. */
static heap_id read_heap_id(hid_t attribute) {
    uint8_t id[ID_BYTES] = {0};
    hid_t text = H5Aget_type(attribute), raw = H5Tcreate(H5T_OPAQUE, sizeof id);
    H5Tregister(H5T_PERS_SOFT, "heap id", text, raw, keep_bytes);
    H5Aread(attribute, raw, id);
    H5Tunregister(H5T_PERS_SOFT, "heap id", H5I_INVALID_HID, H5I_INVALID_HID, keep_bytes);
    podsim_h5_drop(raw);
    podsim_h5_drop(text);
    return (heap_id){podsim_bytes_little_endian(id, 4), podsim_bytes_little_endian(id + 4, 8),
                     podsim_bytes_little_endian(id + 12, 4)};
}

/* The objects must tile the collection. Object 0 is the free space; its size counts its header. */
static bool collection_holds(int descriptor, heap_id id) {
    uint8_t header[HEADER_BYTES];
    if (!podsim_bytes_read(descriptor, (int64_t)id.collection, sizeof header, header)) return false;
    uint64_t end = podsim_bytes_little_endian(header + SIZE_AT, 8), at = HEADER_BYTES;
    bool found = false;
    while (at < end && end - at >= HEADER_BYTES) {
        if (!podsim_bytes_read(descriptor, (int64_t)(id.collection + at), sizeof header, header))
            return false;
        uint64_t index = podsim_bytes_little_endian(header, 2),
                 size = podsim_bytes_little_endian(header + SIZE_AT, 8);
        if (index == 0) return found && size == end - at;
        if (size > end - at - HEADER_BYTES) return false;
        if (index == id.index) found = size == id.length;
        at += HEADER_BYTES + (uint64_t)podsim_round_up((int64_t)size, ALIGNMENT);
    }
    return found;
}

/* Results have 8-byte addresses and sizes, counted from the start of the file. */
static bool has_usual_layout(hid_t file) {
    size_t address_bytes = 0, size_bytes = 0;
    hsize_t user_block = 0;
    hid_t creation = H5Fget_create_plist(file);
    H5Pget_sizes(creation, &address_bytes, &size_bytes);
    H5Pget_userblock(creation, &user_block);
    podsim_h5_drop(creation);
    return address_bytes == 8 && size_bytes == 8 && user_block == 0;
}

bool podsim_h5_heap_is_sound(hid_t file, hid_t attribute) {
    void *descriptor;
    if (!has_usual_layout(file) || H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor) < 0)
        return true;
    heap_id id = read_heap_id(attribute);
    return id.collection == 0 || collection_holds(*(int *)descriptor, id);
}
