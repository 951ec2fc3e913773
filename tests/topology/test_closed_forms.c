/* Times, bounds and link bytes that can be worked out by hand. Links move one byte a second, a hop
 * takes one second, and the buffer is one byte; so a time is in units of V / W or of hops. */
#include <math.h>
#include <stdio.h>

#include "tests/support/check.h"
#include "tests/support/placement.h"
#include "tests/support/scene.h"

#define AR PODSIM_ALL_REDUCE
#define RS PODSIM_REDUCE_SCATTER
#define AG PODSIM_ALL_GATHER
#define A2A PODSIM_ALL_TO_ALL

typedef struct {
    const char *slice;
    const char *wrap; /* Letters of the axes that wrap; "t" for a twisted torus. */
    const char *axes; /* Letters of those that a group spans; "c" for the cores of a chip. */
    podsim_collective_op op;
    const char *algorithm;
} question;

typedef struct {
    double hops, seconds, total_bytes, bound_hops, bound_seconds;
} answer;

static answer ask_with(question asked, double hop_latency, double bytes) {
    podsim_pod_spec spec = test_slice_spec(asked.slice);
    podsim_error err;
    bool spans[PODSIM_COORDINATES];
    spec.twisted = strchr(asked.wrap, 't');
    for (int a = 0; a < PODSIM_AXES; a++)
        spec.wrap[a] = spec.twisted || strchr(asked.wrap, "xyz"[a]);
    for (int a = 0; a < PODSIM_COORDINATES; a++) spans[a] = strchr(asked.axes, "xyzc"[a]);
    spec.chip.link_bandwidth = spec.chip.link_efficiency = 1;
    spec.chip.core_bandwidth = 10;
    spec.chip.hop_latency = hop_latency;
    spec.chip.launch_overhead = 0;
    const test_scene scene = test_scene_along(&spec, spans);

    podsim_collective collective = {asked.op, bytes, asked.algorithm, .shift = 1};
    const podsim_plan *plan;
    assert_ok(podsim_planner_plan(scene.planner, &scene.groups, &collective, &plan, &err));
    podsim_cost cost = podsim_plan_cost(plan, 1);
    answer found = {.hops = cost.latency_seconds, .seconds = cost.bandwidth_seconds};
    collective.bytes = 0;
    assert_ok(podsim_planner_lower_bound(scene.planner, &scene.groups, &collective,
                                         &found.bound_hops, &err));
    collective.bytes = 0x1p40;
    assert_ok(podsim_planner_lower_bound(scene.planner, &scene.groups, &collective,
                                         &found.bound_seconds, &err));
    found.bound_seconds /= collective.bytes;

    int32_t link_count;
    podsim_pod_links(scene.pod, &link_count);
    double *link_bytes = test_calloc((size_t)link_count + 1, sizeof *link_bytes);
    podsim_plan_add_link_bytes(plan, 1, link_bytes);
    for (int32_t link = 0; link < link_count; link++) found.total_bytes += link_bytes[link];
    test_free(link_bytes);
    test_scene_release(scene);
    return found;
}

static answer ask(question asked) {
    return ask_with(asked, 1, 1);
}

/* Only rounding may part the two. */
#define assert_exact(actual, expected) assert_close(actual, expected, 1e-11)

static void check_axis(question asked, int hops, double seconds, int chips) {
    for (asked.op = AR; asked.op <= AG; asked.op++) {
        int passes = asked.op == AR ? 2 : 1;
        answer found = ask(asked);
        assert_exact(found.hops, passes * hops);
        /* On a line the two passes of an all-reduce load opposite directions, and so overlap. */
        assert_exact(found.seconds, asked.op == AR && !*asked.wrap ? 1 : passes * seconds);
        assert_exact(found.total_bytes, passes * (chips - 1));
    }
}

static void test_one_axis_of_any_length(void **state) {
    (void)state;
    for (int n = 2; n <= 17; n++) {
        char slice[32];
        snprintf(slice, sizeof slice, "v4:1x%dx1", n);
        double others = (n - 1.0) / n, ways = n > 2 ? 2 : 1;
        check_axis((question){slice, "y", "y", .algorithm = "ring"}, n - 1, others, n);
        check_axis((question){slice, "y", "y", .algorithm = "bidirectional_ring"}, n - 1,
                   others / ways, n);
        check_axis((question){slice, "y", "y", .algorithm = "torus"}, n / 2, others / ways, n);
        check_axis((question){slice, "", "y", .algorithm = "torus"}, n - 1, others, n);

        double cut = floor(n * n / 4.0) / n;
        assert_exact(ask((question){slice, "y", "y", A2A, NULL}).seconds, cut / ways);
        assert_exact(ask((question){slice, "", "y", A2A, NULL}).seconds, cut);
    }
}

