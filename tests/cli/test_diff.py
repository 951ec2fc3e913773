"""`podsim diff`, checked against what h5py reads from the same files."""

import h5py
import numpy as np
from arrays import edit
from results import SMALL_RUN, STEPS


def test_it_names_settings_and_the_first_diverging_step(podsim, results):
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


def test_it_finds_an_edit_unless_it_is_within_the_tolerance(podsim, results, copied_run):
    edit(copied_run, "variables/dense2/kernel", (2, 1), lambda value: value + 2**-10)
    edit(copied_run, "host/wall_seconds", (), lambda value: value + 1)
    (dataset,) = podsim.json("diff", results["run"], copied_run, status=1)["datasets"]
    assert (dataset["name"], dataset["first"]["index"]) == ("/variables/dense2/kernel", "[2, 1]")
    assert (
        "within the tolerance"
        in podsim("diff", results["run"], copied_run, "--atol", "1e-3").stdout
    )
    assert "--rtol" in podsim.error("diff", copied_run, copied_run, "--rtol", "-1")


def test_it_says_that_the_steps_shared_with_a_shorter_run_agree(podsim, results):
    podsim("run", *SMALL_RUN, "--set", "steps=4", "-o", "short.h5")
    text = podsim("diff", results["run"], "short.h5", "--all", status=1).stdout
    assert "the 4 steps that both have agree" in text
    assert f"float64 [{STEPS}] and float64 [4]" in text


def test_it_lists_real_values_before_counters(podsim, results):
    podsim("run", *SMALL_RUN, "--set", "steps=4", "-o", "short.h5")
    found = podsim.json("diff", results["run"], "short.h5", status=1)
    names = [dataset["name"] for dataset in found["datasets"]]
    assert names.index("/variables/dense1/kernel") < names.index("/state/data_position")


def test_it_says_what_differs_when_no_values_do(podsim, results, copied_run):
    with h5py.File(copied_run, "r+") as file:
        file.attrs["status"] = "incomplete"
    assert "different in status" in podsim("diff", results["run"], copied_run, status=1).stdout
    edit(copied_run, "steps/digests", (3, 1), lambda _: 0)
    text = podsim("diff", results["run"], copied_run, status=1).stdout
    assert "/steps/digests alone" in text and "at step 3, first in dense1/bias" in text


def test_it_says_where_values_outside_the_tolerance_began(podsim, results):
    podsim("run", *SMALL_RUN, "--set", "optimizer.momentum=0.899", "-o", "other.h5")
    words = ["diff", results["run"], "other.h5", "--rtol", "1e-3"]
    assert podsim.json(*words, status=1)["first_diverging_step"] == 1
    printed = podsim(*words, status=1).stdout
    assert "from step 1" in printed and "never" not in printed
