"""podsim collective."""

import os

import pytest
from paths import ROOT
from prices import IDEAL_LINKS, chip_flags

MIB = 1 << 20
IDEAL = chip_flags(IDEAL_LINKS)


def price(podsim, op, slice_name, *words, size="64MiB"):
    return podsim.json("collective", op, "--slice", slice_name, "--bytes", size, *words)


def test_a_one_way_ring_leaves_the_other_way_idle(podsim):
    ring = ("--wrap", "x", "--axes", "x", "--algorithm", "ring")
    answer = price(podsim, "all-reduce", "v5e:8x1", *ring, *IDEAL, size="1MiB")
    assert answer["algorithm"] == "ring"
    assert answer["busiest_link_bytes"] == 1_835_008
    assert answer["total_link_bytes"] == 8 * 1_835_008
    assert all(load["link"].endswith(":+x") for load in answer["busiest_links"])
    assert answer["seconds"] == pytest.approx(1_835_008e-9)
    assert answer["lower_bound_seconds"] == pytest.approx(1_835_008e-9 / 2)
    assert answer["bus_bytes_per_second"] == pytest.approx(1e9)


@pytest.mark.parametrize("slice_name", ["v4:4x4x4", "v4:8x8x8", "v4:12x12x12", "v5e:16x16"])
def test_a_plan_that_meets_the_bound_does_not_beat_it_by_a_rounding(podsim, slice_name):
    answer = price(podsim, "all-reduce", slice_name, *IDEAL, size="1GiB")
    assert 0 <= answer["seconds"] - answer["lower_bound_seconds"] < 1e-12 * answer["seconds"]


def test_a_ring_in_random_order_is_longer_and_shares_links(podsim):
    ring = ("all-reduce", "v4:4x4x4", "--replicas", 64, "--algorithm", "ring")
    ordered = price(podsim, *ring, "--order", "ring")
    shuffled = price(podsim, *ring, "--packer", "random")
    assert ordered["busiest_link_bytes"] == 2 * 63 * MIB
    for key in ("total_link_bytes", "busiest_link_bytes", "latency_seconds", "seconds"):
        assert shuffled[key] > ordered[key]


@pytest.mark.parametrize("wiring", [[], ["--twisted"]], ids=["plain", "twisted"])
@pytest.mark.parametrize("op", ["all-reduce", "all-to-all"])
def test_a_slow_link_takes_longer_and_is_named(podsim, op, wiring):
    slow = [*wiring, "--slow-link", "1,0,0:+x=0.1"]
    faulty = price(podsim, op, "v4:4x4x8", *slow)
    assert faulty["seconds"] > price(podsim, op, "v4:4x4x8", *wiring)["seconds"]
    assert faulty["busiest_links"][0]["link"] == "1,0,0:+x"
    text = podsim("collective", op, "--slice", "v4:4x4x8", "--bytes", "64MiB", *slow).stdout
    assert "1,0,0:+x" in text
    assert "0.1 times its speed" in text


@pytest.mark.parametrize(
    "fault", [("--failed-link", "1,0,0:+x"), ("--set", "pod.failed_chips=[[1,1,1]]")]
)
def test_traffic_goes_round_a_failure(podsim, fault):
    faulty = price(podsim, "all-reduce", "v5p-128", *fault)
    assert faulty["seconds"] > price(podsim, "all-reduce", "v5p-128")["seconds"]
    assert faulty["evidence"] == "unmeasured"


@pytest.mark.parametrize(
    ("words", "rings"),
    [
        ("v4-128 --failed-chip 1,1,1", 2),
        ("v4-1024 --failed-chip 1,1,1 --failed-chip 3,4,6", 2),
        ("v4-256 --twisted --missing-core 1,1,1,0", 2),
        ("v4-128 --replicas 40", 2),
        ("v4-1024 --failed-chip 3,3,3 --replicas 448 --packer locality", 1.5),  # 56 unequal rows
        ("v5e-256 --failed-chip 7,6", 1.5),
        ("v3-2048 --failed-chip 9,9", 1.5),
        ("v5e-16 --failed-link 1,0,0:+x", 1),
    ],
)
def test_a_group_with_no_clean_grid_still_runs_on_several_rings(podsim, words, rings):
    """One ring with links of its own puts just under the whole buffer on each."""
    answer = price(podsim, "all-reduce", *words.split(), *IDEAL, "--algorithm", "multi_ring")
    assert answer["busiest_link_bytes"] < 64 * MIB / rings


