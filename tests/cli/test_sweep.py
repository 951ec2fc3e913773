"""podsim sweep: the values, the order, the reasons and the forms of output."""

import csv
import io
import json
import re

import h5py
import pytest
from paths import DATA

RESNET = [DATA / "resnet50_entries.yaml", "--slice", "v3-32", "--set", "data.global_batch=256"]
# Needs no memory and no groups, so that it runs anywhere.
SMALL = """
data: {global_batch: 64}
workload:
  entries:
    - {type: compute, name: work, flops_per_example: 1 GFLOP}
    - {type: all-reduce, name: inner, over: cores, bytes: 64 MiB}
    - {type: all-reduce, name: outer, over: replicas, bytes: 1 MiB}
"""
MODEL = """
data: {synthetic: {examples: 512, shape: [16], classes: 4}, global_batch: 32}
model: {layers: [{type: dense, units: 16}, batch_norm, relu, {type: dense, units: 4}]}
optimizer: {learning_rate: 0.1}
steps: 20
"""


@pytest.fixture
def small(podsim):
    (podsim.folder / "small.yaml").write_text(SMALL)
    return "small.yaml"


def values(result, key):
    return [row["settings"][key] for row in result["rows"] + result["infeasible"]]


@pytest.mark.parametrize(
    ("key", "written", "expected"),
    [
        ("seed", "3, 1", [3, 1]),
        ("seed", "[3, 1]", [3, 1]),
        ("seed", "1..3,7", [1, 2, 3, 7]),
        ("seed", "0..10:5", [0, 5, 10]),
        ("seed", "1..100:x4", [1, 4, 16, 64]),
        ("chip.link_efficiency", "0.1..0.3:0.1", [0.1, 0.2, 0.3]),
        ("chip.link_bandwidth", "1GB/s..4GB/s:x2", [1e9, 2e9, 4e9]),
        ("pod.twisted", "false,true", [False, True]),
        ("pod.wrap", "x,y;none", ["x,y", "none"]),
        ("pod.slice", "v4:2x2x1,v5e-4", ["v4:2x2x1", "v5e-4"]),
        ("pod.slice", "chips:12", ["v3:1x12", "v3:2x6", "v3:3x4"]),
        ("pod.slice", "v4:chips:8", ["v4:1x1x8", "v4:1x2x4", "v4:2x2x2"]),
        ("pod.missing_cores", "[],[[0,0,0,1]]", [[], [[0, 0, 0, 1]]]),
        ("pod", "{slice: v4-8},{slice: v2-8}", [{"slice": "v4-8"}, {"slice": "v2-8"}]),
        ("workload.entries.work.repeat", "1,2", [1, 2]),
    ],
)
def test_forms_of_values(podsim, small, key, written, expected):
    found = values(podsim.json("sweep", small, "--vary", f"{key}={written}"), key)
    assert len(found) == len(expected)
    assert all(value in found for value in expected)


@pytest.mark.parametrize(
    "written",
    ["2x1x1x1,1x1x1x2", "[2,1,1,1],[1,1,1,2]", "[[2,1,1,1],[1,1,1,2]]", "2,1,1,1;1,1,1,2"],
)
def test_forms_of_shapes(podsim, small, written):
    result = podsim.json("sweep", small, "--vary", f"computation-shape={written}")
    assert sorted(values(result, "assignment.computation_shape")) == [[1, 1, 1, 2], [2, 1, 1, 1]]


@pytest.mark.parametrize(
    ("flags", "count"),
    [
        (["--slice", "v5e-64"], 4),  # x y = 8
        (["--slice", "v3-128"], 4 + 3),  # or x y = 4 on both cores
        (["--slice", "v4-128"], 10),  # x y z = 8
        (["--mesh-shape", "8,8,2"], 4 + 3),
        (["--vary", "pod.slice=v5e-64,v4-128"], 2 * 10),
    ],
)
def test_every_computation_shape_follows_the_pods(podsim, small, flags, count):
    result = podsim.json("sweep", small, "--vary", "computation-shape=cores:8", *flags)
    assert len(values(result, "assignment.computation_shape")) == count
    assert len(result["rows"]) >= 4


