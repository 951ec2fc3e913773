"""podsim predict: workloads against closed forms, models against run, and stored results."""

import h5py
import numpy as np
import pytest
import yaml
from arrays import write_arrays
from paths import CONFIGS, DATA
from prices import IDEAL_KERNELS, IDEAL_LINKS, within_rounding, write_yaml

CHIP = {"peak_flops": 1e12, "hbm_bandwidth": 1e11, "hbm_bytes": 1e9} | IDEAL_LINKS | IDEAL_KERNELS
MODEL = {
    "data": {"synthetic": {"examples": 256, "shape": [20], "classes": 4}, "global_batch": 64},
    "model": {
        "layers": [
            {"type": "dense", "units": 32},
            {"type": "batch_norm"},
            {"type": "relu"},
            {"type": "dense", "units": 4},
        ]
    },
    "steps": 2,
}


def workload(podsim, *entries, memory=()):
    """Four replicas of 2x1 chips, with three examples each."""
    config = {
        "pod": {"slice": "v5e:2x4"},
        "chip": CHIP,
        "assignment": {"computation_shape": [2, 1, 1, 1]},
        "precision": {"policy": "mixed_bfloat16"},
        "data": {"per_replica_batch": 3},
        "workload": {"entries": list(entries), "memory": list(memory)},
    }
    return write_yaml(podsim, config)


@pytest.mark.parametrize(
    ("entry", "flags", "milliseconds"),
    [
        ({"flops": "2 GFLOP", "flops_per_example": 4e9}, [], (2 + 3 * 4) / 2),
        ({"flops": 8e9, "split": "none"}, [], 8),
        ({"flops": 8e9, "split": "replicas"}, [], 2),
        ({"flops": 8e9, "split": "all", "repeat": 5}, [], 5),
        ({"bytes_per_example": "200MB"}, [], 3),
        ({"flops": 2e9, "policy": "float32"}, [], 1),
        ({"flops": 2e9, "policy": "float32"}, ["--matmul-precision", "high"], 3),
        ({"flops": 2e9}, ["--policy", "float32", "--matmul-precision", "highest"], 6),
        ({"flops": 2e9}, ["--set", "chip.mxu_efficiency=0.5"], 2),
        ({"flops": 2e9, "efficiency": 0.25}, ["--set", "chip.mxu_efficiency=0.5"], 4),
        ({"product": [1, 2000, 1000]}, [], 2 * 128 * 1024 * 1024 / 1e9),
        ({"product": [1, 2000, 1000]}, ["--set", "chip.hbm_bandwidth=1e9"], 2 * 1.006),
        ({"flops_per_example": 2e9}, ["--set", "data.global_batch=17"], 5),
        ({"flops_per_example": 2e9}, ["--computation-shape", "2,2,1,1"], 1.5),
        ({"product": [100, 300, 128]}, [], 2 * 384 * 256 * 128 / 1e9),
    ],
)
def test_compute_scales_with_batch_and_cores(podsim, entry, flags, milliseconds):
    result = podsim.json("predict", workload(podsim, {"type": "compute"} | entry), *flags)
    assert result["step_seconds"] == within_rounding(milliseconds / 1e3)


@pytest.mark.parametrize(
    ("entry", "groups", "size", "buffer"),
    [
        ({"over": "replicas"}, 2, 4, 4e6),
        ({"over": "replicas", "split": "none"}, 2, 4, 8e6),
        ({"over": "group"}, 4, 2, 4e6),
        ({"over": "group", "group_size": 4}, 2, 4, 4e6),
        ({"over": "cores"}, 4, 2, 8e6),
    ],
)
def test_collective_scopes(podsim, entry, groups, size, buffer):
    entry = {"type": "all-reduce", "bytes": 2e6, "bytes_per_example": 2e6} | entry
    result = podsim.json("predict", workload(podsim, entry), "--group-size", 2)
    (found,) = result["collectives"]
    assert (found["groups"], found["group_size"], found["bytes"]) == (groups, size, buffer)
    if size == 2:  # Two neighbours swap halves, twice.
        assert result["step_seconds"] == within_rounding(buffer / 1e9)


def test_an_entry_overrides_the_algorithm_and_all_to_all_ignores_it(podsim):
    config = workload(
        podsim,
        {"type": "all-reduce", "bytes": 1e6},
        {"type": "all-reduce", "bytes": 1e6, "algorithm": "torus"},
        {"type": "all-to-all", "bytes": 1e6},
        {"type": "all-reduce", "bytes": 1e6, "over": "group", "group_size": 1},
    )
    listed = podsim.json("predict", config, "--algorithm", "ring")["collectives"]
    assert [entry["algorithm"] for entry in listed] == ["ring", "torus", "direct"]


