/* cmocka fixtures that run a test in an empty folder of its own. */
#pragma once

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static inline int scratch_enter(void **state) {
    (void)state;
    char folder[] = "scratch-XXXXXX";
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static inline int scratch_remove(const char *path, const struct stat *facts, int kind,
                                 struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static inline int scratch_leave(void **state) {
    (void)state;
    char folder[4096];
    if (!getcwd(folder, sizeof folder) || chdir("..")) return -1;
    return nftw(folder, scratch_remove, 8, FTW_DEPTH | FTW_PHYS);
}

#define scratch_test(function)                                                                     \
    cmocka_unit_test_setup_teardown(function, scratch_enter, scratch_leave)
