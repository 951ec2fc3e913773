#include "sim/text/nearest.h"

#include <ctype.h>
#include <stdbool.h>

#include <podsim/internal/text.h>

enum { MIN_PART_BYTES = 4, MAX_WORD_BYTES = sizeof((podsim_nearest *)0)->best };

static bool is_same(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b) ||
           ((a == '-' || a == '_') && (b == '-' || b == '_'));
}

/* Insertions, deletions, substitutions and swaps of neighbours that turn a into b. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int rows[3][MAX_WORD_BYTES] = {{0}};
    for (int i = 0; i <= a_length; i++) {
        int *row = rows[i % 3];
        const int *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            int gap = PODSIM_MIN(above[j], row[j - 1]) + 1;
            int substitution = above[j - 1] + !is_same(a[i - 1], b[j - 1]);
            row[j] = PODSIM_MIN(gap, substitution);
            if (i > 1 && j > 1 && is_same(a[i - 1], b[j - 2]) && is_same(a[i - 2], b[j - 1]))
                row[j] = PODSIM_MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

/* Whether the text contains one of the name's longer words: global_batch, of batch_size. */
static bool has_part_of(const char *text, const char *name) {
    while (*(name += strspn(name, "_-"))) {
        size_t length = strcspn(name, "_-");
        if (length >= MIN_PART_BYTES && memmem(text, strlen(text), name, length)) return true;
        name += length;
    }
    return false;
}

/* As lr is of learning_rate. */
static bool are_initials(const char *letters, const char *name) {
    for (; *name && *letters == *name; letters++) {
        name += strcspn(name, "_-");
        name += *name != '\0';
    }
    return !*letters && !*name;
}

void podsim_nearest_offer(podsim_nearest *nearest, const char *candidate) {
    int length = (int)strnlen(nearest->word, MAX_WORD_BYTES);
    int candidate_length = (int)strnlen(candidate, MAX_WORD_BYTES);
    if (length == MAX_WORD_BYTES || candidate_length == MAX_WORD_BYTES) return;
    int distance = edit_distance(nearest->word, length, candidate, candidate_length);
    bool is_plausible = distance <= (length + 1) / 3 || has_part_of(candidate, nearest->word) ||
                        has_part_of(nearest->word, candidate) ||
                        are_initials(nearest->word, candidate);
    if (!is_plausible || (*nearest->best && distance >= nearest->distance)) return;
    memcpy(nearest->best, candidate, (size_t)candidate_length + 1);
    nearest->distance = distance;
}

podsim_status podsim_names_choose(podsim_names names, const char *what, const char *name,
                                  int *index, podsim_error *err) {
    if (podsim_names_find(names, what, name, index, err) == PODSIM_OK) return PODSIM_OK;
    podsim_nearest nearest = {.word = name};
    for (size_t i = 0; i < names.count; i++)
        podsim_nearest_offer(&nearest, podsim_names_at(names, i));
    if (*nearest.best) PODSIM_APPEND_TEXT(err->message, " (did you mean '%s'?)", nearest.best);
    return PODSIM_EINPUT;
}
