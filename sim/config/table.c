#include "sim/config/table.h"

#include "sim/config/unknown.h"
#include "sim/text/affix.h"

/* X(name) stands for podsim_name_section, defined in sections/name.c. */
#define SECTIONS(X)                                                                                \
    X(pod)                                                                                         \
    X(chip)                                                                                        \
    X(assignment)                                                                                  \
    X(mesh)                                                                                        \
    X(collectives)                                                                                 \
    X(precision)                                                                                   \
    X(data)                                                                                        \
    X(model)                                                                                       \
    X(optimizer)                                                                                   \
    X(run)                                                                                         \
    X(op)                                                                                          \
    X(workload)                                                                                    \
    X(transformer)                                                                                 \
    X(sweep)

#define DECLARE(name) extern const podsim_section podsim_##name##_section;
#define ROW(name) &podsim_##name##_section,

SECTIONS(DECLARE)
const podsim_section *const podsim_sections[] = {SECTIONS(ROW) NULL};

const podsim_setting *podsim_setting_at(size_t index) {
    for (const podsim_section *const *section = podsim_sections; *section; section++) {
        if (index < (*section)->settings.count) return &(*section)->settings.rows[index];
        index -= (*section)->settings.count;
    }
    return NULL;
}

static const char *key_after(const char *key, const char *outer, size_t length) {
    if (strncmp(key, outer, length) != 0) return NULL;
    if (key[length] == '\0') return key + length;
    return key[length] == '.' && key[length + 1] ? key + length + 1 : NULL;
}

const char *podsim_key_within(const char *key, const char *outer) {
    if (!*outer) return key;
    return *key == *outer ? key_after(key, outer, strlen(outer)) : NULL;
}

static const podsim_setting *find_among(podsim_settings settings, const char *key) {
    for (const podsim_setting *row = settings.rows; row < settings.rows + settings.count; row++) {
        const char *rest = key_after(key, row->key, strlen(row->key));
        if (!rest) continue;
        const char *record_key = row->records ? strchr(rest, '.') : NULL;
        return record_key ? find_among(row->records->settings, record_key + 1) : row;
    }
    return NULL;
}

const podsim_setting *podsim_setting_find(const char *key) {
    const podsim_setting *row = NULL;
    for (const podsim_section *const *section = podsim_sections; *section && !row; section++)
        row = find_among((*section)->settings, key);
    return row;
}

bool podsim_key_is_among(const char *key, const char *outers) {
    if (!outers) return false;
    while (*(outers += strspn(outers, " "))) {
        size_t length = strcspn(outers, " ");
        if (key_after(key, outers, length)) return true;
        outers += length;
    }
    return false;
}

static const char *last_word(const char *key) {
    return strrchr(key, '.') ? strrchr(key, '.') + 1 : key;
}

/* The length of the longest section, with its dot, that the key starts with. */
static size_t known_prefix(const char *key) {
    size_t known = 0;
    const podsim_setting *row;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++)
        for (size_t at = 0; key[at] && key[at] == row->key[at]; at++)
            if (key[at] == '.') known = PODSIM_MAX(known, at + 1);
    return known;
}

/* The row, in any section, whose last word is nearest to the key's; or NULL. */
static const podsim_setting *nearest_anywhere(const char *key, int *distance) {
    podsim_nearest nearest = {.word = last_word(key)};
    const podsim_setting *row;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++)
        podsim_nearest_offer(&nearest, last_word(row->key));
    *distance = nearest.distance;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++)
        if (strcmp(last_word(row->key), nearest.best) == 0) break;
    return row;
}

/* A key is either misspelt, and so near another of its section, or in the wrong section. */
void podsim_key_refuse(const char *key, podsim_error *err) {
    size_t known = known_prefix(key);
    podsim_unknown_key unknown = {.nearest.word = key};
    podsim_nearest sibling = {.word = key + known};
    const podsim_setting *row;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++) {
        if (strncmp(row->key, key, known) != 0) continue;
        char child[sizeof sibling.best];
        const char *rest = row->key + known;
        snprintf(child, sizeof child, "%.*s", (int)strcspn(rest, "."), rest);
        podsim_unknown_key_list(&unknown, child, strlen(child));
        podsim_nearest_offer(&sibling, strchr(sibling.word, '.') ? rest : child);
    }
    int distance;
    const podsim_setting *elsewhere = nearest_anywhere(key, &distance);
    char *best = unknown.nearest.best, holder[sizeof sibling.best] = "the top level";
    bool is_misplaced =
        elsewhere && distance == 0 && sibling.distance > 2 && !strstr(sibling.best, sibling.word);
    if (*sibling.best && !is_misplaced)
        snprintf(best, sizeof sibling.best, "%.*s%.80s", (int)known, key, sibling.best);
    else if (elsewhere && (distance <= 1 || known == 0))
        snprintf(best, sizeof sibling.best, "%s", elsewhere->key);
    if (known) snprintf(holder, sizeof holder, "%.*s", (int)known - 1, key);
    podsim_unknown_key_refuse(&unknown, holder, err);
}

/* Whether the word that ends at `end` is a flag, as in "--vary model.group_size=2,4". */
static bool follows_flag(const char *message, const char *end) {
    while (end > message && end[-1] != ' ') end--;
    return podsim_starts_with(end, "--");
}

void podsim_error_name_flags(podsim_error *err) {
    const podsim_setting *row;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++) {
        if (!strchr(row->key, '.')) continue; /* "seed=3.h5" may be a file's name. */
        char key[sizeof err->setting], rest[sizeof err->message];
        size_t length = (size_t)snprintf(key, sizeof key, " %s=", row->key);
        for (char *at = err->message; (at = strstr(at, key)); at++) {
            if (follows_flag(err->message, at)) continue;
            snprintf(rest, sizeof rest, "%s", at + (row->flag ? length : 1));
            *at = '\0';
            PODSIM_APPEND_TEXT(err->message, " --%s %s", row->flag ? row->flag : "set", rest);
        }
    }
}
