"""Workload entries: dependencies, blocks, pipelines and mesh axes, against closed forms."""

import random

import h5py
import numpy as np
import pytest
from prices import IDEAL_LINKS, within_rounding, write_yaml

CHIP = IDEAL_LINKS | {"host_bandwidth": 2e9}


def write(podsim, entries, axes=None, pod="v5e:8x1", **more):
    config = {"pod": {"slice": pod}, "chip": CHIP, "workload": {"entries": entries}, **more}
    if axes:
        config["mesh"] = {"axes": axes}
    return write_yaml(podsim, config)


def compute(name, milliseconds, **keys):
    return {"type": "compute", "name": name, "duration": f"{milliseconds}ms", **keys}


def send(name, megabytes, **keys):
    return {"type": "permute", "name": name, "pairs": [[0, 1]], "bytes": f"{megabytes}MB", **keys}


def ends(prediction):
    return {entry["name"]: 1e3 * entry["end_seconds"] for entry in prediction["timeline"]}


def test_entries_wait_for_those_that_they_name(podsim):
    entries = [
        compute("uses", 1, after=["fetch"]),
        send("fetch", 5, after=[]),
        compute("free", 2, after=[]),
        send("late", 1, after=["free"]),
        compute("last", 1),
        send("beside", 4, overlap=True),
    ]
    expected = {"free": 2, "late": 4, "fetch": 6, "uses": 7, "last": 8, "beside": 11}
    assert ends(podsim.json("predict", write(podsim, entries))) == pytest.approx(expected)


def test_transfers_on_their_own_links_end_as_their_longest_path_says(podsim):
    draw = random.Random(0)
    for _ in range(20):
        order = draw.sample(range(7), 7)
        entries, expected = {}, {}
        for place, link in enumerate(order):
            after = [f"e{other}" for other in order[:place] if draw.random() < 0.4]
            size = draw.randint(1, 9)
            entries[link] = send(f"e{link}", size, after=after, pairs=[[link, link + 1]])
            expected[f"e{link}"] = size + max((expected[name] for name in after), default=0)
        config = write(podsim, [entries[link] for link in range(7)])
        assert ends(podsim.json("predict", config)) == pytest.approx(expected)


def test_blocks_nest_and_count_every_run(podsim):
    layer = [compute("layer", 2), send("gather", 3, overlap=True)]
    inner = {"type": "block", "name": "layers", "repeat": 126, "entries": layer}
    config = write(podsim, [{"type": "block", "name": "all", "repeat": 10**6, "entries": [inner]}])
    step = podsim.json("predict", config, "-o", "a.h5")
    assert step["step_seconds"] == pytest.approx(126e6 * 3e-3)
    assert [(e["repeat"], e["bytes"]) for e in step["collectives"]] == [(126 * 10**6, 3e6)]
    assert [entry.get("block") for entry in step["timeline"]] == [None, 0, 1, 1]
    assert podsim.json("predict", "a.h5")["timeline"] == step["timeline"]
    edit = "workload.entries.all.entries.layers.entries.layer.duration=4ms"
    assert podsim.json("predict", config, "--set", edit)["step_seconds"] == pytest.approx(504e3)


@pytest.mark.parametrize("stages", [1, 2, 8])
@pytest.mark.parametrize("microbatches", [1, 5, 64, 10**6])
def test_a_pipeline_takes_its_bubble(podsim, stages, microbatches):
    entries = [
        {"type": "pipeline", "repeat": microbatches, "entries": [compute("forward", 1)]},
        {"type": "pipeline", "repeat": microbatches, "reverse": True, "entries": [compute("b", 2)]},
    ]
    step = podsim.json("predict", write(podsim, entries, {"stage": stages, "data": -1}))
    assert step["compute_seconds"] == pytest.approx(3e-3 * microbatches)
    ratio = (microbatches + stages - 1) / microbatches
    assert step["step_seconds"] / step["compute_seconds"] == within_rounding(ratio)


def test_the_cost_of_exact_products_is_that_of_one_stage_in_all_its_runs(podsim):
    work = {"type": "compute", "flops": 1e12, "policy": "float32", "repeat": 3}
    config = write(podsim, [{"type": "pipeline", "repeat": 8, "entries": [work]}], {"stage": 8})
    words = ["predict", config, "--matmul-precision", "highest"]
    saved = podsim.json(*words)["compute_seconds"] - podsim.json(*words[:2])["compute_seconds"]
    assert f"and save {1e3 * saved:.3g} ms of compute" in podsim(*words).stdout


def test_a_stage_sends_to_the_next_and_has_entries_of_its_own(podsim):
    entries = [
        compute("layers", 2),
        compute("loss", 1, stage="last"),
        {"type": "permute", "name": "send", "over": "stage", "bytes_per_example": "1MB"},
    ]
    pipeline = {"type": "pipeline", "repeat": 10, "entries": entries}
    config = write(podsim, [pipeline], {"stage": 4}, "v5e:4x1", data={"global_batch": 10})
    step = podsim.json("predict", config)
    assert step["step_seconds"] == pytest.approx(1e-3 * (3 * (2 + 1) + 10 * 3))
    assert [entry["stage"] for entry in step["collectives"]] == [0, 1, 2]
    assert step["total_link_bytes"] == pytest.approx(3 * 10 * 1e6)


