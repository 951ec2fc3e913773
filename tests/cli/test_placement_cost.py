"""The searches for a placement, and what commands say of placement, faults and uneven batches."""

import math
import random

import h5py
import pytest
from conftest import RUNS_SLOW_TESTS
from paths import DATA
from prices import within_rounding

SCATTERED = "collective all-gather --slice v5p-1024 --group-size 64 --bytes 1.7GB"
FAULTS = ["--failed-chip", "1,1,0", "--slow-link", "2,2,0:+x=0.1"]
STEP = """
pod: {slice: v5e-64}
mesh: {axes: {data: -1, tensor: 8}}
workload:
  entries:
    - {name: sums, type: all-reduce, over: tensor, bytes: 64MiB}
"""


def test_collective_names_a_faster_packer_and_its_time(podsim):
    placed = podsim.json(*SCATTERED.split())
    better = placed["better_placement"]
    moved = podsim.json(*SCATTERED.split(), *better["flags"].split())
    assert better["seconds"] == within_rounding(moved["seconds"])
    assert moved["seconds"] < placed["seconds"] / 5
    assert moved["better_placement"] is None
    assert "placement: --packer locality would take" in podsim(*SCATTERED.split()).stdout


def test_nothing_is_said_of_a_good_placement_on_a_healthy_pod(podsim):
    for command in "collective all-reduce --bytes 64MiB", "predict":
        answer = podsim.json(*command.split(), "--slice", "v4-128")
        assert [answer[key] for key in ("better_placement", "fault_cost", "uneven_batch")] == [
            None
        ] * 3


def test_each_size_gets_its_own_placement(podsim):
    flags = ["collective", "all-reduce", "--slice", "v4-128", "--replicas", 48, "--group-size", 12]
    flags += ["--packer", "locality", "--bytes"]
    rows = podsim.json(*flags, "1KiB,1GiB")["rows"]
    assert [row["seconds"] for row in rows] == [
        podsim.json(*flags, r["bytes"])["seconds"] for r in rows
    ]


def test_predict_sweep_and_assign_agree_on_the_best_layout(podsim):
    (podsim.folder / "step.yaml").write_text(STEP)
    plain = podsim.json("predict", "step.yaml")
    best = podsim.json("predict", "step.yaml", "--layout", "best", "-o", "best.h5")
    assert plain["better_placement"] == {
        "flags": "--layout best",
        "seconds": best["step_seconds"],
        "is_estimate": False,
    }
    assert plain["limit"].startswith("placement: --layout best")
    rows = podsim.json("sweep", "step.yaml", "--vary", "layout=jax,best")["rows"]
    assert [row["step_seconds"] for row in rows] == [best["step_seconds"], plain["step_seconds"]]
    assert "--layout best would take" in rows[1]["reason"]
    devices = podsim.json("assign", "step.yaml", "--layout", "best")["mesh_devices"]
    with h5py.File(podsim.folder / "best.h5") as stored:
        assert [x + 8 * y for x, y, *_ in devices] == list(stored["mesh/cores"])
    assert podsim.json("predict", "best.h5")["step_seconds"] == best["step_seconds"]


def test_large_pods_get_an_estimate_and_large_sweeps_their_first_rows(podsim):
    (podsim.folder / "step.yaml").write_text(STEP)
    flags = ["predict", "step.yaml", "--slices", 33]
    better = podsim.json(*flags)["better_placement"]
    assert better["is_estimate"]
    assert better["seconds"] >= podsim.json(*flags, "--layout", "best")["step_seconds"]
    rows = podsim.json("sweep", "step.yaml", "--vary", "seed=1..33")["rows"]
    assert ["--layout best" in row["reason"] for row in rows] == [True] * 3 + [False] * 30


def test_a_run_takes_the_placement_that_predict_names(podsim):
    flags = ["--slice", "v5e-64", "--group-size", 8]
    better = podsim.json("predict", *flags)["better_placement"]
    assert podsim.json("run", *flags, "--steps", 1, "-o", "a.h5")["better_placement"] == better
    run = podsim.json("run", *flags, *better["flags"].split(), "--steps", 1, "-o", "b.h5")
    assert run["step_seconds"] == better["seconds"]
    podsim("replay", "b.h5")


@pytest.mark.parametrize("core", ["0,0,0,0", "3,2,0,0", "7,7,0,0", "1,5,0,0"])
@pytest.mark.parametrize("group_size", [8, 16])
def test_a_search_leaves_the_batches_on_their_core(podsim, core, group_size):
    flags = ["predict", "--slice", "v5e-64", "--group-size", group_size]
    flags += ["--set", f"data.on_core={core}", "--set", "data.per_replica_batch=8"]
    plain, searched = podsim.json(*flags), podsim.json(*flags, "--packer", "locality")
    assert searched["step_seconds"] < plain["step_seconds"]
    assert plain["better_placement"]["seconds"] == searched["step_seconds"]


