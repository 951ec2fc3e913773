"""Results that release 1.0.0 wrote: all open, and the sound runs replay and resume."""

import shutil

import h5py
import numpy as np
import pytest
from arrays import attribute, datasets, edit, write_arrays
from paths import DATA
from prices import within_rounding

FOLDER = DATA / "results" / "1.0.0"
SOUND_RUNS = ["run", "run_lost_chip", "run_small_lost_chip", "run_stopped"]
# Their convolutions now round otherwise, and training magnifies that. The second also has
# all-reduces of the kind that 1.0.0 got wrong, on a group size that it got right.
DRIFTING_RUNS = ["run_conv", "run_conv_lost_chip"]
PRICED = [*SOUND_RUNS, "run_wrong_sums", "predict"]


def copy(podsim, name):
    return shutil.copy(FOLDER / f"{name}.h5", podsim.folder)


@pytest.mark.parametrize("name", [*PRICED, "op", "snapshot", "sweep"])
def test_every_command_that_reads_it_opens_it(podsim, name):
    path = FOLDER / f"{name}.h5"
    assert podsim.json("inspect", path)["kind"] == attribute(path, "kind")
    assert podsim.json("diff", path, path)["identical"]
    if name not in ("snapshot", "sweep"):
        podsim("report", path, "-o", "page.html", "--trace", "trace.json")
    if name == "sweep":
        podsim("report", path, "-o", "page.html")
    if name in PRICED:
        assert podsim.json("predict", path)["step_seconds"] > 0
        podsim("sweep", path, "--vary", "algorithm=ring,auto")


def test_a_run_gives_its_placement_and_its_variables(podsim):
    path = FOLDER / "run.h5"
    (podsim.folder / "run.yaml").write_text(attribute(path, "config"))
    start = ["--set", f"model.init.file={path}", "--core-assignment", path]
    podsim("run", "run.yaml", *start, "--steps", 0, "-o", "out.h5")
    old, new = datasets(path), datasets(podsim.folder / "out.h5")
    for name in old:
        if name.startswith("variables/") or name == "assignment/core_assignment":
            np.testing.assert_array_equal(new[name], old[name])


@pytest.mark.parametrize("name", SOUND_RUNS + DRIFTING_RUNS)
def test_a_sound_run_replays_and_resumes(podsim, name):
    path = copy(podsim, name)
    before = datasets(path)["steps/loss"]
    assert "podsim 1.0.0" in podsim("replay", path).stdout
    podsim("run", "--from", path, "-o", "next.h5", "--steps", len(before) + 2)
    said = podsim("run", "--resume", "-o", path, "--steps", len(before) + 2).stderr
    assert "podsim 1.0.0" in said
    np.testing.assert_array_equal(datasets(path)["steps/loss"][:-2], before)
    again = podsim.json("replay", path)
    assert (again["steps"], again["podsim_version"]) == (len(before) + 2, "1.0.0")


def test_a_run_resumes_from_its_configuration_though_settings_have_been_added(podsim):
    path = copy(podsim, "run")
    (podsim.folder / "run.yaml").write_text(attribute(path, "config"))
    resume = ["run", "run.yaml", "--resume", "-o", path, "--steps", 13]
    assert "seed was 1" in podsim.error(*resume, "--seed", 2)
    podsim(*resume)


def test_wrong_sums_are_named_and_not_continued(podsim):
    path = copy(podsim, "run_wrong_sums")
    cause = "dropped some replicas' contributions from the all-reduce"
    assert cause in podsim("replay", path, status=1).stdout
    assert cause in podsim.error("run", "--resume", "-o", path, "--steps", 9, ranks=2)
    go_on = ["run", "--from", path, "-o", "next.h5", "--steps", 9, "--policy", "float64"]
    assert cause in podsim.error(*go_on, ranks=2)
    with h5py.File(path, "r+") as file:
        del file["host"]
    assert cause in podsim.json("replay", path, status=1)["cause"]