def test_memory_says_plainly_when_it_does_not_fit(podsim):
    memory = [
        {"name": "variables", "bytes": 6e8},
        {"name": "optimizer", "bytes": 8e8, "split": "all"},
        {"name": "activations", "bytes_per_example": 4e8},
    ]
    config = workload(podsim, {"type": "compute", "flops": 1}, memory=memory)
    use = podsim.json("predict", config)["memory"]
    assert (use["variables"], use["optimizer"], use["activations"]) == (3e8, 1e8, 6e8)
    assert use["fits"]
    assert "does not fit" in podsim("predict", config, "--set", "data.per_replica_batch=4").stdout


def test_the_step_waits_for_one_core_of_64_at_half_speed(podsim):
    words = ["predict", DATA / "resnet50_entries.yaml", "--slice", "v4-128"]
    healthy = podsim.json(*words)
    slowed = podsim.json(*words, "--slow-core", "1,2,3,0=0.5")
    assert (healthy["waiting_seconds"], healthy["slowest_core"]) == (0, None)
    assert slowed["compute_seconds"] == healthy["compute_seconds"]
    assert slowed["waiting_seconds"] == within_rounding(healthy["compute_seconds"])
    assert slowed["slowest_core"] == "1,2,3,0"
    assert slowed["limit"].startswith("slow core 1,2,3,0")
    assert "waiting for core 1,2,3,0" in podsim(*words, "--slow-core", "1,2,3,0=0.5").stdout


@pytest.mark.parametrize("command", ["predict", "collective all-reduce --bytes 1"])
def test_a_shape_that_is_lost_to_a_missing_chip_draws_a_warning(podsim, command):
    words = [*command.split(), "--slice", "v3-32", "--failed-chip", "1,1", "--computation-shape"]
    assert "drops the computation shape" in podsim(*words, "2,1,1,2").stderr
    assert podsim(*words, "2,1,1,2", "--packer", "locality").stderr == ""
    assert podsim(*words, "1,1,1,2").stderr == ""


def test_replicas_with_no_example_draw_a_warning(podsim):
    words = ["predict", workload(podsim, {"type": "compute", "flops": 1e9}), "--set"]
    assert "leaves 1 of the 4 replicas" in podsim(*words, "data.global_batch=3").stderr
    assert podsim(*words, "data.global_batch=4").stderr == ""


def test_a_step_that_takes_no_time_has_no_rate(podsim):
    config = workload(podsim, {"type": "all-reduce", "over": "group", "group_size": 1})
    assert "examples/s" not in podsim("predict", config).stdout


def test_a_slow_core_with_no_replica_delays_nothing(podsim):
    config = workload(podsim, {"type": "compute", "flops": 1e9})
    result = podsim.json("predict", config, "--replicas", 1, "--slow-core", "1,3,0,0=0.5")
    assert result["waiting_seconds"] == 0


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--slice", "v4-32", "--group-size", 4, "--policy", "mixed_bfloat16"],
        ["--computation-shape", "2,1,1,2", "--algorithm", "ring", "--slow-core", "0,0,0,1=0.5"],
        ["--set", "data.on_core=0,0,0,0"],
    ],
)
def test_the_time_is_that_of_run(podsim, flags):
    config = write_yaml(podsim, MODEL)
    podsim("run", config, *flags, "-o", "run.h5")
    predicted = podsim.json("predict", config, *flags, "-o", "predict.h5")
    with h5py.File(podsim.folder / "run.h5") as run, h5py.File(podsim.folder / "predict.h5") as own:
        assert list(run["steps/seconds"]) == [predicted["step_seconds"]] * 2
        for name in ["links/bytes", "collectives/algorithm", "timeline/start"]:
            np.testing.assert_array_equal(run[name], own[name])


