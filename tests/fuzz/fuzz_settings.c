/* The input is a YAML file, then any number of overrides KEY=VALUE, each after a NUL. Whatever is
 * accepted must survive being written out and read back. */
#include "tests/fuzz/fuzz.h"

#include "sim/config/config.h"

static podsim_status apply_input(podsim_config *config, char *text, size_t size,
                                 podsim_error *err) {
    PODSIM_TRY(podsim_config_read(config, "/nowhere/fuzz.yaml", text, strlen(text), err));
    for (char *key = text + strlen(text) + 1, *next; key < text + size; key = next) {
        next = key + strlen(key) + 1;
        char *value = strchrnul(key, '=');
        if (*value) *value++ = '\0';
        PODSIM_TRY(podsim_config_set(config, key, value, "--set", err));
    }
    return PODSIM_OK;
}

static void require_round_trip(const podsim_config *config) {
    podsim_arena arena = {0};
    podsim_config *again;
    podsim_config_changes changes;
    podsim_error err;
    char *yaml;
    fuzz_require(podsim_config_write(config, &yaml, &err) == PODSIM_OK);
    fuzz_require(podsim_config_create(&again, &err) == PODSIM_OK);
    fuzz_require(podsim_config_read(again, "again.yaml", yaml, strlen(yaml), &err) == PODSIM_OK);
    fuzz_require(podsim_config_compare(config, again, &arena, &changes, &err) == PODSIM_OK);
    fuzz_require(changes.count == 0);
    podsim_config_destroy(again);
    podsim_arena_release(arena);
    free(yaml);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    podsim_config *config;
    podsim_error err;
    char *text = calloc(size + 1, 1);
    fuzz_require(text && podsim_config_create(&config, &err) == PODSIM_OK);
    memcpy(text, data, size);
    podsim_status status = apply_input(config, text, size, &err);
    fuzz_require(status == PODSIM_OK || status == PODSIM_EINPUT);
    if (status == PODSIM_OK) require_round_trip(config);
    podsim_config_destroy(config);
    free(text);
    return 0;
}
