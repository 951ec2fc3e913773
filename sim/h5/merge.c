#include "sim/h5/merge.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "sim/text/affix.h"

typedef struct {
    hid_t from, to;
    podsim_names omitted;
    hid_t link_properties, copy_properties;
} merge;

static bool is_omitted(const merge *job, const char *path) {
    for (size_t i = 0; i < job->omitted.count; i++) {
        const char *omitted = podsim_names_at(job->omitted, i) + 1;
        bool is_prefix = omitted[strlen(omitted) - 1] == '/';
        if (is_prefix ? podsim_starts_with(path, omitted) : strcmp(path, omitted) == 0) return true;
    }
    return false;
}

/* H5Lexists fails, and does not say no, where a group on the way is missing. */
static bool exists(hid_t file, const char *path) {
    return H5Lexists(file, path, H5P_DEFAULT) > 0;
}

/* A soft or an external link. H5Lcopy works only within a file. */
static herr_t copy_symbolic_link(const merge *job, const char *path, const H5L_info_t *link) {
    char *value = malloc(link->u.val_size);
    herr_t outcome = value ? H5Lget_val(job->from, path, value, link->u.val_size, H5P_DEFAULT) : -1;
    if (outcome >= 0)
        outcome = link->type == H5L_TYPE_SOFT
                      ? H5Lcreate_soft(value, job->to, path, job->link_properties, H5P_DEFAULT)
                      : H5Lcreate_ud(job->to, path, link->type, value, link->u.val_size,
                                     job->link_properties, H5P_DEFAULT);
    free(value);
    return outcome;
}

static herr_t copy_link(hid_t root, const char *path, const H5L_info_t *link, void *context) {
    const merge *job = context;
    if (exists(job->to, path) || is_omitted(job, path)) return 0;
    if (link->type == H5L_TYPE_HARD)
        return H5Ocopy(root, path, job->to, path, job->copy_properties, job->link_properties);
    return copy_symbolic_link(job, path, link);
}

/* A reference is an address in its file. One that leads nowhere in the new file becomes null. */
static void redirect_reference(const merge *job, hid_t type, char *value) {
    H5R_type_t kind = H5Tequal(type, H5T_STD_REF_OBJ) > 0 ? H5R_OBJECT : H5R_DATASET_REGION;
    char path[PATH_MAX];
    bool named = H5Rget_name(job->from, kind, value, path, sizeof path) > 0;
    hid_t region =
        named && kind != H5R_OBJECT ? H5Rget_region(job->from, kind, value) : H5I_INVALID_HID;
    if (!named || H5Rcreate(value, job->to, path, kind, region) < 0)
        memset(value, 0, H5Tget_size(type));
    podsim_h5_drop(region);
}

static void redirect_references(const merge *job, hid_t type, size_t count, char *values) {
    if (H5Tdetect_class(type, H5T_REFERENCE) <= 0) return;
    H5T_class_t class = H5Tget_class(type);
    size_t bytes = H5Tget_size(type);
    int parts = class == H5T_COMPOUND ? H5Tget_nmembers(type) : 1;
    for (unsigned part = 0; (int)part < parts; part++) {
        hid_t inner = class == H5T_COMPOUND    ? H5Tget_member_type(type, part)
                      : class == H5T_REFERENCE ? H5I_INVALID_HID
                                               : H5Tget_super(type);
        for (char *value = values; value < values + count * bytes; value += bytes) {
            hvl_t sequence = {1, value};
            if (class == H5T_COMPOUND) sequence.p = value + H5Tget_member_offset(type, part);
            if (class == H5T_ARRAY) sequence.len = bytes / H5Tget_size(inner);
            if (class == H5T_VLEN) memcpy(&sequence, value, sizeof sequence);
            if (class == H5T_REFERENCE)
                redirect_reference(job, type, value);
            else
                redirect_references(job, inner, sequence.len, sequence.p);
        }
        podsim_h5_drop(inner);
    }
}

