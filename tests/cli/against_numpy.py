"""Holds a training run to reference_model.py."""

import numpy as np
from arrays import write_arrays
from reference_model import Reference
from runs import train


def classifier(layers):
    named = [layer | {"name": f"layer{index}"} for index, layer in enumerate(layers)]
    return {
        "layers": named,
        "loss": "sparse_softmax_cross_entropy_with_logits",
        "weight_decay": 0.01,
    }


def data_in_order(folder, x, labels, batch):
    """Writes the examples, and returns the settings that take them as the reference does."""
    return {
        "file": write_arrays(folder / "data.h5", x=x, y=labels),
        "global_batch": batch,
        "per_replica_batch": None,
        "shuffle": False,
        "layout": "channels_last",
    }


def starting_values(podsim, config):
    """podsim's own, with every vector moved at random. From a bias of 0, rows of zeros would lie
    on the kink of a ReLU, where the sign of a rounding error decides the gradient."""
    rng, variables = np.random.default_rng(0), {}
    for path, values in train(podsim, "--steps", 0, **config).items():
        if path.startswith("variables/"):
            _, layer, name = path.split("/")
            offset = 0 if name == "kernel" else rng.uniform(-0.2, 0.2, values.shape)
            variables.setdefault(layer, {})[name] = values + offset
    return variables


def by_path(variables):
    return {
        f"variables/{layer}/{name}": values
        for layer, own in variables.items()
        for name, values in own.items()
    }


def assert_equals_numpy(podsim, config, x, labels):
    """Trains run.yaml, which it writes, in float64 into out.h5."""
    config = config | {"precision": {"policy": "float64"}, "eval": {"batch_statistics": True}}
    reference = Reference(config, starting_values(podsim, config))
    if start := by_path(reference.variables):
        init = {"file": write_arrays(podsim.folder / "start.h5", **start)}
        config["model"] = config["model"] | {"init": init}
    result = train(podsim, **config)

    expected = {"steps/loss": reference.train(x, labels, config["steps"])}
    expected["eval/loss"] = reference.evaluate(x, labels, batch_statistics=False)
    expected["eval/batch_statistics/loss"] = reference.evaluate(x, labels, batch_statistics=True)
    for path, values in (expected | by_path(reference.variables)).items():
        # Sums in another order differ by some 1e-16, and six steps magnify that a little.
        np.testing.assert_allclose(result[path], values, rtol=1e-9, atol=1e-11, err_msg=path)