struct time_row {
    const char *name;
    question asked;
    double hops, seconds;
};

/* clang-format off */
static const struct time_row times[] = {
    {"recursive doubling on a line", {"v4:16x1x1", "", "x", AR, "recursive_doubling"}, 15, 15},
    {"halving on a line moves half a buffer at each distance",
     {"v4:8x1x1", "", "x", RS, "halving_doubling"}, 7, 1.5},
    {"one colour on a torus", {"v4:4x4x8", "xyz", "xyz", AG, "torus"}, 8, 127. / 256},
    {"one colour on odd sides", {"v4:3x5x7", "xyz", "xyz", RS, "torus"}, 6, 104. / 210},
    {"one colour on a line and a ring",
     {"v5e:8x16", "y", "xy", AG, "torus"}, 15, 7. / 8 + 15. / 32 / 8},
    {"one colour on a mesh", {"v5e:4x8", "", "xy", AR, "torus"}, 20, 1 + 1. / 4},
    {"two colours", {"v5e:16x16", "xy", "xy", AG, "multicolor_torus"}, 16, 255. / (4 * 256)},
    {"three colours", {"v4:4x4x4", "xyz", "xyz", AR, "multicolor_torus"}, 12, 63. / (3 * 64)},
    {"two colours on each plane at once",
     {"v4:4x4x4", "xyz", "xz", AG, "multicolor_torus"}, 4, 15. / (4 * 16)},
    {"a ring in a flat mesh", {"v5e:2x4", "", "xy", AG, "mesh_ring"}, 4, 7. / 16},
    {"a ring in a deep mesh", {"v4:3x3x4", "", "xyz", AG, "mesh_ring"}, 18, 35. / 72},
    {"a small all-reduce crosses the diameter once",
     {"v4:4x4x8", "xyz", "xyz", AR, "latency_optimal"}, 8, 2 + 2 + 8},
    {"a twisted ring is twice as long",
     {"v4:4x4x8", "t", "xz", AG, "torus"}, 4 + 3, 7. / 16 + 3. / 32},
    {"two groups share each chip's links", {"v3:8x1", "x", "x", AG, "torus"}, 4, 2 * 7. / 16},
    {"the cores of a chip combine first",
     {"v3:8x1", "x", "xc", AG, "torus"}, 4, 0.5 / 10 + 7. / 16},
    {"the cores of a chip alone use no link", {"v3:2x2", "", "c", AR, NULL}, 0, 1. / 10},
    {"all-to-all waits for the longest axis", {"v4:4x4x8", "xyz", "xyz", A2A, NULL}, 8, 1},
    {"all-to-all on a mesh", {"v5e:4x8", "", "xy", A2A, NULL}, 10, 2},
    {"all-to-all on twisted 4x4x8", {"v4:4x4x8", "t", "xyz", A2A, NULL}, 6, 440. / 6 / 128},
    {"all-to-all on twisted 4x8x8", {"v4:4x8x8", "t", "xyz", A2A, NULL}, 6, 184. / 256},
    {"broadcast scatters and gathers",
     {"v4:8x1x1", "x", "x", PODSIM_BROADCAST, "torus"}, 8, 7. / 8},
    {"a broadcast one way round a ring is pipelined",
     {"v4:8x1x1", "x", "x", PODSIM_BROADCAST, "ring"}, 7, 1},
    {"so is one along a line", {"v4:8x1x1", "", "x", PODSIM_BROADCAST, "torus"}, 7, 1},
    {"a pipelined broadcast on a torus",
     {"v4:8x8x8", "xyz", "xyz", PODSIM_BROADCAST, "pipelined_torus"}, 21 + 14, 73. / 64 / 6},
    {"a pipelined broadcast from a mesh's corner",
     {"v5e:4x4", "", "xy", PODSIM_BROADCAST, "pipelined_torus"}, 6 + 3, 5. / 4 / 2},
    {"permute round a ring", {"v4:8x1x1", "x", "x", PODSIM_PERMUTE, NULL}, 1, 1},
    {"permute on a twisted plane keeps each row's way back to that row",
     {"v4:4x4x8", "t", "xz", PODSIM_PERMUTE, NULL}, 4, 1},
    {"permute along a line comes all the way back",
     {"v4:8x1x1", "", "x", PODSIM_PERMUTE, NULL}, 7, 1},
};

