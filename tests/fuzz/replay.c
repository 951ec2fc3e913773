/* In place of libFuzzer: gives a target each file on the command line, and each of its prefixes. */
#include "tests/fuzz/fuzz.h"

#include "sim/text/file.h"

enum { MAX_INPUT_BYTES = 1 << 20, MAX_PREFIXES = 256 };

int main(int argc, char **argv) {
    fuzz_require(argc > 1);
    for (int i = 1; i < argc; i++) {
        podsim_arena arena = {0};
        podsim_file_content input;
        podsim_error err;
        puts(argv[i]);
        fflush(stdout);
        fuzz_require(podsim_file_read(argv[i], MAX_INPUT_BYTES, &arena, &input, &err) == PODSIM_OK);
        for (size_t cut = 0; cut <= PODSIM_MIN(input.length, MAX_PREFIXES); cut++)
            LLVMFuzzerTestOneInput((const uint8_t *)input.bytes, input.length - cut);
        podsim_arena_release(arena);
    }
    return 0;
}
