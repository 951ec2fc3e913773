/* Reading text and attributes. */
#include <podsim/internal/fail.h>

#include "sim/h5/file.h"
#include "sim/h5/heap.h"

/* A dataset or an attribute of text. */
typedef struct {
    const char *name;
    hid_t id, type;
    int64_t count;
} text_source;

static herr_t read_whole(const text_source *source, void *values) {
    if (H5Iget_type(source->id) == H5I_ATTR) return H5Aread(source->id, source->type, values);
    return H5Dread(source->id, source->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
}

static podsim_status load_variable(podsim_h5_file *file, const text_source *source,
                                   podsim_arena *arena, const char **items, podsim_error *err) {
    if (H5Iget_type(source->id) == H5I_ATTR && !podsim_h5_heap_is_sound(file->id, source->id))
        return PODSIM_FAIL(err, PODSIM_EIO, "%s: attribute '%s' is damaged", file->path,
                           source->name);
    if (read_whole(source, (void *)items) < 0)
        return podsim_h5_fail_damaged(file, source->name, err);
    for (int64_t i = 0; i < source->count; i++) {
        const char *lent = items[i];
        items[i] = lent ? podsim_arena_text(arena, lent) : "";
        H5free_memory((void *)lent);
    }
    return arena->failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

static podsim_status load_fixed(podsim_h5_file *file, const text_source *source,
                                podsim_arena *arena, const char **items, podsim_error *err) {
    size_t width = H5Tget_size(source->type);
    void *block;
    PODSIM_TRY(podsim_h5_alloc(file, source->name, source->count, width + 1, arena, &block, err));
    if (read_whole(source, block) < 0) return podsim_h5_fail_damaged(file, source->name, err);
    /* Moves the strings apart, starting with the last, to make room for their terminators. */
    for (size_t i = (size_t)source->count; i-- > 0;) {
        char *text = memmove((char *)block + i * (width + 1), (char *)block + i * width, width);
        text[width] = '\0';
        items[i] = text;
    }
    return PODSIM_OK;
}

static podsim_status load_texts(podsim_h5_file *file, const text_source *source,
                                podsim_arena *arena, const char **items, podsim_error *err) {
    if (H5Tget_class(source->type) != H5T_STRING)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: '%s' holds numbers; expected text", file->path,
                           source->name);
    if (H5Tis_variable_str(source->type) > 0) return load_variable(file, source, arena, items, err);
    return load_fixed(file, source, arena, items, err);
}

podsim_status podsim_h5_load_strings(podsim_h5_file *file, const char *name, podsim_arena *arena,
                                     podsim_h5_strings *out, podsim_error *err) {
    const podsim_h5_dataset *dataset;
    PODSIM_TRY(podsim_h5_dataset_find(file, name, &dataset, err));
    int64_t count = podsim_h5_shape_count(&dataset->info.shape);
    void *items;
    PODSIM_TRY(podsim_h5_alloc(file, name, count, sizeof *out->items, arena, &items, err));
    *out = (podsim_h5_strings){items, count};
    text_source source = {name, dataset->id, H5Dget_type(dataset->id), count};
    podsim_status status = load_texts(file, &source, arena, out->items, err);
    podsim_h5_drop(source.type);
    return status;
}

podsim_status podsim_h5_load_string(podsim_h5_file *file, const char *name, podsim_arena *arena,
                                    const char **text, podsim_error *err) {
    podsim_h5_strings texts;
    PODSIM_TRY(podsim_h5_load_strings(file, name, arena, &texts, err));
    if (texts.count != 1)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: '%s' must hold one text", file->path, name);
    *text = texts.items[0];
    return PODSIM_OK;
}

podsim_status podsim_h5_load_optional_string(podsim_h5_file *file, const char *name,
                                             podsim_arena *arena, const char **text,
                                             podsim_error *err) {
    if (!podsim_h5_has(file, name)) return PODSIM_OK;
    return podsim_h5_load_string(file, name, arena, text, err);
}

/* An attribute of one value. The caller drops *out, on failure too. */
static podsim_status open_attribute(podsim_h5_file *file, const char *object, const char *key,
                                    hid_t *out, podsim_error *err) {
    *out = H5I_INVALID_HID;
    if (!podsim_h5_has_attribute(file, object, key))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: '%s' has no attribute '%s'", file->path, object,
                           key);
    *out = H5Aopen_by_name(file->id, object, key, H5P_DEFAULT, H5P_DEFAULT);
    if (*out < 0) return podsim_h5_fail_damaged(file, key, err);
    if (podsim_h5_attribute_is_single(*out)) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: attribute '%s' must hold one value", file->path,
                       key);
}

podsim_status podsim_h5_get_string(podsim_h5_file *file, const char *object, const char *key,
                                   podsim_arena *arena, const char **text, podsim_error *err) {
    text_source source = {.name = key, .type = H5I_INVALID_HID, .count = 1};
    podsim_status status = open_attribute(file, object, key, &source.id, err);
    if (!status) {
        source.type = H5Aget_type(source.id);
        status = load_texts(file, &source, arena, text, err);
    }
    podsim_h5_drop(source.type);
    podsim_h5_drop(source.id);
    return status;
}

podsim_status podsim_h5_get_int(podsim_h5_file *file, const char *object, const char *key,
                                int64_t *value, podsim_error *err) {
    hid_t attribute;
    podsim_status status = open_attribute(file, object, key, &attribute, err);
    if (!status && H5Aread(attribute, H5T_NATIVE_INT64, value) < 0)
        status =
            PODSIM_FAIL(err, PODSIM_EINPUT, "%s: attribute '%s' must be a number", file->path, key);
    podsim_h5_drop(attribute);
    return status;
}
