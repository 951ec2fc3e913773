"""`podsim replay` on untouched, edited and moved results."""

import h5py
import numpy as np
import pytest
from arrays import datasets, edit, write_arrays
from runs import snapshot, write_config


def write_data(path, shift=0.0):
    rng = np.random.default_rng(2)
    write_arrays(path, x=rng.normal(size=(60, 11)) + shift, y=rng.integers(5, size=60))


@pytest.fixture
def result(podsim):
    write_data(podsim.folder / "data.h5")
    config = write_config(
        podsim.folder,
        assignment={"computation_shape": [1, 1, 1, 2]},
        data={"file": "data.h5", "shuffle": False},
        model={"group_size": 2},
        optimizer={"name": "momentum", "decay": "cosine"},
    )
    podsim("run", config, "-o", "out.h5")
    (podsim.folder / config).unlink()
    return podsim.folder / "out.h5"


@pytest.mark.parametrize("ranks", [None, 3])
def test_an_untouched_result_is_identical(podsim, result, ranks):
    assert podsim("replay", result, ranks=ranks).stdout.startswith("identical")


@pytest.mark.parametrize(
    ("name", "index", "step"),
    [
        ("/steps/loss", 7, 7),
        ("/steps/seconds", 3, 3),
        ("/batch_norm/bn1/variance", (5, 1, 2), 5),
        ("/state/loss_scale", (), 11),
        ("/variables/dense2/kernel", (2, 1), 11),
        ("/variables/bn1/moving_mean", 12, 11),
        ("/state/slots/velocity/dense1/bias", 0, 11),
    ],
)
def test_an_edit_is_found_and_measured(podsim, result, name, index, step):
    edit(result, name, index, lambda value: value + 0.25)
    found = podsim.json("replay", result, status=1)["first_difference"]
    assert (found["tensor"], found["step"]) == (name, step)
    assert found["largest"] == pytest.approx(0.25)


def test_copies_are_counted_again(podsim):
    podsim("run", write_config(podsim.folder, data={"on_core": [0, 0, 0, 0]}), "-o", "out.h5")
    podsim("replay", "out.h5", ranks=2)
    edit(podsim.folder / "out.h5", "/copies/count", (), lambda count: count + 1)
    found = podsim.json("replay", "out.h5", status=1)["first_difference"]
    assert (found["tensor"], found["largest"]) == ("/copies/count", 1)


def test_a_hash_names_the_step_and_the_variable(podsim, result):
    edit(result, "/steps/digests", (4, 0), lambda value: value ^ np.uint64(1))
    printed = podsim("replay", result, status=1, ranks=2).stdout
    assert "step 4" in printed and "dense1/kernel" in printed


def test_data_is_known_by_its_hash(podsim, result):
    (podsim.folder / "moved").mkdir()
    (podsim.folder / "data.h5").rename(podsim.folder / "moved" / "data.h5")
    assert "--data" in podsim.error("replay", result)
    podsim("replay", result, "--data", "moved")
    podsim("replay", result, "--data", "moved/data.h5")
    write_data(podsim.folder / "data.h5", shift=1e-6)
    message = podsim.error("replay", result, status=1)
    assert "data.h5" in message and "changed" in message


def test_two_data_files_of_one_name_are_placed_one_by_one(podsim):
    for shift, name in enumerate(["train", "test"]):
        (podsim.folder / name).mkdir()
        write_data(podsim.folder / name / "data.h5", shift)
    data = {"file": "train/data.h5", "eval": {"file": "test/data.h5"}}
    podsim("run", write_config(podsim.folder, data=data), "-o", "out.h5")
    (podsim.folder / "test").rename(podsim.folder / "moved")
    assert "--set data.eval.file=PATH" in podsim.error("replay", "out.h5")
    assert "two files called data.h5" in podsim.error("replay", "out.h5", "--data", "moved")
    assert "--data absent: No such" in podsim.error("replay", "out.h5", "--data", "absent")
    podsim("replay", "out.h5", "--set", "data.eval.file=moved/data.h5")


def test_other_steps_are_refused_and_not_ignored(podsim, result):
    assert "--step N" in podsim.error("replay", result, "--set", "steps=2")


@pytest.mark.parametrize(("columns", "label"), [(12, 0), (11, 99)])
def test_data_that_no_longer_fits_the_model_has_changed_too(podsim, result, columns, label):
    write_arrays(podsim.folder / "data.h5", x=np.ones((60, columns)), y=[label] * 60)
    message = podsim.error("replay", result, status=1)
    assert "data.h5" in message and "changed" in message


