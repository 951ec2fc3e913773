"""`podsim run --from`: going on from a stored state with other settings."""

import h5py
import numpy as np
import pytest
from arrays import datasets, edit
from runs import write_config

STATE = ("variables/", "state/", "steps/", "eval/")


def assert_same_training(path, other_path):
    first, second = datasets(path), datasets(other_path)
    for name in second:
        if name.startswith(STATE):
            np.testing.assert_array_equal(first[name], second[name], name)


@pytest.mark.parametrize(("policy", "ranks"), [("float32", None), ("mixed_float16", 3)])
def test_with_nothing_changed_it_is_an_unbroken_run(podsim, policy, ranks):
    config = write_config(podsim.folder, precision={"policy": policy}, eval={"every": 4})
    podsim("run", config, "-o", "first.h5")
    said = podsim("run", "--from", "first.h5", "-o", "next.h5", "--steps", 20, ranks=ranks).stdout
    assert "after 12 steps of an earlier run" in said and "in 8 steps of 24 examples" in said
    podsim("run", config, "-o", "whole.h5", "--steps", 20)
    assert_same_training(podsim.folder / "next.h5", podsim.folder / "whole.h5")


def test_fewer_replicas_with_the_same_batch_compute_the_same(podsim):
    data = {"per_replica_batch": None, "global_batch": 24}
    config = write_config(podsim.folder, data=data, precision={"policy": "float64"})
    podsim("run", config, "-o", "first.h5")
    podsim("run", "--from", "first.h5", "-o", "next.h5", "--steps", 20, "--failed-chip", "1,1,0")
    podsim("run", config, "-o", "whole.h5", "--steps", 20)
    went_on, whole = datasets(podsim.folder / "next.h5"), datasets(podsim.folder / "whole.h5")
    assert len(went_on["assignment/core_assignment"]) == 6
    # Six replicas add the same float64 terms in another order.
    np.testing.assert_allclose(went_on["steps/loss"], whole["steps/loss"], rtol=1e-12)
    seconds = [whole["step/seconds"]] * 12 + [went_on["step/seconds"]] * 8
    assert seconds[0] != seconds[-1] and went_on["steps/seconds"].tolist() == seconds


@pytest.mark.parametrize(
    "change",
    [
        "--failed-chip 0,0,0",
        "--replicas 4 --computation-shape 1,1,1,2 --group-size 2",
        "--policy mixed_float16",
        "--set optimizer.name=momentum --set optimizer.decay=linear",
    ],
)
def test_the_new_result_stands_alone(podsim, change):
    podsim("run", write_config(podsim.folder), "-o", "first.h5")
    start = ["run", "--from", "first.h5", *change.split()]
    podsim(*start, "-o", "whole.h5", "--steps", 20)
    podsim(*start, "-o", "next.h5", "--steps", 20, "--max-time", "1ms")
    (podsim.folder / "first.h5").unlink()
    podsim("run", "--resume", "-o", "next.h5")
    podsim("diff", "next.h5", "whole.h5")
    assert podsim.json("replay", "next.h5")["identical"]
    assert "first.h5, after its 12 steps" in podsim("inspect", "next.h5").stdout
    assert "12" in podsim.error("replay", "next.h5", "--step", 11)
    edit(podsim.folder / "next.h5", "/from/variables/dense2/bias", 0, lambda value: value + 1)
    assert podsim.json("replay", "next.h5", status=1)["first_difference"]["step"] == 12


def test_what_the_first_run_worked_out_follows_the_changes(podsim):
    podsim("run", write_config(podsim.folder, optimizer={"decay": "cosine"}), "-o", "first.h5")
    words = ["run", "--from", "first.h5", "--steps", 24, "-o", "next.h5"]
    assert "decayed to 0" in podsim.error(*words, "--set", "optimizer.decay_steps=10")
    assert "stretched" in podsim(*words, "--policy", "mixed_float16").stderr
    with h5py.File(podsim.folder / "next.h5") as file:
        assert file["steps/learning_rate"][12] == pytest.approx(0.005)
        assert file["steps/loss_scale"][12] == 2**15


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--set model.layers.dense1.units=7", "dense1/kernel"),
        ("--set model.layers.bn1=null", "bn1/gamma"),
        ("--set model.layers.dense2.name=last", "last/kernel"),
        ("--steps 5", "already taken 12 steps"),
        ("--resume", "give only one"),
    ],
)
def test_bad_input_is_refused_before_training(podsim, words, message):
    podsim("run", write_config(podsim.folder), "-o", "first.h5")
    assert message in podsim.error("run", "--from", "first.h5", "-o", "next.h5", *words.split())
    assert not (podsim.folder / "next.h5").exists()


def test_the_earlier_result_is_never_the_output(podsim, results):
    path = results["run"]
    assert "also an input" in podsim.error("run", "--from", path, "-o", path, "--force")
