/* What lost chips cost an all-reduce on a whole torus, against the healthy pod. */
#include <math.h>

#include "tests/support/check.h"
#include "tests/support/placement.h"
#include "tests/support/scene.h"

enum { LEAST_POWER = 10, LARGE_POWER = 26, POWERS = 31 }; /* Of two: 1 KiB, 64 MiB, and 1 GiB. */

typedef struct {
    double least, most, most_when_large;
} ratios;

static void time_all_reduce(const podsim_pod_spec *spec, double seconds[POWERS]) {
    const test_scene scene = test_scene_whole(spec);
    for (int power = LEAST_POWER; power < POWERS; power++)
        seconds[power] = test_scene_seconds(&scene, PODSIM_ALL_REDUCE, ldexp(1, power));
    test_scene_release(scene);
}

static ratios cost_of(podsim_pod_spec spec, const podsim_fault *faults, int32_t count) {
    double healthy[POWERS], damaged[POWERS];
    time_all_reduce(&spec, healthy);
    spec.faults = faults;
    spec.fault_count = count;
    time_all_reduce(&spec, damaged);
    ratios found = {.least = INFINITY};
    for (int power = LEAST_POWER; power < POWERS; power++) {
        double ratio = damaged[power] / healthy[power];
        found.least = fmin(found.least, ratio);
        found.most = fmax(found.most, ratio);
        if (power >= LARGE_POWER) found.most_when_large = fmax(found.most_when_large, ratio);
    }
    return found;
}

/* Of 64 to 2048 chips, and at times twisted. */
static podsim_pod_spec draw_torus(test_random *random) {
    static const char *const slices[] = {"v3:4x4",   "v5e:4x4",   "v6e:4x4",
                                         "v4:4x4x8", "v5p:4x4x8", "TPU7x:4x4x8"};
    static const int32_t sides[] = {4, 4, 4, 5, 6, 7, 8, 8, 12, 16, 20, 32, 64};
    podsim_pod_spec spec = test_slice_spec(slices[test_random_int(random, 0, 5)]);
    spec.twisted = spec.chip.torus_rank == 3 && test_random_int(random, 1, 12) == 1;
    for (int32_t chips = 0; !spec.twisted && (chips < 64 || chips > 2048);) {
        chips = 1;
        for (int axis = 0; axis < spec.chip.torus_rank; axis++) {
            chips *= spec.extent[axis] =
                sides[test_random_int(random, 0, PODSIM_COUNT_OF(sides) - 1)];
            spec.wrap[axis] = true;
        }
    }
    return spec;
}

static podsim_fault draw_chip(test_random *random, const podsim_pod_spec *spec) {
    podsim_fault fault = {.kind = PODSIM_FAILED_CHIP};
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        fault.chip[axis] = test_random_int(random, 0, spec->extent[axis] - 1);
    return fault;
}

static int32_t lose_a_chip(test_random *random, const podsim_pod_spec *spec, podsim_fault *faults) {
    faults[0] = draw_chip(random, spec);
    return 1;
}

static int32_t lose_a_host(test_random *random, const podsim_pod_spec *spec, podsim_fault *faults) {
    const podsim_fault corner = draw_chip(random, spec);
    for (int32_t i = 0; i < 4; i++) {
        faults[i] = corner;
        faults[i].chip[0] = (corner.chip[0] + i % 2) % spec->extent[0];
        faults[i].chip[1] = (corner.chip[1] + i / 2) % spec->extent[1];
    }
    return 4;
}

static int32_t lose_three_chips(test_random *random, const podsim_pod_spec *spec,
                                podsim_fault *faults) {
    for (int32_t i = 0; i < 3; i++) faults[i] = draw_chip(random, spec);
    return 3;
}

static const struct loss {
    const char *name;
    int32_t (*draw)(test_random *random, const podsim_pod_spec *spec, podsim_fault *faults);
    int32_t draws;
    double most, most_when_large_on_three_axes;
} losses[] = {
    {"one chip", lose_a_chip, 60, 2, 1.4},
    {"a host of 2x2 chips", lose_a_host, 20, 2.5, 1.8},
    {"three chips anywhere", lose_three_chips, 20, 2.5, 1.8},
};

/* With two cores on a chip, a ring through all the chips can win, and a shorter one is faster. */
static double least_ratio(const podsim_pod_spec *spec, int32_t lost) {
    return spec->chip.cores == 1 ? 1 : 1 - lost / (double)podsim_extent_volume(spec->extent);
}

static void check_loss(const struct loss *loss, test_random *random, podsim_pod_spec spec) {
    podsim_fault faults[4];
    const int32_t lost = loss->draw(random, &spec, faults);
    const ratios found = cost_of(spec, faults, lost);
    if (found.least < least_ratio(&spec, lost) || found.most > loss->most ||
        (spec.chip.torus_rank == 3 && found.most_when_large > loss->most_when_large_on_three_axes))
        stop_test("%s:%dx%dx%d, twisted %d: from %.3f to %.3f times, and %.3f when large",
                  spec.chip.name, spec.extent[0], spec.extent[1], spec.extent[2], spec.twisted,
                  found.least, found.most, found.most_when_large);
}

static void test_loss(void **state) {
    const struct loss *loss = *state;
    test_random random = test_random_seeded(1);
    for (int32_t left = loss->draws * (getenv("PODSIM_SLOW_TESTS") ? 10 : 1); left > 0; left--)
        check_loss(loss, &random, draw_torus(&random));
}

/* On these, rings of single links are hardest to find. */
static void test_tori_with_even_and_odd_sides(void **state) {
    (void)state;
    test_random random = test_random_seeded(2);
    podsim_pod_spec spec = test_slice_spec("tpu7x:8x4x4");
    for (spec.extent[1] = 5; spec.extent[1] <= 9; spec.extent[1] += 2)
        for (spec.extent[2] = 4; spec.extent[2] <= 9; spec.extent[2]++)
            check_loss(&losses[0], &random, spec);
}

int main(void) {
    struct CMUnitTest tests[1 + PODSIM_COUNT_OF(losses)] = {
        cmocka_unit_test(test_tori_with_even_and_odd_sides)};
    table_cases(tests + 1, losses, test_loss);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
