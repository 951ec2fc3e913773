#include <math.h>

#include "kernels/array.h"
#include "kernels/names.h"
#include "kernels/optimizer.h"
#include "tests/support/builds.h"

enum { COUNT = 37 };

static podsim_update draw_update(test_build *b) {
    podsim_update u = {.learning_rate = 0.125,
                       .momentum = 0.9,
                       .beta_1 = 0.8,
                       .beta_2 = 0.95,
                       .epsilon = 1e-2,
                       .trust = 0.75,
                       .value_norm = 2,
                       .gradient_norm = 2560,
                       .step = 5,
                       .gradient_scale = 0x1p-10,
                       .weight_decay = 0.25,
                       .dtype = b->carrier,
                       .count = COUNT};
    u.gradient = test_input(b, COUNT, -1024, 1024);
    u.values = test_input(b, COUNT, -1, 1);
    u.new_values = test_output(b, COUNT);
    for (int slot = 0; slot < PODSIM_MAX_SLOTS; slot++) {
        u.slots[slot] = test_input(b, COUNT, 0.25, 1);
        u.new_slots[slot] = test_output(b, COUNT);
    }
    return u;
}

/* Keras's rules. Returns the change of the value. */
static exact plain_rule(const char *name, const podsim_update *u, exact g, exact *slots) {
    if (strcmp(name, "sgd") == 0) return -u->learning_rate * g;
    if (strcmp(name, "momentum") == 0)
        return slots[0] = u->momentum * slots[0] - u->learning_rate * g;
    if (strcmp(name, "lars") == 0) /* 0.75 * 2 / (2560 / 1024 + 0.25 * 2) */
        return slots[0] = u->momentum * slots[0] - u->learning_rate * 0.5 * g;
    assert_string_equal(name, "adam");
    slots[0] = u->beta_1 * slots[0] + (1 - u->beta_1) * g;
    slots[1] = u->beta_2 * slots[1] + (1 - u->beta_2) * g * g;
    return -u->learning_rate * sqrtl(1 - powl(u->beta_2, u->step)) /
           (1 - powl(u->beta_1, u->step)) * slots[0] / (sqrtl(slots[1]) + u->epsilon);
}

static void check_rule(test_build *b, const podsim_optimizer *optimizer) {
    const podsim_update u = draw_update(b);
    const podsim_update_result result = optimizer->update(b->carrier, &u);
    for (int64_t i = 0; i < COUNT; i++) {
        exact value = test_get(b, u.values, i);
        exact slots[] = {test_get(b, u.slots[0], i), test_get(b, u.slots[1], i)};
        exact g = test_get(b, u.gradient, i) * u.gradient_scale + u.weight_decay * value;
        expect_near(b, test_get(b, u.new_values, i),
                    value + plain_rule(optimizer->name, &u, g, slots), 2, 1);
        for (int slot = 0; slot < PODSIM_MIN(optimizer->slot_count, PODSIM_MAX_SLOTS); slot++)
            expect_near(b, test_get(b, u.new_slots[slot], i), slots[slot], 2, 1);
    }
    assert_true(result.finite);
    expect_same(b, result.sum_squares, podsim_sum_squares(b->carrier, COUNT, u.new_values));
}

static void check_rounding_in_place(test_build *b, const podsim_optimizer *optimizer) {
    podsim_update u = draw_update(b);
    void *want = u.new_values;
    optimizer->update(b->carrier, &u);
    podsim_array_round(b->carrier, PODSIM_BFLOAT16, COUNT, want, want);
    u.dtype = PODSIM_BFLOAT16;
    u.values = u.new_values = test_copy(b, COUNT, u.values);
    optimizer->update(b->carrier, &u);
    expect_same_arrays(b, COUNT, u.values, want);
}

static void check_finiteness(test_build *b, const podsim_optimizer *optimizer) {
    podsim_update u = draw_update(b);
    u.epsilon = 0; /* The lanes past the end are then 0 / 0, and must not count. */
    assert_true(optimizer->update(b->carrier, &u).finite);
    test_set(b, (void *)u.values, COUNT - 1, 1e6);
    u.dtype = PODSIM_FLOAT16;
    assert_false(optimizer->update(b->carrier, &u).finite);
    for (int slot = 0; slot < optimizer->slot_count; slot++) {
        u = draw_update(b);
        test_set(b, (void *)u.slots[slot], 3, INFINITY);
        assert_false(optimizer->update(b->carrier, &u).finite);
    }
}

static void test_every_optimizer(test_build *b) {
    podsim_error err;
    const podsim_optimizer *optimizer;
    const podsim_names names = podsim_optimizer_names();
    for (size_t i = 0; i < names.count; i++) {
        assert_ok(podsim_optimizer_find(podsim_names_at(names, i), &optimizer, &err));
        test_name_subject(b, "%s", optimizer->name);
        check_rule(b, optimizer);
        check_rounding_in_place(b, optimizer);
        check_finiteness(b, optimizer);
    }
    assert_refused(podsim_optimizer_find("Adam", &optimizer, &err), "sgd, momentum, adam");
}

int main(void) {
    const struct CMUnitTest tests[] = {build_test(test_every_optimizer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
