"""`podsim inspect`, checked against what h5py reads from the same files."""

import h5py
import numpy as np
import pytest
from results import KINDS, STEPS
from runs import MLP, write_config


def test_summary_of_a_run(podsim, results):
    text = podsim("inspect", results["run"]).stdout
    for words in "run, complete", "v3-8", "in groups of 2", "busiest links", "█", "bn1/gamma":
        assert words in text
    summary = podsim.json("inspect", results["run"])
    with h5py.File(results["run"]) as file:
        loss = file["steps/loss"][:]
        assert (summary["steps"], summary["status"]) == (STEPS, "complete")
        assert (summary["first_loss"], summary["last_loss"]) == (loss[0], loss[-1])
        assert summary["eval_accuracy"] == file["eval/accuracy"][()]
        assert summary["busiest_links"][0]["bytes"] == file["links/bytes"][:].max()
        assert summary["simulated_seconds"] == pytest.approx(file["steps/seconds"][:].sum())
        for row in summary["variables"]:
            values = file["variables"][row["name"]][:].astype(float)
            expected = values.min(), pytest.approx(values.mean()), values.max()
            assert (row["min"], row["mean"], row["max"]) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_text_json_and_csv(podsim, results, kind):
    assert f"{kind}, complete" in podsim("inspect", results[kind]).stdout
    assert podsim.json("inspect", results[kind])["kind"] == kind
    assert podsim.csv("inspect", results[kind])
    assert podsim.json("diff", results[kind], results[kind])["identical"]
    other = KINDS[KINDS.index(kind) - 1]
    assert "different" in podsim("diff", results[kind], results[other], status=1).stdout


def test_csv_is_exact(podsim, results):
    steps = podsim.csv("inspect", results["run"])
    links = podsim.csv("inspect", results["run"], "--table", "links")
    with h5py.File(results["run"]) as file:
        assert [float(row["loss"]) for row in steps] == list(file["steps/loss"])
        assert [float(row["bytes"]) for row in links] == list(file["links/bytes"])


def test_one_step(podsim, results):
    detail = podsim.json("inspect", results["run"], "--step", 3)
    with h5py.File(results["run"]) as file:
        assert [(row["step"], row["loss"]) for row in detail["steps"]] == [
            (3, file["steps/loss"][3])
        ]
        assert [int(row["digest"], 16) for row in detail["digests"]] == list(
            file["steps/digests"][3]
        )
    assert "Timeline" in podsim("inspect", results["run"], "--step", 3).stdout


def test_one_replica(podsim, results):
    detail = podsim.json("inspect", results["run"], "--replica", 5)
    with h5py.File(results["run"]) as file:
        place = ",".join(map(str, file["assignment/core_assignment"][5, 0]))
    assert [(row["core"], row["group"]) for row in detail["cores"]] == [(place, 2)]
    assert {row["link"].split(":")[0] for row in detail["links"]} == {place.rsplit(",", 1)[0]}
    assert [row["group"] for row in detail["batch_norm"]] == [2]


def test_batch_norm_spread_leaves_out_empty_groups(podsim, copied_run):
    with h5py.File(copied_run, "r+") as file:
        layer = file["batch_norm/bn1"]
        layer["mean"][:, 3] = layer["variance"][:, 3] = np.nan
        mean, variance = (layer[name][:, :3].astype(float) for name in ("mean", "variance"))
    between, within = mean.var(axis=1).sum(axis=1), variance.mean(axis=1)
    rows = podsim.json("inspect", copied_run, "--table", "batch_norm")["batch_norm"]
    assert [row["mean_spread"] for row in rows] == pytest.approx(
        np.sqrt(between / (between + within.sum(axis=1)))
    )
    assert [row["variance_spread"] for row in rows] == pytest.approx(
        np.sqrt(variance.var(axis=1).sum(axis=1) / (within**2).sum(axis=1))
    )


@pytest.mark.parametrize(
    ("kind", "words", "message"),
    [
        ("run", ["--step", STEPS], "--step"),
        ("run", ["--replica", 8], "--replica"),
        ("run", ["--table", "link"], "links"),
        ("run", ["--table", "outputs"], "has no /op"),
        ("predict", ["--table", "outputs"], "has no /op"),
        ("run", ["--csv", "--json"], "not both"),
        ("predict", ["--step", 0], "has no steps"),
        ("sweep", ["--table", "links"], "has no /links"),
    ],
)
def test_what_a_result_lacks_is_refused(podsim, results, kind, words, message):
    assert message in podsim.error("inspect", results[kind], *words)


@pytest.mark.parametrize("table", ["links", "cores", "timeline", "steps", "variables"])
def test_a_table_is_the_same_in_every_form(podsim, results, table):
    words = ["inspect", results["run"], "--table", table]
    rows = podsim.csv(*words)
    listed = podsim.json(*words)[table]
    assert len(listed) == len(rows) == len(podsim(*words).stdout.splitlines()) - 1 > 0
    for row, item in zip(rows, listed, strict=True):
        assert list(row) == list(item)
        for key, value in item.items():
            assert value == (row[key] if isinstance(value, str) else float(row[key]))


def test_layers_own_group_sizes_are_shown(podsim):
    norms = [{"type": "batch_norm", "group_size": 2}, {"type": "batch_norm"}]
    model = {"layers": [MLP[0], *norms, MLP[-1]], "group_size": 4}
    podsim("run", write_config(podsim.folder, model=model, steps=1), "-o", "out.h5")
    assert "in groups of 2 or 4" in podsim("inspect", "out.h5").stdout
    table = podsim.csv("inspect", "out.h5", "--table", "cores")
    groups = [(int(row["group"]), int(row["group_of_4"])) for row in table]
    assert groups == [(replica // 2, replica // 4) for replica in range(8)]
    podsim("report", "out.h5", "-o", "page.html")
    assert '"group_sizes":[2,4]' in (podsim.folder / "page.html").read_text()


def test_a_mesh_is_not_among_an_ops_outputs(podsim):
    np.save(podsim.folder / "x.npy", np.ones((8, 4), np.float32))
    podsim("op", "all_reduce", "-i", "x.npy", "-o", "op.h5", "--slice=v3-8", "--mesh=data=-1")
    listed = podsim.json("inspect", "op.h5", "--table", "outputs")["outputs"]
    assert {row["name"] for row in listed} == {"output", "max_abs_error", "max_relative_error"}