def test_a_stored_run_moves_to_another_pod_without_its_data(podsim):
    write_arrays(podsim.folder / "data.h5", x=np.ones((128, 20)), y=np.arange(128) % 4)
    config = write_yaml(podsim, MODEL | {"data": {"file": "data.h5", "global_batch": 64}})
    podsim("run", config, "-o", "run.h5")
    expected = podsim.json("predict", config, "--slice", "v4-32")
    assert "input" in podsim.error("predict", config, "-o", "data.h5", "--force")
    (podsim.folder / "data.h5").unlink()

    same = podsim.json("predict", "run.h5")
    moved = podsim.json("predict", "run.h5", "--slice", "v4-32")
    assert same["step_seconds"] == same["stored_step_seconds"] == moved["stored_step_seconds"]
    assert moved["step_seconds"] == expected["step_seconds"] != same["step_seconds"]


def test_a_stored_run_fills_another_pod_unless_it_was_given_a_count(podsim):
    def replicas(*words):
        return podsim.json("predict", *words)["replicas"]

    config = write_yaml(podsim, MODEL)
    podsim("run", config, "-o", "filled.h5")
    podsim("predict", "filled.h5", "-o", "restored.h5")
    for stored in "filled.h5", "restored.h5":
        with h5py.File(podsim.folder / stored) as result:
            assert yaml.safe_load(result.attrs["config"])["assignment"]["replicas"] == 8
        assert replicas(stored, "--slice", "v4-8") == 4
    assert replicas("filled.h5", "--computation-shape", "1,1,1,2") == 4
    assert replicas("filled.h5", "--slice", "v4-32", "--replicas", 8) == 8
    assert podsim("predict", "filled.h5", "--slice", "v4-128").stderr == ""
    swept = podsim.json("sweep", "filled.h5", "--vary", "slice=v4-8,v4-32", ranks=2)
    assert sorted(row["replicas"] for row in swept["rows"]) == [4, 16]

    podsim("predict", config, "--replicas", 8, "-o", "counted.h5")
    assert replicas("counted.h5", "--slice", "v4-32") == 8
    assert replicas("counted.h5", "--slice", "v4-32", "--replicas", "null") == 16
    assert "--replicas null" in podsim("predict", "counted.h5", "--slice", "v4-32").stderr
    assert "holds 4" in podsim.error("predict", "counted.h5", "--slice", "v4-8")


@pytest.mark.parametrize("name", ["resnet50", "transformer"])
def test_a_shipped_workload_fits_and_its_result_repeats(podsim, name):
    first = podsim.json("predict", CONFIGS / f"{name}.yaml", "-o", "out.h5")
    assert first["memory"]["fits"]
    assert 0.1 < first["utilization"] < 1
    assert podsim.json("predict", "out.h5") == first | {
        "stored_step_seconds": first["step_seconds"],
        "stored_global_batch": first["global_batch"],
    }
    with h5py.File(podsim.folder / "out.h5") as result:
        assert result.attrs["kind"] == "predict"
        assert np.sum(result["links/bytes"]) == within_rounding(first["total_link_bytes"])
    assert "--force" in podsim.error("predict", CONFIGS / f"{name}.yaml", "-o", "out.h5")


def test_the_output_may_not_be_the_chip_file(podsim):
    (podsim.folder / "chip.yaml").write_text("link_bandwidth: 1GB/s")
    message = podsim.error("predict", "--chip", "chip.yaml", "-o", "chip.yaml", "--force")
    assert "also an input" in message


def test_a_long_step_lists_its_longest_entries(podsim):
    entries = [{"type": "compute", "name": f"e{i}.", "flops": 1e9 + i} for i in range(80)]
    config = workload(podsim, *entries)
    brief = podsim("predict", config).stdout
    assert "e30." in brief
    assert "e29." not in brief
    assert "and 30 entries" in brief
    assert "e29." in podsim("predict", config, "--all").stdout


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"type": "allreduse"}, "all-reduce"),
        ({"type": "all-reduce", "flops": 1}, "flops"),
        ({"type": "compute", "bytes": -1}, "bytes"),
        ({"type": "compute", "repeat": 0}, "repeat"),
        ({"type": "compute", "product": [2, 2]}, "[m, n, k]"),
        ({"type": "compute", "policy": "bf17"}, "mixed_bfloat16"),
        ({"type": "compute", "overlap": True}, "first entry"),
        ({"type": "all-reduce", "group_size": 2}, "over: group"),
        ({"type": "all-reduce", "over": "group", "group_size": 3}, "divide"),
        ({"type": "all-to-all", "algorithm": "ring"}, "direct"),
    ],
)
def test_a_bad_entry_is_refused_with_its_place(podsim, entry, words):
    message = podsim.error("predict", workload(podsim, entry))
    assert words in message
    assert "a.yaml:" in message
    assert "workload.entries.0" in message
