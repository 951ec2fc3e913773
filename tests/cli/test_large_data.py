"""Data that is shared by a host's ranks, or read as needed, trains as data in memory does."""

import h5py
import numpy as np
import pytest
from arrays import assert_same_bits, datasets, write_arrays
from conftest import RUNS_SLOW_TESTS
from long_runs import ENDLESS, wait_for_steps
from runs import write_config

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(203, 2, 4, 5)).astype("f4")
Y = np.eye(5, dtype="u1")[np.arange(203) % 5]
MODEL = {
    "layers": ["flatten", {"type": "dense", "units": 5}],
    "loss": "softmax_cross_entropy_with_logits",
}
DATA = {"synthetic": None, "layout": "channels_first", "augment": {"flip": True, "crop": 1}}


def plain_hdf5(folder):
    return {"file": write_arrays(folder / "data.h5", x=X, y=Y)}


def npy(folder):
    np.save(folder / "x.npy", X)
    np.save(folder / "y.npy", Y)
    return {"images": "x.npy", "labels": "y.npy"}


def npz(folder):
    np.savez_compressed(folder / "data.npz", x=X, y=Y)
    return {"file": "data.npz"}


@pytest.mark.parametrize(("store", "ranks"), [(plain_hdf5, None), (npy, 3), (npz, 2)])
def test_reading_as_needed_changes_no_bit(podsim, store, ranks):
    """A replica of four cores on three ranks has its examples read by two of them."""
    config = write_config(
        podsim.folder,
        data=DATA | store(podsim.folder),
        model=MODEL,
        assignment={"computation_shape": [2, 1, 1, 2]},
        steps=40,
    )
    podsim("run", config, "-o", "held.h5")
    podsim("run", config, "-o", "out.h5", "--set", "data.memory=0", ranks=ranks)
    assert_same_bits(podsim.folder / "out.h5", podsim.folder / "held.h5")


@pytest.mark.skipif(not RUNS_SLOW_TESTS, reason="reads a gibibyte")
def test_data_larger_than_a_process_may_be(podsim):
    limit, shape = 2**29, (2**14, 2**16)
    x = np.lib.format.open_memmap(podsim.folder / "x.npy", "w+", "u1", shape)
    x[-1] = 1
    del x
    np.save(podsim.folder / "y.npy", np.arange(shape[0]) % 5)
    held_out = write_arrays(podsim.folder / "test.h5", x=np.ones((2, shape[1]), "u1"), y=[0, 1])
    data = {"synthetic": None, "images": "x.npy", "labels": "y.npy", "eval": {"file": held_out}}
    config = write_config(podsim.folder, data=data | {"memory": limit}, steps=2)
    podsim("run", config, "-o", "out.h5", launcher=["prlimit", f"--as={limit}"])
    assert datasets(podsim.folder / "out.h5")["state/step"] == 2


def test_a_file_that_changes_under_the_run_stops_it_with_a_sound_result(podsim):
    data = DATA | npy(podsim.folder) | {"memory": 0}
    config = write_config(podsim.folder, data=data, model=MODEL, steps=ENDLESS)
    with podsim.start("run", config, "-o", "out.h5") as process:
        wait_for_steps(podsim.folder / "out.h5", 0, process)
        np.save(podsim.folder / "x.npy", -X)
        errors = process.communicate()[1]
    assert process.returncode == 1 and "x.npy was changed while the run" in errors
    with h5py.File(podsim.folder / "out.h5") as result:
        assert "state/divergence" not in result
    npy(podsim.folder)
    podsim("replay", "out.h5")


def test_data_that_no_disk_could_hold_is_refused_at_once(podsim):
    vast = {"examples": 10**7, "shape": [10**4, 10**3], "classes": 5}
    layers = [{"type": "dense", "units": 1}, "flatten", {"type": "dense", "units": 5}]
    data = {"synthetic": vast, "per_replica_batch": 1}
    config = write_config(podsim.folder, data=data, model={"layers": layers})
    assert "needs a copy of 90.9 TiB" in podsim.error("run", config)
