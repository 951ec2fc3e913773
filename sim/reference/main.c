/* podsim-reference PAGE [FILE] writes one generated document. It is a tool of the build. */
#include <stdlib.h>

#include <podsim/internal/names.h>

#include "sim/reference/pages.h"

static const struct {
    const char *name;
    void (*print)(FILE *out);
} pages[] = {
    {"settings", podsim_reference_settings},
    {"commands", podsim_reference_commands},
    {"man", podsim_reference_man_page},
    {"completion", podsim_reference_completion},
};

int main(int argc, char **argv) {
    podsim_error err;
    int page;
    if (podsim_names_find(PODSIM_ROW_NAMES(pages, PODSIM_COUNT_OF(pages)), "page",
                          argc > 1 ? argv[1] : "", &page, &err)) {
        fprintf(stderr, "podsim-reference: %s\n", err.message);
        return EXIT_FAILURE;
    }
    FILE *out = argc > 2 ? fopen(argv[2], "we") : stdout;
    if (out) pages[page].print(out);
    if (out && fclose(out) == 0) return EXIT_SUCCESS;
    perror("podsim-reference");
    return EXIT_FAILURE;
}
