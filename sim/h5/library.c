#include "sim/h5/library.h"

#include <assert.h>
#include <stdio.h>

#include "sim/h5/lzf.h"

void podsim_h5_start(void) {
    /* HDF5's exit handler prints, or crashes, once a damaged file has failed to open. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    H5Zregister(&podsim_h5_lzf_filter);
}

hid_t podsim_h5_open_unlocked(const char *path) {
    podsim_h5_start();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_sec2(access); /* Whose handle is a file descriptor. */
    H5Pset_file_locking(access, false, true);
    hid_t id = H5Fopen(path, H5F_ACC_RDONLY, access);
    podsim_h5_drop(access);
    return id;
}

void podsim_h5_drop(hid_t id) {
    if (id < 0) return;
    hid_t failure = H5Eget_current_stack();
    H5Idec_ref(id);
    H5Eset_current_stack(failure);
}

bool podsim_h5_attribute_is_single(hid_t attribute) {
    hid_t space = H5Aget_space(attribute);
    bool is_single = H5Sget_simple_extent_npoints(space) == 1;
    podsim_h5_drop(space);
    return is_single;
}

static herr_t note_innermost(unsigned depth, const H5E_error2_t *error, void *context) {
    podsim_h5_cause *cause = context;
    if (depth > 0) return 0;
    cause->missing = error->min_num == H5E_NOTFOUND;
    cause->truncated = error->min_num == H5E_TRUNCATED;
    snprintf(cause->text, sizeof cause->text, "%s", error->desc);
    return 0;
}

podsim_h5_cause podsim_h5_last_cause(void) {
    podsim_h5_cause cause = {.text = "HDF5 gives no reason"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_innermost, &cause);
    return cause;
}

static hid_t float16_type_create(void) {
    hid_t type = H5Tcopy(H5T_NATIVE_FLOAT);
    H5Tset_fields(type, 15, 10, 5, 0, 10);
    H5Tset_size(type, 2);
    H5Tset_ebias(type, 15);
    return type;
}

/* What h5py, MATLAB and Octave, and others call the two parts of a complex number. */
static const char *const part_names[][2] = {
    {"r", "i"}, {"real", "imag"}, {"re", "im"}, {"Real", "Imag"}, {"Re", "Im"}};

static bool has_number_member(hid_t type, const char *name) {
    int member = H5Tget_member_index(type, name);
    H5T_class_t kind = member < 0 ? H5T_NO_CLASS : H5Tget_member_class(type, (unsigned)member);
    return kind == H5T_FLOAT || kind == H5T_INTEGER;
}

/* NULL if the type is not that of a complex number. */
static const char *const *find_part_names(hid_t type) {
    for (size_t i = 0; i < PODSIM_COUNT_OF(part_names) && H5Tget_nmembers(type) == 2; i++)
        if (has_number_member(type, part_names[i][0]) && has_number_member(type, part_names[i][1]))
            return part_names[i];
    return NULL;
}

static hid_t complex_type_create(podsim_dtype dtype, const char *const names[2]) {
    hid_t part = dtype == PODSIM_COMPLEX64 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    hid_t type = H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part));
    H5Tinsert(type, names[0], 0, part);
    H5Tinsert(type, names[1], H5Tget_size(part), part);
    return type;
}

hid_t podsim_h5_complex_type_create(podsim_dtype dtype, hid_t stored) {
    const char *const *names = find_part_names(stored);
    return complex_type_create(dtype, names ? names : part_names[0]);
}

hid_t podsim_h5_type_create(podsim_dtype dtype) {
    switch (dtype) {
    case PODSIM_FLOAT16: return float16_type_create();
    case PODSIM_FLOAT32: return H5Tcopy(H5T_NATIVE_FLOAT);
    case PODSIM_FLOAT64: return H5Tcopy(H5T_NATIVE_DOUBLE);
    case PODSIM_INT8: return H5Tcopy(H5T_NATIVE_INT8);
    case PODSIM_INT16: return H5Tcopy(H5T_NATIVE_INT16);
    case PODSIM_INT32: return H5Tcopy(H5T_NATIVE_INT32);
    case PODSIM_INT64: return H5Tcopy(H5T_NATIVE_INT64);
    case PODSIM_UINT8: return H5Tcopy(H5T_NATIVE_UINT8);
    case PODSIM_UINT16: return H5Tcopy(H5T_NATIVE_UINT16);
    case PODSIM_UINT32: return H5Tcopy(H5T_NATIVE_UINT32);
    case PODSIM_UINT64: return H5Tcopy(H5T_NATIVE_UINT64);
    case PODSIM_COMPLEX64:
    case PODSIM_COMPLEX128: return complex_type_create(dtype, part_names[0]);
    case PODSIM_BFLOAT16: break;
    }
    assert(!"bfloat16 values travel in their carrier");
    return H5I_INVALID_HID;
}

hid_t podsim_h5_text_type_create(size_t bytes) {
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, bytes);
    H5Tset_cset(type, H5T_CSET_UTF8);
    if (bytes != H5T_VARIABLE) H5Tset_strpad(type, H5T_STR_NULLPAD);
    return type;
}

hid_t podsim_h5_space_create(const podsim_h5_shape *shape) {
    hsize_t dims[PODSIM_H5_MAX_RANK];
    for (int axis = 0; axis < shape->rank; axis++) dims[axis] = (hsize_t)shape->dims[axis];
    return shape->rank ? H5Screate_simple(shape->rank, dims, NULL) : H5Screate(H5S_SCALAR);
}

static podsim_dtype integer_dtype(size_t bytes, bool is_signed) {
    if (bytes == 1) return is_signed ? PODSIM_INT8 : PODSIM_UINT8;
    if (bytes == 2) return is_signed ? PODSIM_INT16 : PODSIM_UINT16;
    if (bytes <= 4) return is_signed ? PODSIM_INT32 : PODSIM_UINT32;
    return is_signed ? PODSIM_INT64 : PODSIM_UINT64;
}

static podsim_dtype real_dtype(hid_t type) {
    size_t bytes = H5Tget_size(type);
    if (bytes == 2 && H5Tget_ebias(type) == 15) return PODSIM_FLOAT16;
    return bytes <= 4 ? PODSIM_FLOAT32 : PODSIM_FLOAT64;
}

bool podsim_h5_type_to_dtype(hid_t type, podsim_dtype *dtype) {
    switch (H5Tget_class(type)) {
    case H5T_INTEGER:
    case H5T_ENUM:
        *dtype = integer_dtype(H5Tget_size(type), H5Tget_sign(type) == H5T_SGN_2);
        return true;
    case H5T_FLOAT: *dtype = real_dtype(type); return true;
    case H5T_COMPOUND:
        *dtype = H5Tget_size(type) <= 8 ? PODSIM_COMPLEX64 : PODSIM_COMPLEX128;
        return find_part_names(type) != NULL;
    case H5T_BITFIELD:
        *dtype = integer_dtype(H5Tget_size(type), false);
        return H5Tget_size(type) <= sizeof(uint64_t);
    default: return false;
    }
}
