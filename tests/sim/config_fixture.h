/* A cmocka fixture whose state is a podsim_config of defaults. */
#pragma once

#include "tests/support/check.h"

#include "sim/config/config.h"

static inline int config_setup(void **state) {
    podsim_error err;
    return podsim_config_create((podsim_config **)state, &err) != PODSIM_OK;
}

static inline int config_teardown(void **state) {
    podsim_config_destroy(*state);
    return 0;
}

#define config_test(test) cmocka_unit_test_setup_teardown(test, config_setup, config_teardown)

/* As if from the file /nowhere/a.yaml. */
static inline podsim_status config_read(podsim_config *config, const char *yaml,
                                        podsim_error *err) {
    return podsim_config_read(config, "/nowhere/a.yaml", yaml, strlen(yaml), err);
}