@pytest.mark.parametrize(
    "words",
    [
        "v4-1024 --failed-chip 3,3,3",
        "v4-2048 --failed-chip 1,1,1",
        "v4-1024 --replicas 500",
        "v3-512 --failed-chip 3,3",
        "v3-512 --missing-core 3,3,1",
    ],
)
def test_a_group_that_is_no_box_need_not_walk_a_ring_of_all_its_chips(podsim, words):
    """Round and back takes at least a hop, here a microsecond, for each member."""
    answer = price(podsim, "all-reduce", *words.split(), size="8MiB")
    assert answer["latency_seconds"] < 0.25 * answer["group_size"] * 1e-6


def test_groups_along_an_axis_may_be_unequal(podsim):
    """The ring with the hole runs as a line, with one buffer on each link for 7 / 8."""
    words = ["v4-1024", "--axes", "x", *IDEAL]
    answer = price(podsim, "all-reduce", *words, "--failed-chip", "3,3,3")
    assert (answer["groups"], answer["group_size"]) == (64, 8)
    healthy = price(podsim, "all-reduce", *words)
    assert answer["seconds"] == pytest.approx(8 / 7 * healthy["seconds"])


@pytest.mark.parametrize(
    "words", ["v4-1024", "v4-1024 --failed-chip 3,3,3", "v5e-256", "v5e-128", "v5e-64", "v3-512"]
)
def test_a_large_broadcast_nears_the_bound(podsim, words):
    answer = price(podsim, "broadcast", *words.split(), *IDEAL)
    assert 1 <= answer["seconds"] / answer["lower_bound_seconds"] < 1.15


@pytest.mark.parametrize("slice_name", ["v3-128", "v4-64", "v5e-128", "tpu7x-128"])
def test_a_failed_link_never_helps(podsim, slice_name):
    sizes = "1KiB..4GiB:8"
    healthy = price(podsim, "all-reduce", slice_name, size=sizes)["rows"]
    faulty = price(podsim, "all-reduce", slice_name, "--failed-link", "1,1,0:+y", size=sizes)
    assert all(a["seconds"] <= b["seconds"] for a, b in zip(healthy, faulty["rows"], strict=True))


def test_rings_found_in_a_box_step_between_neighbours(podsim):
    answer = price(podsim, "all-reduce", "v4:2x4x4", "--algorithm", "multi_ring")
    assert answer["total_link_bytes"] == pytest.approx(2 * 31 * 64 * MIB)
    assert answer["busiest_link_bytes"] == pytest.approx(2 / 3 * 31 / 32 * 64 * MIB)


def test_groups_of_one_core_draw_a_warning(podsim):
    words = ("collective", "all-reduce", "--slice", "v5e-16", "--bytes", "1MiB", "--axes")
    assert "each group is a single core" in podsim(*words, "z").stderr
    assert podsim(*words, "y").stderr == ""
    assert "each group is a single core" in podsim(*words[:-1], "--within-replica").stderr


@pytest.mark.parametrize(
    ("words", "groups", "size"),
    [
        ([], 1, 32),
        (["--group-size", 8], 4, 8),
        (["--computation-shape", "2,1,1,2"], 4, 8),
        (["--computation-shape", "2,1,1,2", "--within-replica"], 8, 4),
        (["--axes", "y"], 8, 4),
        (["--axes", "X, core"], 4, 8),
        (["--axes", "xyz"], 2, 16),
        (["--axes", "z"], 32, 1),
    ],
)
def test_groups(podsim, words, groups, size):
    answer = price(podsim, "all-gather", "v3-32", *words)
    assert (answer["groups"], answer["group_size"]) == (groups, size)
    assert answer["seconds"] >= answer["lower_bound_seconds"]


@pytest.mark.parametrize(("shift", "sharing"), [(1, 1), (3, 3), (-3, 3), (19, 3), (8, 4), (16, 0)])
def test_permute_shares_links_by_its_shift(podsim, shift, sharing):
    answer = price(podsim, "permute", "v5e-256", "--axes", "x", "--shift", shift, size=1000)
    assert answer["busiest_link_bytes"] == sharing * 1000


def test_sizes_make_a_table(podsim):
    words = ("collective", "all-reduce", "--bytes", "0,1KiB..5KiB", "--bytes", "1MB..1GB:x100")
    rows = podsim.json(*words)["rows"]
    assert [row["bytes"] for row in rows] == [0, 1024, 2048, 4096, 10**6, 10**8]
    table = podsim.csv(*words)
    for key in ("bytes", "seconds", "lower_bound_seconds", "total_link_bytes"):
        assert [float(line[key]) for line in table] == [row[key] for row in rows]
    assert len(podsim(*words).stdout.split("\n\n")[1].splitlines()) == 1 + len(rows)


