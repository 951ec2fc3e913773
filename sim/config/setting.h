/* A row of the table of settings. The table drives reading, flags, validation, the copy stored in
 * results, comparison and the reference page, so a new setting is one field and one row. */
#pragma once

#include <math.h>

#include <podsim/internal/names.h>

#include "sim/config/node.h"
#include "sim/text/units.h"

/* A setting with no default holds this until it is given; a double holds NaN, a pointer NULL. */
enum { PODSIM_UNSET = -1 };

/* `items` is NULL while the setting is unset, and never for a list that was given empty. */
#define PODSIM_ARRAY(type)                                                                         \
    struct {                                                                                       \
        const type *items; /* NOLINT(bugprone-macro-parentheses): a type takes none. */            \
        int32_t count;                                                                             \
    }

typedef struct {
    const char *const *items;
    int32_t count;
} podsim_texts;
typedef PODSIM_ARRAY(double) podsim_reals;

/* A list of integers, or a rectangular list of such lists. */
typedef struct {
    const int32_t *items; /* Row-major. */
    int32_t count;        /* Of the outermost list. */
    int32_t inner[2];     /* Lengths of the lists inside it, as far as the row's rank goes. */
} podsim_ints;

/* Follows from the C type of the field. */
typedef enum {
    PODSIM_SETTING_BOOL,
    PODSIM_SETTING_INT32, /* An enum too. */
    PODSIM_SETTING_INT64,
    PODSIM_SETTING_REAL,
    PODSIM_SETTING_TEXT,
    PODSIM_SETTING_INTS,
    PODSIM_SETTING_REALS,
    PODSIM_SETTING_TEXTS,
    PODSIM_SETTING_TREE,   /* A `const podsim_node *`, which its user interprets. */
    PODSIM_SETTING_RECORDS /* A PODSIM_ARRAY of structs that have a table of their own. */
} podsim_setting_kind;

typedef struct {
    double low, high; /* Both 0 for no bounds. */
    bool excludes_low, excludes_high;
} podsim_bounds;

/* A name for one value of a number, such as "all". */
typedef struct {
    const char *name;
    double value;
} podsim_alias;

typedef struct podsim_record_table podsim_record_table;

typedef struct {
    const char *key; /* PODSIM_FIELD sets these three. */
    size_t offset;
    podsim_setting_kind kind;

    const char *help;    /* Sentences. Without `initial`, says what holds if it is not given. */
    const char *initial; /* The default, as YAML. */
    const char *flag;    /* Without its dashes. For a list of texts or of lists it may repeat. */
    const char *metavar; /* The flag's value in --help, such as "FILE". */

    podsim_unit unit;
    podsim_bounds bounds;        /* Of a number, or of each number of a list. */
    const podsim_alias *aliases; /* Ends with a zeroed entry. */
    /* The valid names. A text field holds the name; an integer or an enum holds its index. */
    podsim_names (*choices)(void);
    /* Any further check of a value as it was written. Its message need not name the key. */
    podsim_status (*check)(const podsim_node *value, podsim_error *err);
    int rank;                           /* Of podsim_ints, if 2 or 3. */
    const podsim_record_table *records; /* Of PODSIM_SETTING_RECORDS. */

    /* Keys or sections, separated by spaces, that say the same thing another way. One file may not
     * give both, and the command line's replaces the file's. One side's mention is enough. */
    const char *alternatives;
    bool is_path;     /* Made absolute as it is read. */
    bool joins;       /* A text that may be written as a list: [x, y] for "x,y". */
    bool takes_pairs; /* A map that may be written as a text: "a=1,b=2" for {a: 1, b: 2}. */
    bool is_required; /* In a record. */
    bool is_inert;    /* Changes no value that a run computes, so a resumed run may change it. */
} podsim_setting;

typedef struct {
    const podsim_setting *rows;
    size_t count;
} podsim_settings;

/* The keys of each item of a list, such as a layer. An item written as a bare word gives the first
 * key alone. An item can be addressed by its index, or by its `name` if that is a key. */
struct podsim_record_table {
    const char *noun; /* "layer" */
    podsim_settings settings;
    size_t record_bytes;
    int32_t max_count;
    /* Optional. Whether a record takes this key; only the record's first key has been read. */
    bool (*takes)(const void *record, const char *key);
};

/* clang-format off */
/* Starts a row, whose key is the field's path in the struct. */
#define PODSIM_FIELD(type, field) .key = #field, PODSIM_FIELD_AT(type, field)
/* The same for a row that spells its own `.key`. */
#define PODSIM_FIELD_AT(type, field)                                                               \
    .offset = offsetof(type, field),                                                               \
    .kind = _Generic(((type *)0)->field, /* NOLINT(bugprone-macro-parentheses) */                  \
                     bool: PODSIM_SETTING_BOOL,                                                    \
                     int32_t: PODSIM_SETTING_INT32,                                                \
                     uint32_t: PODSIM_SETTING_INT32,                                               \
                     int64_t: PODSIM_SETTING_INT64,                                                \
                     double: PODSIM_SETTING_REAL,                                                  \
                     const char *: PODSIM_SETTING_TEXT,                                            \
                     podsim_ints: PODSIM_SETTING_INTS,                                             \
                     podsim_reals: PODSIM_SETTING_REALS,                                           \
                     podsim_texts: PODSIM_SETTING_TEXTS,                                           \
                     const podsim_node *: PODSIM_SETTING_TREE,                                     \
                     default: PODSIM_SETTING_RECORDS)

#define PODSIM_BETWEEN(from, to) .bounds = {.low = (from), .high = (to)}
#define PODSIM_AT_LEAST(from)    .bounds = {.low = (from), .high = INFINITY}
#define PODSIM_POSITIVE          .bounds = {.high = INFINITY, .excludes_low = true}
#define PODSIM_FRACTION          .bounds = {.high = 1, .excludes_low = true}
#define PODSIM_BELOW_ONE         .bounds = {.high = 1, .excludes_high = true}
#define PODSIM_ALIASES(...)      .aliases = (const podsim_alias[]){__VA_ARGS__, {0}}
#define PODSIM_SETTINGS(rows)    {(rows), PODSIM_COUNT_OF(rows)}
/* clang-format on */
