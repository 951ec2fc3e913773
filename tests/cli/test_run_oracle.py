"""Training against TensorFlow's recorded runs, and against finite differences."""

import json

import h5py
import numpy as np
import pytest
from arrays import datasets, write_arrays
from paths import DATA
from runs import SHAPES, write_config

RECORDED = sorted((DATA / "training").glob("*.h5"))


@pytest.mark.parametrize(("cores", "ranks"), [(1, None), (1, 3), (2, None), (4, None), (4, 5)])
@pytest.mark.parametrize("path", RECORDED, ids=lambda path: path.stem)
def test_equals_tensorflow(podsim, path, cores, ranks):
    with h5py.File(path) as file:
        spec = json.loads(file.attrs["spec"])
        tolerance = {name: file.attrs[name] for name in ("rtol", "atol")}
    config = {
        "assignment": {"replicas": spec["replicas"], "computation_shape": SHAPES[cores]},
        "precision": {"policy": spec["policy"]},
        "data": {"file": str(path), "per_replica_batch": spec["per_replica_batch"]},
        "model": {key: spec[key] for key in ("layers", "loss", "weight_decay", "group_size")}
        | {"label_smoothing": spec.get("label_smoothing", 0)}
        | {"init": {"file": str(path), "group": "/init"}},
        "optimizer": spec["optimizer"],
        "collectives": {"bucket_size": 300 if ranks else None},
        "steps": spec["steps"],
    }
    (podsim.folder / "run.json").write_text(json.dumps(config))
    podsim("run", "run.json", "-o", "out.h5", ranks=ranks)

    got = datasets(podsim.folder / "out.h5")
    names = {"expected/loss": "steps/loss", "expected/eval_loss": "eval/loss"}
    expected = {n: v for n, v in datasets(path).items() if n.startswith("expected/")}
    assert len(expected) > 4
    for name, want in expected.items():
        result = got[names.get(name) or name.replace("expected/final", "variables")]
        assert result.shape == want.shape
        np.testing.assert_allclose(result, want, err_msg=name, **tolerance)


EVERY_LAYER = [
    {"type": "batch_norm", "name": "input", "axis": 1, "center": False},
    {"type": "conv2d", "name": "conv1", "filters": 3, "kernel_size": 2, "padding": "same"},
    {"type": "batch_norm", "name": "rows", "axis": 2, "group_size": 1},
    {"type": "relu"},
    {"type": "max_pool", "pool_size": 2, "stride": 1},
    {
        "type": "residual",
        "layers": [
            {"type": "residual", "layers": [{"type": "dropout", "rate": 0.3}]},
            {"type": "conv2d", "name": "padded", "filters": 2, "kernel_size": 3, "padding": 1},
            {"type": "average_pool", "pool_size": 3, "stride": 1, "padding": "same"},
        ],
        "shortcut": [
            {"type": "average_pool", "pool_size": 3, "stride": 1, "padding": 1},
            {"type": "dense", "name": "projection", "units": 2},
        ],
    },
    {"type": "dense", "name": "pointwise", "units": 3, "use_bias": False},
    {"type": "conv2d", "name": "conv2", "filters": 5, "kernel_size": 2, "stride": 2},
    {"type": "flatten"},
    {"type": "batch_norm", "name": "flat", "scale": False},
    {"type": "dense", "name": "logits", "units": 3},
]


@pytest.mark.parametrize(
    ("loss", "cores"),
    [
        ("sparse_softmax_cross_entropy_with_logits", 1),
        ("softmax_cross_entropy_with_logits", 2),
        ("sigmoid_cross_entropy_with_logits", 4),
        ("weighted_cross_entropy_with_logits", 1),
    ],
)
def test_a_step_of_sgd_follows_the_slope_of_the_loss(podsim, loss, cores):
    folder, rng = podsim.folder, np.random.default_rng(1)
    write_arrays(folder / "data.h5", x=rng.normal(size=(10, 5, 6, 2)), y=rng.integers(3, size=10))
    model = {"layers": EVERY_LAYER, "loss": loss, "group_size": 2, "label_smoothing": 0.1}
    if loss.startswith("weighted"):
        model["pos_weight"] = [0.5, 2, 3]
    config = write_config(
        folder,
        pod={"slice": "v3-32"},
        assignment={"replicas": 4, "computation_shape": SHAPES[cores]},
        precision={"policy": "float64"},
        data={"file": "data.h5", "shuffle": False},
        model=model,
        optimizer={"name": "sgd", "learning_rate": 1},
    )

    def run(steps, start=None):
        flags = []
        if start:
            flags = ["--set", "model.init.file=" + write_arrays(folder / "start.h5", **start)]
        podsim("run", config, "--steps", steps, *flags, "-o", "out.h5", "--force")
        return datasets(folder / "out.h5")

    start = {n: v for n, v in run(0).items() if n.startswith("variables/")}
    after = run(1)
    direction = {n: rng.normal(size=v.shape) * ("moving" not in n) for n, v in start.items()}
    slope = sum(np.vdot(start[name] - after[name], along) for name, along in direction.items())
    h = 1e-6
    ends = [run(1, {n: v + s * direction[n] for n, v in start.items()}) for s in (h, -h)]
    # A central difference in float64 is good to about h^2 + 1e-16 / h.
    measured = (ends[0]["steps/loss"][0] - ends[1]["steps/loss"][0]) / (2 * h)
    assert measured == pytest.approx(slope, rel=1e-6)