@pytest.mark.parametrize("placement", [[], ["--mesh", "data=-1,model=2"], ["--packer", "locality"]])
def test_faults_are_priced_against_the_pods_without_them(podsim, placement):
    flags = ["predict", "--slice", "v5e-16", *placement]
    answer = podsim.json(*flags, *FAULTS, "-o", "faulty.h5")
    cost, healthy = answer["fault_cost"], podsim.json(*flags)
    assert cost["healthy_seconds"] == healthy["step_seconds"]
    assert cost["slowdown"] == pytest.approx(
        healthy["examples_per_second"] / answer["examples_per_second"]
    )
    assert {fault["fault"]: fault["seconds_without"] for fault in cost["faults"]} == {
        "failed chip 1,1,0": podsim.json(*flags, *FAULTS[2:])["step_seconds"],
        "slow link 2,2,0:+x=0.1": podsim.json(*flags, *FAULTS[:2])["step_seconds"],
    }
    assert podsim.json("predict", "faulty.h5")["fault_cost"] == cost
    assert "on the healthy pod" in podsim("inspect", "faulty.h5").stdout


def test_a_step_without_examples_has_a_slowdown(podsim):
    flags = ["predict", DATA / "hlo" / "mlp.spmd.hlo.gz", "--slice", "v5e-8"]
    healthy, faulty = podsim.json(*flags), podsim.json(*flags, "--slow-core", "0,0,0,0=0.5")
    assert faulty["fault_cost"]["slowdown"] == faulty["step_seconds"] / healthy["step_seconds"]


@pytest.mark.parametrize(
    ("job", "flags"),
    [
        (DATA / "hlo" / "reshard.spmd.hlo.gz", "--slice v5e-256 --failed-link 9,13,0:-y"),
        ("gptj-6b", "--slice v5e-16 --mesh stage=4,tensor=2,fsdp=-1 --across-slices stage=2"),
    ],
)
def test_a_better_layout_on_a_faulty_pod_is_what_the_flag_gives(podsim, job, flags):
    slow = "0,2,0,0:-y=0.05" if job == "gptj-6b" else "2,6,0:-x=0.05"
    words = ["predict", job, *flags.split(), "--slow-link", slow]
    promised = podsim.json(*words)["better_placement"]["seconds"]
    assert promised == podsim.json(*words, "--layout", "best")["step_seconds"]


def test_settings_that_suit_only_the_faulty_pod_keep_their_cores(podsim):
    flags = ["collective", "all-reduce", "--slice", "v5e-16", "--bytes", "1MiB", "--group-size", 5]
    assert podsim.json(*flags, *FAULTS[:2])["fault_cost"]["healthy_seconds"] > 0


@pytest.mark.parametrize(
    ("batch", "found", "words"),
    [
        (9, {"replicas": 8, "most_examples": 2, "idle_replicas": 0}, "8 or 16 would divide evenly"),
        (5, {"replicas": 8, "most_examples": 1, "idle_replicas": 3}, "3 of the 8 replicas idle"),
        (801, None, "batch of 801"),
    ],
)
def test_an_uneven_batch_is_named_if_it_costs_over_5_percent(podsim, batch, found, words):
    flags = ["predict", "--set", f"data.global_batch={batch}"]
    assert podsim.json(*flags)["uneven_batch"] == found
    assert words in podsim(*flags).stdout


@pytest.mark.parametrize("seed", range(30 if RUNS_SLOW_TESTS else 4))
def test_collective_predict_and_run_give_the_gradients_one_price(podsim, seed):
    draw = random.Random(seed)
    chip, cores, axes = draw.choice([("v3", 2, 2), ("v5e", 1, 2), ("v4", 1, 3), ("tpu7x", 2, 3)])
    sides = [draw.randint(2, 4) for _ in range(axes)]
    replicas = draw.randint(2, cores * math.prod(sides))
    flags = ["--slice", f"{chip}:{'x'.join(map(str, sides))}", "--replicas", replicas]
    flags += ["--wrap", draw.choice(["all", "x", "none"])]
    flags += draw.choice([[], ["--failed-link", "0,0,0:+x"], ["--packer", "random"]])
    model = ["--set", "data.synthetic.shape=8", "--set", "data.synthetic.examples=64"]
    step = podsim.json("predict", *flags, *model)
    gradients = next(entry for entry in step["collectives"] if entry["name"] == "gradients")
    alone = podsim.json("collective", "all-reduce", *flags, "--bytes", int(gradients["bytes"]))
    assert gradients["seconds"] == within_rounding(alone["seconds"])
    run = podsim.json("run", *flags, *model, "--steps", 1, "-o", "run.h5")
    assert run["step_seconds"] == step["step_seconds"]


def test_a_placement_that_the_device_policy_forbids_is_not_advised(podsim):
    flags = ["predict", "--slice", "v5e-16", "--replicas", 1, "--slow-core", "0,0,0,0=0.1"]
    flags += ["--set", "data.on_core=0,0,0,0", "--device-policy", "explicit"]
    assert not podsim.json(*flags).get("better_placement")
