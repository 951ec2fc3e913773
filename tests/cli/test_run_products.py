"""The ways in which dense and conv2d multiply: against NumPy, and on other rank counts."""

import numpy as np
import pytest
from against_numpy import assert_equals_numpy, classifier, data_in_order
from arrays import assert_same_bits
from runs import write_config


def conv(filters, size=3, stride=1):
    return {
        "type": "conv2d",
        "filters": filters,
        "kernel_size": size,
        "stride": stride,
        "padding": "same",
        "use_bias": True,
    }


def dense(units):
    return {"type": "dense", "units": units, "use_bias": True}


# The layers, an example's shape, replicas, the cores of one, and the global batch.
CASES = {
    "not stacked": ([dense(64), dense(128), dense(64)], [3], 4, 1, 16),
    "stacked": ([dense(64), dense(129), dense(64)], [3], 4, 1, 16),
    "two stacks, and idle replicas": ([dense(96), dense(96)], [3], 160, 1, 150),
    "stacked on two cores": ([dense(131), dense(131)], [2, 3], 6, 2, 11),
    "stacked, with many rows": ([dense(370), dense(370)], [3], 3, 1, 3 * 63 - 1),
    "patches kept": ([conv(8), conv(128), conv(16, 1)], [4, 4, 2], 5, 1, 9),
    "one row too many to keep": ([conv(8), conv(132)], [3, 11, 2], 2, 1, 2),
    "winograd": ([conv(16), conv(19), conv(16, 3, 2)], [7, 6, 2], 2, 1, 27),
    "winograd, stacked on two cores": ([conv(128), conv(64)], [3, 3, 2], 3, 2, 12),
}


def prepare(podsim, layers, shape, replicas, cores, batch):
    rng = np.random.default_rng(0)
    x, labels = rng.normal(size=(2 * batch - 1, *shape)), rng.integers(3, size=2 * batch - 1)
    layers = [*layers, {"type": "relu"}, {"type": "flatten"}, dense(3)]
    config = {
        "pod": {"slice": "v3-256"},
        "assignment": {"replicas": replicas, "computation_shape": [1, 1, 1, cores]},
        "data": data_in_order(podsim.folder, x, labels, batch),
        "model": classifier(layers),
        "optimizer": {"name": "sgd", "learning_rate": 0.02},
        "eval": {"batch_statistics": True},
        "steps": 2,
    }
    return config, x, labels


@pytest.mark.parametrize("case", CASES)
def test_training_equals_numpy(podsim, case):
    assert_equals_numpy(podsim, *prepare(podsim, *CASES[case]))


@pytest.mark.parametrize(
    "case", ["two stacks, and idle replicas", "winograd, stacked on two cores"]
)
def test_stacks_of_other_heights_give_the_same_bits(podsim, case):
    name = write_config(podsim.folder, **prepare(podsim, *CASES[case])[0])
    podsim("run", name, "-o", "one.h5")
    podsim("run", name, "-o", "four.h5", ranks=4)
    assert_same_bits(podsim.folder / "one.h5", podsim.folder / "four.h5")
    podsim("replay", "one.h5", "--step", 1, "-o", "step.h5")