def test_loaded_starting_values_come_from_the_result(podsim, result):
    config = write_config(podsim.folder, model={"init": {"file": result.name}})
    podsim("run", config, "-o", "second.h5")
    result.unlink()
    podsim("replay", "second.h5")


def test_another_cpu_is_compared_within_a_stated_tolerance(podsim, result):
    with h5py.File(result, "r+") as file:
        del file["host/cpu"]
        file["host/cpu"] = "another"
    edit(result, "/steps/loss", 3, lambda value: value + 1e-5)
    printed = podsim("replay", result).stdout
    assert all(words in printed for words in ("within tolerance", "another CPU", "0.01"))
    podsim("replay", result, "--tolerance", "1e-7", status=1)


@pytest.mark.parametrize(("deleted", "ranks"), [("host", None), ("host", 2), ("host/cpu", None)])
def test_a_result_without_host_facts_was_made_on_an_unknown_cpu(podsim, result, deleted, ranks):
    with h5py.File(result, "r+") as file:
        del file[deleted]
    printed = podsim("replay", result, ranks=ranks).stdout
    assert printed.startswith("identical") and "an unknown CPU" in printed and "0.01" in printed
    assert "12 of 12" in podsim("inspect", result).stdout
    edit(result, "/steps/loss", 3, lambda value: value + 0.25)
    assert podsim.json("replay", result, status=1)["first_difference"]["step"] == 3


def test_a_snapshot_holds_what_each_replica_computed(podsim, result):
    step = snapshot(podsim, 1, ranks=3)
    x = datasets(podsim.folder / "data.h5")["x"][12:24].astype(np.float32)
    np.testing.assert_array_equal(step["input"], x)
    np.testing.assert_array_equal(step["rows"], [3] * 4)

    hidden, normalized = step["layers/dense1/output"], step["layers/bn1/output"]
    assert normalized.min() < 0
    np.testing.assert_array_equal(step["layers/relu_1/output"], np.maximum(normalized, 0))
    # Sums of a few float32 values of about 1, in another order.
    close = {"rtol": 1e-5, "atol": 1e-6}
    groups = hidden.reshape(2, 6, 13)
    np.testing.assert_allclose(step["layers/bn1/batch_mean"], groups.mean(1), **close)
    np.testing.assert_allclose(step["layers/bn1/batch_variance"], groups.var(1), **close)
    dy = step["layers/dense1/output_gradient"].reshape(4, 3, 13)
    by_replica = np.einsum("rbi,rbo->rio", x.reshape(4, 3, 11), dy)
    np.testing.assert_allclose(step["gradients/dense1/kernel"], by_replica, **close)

    assert "12 steps" in podsim.error("replay", result, "--step", 12)
    assert "model.weight_decay" in podsim.error("replay", result, "--set", "model.weight_decay=0")


def test_damage_is_reported_with_its_place(podsim, result):
    whole = result.read_bytes()
    at = whole.index(datasets(result)["variables/dense2/kernel"].tobytes())
    result.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    message = podsim.error("replay", result, status=1)
    assert "out.h5" in message and "dense2/kernel" in message
    result.write_bytes(whole[: len(whole) // 2])
    assert "out.h5" in podsim.error("replay", result, status=1)


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_diverged_run_says_so_and_its_failing_step_can_be_saved(podsim, ranks):
    x = np.ones((96, 11))
    x[2 * 24 + 7, 0] = np.inf
    write_arrays(podsim.folder / "data.h5", x=x, y=np.arange(96) % 5)
    config = write_config(podsim.folder, data={"file": "data.h5", "shuffle": False})
    podsim.error("run", config, "-o", "out.h5", status=1)
    assert "incomplete: training diverged at step 2" in podsim("inspect", "out.h5").stdout
    replayed = podsim.json("replay", "out.h5", "--step", 2, "-o", "step.h5", ranks=ranks)
    assert replayed["identical"] and "replica 2" in replayed["divergence"]
    step = datasets(podsim.folder / "step.h5")
    assert step["step_index"] == 2
    np.testing.assert_array_equal(step["input"], x[48:72])


@pytest.mark.parametrize("cores", [1, 2])
def test_a_snapshot_holds_the_reduced_gradients(podsim, cores):
    config = write_config(podsim.folder, assignment={"computation_shape": [1, 1, 1, cores]})
    podsim("run", config, "-o", "out.h5")
    step = snapshot(podsim, 1)
    names = [name for name in step if name.startswith("gradients/")]
    assert len(names) == 6
    for name in names:
        # Eight float32 values of under 1, added in another order.
        np.testing.assert_allclose(step[f"reduced_{name}"], step[name].sum(0), atol=1e-6)