def test_64_replicas_of_4_chips_are_ranked_with_reasons(podsim, small):
    shapes = "assignment.computation_shape=1x4x1x1,2x2x1x1,4x1x1x1"
    rows = podsim.json("sweep", small, "--slice", "v5e-256", "--vary", shapes)["rows"]
    assert rows[0]["settings"] == {"assignment.computation_shape": [2, 2, 1, 1]}
    assert [row["replicas"] for row in rows] == [64] * 3
    assert "limited by link bandwidth" in rows[0]["reason"]
    for row in rows[1:]:  # A line's links carry a buffer each, and a ring's three quarters.
        assert row["reason"].startswith("communication within replicas takes")
        assert "3 hops apart, not 2" in row["reason"]
        assert row["communication_seconds"] > 1.3 * rows[0]["communication_seconds"]


@pytest.mark.parametrize(
    ("varied", "words"),
    [
        ("slow-core=1,0,0,1=0.5;null", "slow core 1,0,0,1"),
        ("slow-link=1,0,0:+x=0.01;null", "slow link 1,0,0:+x"),
        ("slice=v3-32,v3-128", "on 16 chips, not 64"),
        ("group-size=4,32", "over 32 cores, not 4"),
        ("packer=tensorflow,random", "hops apart, not 1"),
        ("chip.link_bandwidth=1GB/s,80GB/s", "that the best hides"),
    ],
)
def test_the_reason_names_what_was_lost(podsim, varied, words):
    assert words in podsim.json("sweep", *RESNET, "--vary", varied)["rows"][1]["reason"]


def test_a_reason_tells_close_rows_apart(podsim, small):
    links = "slow-link=0,0,0:+x=0.5;0,0,0:+x=0.5001"
    best, other = podsim.json("sweep", small, "--slice", "v5e-16", "--vary", links)["rows"]
    found = re.search(r"takes [\d.]+ us, ([\d.]+) ns more than the best", other["reason"])
    assert found, other["reason"]
    lost = other["step_seconds"] - best["step_seconds"]
    # The reason has three digits.
    assert float(found[1]) * 1e-9 == pytest.approx(lost, rel=0.01)

    prices = ("--vary", "chip.price=2,2.002", "--rank", "cost")
    assert podsim.json("sweep", *prices)["rows"][1]["reason"].startswith("costs 1.001 times as")


def test_a_reason_counts_the_tokens_if_only_they_differ(podsim):
    lengths = ("--vary", "workload.transformer.seq_len=1024,4096", "--set", "data.global_batch=64")
    rows = podsim.json("sweep", "llama3-8b", "--slice", "v5p-64", *lengths)["rows"]
    assert re.search(r"for [\d,]+ tokens, not .* for [\d,]+", rows[1]["reason"])


def test_json_keeps_a_text_that_looks_like_a_number(podsim):
    varied = {
        "model.layers.bn1.name": '["007", "true", "2x2"]',
        "model.layers.0": "{type: dense, name: 1e3, units: 16}",
        "seed": "007",
    }
    result = podsim.json("sweep", *(f"--vary={key}={value}" for key, value in varied.items()))
    assert values(result, "model.layers.bn1.name") == ["007", "true", "2x2"]
    assert values(result, "model.layers.0")[0] == {"type": "dense", "name": "1e3", "units": 16}
    assert values(result, "seed")[0] == 7


def test_no_column_repeats_a_varied_setting(podsim):
    varied = ("--vary", "microbatches=1,2", "--vary", "data.global_batch=64,128")
    headings = podsim("sweep", "llama3-8b", "--slice", "v5p-64", *varied).stdout.splitlines()[2]
    assert headings.split()[:5] == ["#", "microbatches", "global_batch", "step", "tokens/s"]


