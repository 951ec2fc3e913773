"""Sweeps that are stopped, resumed, kept and averaged. Each must agree with one unbroken sweep."""

import csv
import signal

import h5py
import numpy as np
import pytest
from arrays import assert_same_bits, attribute, datasets, write_arrays
from long_runs import ENDLESS, wait_until
from paths import DATA
from prices import within_rounding
from runs import write_config

GRID = ["--vary", "group-size=2,8", "--vary", "seed=0..2", "--train"]


def trained_in(path):
    try:
        with h5py.File(path, locking=False) as file:
            return len(file["sweep/trained/loss"])
    except FileNotFoundError:
        return 0


@pytest.mark.parametrize(
    ("how", "ranks"), [(signal.SIGTERM, None), (signal.SIGKILL, None), (signal.SIGTERM, 2)]
)
def test_finished_points_outlive_a_signal(podsim, how, ranks):
    config, path = write_config(podsim.folder), podsim.folder / "out.h5"
    words = ["sweep", config, "--train", "--vary"]
    with podsim.start(*words, f"steps=3,4,{ENDLESS}", "-o", path, ranks=ranks) as process:
        wait_until(lambda: trained_in(path) == 2, process)
        process.send_signal(how)
        errors = process.communicate()[1]
    if how == signal.SIGTERM and not ranks:
        assert process.returncode == 1 and "after 2 of 3 points; `podsim sweep --resume" in errors
    assert attribute(path, "status") == "incomplete"
    assert "--resume" in podsim.error(*words, "steps=3,4", "-o", path)
    stored = podsim.json("inspect", path)
    assert stored["pending"] == 1
    assert stored["rows"] == podsim.json(*words, "steps=3,4")["rows"]


def test_resuming_trains_only_what_is_missing_on_any_ranks(podsim):
    config = write_config(podsim.folder)
    podsim("sweep", config, *GRID, "-o", "whole.h5")
    podsim("sweep", config, *GRID[:3], "seed=0", "--train", "-o", "out.h5")
    podsim("sweep", "--resume", "-o", "out.h5", "--vary", "seed=0..2", ranks=3)
    assert_same_bits(podsim.folder / "out.h5", podsim.folder / "whole.h5")
    with h5py.File(podsim.folder / "out.h5", "r+") as file:
        file["sweep/trained/loss"][0] = 42
        file["notes"] = "mine"
    rows = podsim.json("sweep", config, *GRID, "--resume", "-o", "out.h5")["rows"]
    assert rows[0]["loss"] == 42 and "notes" in datasets(podsim.folder / "out.h5")
    for change, message in [(["--steps", 5], "steps was 12"), (["--vary", "seed=1..3"], "seed=0")]:
        assert message in podsim.error("sweep", "--resume", "-o", "out.h5", *change)


@pytest.mark.parametrize("changed", ["a.h5", "b.h5", "eval.h5"])
def test_resuming_refuses_data_that_has_changed(podsim, changed):
    def write(name, seed):
        x = np.random.default_rng(seed).normal(size=(48, 11))
        write_arrays(podsim.folder / name, x=x, y=np.arange(48) % 5)

    seeds = {"a.h5": 0, "b.h5": 1, "eval.h5": 2}
    for name, seed in seeds.items():
        write(name, seed)
    config = write_config(podsim.folder, data={"file": "a.h5", "eval": {"file": "eval.h5"}})
    grid = ["--vary", "data.file=a.h5,b.h5", "--vary", "seed=0"]
    podsim("sweep", config, *grid, "--train", "-o", "out.h5")
    resume = ["sweep", "--resume", "-o", "out.h5", "--vary", "seed=0,1"]
    write(changed, 3)
    assert "the data has changed" in podsim.error(*resume)
    assert trained_in(podsim.folder / "out.h5") == 2
    write(changed, seeds[changed])
    assert len(podsim.json(*resume)["rows"]) == 4