def test_going_on_from_wrong_sums_looks_for_their_data_where_it_is_now(podsim):
    path = FOLDER / "run_wrong_sums_on_file.h5"
    x = np.arange(198.0).reshape(99, 2) / 128
    go_on = ["run", "--from", path, "-o", "next.h5", "--steps", 5, "--set", "data.file=data.h5"]
    write_arrays(podsim.folder / "data.h5", x=x, y=np.arange(99) % 3)
    assert "dropped some replicas' contributions" in podsim.error(*go_on)
    write_arrays(podsim.folder / "data.h5", x=-x, y=np.arange(99) % 3)
    assert "cannot be replayed to find out" in podsim(*go_on).stderr


def test_wrong_gradients_under_a_right_first_loss_do_not_pass_for_drift(podsim):
    path = copy(podsim, "run_wrong_gradients")
    cause = "dropped some replicas' contributions"
    assert cause in podsim.json("replay", path, status=1)["cause"]
    assert cause in podsim.error("run", "--resume", "-o", path, "--steps", 11, ranks=2)
    assert cause in podsim.error("run", "--from", path, "-o", "out.h5", "--steps", 11)


@pytest.mark.parametrize(
    ("name", "index", "change"),
    [
        ("/variables/dense_1/kernel", (2, 1), lambda value: np.nextafter(value, np.float32(9))),
        ("/steps/loss", 3, lambda value: value + 0.25),
        ("/steps/learning_rate", 3, lambda value: value * 1.001),
        ("/steps/seconds", 3, lambda value: value * 1.001),
        ("/state/data_position", (), lambda value: value + 1),
    ],
)
def test_an_edit_is_found_under_the_tolerance_for_another_release(podsim, name, index, change):
    path = copy(podsim, "run")
    edit(path, name, index, change)
    found = podsim.json("replay", path, status=1)
    assert found["first_difference"]["tensor"] == name and found["cause"] is None


@pytest.mark.parametrize(
    ("name", "index", "change"),
    [
        ("/variables/dense_1/kernel", (2, 1), lambda value: np.nextafter(value, np.float32(9))),
        ("/steps/loss", 0, lambda value: value + 0.02),
        ("/steps/loss", 60, lambda value: value * 2),
        ("/eval/accuracy", (), lambda value: value + 0.03),
    ],
)
def test_an_edit_is_found_in_a_run_that_drifts(podsim, name, index, change):
    path = copy(podsim, "run_conv")
    edit(path, name, index, change)
    assert podsim.json("replay", path, status=1)["first_difference"]["tensor"] == name


def test_drift_is_named_and_a_given_tolerance_does_not_grow(podsim):
    path = FOLDER / "run_conv.h5"
    assert "magnified rounding" in podsim("replay", path).stdout
    podsim("replay", path, "--tolerance", 0.01, status=1)


def test_another_release_may_price_and_round_otherwise(podsim, copied_run):
    with h5py.File(copied_run, "r+") as file:
        del file["host/podsim_version"]
        file["host/podsim_version"] = "0.9.0"
    for name in ("/step/seconds", "/steps/seconds"):
        edit(copied_run, name, ..., lambda seconds: 2 * seconds)
    assert "priced differently" in podsim("replay", copied_run).stdout
    # While the variables have the same bits, rounding explains no such gap; after that it may.
    edit(copied_run, "/steps/loss", 5, lambda value: value + 1e-4)
    assert podsim.json("replay", copied_run, status=1)["first_difference"]["step"] == 5
    edit(copied_run, "/steps/digests", (4, 0), lambda value: value ^ np.uint64(1))
    assert podsim.json("replay", copied_run)["verdict"] == "within tolerance"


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


@pytest.mark.parametrize("name", ["predict", "run", "op"])
def test_exposed_times_are_recovered_from_format_1(podsim, name):
    path = FOLDER / f"{name}.h5"
    rows = podsim.json("inspect", path, "--table", "timeline")["timeline"]
    with h5py.File(path) as result:
        assert result.attrs["format_version"] == 1
        for kind, total in [("compute", "compute"), ("collective", "communication")]:
            exposed = sum(row["exposed_seconds"] for row in rows if row["kind"] == kind)
            assert exposed == within_rounding(result[f"step/{total}_seconds"][()])
