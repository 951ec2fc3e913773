/* Looking up a name in a registry. Not installed. */
#pragma once

#include <stddef.h>
#include <string.h>

#include <podsim/internal/fail.h>
#include <podsim/internal/integer.h>
#include <podsim/internal/text.h>

/* Names that lie `stride_bytes` apart: an array of strings, or one field of a table's rows. */
typedef struct {
    const char *const *first;
    size_t count, stride_bytes;
} podsim_names;

#define PODSIM_NAMES(array) ((podsim_names){(array), PODSIM_COUNT_OF(array), sizeof *(array)})
#define PODSIM_ROW_NAMES(rows, count) ((podsim_names){&(rows)->name, (count), sizeof *(rows)})

static inline const char *podsim_names_at(podsim_names names, size_t index) {
    return *(const char *const *)((const char *)names.first + index * names.stride_bytes);
}

typedef struct {
    char text[512];
} podsim_name_list;

static inline podsim_name_list podsim_names_join(podsim_names names, const char *separator) {
    podsim_name_list list = {""};
    for (size_t i = 0; i < names.count; i++)
        PODSIM_APPEND_TEXT(list.text, "%s%s", i ? separator : "", podsim_names_at(names, i));
    return list;
}

static inline podsim_name_list podsim_names_list(podsim_names names) {
    return podsim_names_join(names, ", ");
}

/* Sets *index, or refuses with the valid names. `what` reads as in "unknown device policy". */
static inline podsim_status podsim_names_find(podsim_names names, const char *what,
                                              const char *name, int *index, podsim_error *err) {
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(podsim_names_at(names, i), name) == 0) {
            *index = (int)i;
            return PODSIM_OK;
        }
    return PODSIM_FAIL(err, PODSIM_EINPUT, "unknown %s '%.100s'; use one of: %s", what, name,
                       podsim_names_list(names).text);
}