def test_a_table_of_text_is_resumed_from_the_middle_of_a_kept_point(podsim):
    config = write_config(podsim.folder)
    words = ["sweep", config, "--train", "--vary", "seed=0,1", "-o", "out.csv", "--keep", "a/b"]
    assert "time limit after 0 of 2" in podsim(*words, "--max-time", "1us").stderr
    kept = podsim.folder / "a/b/seed=1.h5"
    podsim("run", config, "--seed", 1, "--steps", 5, "-o", kept)
    with h5py.File(kept, "r+") as file:
        file["steps/loss"][0] = 42
    podsim("sweep", "--resume", "-o", "out.csv")
    with (podsim.folder / "out.csv").open() as table:
        assert [row["result"] for row in csv.DictReader(table)][1] == str(kept)
    assert sorted(path.name for path in podsim.folder.iterdir()) == ["a", "out.csv", config]
    podsim("run", config, "--seed", 1, "-o", "run.h5")
    unbroken = datasets(podsim.folder / "run.h5")["steps/loss"]
    assert datasets(kept)["steps/loss"].tolist() == [42, *unbroken[1:]]


def test_kept_predictions_have_safe_and_distinct_names(podsim):
    words = ["sweep", "--vary", "chip.link_bandwidth=8GB/s,8 GB/s,9GB/s", "--keep", "kept"]
    rows = podsim.json(*words)["rows"]
    assert len(list((podsim.folder / "kept").iterdir())) == 3
    for row in rows:
        assert datasets(row["result"])["step/seconds"] == row["step_seconds"]
    assert "--force" in podsim.error(*words, ranks=2)
    podsim(*words, "--force")


def test_means_and_deviations_are_numpys(podsim):
    config = write_config(podsim.folder)
    points = podsim.json("sweep", config, *GRID)["rows"]
    means = podsim.json("sweep", config, *GRID, "--mean-over", "seed", "-o", "out.h5")
    assert podsim.json("inspect", "out.h5")["rows"] == means["rows"]
    assert [row["settings"] for row in means["rows"]] == [
        {"model.group_size": size, "seed": [0, 1, 2]} for size in (2, 8)
    ]
    for row, own in zip(means["rows"], (points[:3], points[3:]), strict=True):
        assert row["step_seconds"] == own[0]["step_seconds"] and row["points"] == 3
        for key in ("loss", "accuracy"):
            values = [point[key] for point in own]
            assert row[key] == within_rounding(np.mean(values))
            assert row[f"{key}_std"] == within_rounding(np.std(values, ddof=1))
    assert "steps is not varied" in podsim.error("sweep", config, *GRID, "--mean-over", "steps")


def test_an_accuracy_says_which_data_it_is_on(podsim):
    held_out = write_arrays(podsim.folder / "test.h5", x=np.ones((4, 11)), y=np.arange(4))
    words = ["sweep", write_config(podsim.folder), "--train", "--vary"]
    assert "are on the training data" in podsim(*words, "seed=0").stdout
    rows = podsim.json(*words, f"data.eval.file=null,{held_out}")["rows"]
    assert [row["evaluated_on"] for row in rows] == ["training", "evaluation"]


def test_a_kept_prediction_is_what_predict_stores(podsim):
    words = [DATA / "hlo/conv_pmap.final.hlo.gz", "--slice", "v4-32"]
    podsim("sweep", *words, "--vary", "seed=0", "--keep", "kept", "-o", "sweep.h5")
    podsim("sweep", "--resume", "-o", "sweep.h5", "--vary", "seed=0,1")
    podsim("predict", *words, "--seed", 1, "-o", "out.h5")
    assert_same_bits(podsim.folder / "kept/seed=1.h5", podsim.folder / "out.h5")


def test_resuming_over_other_keys_keeps_the_time_and_drops_the_old_keys(podsim):
    config, path = write_config(podsim.folder), podsim.folder / "out.h5"
    podsim("sweep", config, "--vary", "group-size=2,8", "-o", path)
    with h5py.File(path, "r+") as file:
        file["host/wall_seconds"][()] = 1000
        file["sweep/mine"] = 7
    podsim("sweep", config, "--vary", "seed=0..2", "-o", path, "--resume")
    with h5py.File(path) as file:
        assert list(file["sweep/settings"]) == list(file["sweep/infeasible/settings"]) == ["seed"]
        assert file["host/wall_seconds"][()] > 1000 and file["sweep/mine"][()] == 7