/* Between two attributes, or two datasets, of this type and space. */
static herr_t copy_values(const merge *job, hid_t from, hid_t to, hid_t type, hid_t space) {
    hssize_t count = H5Sget_simple_extent_npoints(space);
    if (count <= 0) return (herr_t)count;
    char *values = calloc((size_t)count, H5Tget_size(type));
    if (!values) return -1;
    bool is_attribute = H5Iget_type(from) == H5I_ATTR;
    herr_t outcome = is_attribute ? H5Aread(from, type, values)
                                  : H5Dread(from, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    if (outcome >= 0) {
        redirect_references(job, type, (size_t)count, values);
        outcome = is_attribute ? H5Awrite(to, type, values)
                               : H5Dwrite(to, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
        H5Dvlen_reclaim(type, space, H5P_DEFAULT, values);
    }
    free(values);
    return outcome;
}

typedef struct {
    const merge *job;
    hid_t object;
} destination;

static herr_t copy_attribute(hid_t object, const char *key, const H5A_info_t *info, void *context) {
    const destination *to = context;
    (void)info;
    if (H5Aexists(to->object, key) > 0) return 0;
    hid_t old = H5Aopen(object, key, H5P_DEFAULT), named_type = H5Aget_type(old);
    hid_t type = H5Tcopy(named_type), space = H5Aget_space(old),
          creation = H5Aget_create_plist(old);
    hid_t copy = H5Acreate2(to->object, key, type, space, creation, H5P_DEFAULT);
    herr_t outcome = copy < 0 ? -1 : copy_values(to->job, old, copy, type, space);
    const hid_t opened[] = {copy, creation, space, type, named_type, old};
    for (size_t i = 0; i < sizeof opened / sizeof *opened; i++) podsim_h5_drop(opened[i]);
    return outcome;
}

/* H5Ocopy leaves a dataset's references null. */
static herr_t copy_references(const merge *job, hid_t from, hid_t to) {
    if (H5Iget_type(from) != H5I_DATASET || H5Iget_type(to) != H5I_DATASET) return 0;
    hid_t type = H5Dget_type(to), space = H5Dget_space(to);
    herr_t outcome =
        H5Tdetect_class(type, H5T_REFERENCE) > 0 ? copy_values(job, from, to, type, space) : 0;
    podsim_h5_drop(type);
    podsim_h5_drop(space);
    return outcome;
}

static herr_t complete_object(const merge *job, const char *path) {
    hid_t old = H5Oopen(job->from, path, H5P_DEFAULT);
    destination to = {job, H5Oopen(job->to, path, H5P_DEFAULT)};
    herr_t outcome = H5Aiterate2(old, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, copy_attribute, &to);
    if (outcome >= 0) outcome = copy_references(job, old, to.object);
    podsim_h5_drop(old);
    podsim_h5_drop(to.object);
    return outcome;
}

static herr_t complete_link(hid_t root, const char *path, const H5L_info_t *link, void *context) {
    const merge *job = context;
    (void)root;
    return link->type == H5L_TYPE_HARD && exists(job->to, path) ? complete_object(job, path) : 0;
}

/* Attributes and references come second, once all that they can refer to is there. */
herr_t podsim_h5_merge(hid_t from, hid_t to, podsim_names omitted) {
    merge job = {from, to, omitted, H5Pcreate(H5P_LINK_CREATE), H5Pcreate(H5P_OBJECT_COPY)};
    H5Pset_char_encoding(job.link_properties, H5T_CSET_UTF8);
    H5Pset_create_intermediate_group(job.link_properties, true);
    H5Pset_copy_object(job.copy_properties, H5O_COPY_WITHOUT_ATTR_FLAG);
    herr_t outcome = H5Lvisit(from, H5_INDEX_NAME, H5_ITER_NATIVE, copy_link, &job);
    if (outcome >= 0) outcome = complete_object(&job, "/");
    if (outcome >= 0) outcome = H5Lvisit(from, H5_INDEX_NAME, H5_ITER_NATIVE, complete_link, &job);
    podsim_h5_drop(job.link_properties);
    podsim_h5_drop(job.copy_properties);
    return outcome;
}
