#include "sim/hlo/source.h"

#include <podsim/internal/integer.h>
#include <podsim/internal/text.h>

#include "sim/text/affix.h"

enum { MOST_FILE_BYTES = 40 };

podsim_hlo_name podsim_hlo_printable(podsim_hlo_text text) {
    podsim_hlo_name name = {""};
    for (int32_t i = 0; i < text.length && i < (int32_t)sizeof name.text - 1; i++)
        name.text[i] = (char)(text.at[i] >= ' ' && text.at[i] <= '~' ? text.at[i] : '?');
    return name;
}

static podsim_hlo_text after(podsim_hlo_text text, const char *slash) {
    return slash ? (podsim_hlo_text){slash + 1, (int32_t)(text.at + text.length - slash - 1)}
                 : text;
}

static bool is_wrapper(const char *scope) {
    static const char *const wrappers[] = {"jit(", "pjit(", "while/", "body/", "closed_call/"};
    for (size_t i = 0; i < PODSIM_COUNT_OF(wrappers); i++)
        if (podsim_starts_with(scope, wrappers[i])) return true;
    return false;
}

/* Leaves out the scopes that JAX wraps round everything, and then the middle of a long name. */
static podsim_hlo_name shorten(podsim_hlo_text path) {
    enum { HEAD = 24, TAIL = 63 };
    char kept[1024] = "";
    for (const char *slash; (slash = memchr(path.at, '/', (size_t)path.length));
         path = after(path, slash))
        if (!is_wrapper(path.at))
            PODSIM_APPEND_TEXT(kept, "%.*s", (int)(slash + 1 - path.at), path.at);
    PODSIM_APPEND_TEXT(kept, "%.*s", (int)path.length, path.at);
    size_t length = strlen(kept);
    if (length > HEAD + 3 + TAIL)
        memmove((char *)memset(kept + HEAD, '.', 3) + 3, kept + length - TAIL, TAIL + 1);
    return podsim_hlo_printable((podsim_hlo_text){kept, (int32_t)strlen(kept)});
}

/* Of a row that counts from 1; or -1. */
static int64_t row_index(double number, int64_t count) {
    return number >= 1 && number <= (double)count ? (int64_t)number - 1 : -1;
}

static podsim_hlo_text find_file(const podsim_hlo_module *module, podsim_hlo_text metadata,
                                 double *line) {
    double number = 0;
    podsim_hlo_number(podsim_hlo_field(metadata, "stack_frame_id"), &number);
    int64_t frame = row_index(number, module->frames.count);
    int64_t place =
        frame < 0 ? -1 : row_index(module->frames.items[frame], module->locations.count);
    int64_t file =
        place < 0 ? -1 : row_index(module->locations.items[place].file, module->files.count);
    if (file < 0) {
        podsim_hlo_number(podsim_hlo_field(metadata, "source_line"), line);
        return podsim_hlo_field(metadata, "source_file");
    }
    *line = module->locations.items[place].line;
    return module->files.items[file];
}

podsim_hlo_name podsim_hlo_source_name(const podsim_hlo_module *module,
                                       const podsim_hlo_instruction *instruction) {
    podsim_hlo_text metadata = podsim_hlo_get(module, instruction, PODSIM_HLO_metadata);
    podsim_hlo_text path = podsim_hlo_field(metadata, "op_name");
    podsim_hlo_name name = path.length ? shorten(path) : podsim_hlo_printable(instruction->name);
    double line = 0;
    podsim_hlo_text file = find_file(module, metadata, &line);
    if (file.length) {
        file = after(file, memrchr(file.at, '/', (size_t)file.length));
        PODSIM_APPEND_TEXT(name.text, " (%.*s:%.0f)", MOST_FILE_BYTES,
                           podsim_hlo_printable(file).text, line);
    }
    return name;
}