@pytest.mark.parametrize("slices", ["v5p-16,v5p-32,v5p-128", "v5p-128,v5p-32,v5p-16"])
def test_a_mean_covers_every_figure_of_a_transformer(podsim, slices):
    words = ["sweep", "llama3-8b", "--vary", f"slice={slices}", "--mesh", "stage=2,fsdp=-1"]
    words += ["--tokens", "1T", "--rank", "cost"]
    points = podsim.json(*words)["rows"]
    (mean,) = podsim.json(*words, "--mean-over", "slice", "-o", "out.h5")["rows"]
    assert podsim.json("inspect", "out.h5")["rows"] == [mean]
    figures = points[0].keys() - {"settings", "reason"}
    assert figures > {"chips", "mfu", "cost", "bubble_seconds"} and len(points) == 3
    for key in figures:
        assert mean[key] == within_rounding(np.mean([point[key] for point in points])), key
    parts = (mean[f"{part}_seconds"] for part in ("compute", "communication", "waiting", "bubble"))
    assert sum(parts) == within_rounding(mean["step_seconds"])
    assert mean["reason"].startswith(f"with pod.slice={slices.split(',')[0]}, best")


@pytest.mark.parametrize(
    ("ranks", "words"),
    [
        (None, ["core-assignment=a.json,b.json,never.json"]),
        (2, ["core-assignment=a.json,b.json,json", "--mean-over", "core-assignment"]),
        (None, ["assignment={file: a.json};{file: b.json}", "--train", "--steps", 1]),
    ],
)
def test_resuming_refuses_to_lose_the_row_of_a_file_that_is_gone(podsim, ranks, words):
    for name in "a.json", "b.json":
        (podsim.folder / name).write_text("[[[0,0,0,0]], [[1,1,0,0]]]")
    rows = podsim.json("sweep", "--vary", *words, "-o", "out.h5")["rows"]
    before = (podsim.folder / "out.h5").read_bytes()
    resume = ["sweep", "--resume", "-o", "out.h5"]
    (podsim.folder / "b.json").rename(podsim.folder / "moved")
    assert "b.json: No such file" in podsim.error(*resume, ranks=ranks)
    assert (podsim.folder / "out.h5").read_bytes() == before
    (podsim.folder / "moved").rename(podsim.folder / "b.json")
    assert podsim.json(*resume)["rows"] == rows


@pytest.mark.parametrize("keep", [[], ["--keep", "runs"]])
def test_resuming_refuses_starting_values_that_have_changed(podsim, keep):
    def train_start(steps):
        podsim("run", "--steps", steps, "-o", "start.h5", "--force")

    train_start(2)
    words = ["--train", "--steps", 1, "--set", "model.init.file=start.h5", *keep]
    podsim("sweep", *words, "--vary", "group-size=2", "-o", "out.h5")
    resume = ["sweep", "--resume", "-o", "out.h5", "--vary", "group-size=2,8"]
    train_start(3)
    assert "model.init.file has changed" in podsim.error(*resume)
    train_start(2)
    assert len(podsim.json(*resume)["rows"]) == 2


def test_a_kept_point_is_not_ranked_beside_others_that_start_elsewhere(podsim):
    podsim("run", "--steps", 2, "-o", "start.h5")
    sweep = ["sweep", "--train", "--steps", 1, "--set", "model.init.file=start.h5", "--keep", "k"]
    podsim(*sweep, "--vary", "group-size=2")
    podsim("run", "--steps", 3, "-o", "start.h5", "--force")
    resumed = podsim(*sweep, "--vary", "group-size=2,8", "--resume").stdout
    assert "1 infeasible" in resumed and "model.init.file has changed" in resumed


def test_resuming_checks_each_of_two_files_that_were_equal(podsim):
    for name in "a.h5", "b.h5":
        podsim("run", "--steps", 2, "-o", name)
    podsim("sweep", "--train", "--steps", 1, "--vary", "model.init.file=a.h5,b.h5", "-o", "out.h5")
    podsim("run", "--steps", 3, "-o", "b.h5", "--force")
    assert "has changed" in podsim.error("sweep", "--resume", "-o", "out.h5")
