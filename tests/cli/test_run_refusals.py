"""Bad input to `podsim run` gets one message, status 2 and no output."""

import numpy as np
import pytest
from arrays import write_arrays
from runs import MLP, SHAPES, write_config

CONV = {"type": "conv2d", "filters": 2, "kernel_size": 5}
IMAGES = {"synthetic": {"examples": 30, "shape": [4, 4, 1], "classes": 5}}
WEIGHTED = "weighted_cross_entropy_with_logits"

CASES = {
    "no layers": ({"model": {"layers": []}}, ["model.layers"]),
    "conv on vectors": ({"model": {"layers": [CONV]}}, ["run.yaml:", "layers.0", "data.shape"]),
    "wide window": ({"data": IMAGES, "model": {"layers": [CONV]}}, ["5x5", "4x4", "padding"]),
    "no flatten": ({"data": IMAGES}, ["rank 3", "flatten"]),
    "same name": ({"model": {"layers": [MLP[0], *MLP]}}, ["layers.1.name", "dense1"]),
    "slash in name": ({"model": {"layers": [MLP[3] | {"name": "a/b"}]}}, ["a/b"]),
    "reserved name": ({"model": {"layers": [MLP[1] | {"name": "steps"}]}}, ["layers.0.name"]),
    "bad axis": ({"model": {"layers": [MLP[1] | {"axis": 2}]}}, ["axis 2", "rank 1"]),
    "group size": ({"model": {"group_size": 3}}, ["model.group_size", "3", "8 replicas"]),
    "too few logits": ({"model": {"layers": [MLP[3] | {"units": 2}]}}, ["2"]),
    "pos_weight length": ({"model": {"loss": WEIGHTED, "pos_weight": [1, 2]}}, ["2 values", "5"]),
    "no pos_weight": ({"model": {"loss": WEIGHTED}}, ["model.pos_weight"]),
    "idle pos_weight": ({"model": {"pos_weight": 2}}, ["model.pos_weight", WEIGHTED]),
    "init group alone": ({"model": {"init": {"group": "/init"}}}, ["model.init.file"]),
    "too many replicas": ({"assignment": {"replicas": 9}}, ["assignment.replicas", "9"]),
    "no data file": ({"data": {"file": "absent.h5"}}, ["absent.h5"]),
    "misspelt policy": ({"precision": {"policy": "mixed_float32"}}, ["mixed_bfloat16", "_infer"]),
    "huge layer": ({"model": {"layers": [MLP[0] | {"units": 2**30}]}}, ["limit"]),
    "memory": (
        {"pod": {"slice": "v3-2048"}, "data": {"per_replica_batch": 10**8}},
        ["TiB", "per_replica_batch"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_refused(podsim, case):
    sections, words = CASES[case]
    message = podsim.error("run", write_config(podsim.folder, **sections), "-o", "out.h5")
    assert [word for word in words if word not in message] == [], message
    assert [path.name for path in podsim.folder.iterdir()] == ["run.yaml"]


# With 4 cores a replica the tensors fit, but not with the buffers of their collectives.
@pytest.mark.parametrize("cores, batch", [(1, 2 * 10**6), (4, 10**6)])
def test_a_limit_on_the_address_space_counts_as_memory(podsim, cores, batch):
    assignment = {"computation_shape": SHAPES[cores]}
    config = write_config(podsim.folder, assignment=assignment, data={"per_replica_batch": batch})
    job = podsim("run", config, launcher=["prlimit", f"--as={1_000_000 << 10}"], status=None)
    if "Sanitizer" in job.stderr:
        pytest.skip("a sanitizer cannot start under such a limit")
    assert job.returncode == 2 and "bytes) of memory" in job.stderr


def test_a_bad_label_on_another_rank_ends_all_with_one_message(podsim):
    write_arrays(podsim.folder / "data.h5", x=np.ones((3, 2)), y=[1, 2, 0])
    config = write_config(
        podsim.folder,
        assignment={"replicas": 3},
        data={"file": "data.h5", "per_replica_batch": 1},
        model={"layers": [{"type": "dense", "units": 2}]},
    )
    message = podsim.error("run", config, "-o", "out.h5", ranks=3)
    assert "data.h5" in message and "example 1" in message and "label 2" in message


def test_starting_values_must_fit_and_include_moving_statistics(podsim):
    config = write_config(podsim.folder, model={"layers": [MLP[1]], "init": {"file": "start.h5"}})
    write_arrays(podsim.folder / "start.h5", init__bn1__gamma=np.ones(7))
    assert "[11]" in podsim.error("run", config, "-o", "out.h5")
    write_arrays(podsim.folder / "start.h5", init__bn1__gamma=[1] * 11, init__bn1__beta=[0] * 11)
    assert "moving_mean" in podsim.error("run", config, "-o", "out.h5")


def test_outputs_are_safe(podsim):
    config = write_config(podsim.folder)
    (podsim.folder / "out.h5").write_text("precious")
    assert "--force" in podsim.error("run", config, "-o", "out.h5", ranks=2)
    assert (podsim.folder / "out.h5").read_text() == "precious"
    assert "nowhere" in podsim.error("run", config, "-o", "nowhere/out.h5")
    assert "input" in podsim.error("run", config, "-o", config, "--force")
