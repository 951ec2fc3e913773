"""`podsim inspect` and `podsim diff`, checked against what h5py reads from the same files."""

import csv
import io
import shutil

import h5py
import numpy as np
import pytest
from conftest import DATA
from results import KINDS, SMALL_RUN, STEPS, edit


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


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
    assert read_csv(podsim("inspect", results[kind], "--csv").stdout)
    assert podsim.json("diff", results[kind], results[kind])["identical"]
    other = KINDS[KINDS.index(kind) - 1]
    assert "different" in podsim("diff", results[kind], results[other], status=1).stdout


def test_csv_is_exact(podsim, results):
    steps = read_csv(podsim("inspect", results["run"], "--csv").stdout)
    links = read_csv(podsim("inspect", results["run"], "--table", "links", "--csv").stdout)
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


def test_batch_norm_spread_leaves_out_empty_groups(podsim, results):
    path = shutil.copy(results["run"], podsim.folder)
    with h5py.File(path, "r+") as file:
        layer = file["batch_norm/bn1"]
        layer["mean"][:, 3] = layer["variance"][:, 3] = np.nan
        mean, variance = (layer[name][:, :3].astype(float) for name in ("mean", "variance"))
    between, within = mean.var(axis=1).sum(axis=1), variance.mean(axis=1)
    rows = podsim.json("inspect", path, "--table", "batch_norm")["batch_norm"]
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


def test_version_1_stays_readable(podsim):
    path = DATA / "results" / "version_1.h5"
    with h5py.File(path) as file:
        assert file.attrs["format_version"] == 1
        assert podsim.json("inspect", path)["last_loss"] == file["steps/loss"][-1]
    podsim("report", path, "-o", "page.html", "--trace", "trace.json")
    podsim("diff", path, path)
    podsim("predict", path, "--slice", "v4-32")


def test_version_1_replays_and_resumes(podsim):
    # The tolerance is for matrix products, which round differently on another processor.
    path = shutil.copy(DATA / "results" / "version_1.h5", podsim.folder)
    podsim("replay", path, "--tolerance", "1e-4")
    podsim("run", "--resume", "-o", path, "--set", "steps=9")
    assert podsim.json("inspect", path)["steps"] == 9
    podsim("replay", path, "--tolerance", "1e-4")


def test_diff_names_settings_and_the_first_diverging_step(podsim, results):
    podsim("run", *SMALL_RUN, "--set", "optimizer.momentum=0.5", "-o", "other.h5")
    found = podsim.json("diff", results["run"], "other.h5", status=1)
    assert found["settings"] == [{"key": "optimizer.momentum", "a": "0.9", "b": "0.5"}]
    # Momentum starts at zero, so it first shows in the second update, after that step's loss.
    assert (found["first_diverging_step"], found["first_diverging_tensor"]) == (1, "dense1/kernel")
    gaps = [dataset["largest"]["gap"] for dataset in found["datasets"]]
    assert gaps == sorted(gaps, reverse=True)
    with h5py.File(results["run"]) as a, h5py.File(podsim.folder / "other.h5") as b:
        name = found["datasets"][0]["name"]
        assert gaps[0] == np.abs(np.subtract(a[name], b[name], dtype=float)).max()
    assert "at step 1" in podsim("diff", results["run"], "other.h5", status=1).stdout


def test_diff_finds_an_edit_unless_it_is_within_the_tolerance(podsim, results):
    path = shutil.copy(results["run"], podsim.folder)
    edit(path, "variables/dense2/kernel", (2, 1), lambda value: value + 2**-10)
    edit(path, "host/wall_seconds", (), lambda value: value + 1)
    (dataset,) = podsim.json("diff", results["run"], path, status=1)["datasets"]
    assert (dataset["name"], dataset["first"]["index"]) == ("/variables/dense2/kernel", "[2, 1]")
    assert "within the tolerance" in podsim("diff", results["run"], path, "--atol", "1e-3").stdout
    assert "--rtol" in podsim.error("diff", path, path, "--rtol", "-1")


def test_diff_of_a_shorter_run_says_that_the_shared_steps_agree(podsim, results):
    podsim("run", *SMALL_RUN, "--set", "steps=4", "-o", "short.h5")
    text = podsim("diff", results["run"], "short.h5", "--all", status=1).stdout
    assert "the 4 steps that both have agree" in text
    assert f"float64 [{STEPS}] and float64 [4]" in text


def test_diff_lists_real_values_before_counters(podsim, results):
    podsim("run", *SMALL_RUN, "--set", "steps=4", "-o", "short.h5")
    found = podsim.json("diff", results["run"], "short.h5", status=1)
    names = [dataset["name"] for dataset in found["datasets"]]
    assert names.index("/variables/dense1/kernel") < names.index("/state/data_position")


def test_diff_says_what_differs_when_no_values_do(podsim, results):
    path = shutil.copy(results["run"], podsim.folder)
    with h5py.File(path, "r+") as file:
        file.attrs["status"] = "incomplete"
    assert "different in status" in podsim("diff", results["run"], path, status=1).stdout
    edit(path, "steps/digests", (3, 1), lambda _: 0)
    text = podsim("diff", results["run"], path, status=1).stdout
    assert "/steps/digests alone" in text and "at step 3, first in dense1/bias" in text


@pytest.mark.parametrize("table", ["links", "cores", "timeline", "steps", "variables"])
def test_a_table_is_the_same_in_every_form(podsim, results, table):
    words = ["inspect", results["run"], "--table", table]
    rows = list(csv.DictReader(podsim(*words, "--csv").stdout.splitlines()))
    listed = podsim.json(*words)[table]
    assert len(listed) == len(rows) == len(podsim(*words).stdout.splitlines()) - 1 > 0
    for row, item in zip(rows, listed, strict=True):
        assert list(row) == list(item)
        for key, value in item.items():
            assert value == (row[key] if isinstance(value, str) else float(row[key]))