def test_compare_lists_every_algorithm_and_auto_is_the_fastest(podsim):
    rows = price(podsim, "all-reduce", "v4-256", "--compare", size="1KiB,1GiB")["rows"]
    assert [row["algorithm"] for row in rows] == ["latency_optimal", "multicolor_torus"]
    for row in rows:
        assert row["seconds"] == min(rival["seconds"] for rival in row["algorithms"])
    names = [rival["algorithm"] for rival in rows[0]["algorithms"]]
    assert {"ring", "bidirectional_ring", "torus", "mesh_ring", "halving_doubling"} < set(names)
    for sizes in ("1KiB", "1KiB,1GiB"):
        text = podsim("collective", "all-reduce", "--bytes", sizes, "--compare").stdout
        assert all(name in text for name in names)


@pytest.mark.parametrize(
    ("question", "size", "word"),
    [
        (["all-gather", "v5e-256"], "1MiB", "calibrated"),
        (["all-reduce", "v5p-128"], "1GiB", "calibrated"),
        (["all-reduce", "v5p-128"], "1KiB", "unmeasured"),
        (["all-to-all", "v5p-128"], "1GiB", "unmeasured"),
        (["all-gather", "v4-128"], "1GiB", "unmeasured"),
        (["all-gather", "v6e:32x32"], "1GiB", "unmeasured: the slice has more chips"),
        (["all-gather", "v5e-256", *IDEAL], "1GiB", "unmeasured"),
        (["all-gather", "v5e-256", *IDEAL, "--set", "chip.measured=true"], "1GiB", "unmeasured"),
        (["all-gather", "v5p-128", "--set", "chip.name=v5e"], "1GiB", "unmeasured"),
        (
            ["all-gather", "v4:4x4x4", "--chip", ROOT / "configs/chips/v5p.yaml"],
            "1GiB",
            "calibrated",
        ),
        (["all-reduce", "v5e-64", "--missing-core", "1,1,0,0"], "1GiB", "unmeasured"),
        (["all-gather", "tpu7x-8", "--set", "chip.core_bandwidth=1GB/s"], "1GiB", "unmeasured"),
    ],
)
def test_it_says_whether_measurement_backs_the_time(podsim, question, size, word):
    op, *pod = question
    assert word in podsim("collective", op, "--bytes", size, "--slice", *pod).stdout


def test_a_huge_all_to_all_allocates_no_payload(podsim):
    words = ("all-to-all", "--slice", "v5p:16x20x28", "--bytes", "1TiB", "--json")
    with podsim.start("collective", *words) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    assert usage.ru_maxrss < 200 * 1024


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("all-reduc --bytes 1", "all-reduce, reduce-scatter"),
        ("all-reduce", "--bytes"),
        ("all-reduce --bytes 12abc", "12abc"),
        ("all-reduce --bytes 1,,2", "--bytes"),
        ("all-reduce --bytes -1", "negative"),
        ("all-reduce --bytes 1GiB..1KiB", "must start above 0 and rise"),
        ("all-reduce --bytes 0..1KiB", "must start above 0 and rise"),
        ("all-reduce --bytes 1..9:1", "at least 2"),
        ("all-reduce --bytes " + "1..1EiB," * 200 + "1", "limit of 10000 sizes"),
        ("all-reduce --bytes 1 --axes w", "x,y,z,core"),
        ("all-reduce --bytes 1 --axes x,x", "each once"),
        ("all-reduce --bytes 1 --axes x --group-size 2", "give only one"),
        ("all-reduce --bytes 1 --group-size 3", "does not divide the 8 replicas"),
        ("all-reduce --bytes 1 --shift 2", "permute alone"),
        ("all-reduce --bytes 1 --csv --json", "not both"),
        ("all-reduce --bytes 1 --algorithm rnig", "bidirectional_ring"),
        ("all-to-all --bytes 1 --algorithm ring", "auto, direct"),
        ("all-reduce --bytes 1 --slice v5e:4x1 --failed-link 1,0,0:+x", "in two"),
    ],
    ids=lambda text: text[:60],
)
def test_bad_input_is_refused(podsim, words, message):
    assert message in podsim.error("collective", *words.split())
