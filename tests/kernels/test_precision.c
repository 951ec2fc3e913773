#include <podsim/kernels.h>
#include <podsim/precision.h>

#include "tests/support/check.h"

static const podsim_policy policies[] = {
    {"float16", PODSIM_FLOAT16, PODSIM_FLOAT16, false, false},
    {"bfloat16", PODSIM_BFLOAT16, PODSIM_BFLOAT16, false, false},
    {"float32", PODSIM_FLOAT32, PODSIM_FLOAT32, false, false},
    {"float64", PODSIM_FLOAT64, PODSIM_FLOAT64, false, false},
    {"mixed_float16", PODSIM_FLOAT16, PODSIM_FLOAT32, false, true},
    {"mixed_bfloat16", PODSIM_BFLOAT16, PODSIM_FLOAT32, false, false},
};

static void test_a_named_policy_ignores_its_input(void **state) {
    (void)state;
    podsim_error err;
    for (size_t i = 0; i < PODSIM_COUNT_OF(policies); i++) {
        podsim_policy policy;
        assert_ok(podsim_policy_parse(policies[i].name, &policy, &err));
        policy = podsim_policy_resolve(policy, PODSIM_FLOAT64);
        assert_int_equal(policy.compute, policies[i].compute);
        assert_int_equal(policy.variable, policies[i].variable);
        assert_int_equal(policy.scales_loss, policies[i].scales_loss);
    }
}

static void test_infer_follows_a_floating_input(void **state) {
    (void)state;
    podsim_error err;
    podsim_policy infer;
    assert_ok(podsim_policy_parse("_infer", &infer, &err));
    assert_string_equal(podsim_policy_resolve(infer, PODSIM_BFLOAT16).name, "bfloat16");
    assert_string_equal(podsim_policy_resolve(infer, PODSIM_FLOAT64).name, "float64");
    assert_string_equal(podsim_policy_resolve(infer, PODSIM_UINT8).name, "float32");
}

static void test_the_global_policy_follows_floatx_until_set(void **state) {
    (void)state;
    podsim_error err;
    assert_string_equal(podsim_global_policy_get().name, "float32");
    assert_ok(podsim_floatx_set("float64", &err));
    assert_string_equal(podsim_global_policy_get().name, "float64");
    assert_ok(podsim_global_policy_set("mixed_bfloat16", &err));
    assert_ok(podsim_floatx_set("float32", &err));
    assert_string_equal(podsim_global_policy_get().name, "mixed_bfloat16");
    assert_ok(podsim_global_policy_set(NULL, &err));
    assert_string_equal(podsim_global_policy_get().name, "float32");
}

static void test_wrong_names_list_the_right_ones_and_change_nothing(void **state) {
    (void)state;
    podsim_error err;
    podsim_isa isa;
    const podsim_loss *loss;
    assert_refused(podsim_global_policy_set("mixed_float32", &err), "mixed_bfloat16, _infer");
    assert_refused(podsim_floatx_set("int32", &err), "float16, bfloat16, float32, float64");
    assert_refused(podsim_floatx_set("mixed_float16", &err), "unknown floating type");
    assert_refused(podsim_isa_parse("sse2", &isa, &err), "baseline, avx2, avx512");
    assert_refused(podsim_isa_set(podsim_isa_best() + 1, &err), "widest");
    assert_refused(podsim_loss_find("hinge", &loss, &err), "sigmoid_cross_entropy_with_logits");
    assert_string_equal(podsim_global_policy_get().name, "float32");
    assert_int_equal(podsim_isa_get(), podsim_isa_best());
}

static void test_loss_scale(void **state) {
    (void)state;
    podsim_loss_scale scale = podsim_loss_scale_initial();
    for (int step = 0; step < 1999; step++) podsim_loss_scale_update(&scale, true);
    assert_true(scale.scale == 32768);
    podsim_loss_scale_update(&scale, false);
    for (int step = 0; step < 1999; step++) podsim_loss_scale_update(&scale, true);
    assert_true(scale.scale == 16384);
    podsim_loss_scale_update(&scale, true);
    assert_true(scale.scale == 32768 && scale.good_steps == 0);
    for (int step = 0; step < 40; step++) podsim_loss_scale_update(&scale, false);
    assert_true(scale.scale == 1);
    scale.growth_steps = 1;
    for (int step = 0; step < 200; step++) podsim_loss_scale_update(&scale, true);
    assert_true(scale.scale == 0x1p127);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_named_policy_ignores_its_input),
        cmocka_unit_test(test_infer_follows_a_floating_input),
        cmocka_unit_test(test_the_global_policy_follows_floatx_until_set),
        cmocka_unit_test(test_wrong_names_list_the_right_ones_and_change_nothing),
        cmocka_unit_test(test_loss_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
