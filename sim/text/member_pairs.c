#include "sim/text/member_pairs.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>

#include <podsim/internal/fail.h>

static const char between_pairs[] = " \t\n,;()[]{}", within_pair[] = " \t,:";

static bool read_member(const char **cursor, const char *separators, int32_t *member) {
    if (!isdigit((unsigned char)**cursor)) return false;
    char *end;
    long long number = strtoll(*cursor, &end, 10);
    *member = (int32_t)PODSIM_MIN(number, INT32_MAX);
    *cursor = end + strspn(end, separators);
    return true;
}

podsim_status podsim_member_pairs_parse(const char *text, podsim_arena *arena, int32_t **pairs,
                                        int32_t *count, podsim_error *err) {
    int32_t *pair = *pairs = PODSIM_NEW(arena, int32_t, (int64_t)strlen(text) + 2);
    if (!pair) return PODSIM_OUT_OF_MEMORY(err);
    const char *cursor = text + strspn(text, between_pairs);
    for (*count = 0; *cursor || *count == 0; ++*count, pair += 2) {
        const char *start = cursor;
        if (!read_member(&cursor, within_pair, &pair[0]) ||
            !read_member(&cursor, between_pairs, &pair[1]))
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "'%.40s' is not a source and a target; write pairs as in 0:1,1:2",
                               start);
    }
    return PODSIM_OK;
}