static const struct time_row bounds[] = {
    {"gathering on a torus", {"v4:4x4x8", "xyz", "xyz", AG, NULL}, 8, 127. / (128 * 6)},
    {"scattering from a mesh's corner", {"v5e:4x8", "", "xy", RS, NULL}, 10, 31. / (32 * 2)},
    {"all-reduce on a torus", {"v4:4x4x8", "xyz", "xyz", AR, NULL}, 8, 127. / (128 * 3)},
    {"the twist leaves that bound alone", {"v4:4x4x8", "t", "xyz", AR, NULL}, 6, 127. / (128 * 3)},
    {"all-reduce over a mesh's links", {"v5e:4x4", "", "xy", AR, NULL}, 6, 2 * 15. / 48},
    {"all-reduce on a line", {"v5e:8x1", "", "x", AR, NULL}, 7, 1},
    {"a group that keeps to its ring", {"v4:4x4x4", "xyz", "z", AG, NULL}, 2, 3. / (4 * 2)},
    {"a group whose routes stray counts all links",
     {"v4:4x8x8", "t", "yz", AG, NULL}, 6, 63. / (64 * 6)},
    {"two groups on each chip", {"v3:2x2", "", "xy", AG, NULL}, 2, 2 * 3. / (4 * 2)},
    {"all-to-all across the longest axis", {"v4:4x4x8", "xyz", "xyz", A2A, NULL}, 8, 1},
    {"all-to-all across an odd line", {"v5e:5x2", "", "xy", A2A, NULL}, 5, 6. / 5},
    {"all-to-all over all twisted links",
     {"v4:8x8x16", "t", "xyz", A2A, NULL}, 12, 7136. / 6 / 1024},
    {"broadcast from a corner", {"v5e:4x4", "", "xy", PODSIM_BROADCAST, NULL}, 6, 1. / 2},
};
/* clang-format on */

static void test_time(void **state) {
    const struct time_row *row = *state;
    answer found = ask(row->asked);
    assert_exact(found.hops, row->hops);
    assert_exact(found.seconds, row->seconds);
}

static void test_bound(void **state) {
    const struct time_row *row = *state;
    answer found = ask(row->asked);
    assert_exact(found.bound_hops, row->hops);
    assert_exact(found.bound_seconds, row->seconds);
}

static const struct gap_row {
    const char *name, *wrap;
    double most;
} gaps[] = {
    {"v4:4x4x4", "xyz", 1.05}, {"v4:8x8x8", "xyz", 1.05},   {"v5e:16x16", "xy", 1.05},
    {"v4:4x4x8", "xyz", 1.25}, {"v4:8x16x16", "xyz", 1.25}, {"v5p:4x12x20", "xyz", 1.25},
    {"v5p:4x4x8", "t", 1.25},  {"v5p:4x8x8", "t", 1.25},
};

static void test_auto_nears_the_bound(void **state) {
    const struct gap_row *row = *state;
    answer found = ask_with((question){row->name, row->wrap, "xyz", AR, "auto"}, 0, 1 << 30);
    assert_true(found.seconds <= row->most * found.bound_seconds);
    assert_true(found.seconds >= (1 - 1e-11) * found.bound_seconds);
}

int main(void) {
    enum { TIMES = PODSIM_COUNT_OF(times), BOUNDS = PODSIM_COUNT_OF(bounds) };
    struct CMUnitTest tests[1 + TIMES + BOUNDS + PODSIM_COUNT_OF(gaps)] = {
        cmocka_unit_test(test_one_axis_of_any_length)};
    table_cases(tests + 1, times, test_time);
    table_cases(tests + 1 + TIMES, bounds, test_bound);
    table_cases(tests + 1 + TIMES + BOUNDS, gaps, test_auto_nears_the_bound);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