def test_a_column_heading_serves_as_a_key(podsim):
    result = podsim.json("sweep", *RESNET, "--vary", "group_size=2,4")
    assert values(result, "model.group_size") == [2, 4]


def test_of_equally_fast_rows_the_thriftier_comes_first(podsim, small):
    sizes = podsim.json("sweep", small, "--replicas", 4, "--vary", "slice=v3-32,v3-8")
    assert values(sizes, "pod.slice") == ["v3-8", "v3-32"]
    assert "as good, but on 16 chips, not 4" in sizes["rows"][1]["reason"]

    shapes = podsim.json("sweep", RESNET[0], "--vary", "slice=v3:1x64,v3:2x32")
    assert shapes["rows"][0]["step_seconds"] == shapes["rows"][1]["step_seconds"]
    assert values(shapes, "pod.slice") == ["v3:2x32", "v3:1x64"]
    assert "communication to hide" in shapes["rows"][1]["reason"]


def test_a_stored_step_can_be_swept_under_mpirun(podsim):
    stored = podsim.json("predict", *RESNET, "-o", "step.h5")
    rows = podsim.json("sweep", "step.h5", "--vary", "slice=v3-32,v2-32", ranks=2)["rows"]
    assert rows[0]["step_seconds"] == stored["step_seconds"] < rows[1]["step_seconds"]


def test_rows_are_what_predict_gives_in_order(podsim):
    result = podsim.json(
        "sweep", *RESNET, "--vary", "group-size=2,32", "--vary", "algorithm=ring,auto"
    )
    times = [row["step_seconds"] for row in result["rows"]]
    assert result["ranked_by"] == "step_seconds"
    assert times == sorted(times)
    assert len(set(times)) == 4
    for row in result["rows"]:
        flags = [f"--set={key}={value}" for key, value in row["settings"].items()]
        assert podsim.json("predict", *RESNET, *flags)["step_seconds"] == row["step_seconds"]
        assert row["examples_per_chip_second"] == 256 / row["step_seconds"] / 16


def test_less_work_never_looks_faster(podsim):
    words = ["sweep", *RESNET, "--vary", "data.per_replica_batch=1,16,4"]
    result = podsim.json(*words)
    assert result["ranked_by"] == "examples_per_second"
    assert values(result, "data.per_replica_batch") == [16, 4, 1]
    assert result["rows"][0]["step_seconds"] > result["rows"][2]["step_seconds"]
    assert "global batch differs" in podsim(*words).stdout


def test_infeasible_points_are_listed_with_their_cause(podsim):
    result = podsim.json(
        "sweep", *RESNET, "--vary", "replicas=6,8,64", "--vary", "data.global_batch=64,64000"
    )
    causes = {tuple(row["settings"].values()): row["cause"] for row in result["infeasible"]}
    assert [tuple(row["settings"].values()) for row in result["rows"]] == [(8, 64)]
    assert "divide" in causes[6, 64]
    assert "does not fit" in causes[8, 64000]
    assert "64" in causes[64, 64]


def test_the_command_line_overrides_the_section(podsim, small):
    section = "sweep: {vary: {seed: 1..3, collectives: {algorithm: [ring, torus]}}}"
    (podsim.folder / small).write_text(SMALL + section)
    assert len(podsim.json("sweep", small)["rows"]) == 6
    assert len(podsim.json("sweep", small, "--vary", "seed=7,8")["rows"]) == 4
    assert len(podsim.json("sweep", small, "--vary", "replicas=2,4")["rows"]) == 12
    assert len(podsim.json("sweep", small, "--algorithm", "ring")["rows"]) == 3