@pytest.mark.parametrize("op", ["all-reduce", "all-gather", "all-to-all"])
@pytest.mark.parametrize("over", ["fsdp", "tensor,fsdp", "data", "data,fsdp"])
def test_an_entry_over_axes_costs_what_the_collective_does(podsim, op, over):
    entry = {"type": op, "over": over.split(","), "bytes": "64MiB", "split": "tensor"}
    write_yaml(podsim, {"workload": {"entries": [entry]}})
    pod = ["--slice", "v5e-32", "--slices", 2, "--mesh", "fsdp=-1,tensor=4"]
    alone = podsim.json("collective", op, "--bytes", "16MiB", "--over", over, *pod)
    step = podsim.json("predict", "a.yaml", *pod)
    assert step["step_seconds"] == within_rounding(alone["seconds"])
    assert over != "data" or step["limit"].startswith("the network between slices")


def test_each_direction_of_the_host_link_is_shared_on_its_own(podsim):
    entries = [
        {"type": kind, "name": name, "bytes": size, "after": []}
        for kind, name, size in [
            ("to-host", "a", 2e6),
            ("to-host", "b", 6e6),
            ("from-host", "c", 2e6),
        ]
    ]
    step = podsim.json("predict", write(podsim, entries))
    assert ends(step) == pytest.approx({"a": 2, "b": 4, "c": 1})
    assert step["limit"].startswith("the host link")


def test_a_result_keeps_the_links_and_exposed_time_of_each_collective(podsim):
    entries = [
        compute("work", 1),
        send("a", 3, overlap=True),
        send("b", 2, pairs=[[5, 3]], repeat=2),
    ]
    podsim("predict", write(podsim, entries), "-o", "a.h5")
    with h5py.File(podsim.folder / "a.h5") as result:
        own = result["collectives"]
        loads = result["plans/link_bytes"][:][own["plan"][:]]
        loads *= (own["bytes"][:] * own["repeat"][:])[:, None]
        links = list(zip(result["links/source"][:], result["links/target"][:], strict=True))
        found = [{links[i]: row[i] for i in np.flatnonzero(row)} for row in loads]
        assert found == [{(0, 1): 3e6}, {(5, 4): 4e6, (4, 3): 4e6}]
        assert own["exposed"][:] == pytest.approx([2e-3, 4e-3])
        assert loads.sum(axis=0) == pytest.approx(result["links/bytes"][:])


PIPELINE = {"type": "pipeline", "entries": [compute("a", 1)]}


def pipeline_of(**entry):
    return {"type": "pipeline", "repeat": 2, "entries": [entry]}


@pytest.mark.parametrize(
    ("entries", "axes", "words"),
    [
        ([compute("a", 1, after="a")], None, "cycle: 'a' waits for 'a'"),
        (
            [compute("a", 1, after="c"), compute("b", 1, after="a"), compute("c", 1, after="b")],
            None,
            "'a' waits for 'c', which waits for 'b', which waits for 'a'; remove one",
        ),
        (
            [compute("a", 1, after="b"), compute("b", 1)],
            None,
            "without 'after' waits for all above",
        ),
        ([compute("layer", 1), compute("b", 1, after="layr")], None, "did you mean 'layer'?"),
        ([compute("a", 1), compute("a", 1), compute("b", 1, after="a")], None, "several entries"),
        ([compute("a", 1), compute("b", 1, after="a", overlap=True)], None, "not both"),
        ([{"type": "all-reduce", "over": "fsdq"}], {"fsdp": 4, "tensor": 2}, "fsdp"),
        ([{"type": "all-reduce"}], {"fsdp": 4, "tensor": 2}, "fsdp"),
        ([compute("a", 1, split="model")], {"fsdp": 4, "tensor": 2}, "tensor"),
        ([PIPELINE], None, "need a mesh with the axis 'stage'"),
        ([{"type": "pipeline", "entries": [PIPELINE]}], {"stage": 8}, "entries.0.entries.0"),
        ([compute("a", 1, stage=8)], {"stage": 8}, "no stage 8; the mesh has 0 to 7"),
        ([{"type": "all-reduce", "over": "stage", "stage": 1}], {"stage": 8}, "on one stage"),
        ([{"type": "block", "entries": []}], None, "at least one entry"),
        ([send("a", 1, pairs=[[0, 8]])], None, "8"),
        ([pipeline_of(type="permute", over="stage", shift=2)], {"stage": 8}, "leave out 'shift'"),
        ([pipeline_of(type="permute", over="stage", pairs=[[7, 0]])], {"stage": 8}, "out 'pairs'"),
        ([pipeline_of(type="compute", flops_per_example=1)], {"stage": 8}, "of 1 into 2 micro"),
    ],
)
def test_bad_entries_are_refused_at_their_line(podsim, entries, axes, words):
    message = podsim.error("predict", write(podsim, entries, axes))
    assert "a.yaml:" in message
    assert words in message


def test_a_mesh_has_no_batch_per_replica(podsim):
    config = write(podsim, [compute("a", 1)], {"data": 8}, data={"per_replica_batch": 4})
    assert "give data.global_batch" in podsim.error("predict", config)
