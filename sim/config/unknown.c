#include "sim/config/unknown.h"

#include <podsim/internal/text.h>

void podsim_unknown_key_list(podsim_unknown_key *unknown, const char *name, size_t length) {
    char entry[80];
    snprintf(entry, sizeof entry, " %.*s,", (int)length, name);
    if (strstr(unknown->valid, entry)) return;
    PODSIM_APPEND_TEXT(unknown->valid, "%s", entry);
}

void podsim_unknown_key_refuse(const podsim_unknown_key *unknown, const char *holder,
                               podsim_error *err) {
    const char *key = unknown->nearest.word, *best = unknown->nearest.best;
    int listed = (int)strlen(unknown->valid) - 1; /* Without the last comma. */
    if (strpbrk(key, ":="))
        podsim_error_set(err, PODSIM_EINPUT, "",
                         "unknown key '%.100s'; write a colon and a space between key and value",
                         key);
    else if (*best)
        podsim_error_set(err, PODSIM_EINPUT, "", "unknown key '%.100s'; did you mean '%s'?", key,
                         best);
    else
        podsim_error_set(err, PODSIM_EINPUT, "", "unknown key '%.100s'; the keys of %s are:%.*s",
                         key, holder, listed, unknown->valid);
}