def test_every_form_holds_the_same_ranking(podsim):
    words = ["sweep", *RESNET, "--vary", "group-size=1..4", "--vary", "pod.wrap=x,y;none"]
    result = podsim.json(*words, "-o", "out.h5")
    times = [row["step_seconds"] for row in result["rows"]]
    text = podsim(*words, "--csv", "-o", "out.json").stdout
    table = list(csv.DictReader(io.StringIO(text)))
    assert [float(row["step_seconds"]) for row in table if row["rank"]] == times
    assert [row["reason"] for row in table[6:]] == [row["cause"] for row in result["infeasible"]]
    assert json.loads((podsim.folder / "out.json").read_text()) == result
    assert "and 4 more" in podsim(*words, "--top", 2, "-o", "out.csv").stdout
    assert (podsim.folder / "out.csv").read_text() == text

    with h5py.File(podsim.folder / "out.h5") as stored:
        assert list(stored["sweep/step_seconds"]) == times
        assert list(stored["sweep/infeasible/settings/model.group_size"].asstr()) == ["3", "3"]
        (podsim.folder / "again.yaml").write_text(stored.attrs["config"])
    assert podsim.json("sweep", "again.yaml") == result


@pytest.mark.parametrize("ranks", [2, 9])
def test_any_number_of_ranks_prints_the_same(podsim, ranks):
    words = ["sweep", *RESNET, "--vary", "group-size=1..7", "--csv"]
    assert podsim(*words, ranks=ranks).stdout == podsim(*words).stdout


def test_training_adds_the_loss_and_accuracy_of_run(podsim):
    (podsim.folder / "model.yaml").write_text(MODEL)
    words = ["sweep", "model.yaml", "--vary", "group-size=1,8,3", "--train"]
    result = podsim.json(*words, ranks=2)
    assert result == podsim.json(*words)
    assert values(result, "model.group_size") == [1, 8, 3]
    podsim("run", "model.yaml", "-o", "run.h5")
    with h5py.File(podsim.folder / "run.h5") as run:
        assert result["rows"][1]["loss"] == run["eval/loss"][()] != result["rows"][0]["loss"]
        assert result["rows"][1]["accuracy"] == run["eval/accuracy"][()]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "nothing to vary"),
        (["--vary", "seed"], "KEY=A,B"),
        (["--vary", "model.group_sise=1,2"], "model.group_size"),
        (["--vary", "seed=1,two"], "two"),
        (["--vary", "seed=1,,2"], "empty value"),
        (["--vary", "seed=[1,2"], "brackets"),
        (["--vary", "seed=4..1"], "must rise"),
        (["--vary", "seed=1..4:x1"], "must rise"),
        (["--vary", "seed=1..z"], "not a range"),
        (["--vary", "seed=1..1e18"], "100,000"),
        (["--vary", "seed=1..1000", "--vary", "steps=1..1000"], "1,000,000 points"),
        (["--vary", "seed=1", "--vary", "seed=2"], "twice"),
        (["--vary", "computation-shape=2,2,1,1"], "2x2x1x1"),
        (["--vary", "mesh-shape=4,4,2"], "semicolons"),
        (["--vary", "failed-link=0,0,0:+x,1,0,0:+y"], "semicolons"),
        (["--vary", "computation-shape=cores:0"], "count from 1"),
        (["--vary", "slice=v9:chips:4"], "v5e"),
        (["--vary", "seed=1,2", "--train"], "layers"),
        (["--vary", "seed=1,2", "--slice", "v9-8"], "no point of the sweep can run"),
    ],
)
def test_bad_input_is_refused(podsim, small, flags, words):
    assert words in podsim.error("sweep", small, *flags)


def test_a_refusal_under_mpirun_is_said_once(podsim, small):
    (podsim.folder / "out.h5").touch()
    assert "exists" in podsim.error("sweep", small, "--vary", "seed=1,2", "-o", "out.h5", ranks=2)


def test_a_range_of_tokens_counts_billions(podsim):
    words = ["sweep", "llama3-8b", "--slice", "v5p-64", "--vary", "tokens=100B..400B:x2"]
    days = sorted(row["days"] for row in podsim.json(*words)["rows"])
    one = podsim.json("predict", "llama3-8b", "--slice", "v5p-64", "--tokens", "1e11")["days"]
    assert days == pytest.approx([one, 2 * one, 4 * one])
