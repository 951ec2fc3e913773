#include "tests/support/check.h"

#include <pthread.h>

#include <podsim/device.h>

static void names_are_exact(void **state) {
    (void)state;
    podsim_error err;
    podsim_device_policy parsed;
    for (podsim_device_policy policy = 0; policy <= PODSIM_DEVICE_SILENT_FOR_INT32; policy++) {
        assert_ok(podsim_device_policy_parse(podsim_device_policy_name(policy), &parsed, &err));
        assert_int_equal(parsed, policy);
    }
    assert_refused(podsim_device_policy_set("Warn", &err),
                   "silent, warn, explicit, silent_for_int32");
    assert_int_equal(podsim_device_policy_get(), PODSIM_DEVICE_SILENT);
}

static void *look_then_change(void *seen) {
    podsim_error err;
    *(podsim_device_policy *)seen = podsim_device_policy_get();
    podsim_device_policy_set("warn", &err);
    return NULL;
}

static void each_thread_has_its_own_policy(void **state) {
    (void)state;
    podsim_error err;
    podsim_device_policy seen;
    pthread_t thread;
    assert_ok(podsim_device_policy_set("explicit", &err));
    assert_int_equal(pthread_create(&thread, NULL, look_then_change, &seen), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(seen, PODSIM_DEVICE_SILENT);
    assert_int_equal(podsim_device_policy_get(), PODSIM_DEVICE_EXPLICIT);
    assert_ok(podsim_device_policy_set(NULL, &err));
    assert_int_equal(podsim_device_policy_get(), PODSIM_DEVICE_SILENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_are_exact),
                                       cmocka_unit_test(each_thread_has_its_own_policy)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
