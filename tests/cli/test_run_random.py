"""Seeded random models, pods and batches: against NumPy, and against themselves on other ranks."""

import math
import os
import random

import numpy as np
import pytest
from against_numpy import assert_equals_numpy, classifier, data_in_order
from arrays import assert_same_bits
from runs import write_config

SEEDS = int(os.environ.get("PODSIM_MODELS", "24"))
LOSSES = ["sparse_softmax", "softmax", "sigmoid", "weighted"]
BLOCKS = [[1, 1, 1, 1], [1, 1, 1, 1], [1, 1, 1, 2], [2, 1, 1, 2], [2, 2, 1, 2], [3, 1, 1, 1]]
ALGORITHMS = ["auto", "ring", "bidirectional_ring", "torus", "halving_doubling", "direct"]
OPTIMIZERS = ["sgd", "momentum", "adam"]
POLICIES = ["float32", "mixed_bfloat16", "mixed_float16", "bfloat16", "float16", "float64"]


def draw_window(chance, shape):
    """Its size, stride and padding, and the sides of the output."""
    size, stride = chance.randint(1, 4), chance.randint(1, 3)
    padding = chance.choice(["same", "valid", chance.randrange(size)])
    added = size - 1 if padding == "same" else 0 if padding == "valid" else 2 * padding
    if min(shape[:2]) + added < size:
        padding, added = "same", size - 1
    return size, stride, padding, [(side + added - size) // stride + 1 for side in shape[:2]]


def draw_branch(chance, shape, replicas, depth):
    """Layers that keep all of the shape but its last axis, and the shape that they give."""
    layers, count = [], chance.randint(1, 3)
    while len(layers) < count:
        layer, after = draw_layer(chance, shape, replicas, depth)
        if after[:-1] == shape[:-1]:
            layers, shape = [*layers, layer], after
    return layers, shape


def draw_residual(chance, shape, replicas, depth):
    layers, after = draw_branch(chance, shape, replicas, depth + 1)
    layer = {"type": "residual", "layers": layers}
    if after != shape or chance.random() < 0.3:
        layer["shortcut"], other = draw_branch(chance, shape, replicas, depth + 1)
        if other != after:
            layer["shortcut"].append({"type": "dense", "units": after[-1]})
    return layer, after


def every_layer(layers):
    for layer in layers:
        yield layer
        yield from every_layer(layer.get("layers", []) + layer.get("shortcut", []))


def draw_layer(chance, shape, replicas, depth=0):
    """A layer that takes examples of this shape, and the shape that it gives."""
    if depth < 3 and chance.random() < 0.25:
        return draw_residual(chance, shape, replicas, depth)
    kinds = ["dense", "batch_norm", "relu"]
    kinds += ["conv2d", "conv2d", "max_pool", "average_pool"] * (len(shape) == 3)
    kind, width, bias = chance.choice(kinds), chance.choice([1, 3, 8, 17]), chance.random() < 0.7
    if kind == "relu":
        return {"type": kind}, shape
    if kind == "dense":
        return {"type": kind, "units": width, "use_bias": bias}, [*shape[:-1], width]
    if kind == "batch_norm":
        sizes = [size for size in range(1, replicas + 1) if replicas % size == 0]
        layer = {key: chance.random() < 0.7 for key in ("center", "scale", "bessel")}
        layer |= {"axis": chance.choice([-1, chance.randint(1, len(shape))]), "momentum": 0.8}
        return layer | {"type": kind, "epsilon": 0.05, "group_size": chance.choice(sizes)}, shape
    size, stride, padding, sides = draw_window(chance, shape)
    layer = {"type": kind, "stride": stride, "padding": padding}
    if kind != "conv2d":
        return layer | {"pool_size": size}, [*sides, shape[2]]
    return layer | {"filters": width, "kernel_size": size, "use_bias": bias}, [*sides, width]


def draw_model(chance, shape, replicas):
    """The model's settings, and its number of classes."""
    layers = []
    for _ in range(chance.randint(1, 5)):
        layer, shape = draw_layer(chance, shape, replicas)
        layers.append(layer)
    if len(shape) == 3 and chance.random() < 0.5:
        layers, shape = [*layers, {"type": "global_average_pool"}], shape[2:]
    elif len(shape) > 1:
        layers, shape = [*layers, {"type": "flatten"}], [math.prod(shape)]
    if chance.random() < 0.8:
        shape = [chance.choice([2, 3, 10])]
        layers.append({"type": "dense", "units": shape[0]})
    for index, layer in enumerate(every_layer(layers)):
        layer["name"] = f"layer{index}"
    model = {
        "layers": layers,
        "label_smoothing": chance.choice([0, 0, 0.2]),
        "loss": chance.choice(LOSSES) + "_cross_entropy_with_logits",
        "weight_decay": chance.choice([0, 0.01]),
    }
    if model["loss"].startswith("weighted"):
        model["pos_weight"] = [chance.uniform(0.5, 2) for _ in range(chance.choice([1, *shape]))]
    return model, shape[0]


def draw_run(chance, folder):
    """Writes the data. Returns the settings, the features and the labels."""
    block, rng = chance.choice(BLOCKS), np.random.default_rng(chance.getrandbits(32))
    replicas, optimizer = chance.choice([1, 2, 3, 4, 6, 8]), chance.choice([*OPTIMIZERS, "lars"])
    shape = [chance.randint(1, 7) for _ in range(chance.choice([1, 1, 2, 3, 3, 3, 4]))]
    model, classes = draw_model(chance, shape, replicas)
    x = rng.normal(size=(chance.randint(1, 150), *shape))
    labels = rng.integers(classes, size=len(x))
    if not model["loss"].startswith("sparse") and (chance.random() < 0.7 or classes == 1):
        labels = rng.dirichlet(np.ones(classes), size=len(x))
    config = {
        "pod": {"slice": chance.choice(["v3:12x4", "v2:6x8"])},
        "assignment": {"replicas": replicas, "computation_shape": block},
        "collectives": {
            "algorithm": chance.choice(ALGORITHMS),
            "bucket_size": chance.choice([None, 0, 100]),
        },
        "data": data_in_order(
            folder, x, labels, chance.choice([chance.randint(1, 12), chance.randint(13, 160)])
        ),
        "model": model,
        "optimizer": {"name": optimizer, "learning_rate": 0.02, "epsilon": 1e-3, "trust": 0.3},
        "eval": {"batch_statistics": True},
        "steps": 6,
    }
    return config, x, labels


@pytest.mark.parametrize("seed", range(SEEDS))
def test_training_equals_numpy(podsim, seed):
    assert_equals_numpy(podsim, *draw_run(random.Random(seed), podsim.folder))


@pytest.mark.parametrize("seed", range(SEEDS // 8))
def test_a_run_resumed_on_other_ranks_has_the_same_bits(podsim, seed):
    chance = random.Random(-1 - seed)
    config, _, _ = draw_run(chance, podsim.folder)
    layers = config["model"]["layers"]
    layers.insert(chance.randrange(len(layers)), {"type": "dropout", "rate": 0.2})
    for layer in every_layer(layers):
        layer["policy"] = chance.choice([None] * 20 + POLICIES)
    config["data"]["shuffle"] = True
    config["collectives"]["wire_type"] = chance.choice([None, "bfloat16", "float16"])
    name = write_config(podsim.folder, precision={"policy": chance.choice(POLICIES)}, **config)
    podsim("run", name, "-o", "unbroken.h5")
    podsim("run", name, "-o", "out.h5", "--steps", 2)
    podsim("run", name, "-o", "out.h5", "--resume", ranks=chance.choice([2, 3, 5]))
    assert_same_bits(podsim.folder / "unbroken.h5", podsim.folder / "out.h5")
    podsim("replay", "out.h5", "--step", 5, "-o", "step.h5")


def draw_wide_run(chance, folder, batch_norm):
    """A small model on 16 to 256 replicas, where short all-reduces take the most levels."""
    replicas = chance.choice([16, 24, 32, 48, 64, 100, 128, 256])
    rng, classes = np.random.default_rng(chance.getrandbits(32)), chance.choice([2, 3, 10])
    x = rng.normal(size=(600, chance.randint(1, 6)))
    labels = rng.integers(classes, size=len(x))
    sizes = [size for size in (4, 16, replicas, replicas) if replicas % size == 0]
    norm = {"type": "batch_norm", "momentum": 0.8, "epsilon": 0.05, "center": True, "scale": True}
    layers = [
        {"type": "dense", "units": chance.choice([1, 2, 3, 7]), "use_bias": True},
        *[norm | {"axis": -1, "bessel": False, "group_size": chance.choice(sizes)}] * batch_norm,
        {"type": "dense", "units": classes, "use_bias": True},
    ]
    config = {
        "pod": {"slice": chance.choice(["v3-256", "v4:4x8x8", "v5e-256"])},
        "assignment": {"replicas": replicas, "computation_shape": [1, 1, 1, 1]},
        "collectives": {"algorithm": chance.choice([*ALGORITHMS, "auto", "recursive_doubling"])},
        "data": data_in_order(folder, x, labels, chance.randint(replicas, 2 * replicas)),
        "model": classifier(layers),
        "optimizer": {"name": chance.choice(OPTIMIZERS), "learning_rate": 0.02, "epsilon": 1e-3},
        "steps": 3,
    }
    return config, x, labels


@pytest.mark.parametrize("seed", range(SEEDS // 3))
def test_training_on_many_replicas_equals_numpy_on_any_ranks(podsim, seed):
    chance = random.Random(seed)
    config, x, labels = draw_wide_run(chance, podsim.folder, batch_norm=seed % 2)
    assert_equals_numpy(podsim, config, x, labels)
    if seed % 8 < 2:  # Launches are slow.
        podsim("run", "run.yaml", "-o", "ranks.h5", ranks=chance.choice([2, 3, 5]))
        assert_same_bits(podsim.folder / "out.h5", podsim.folder / "ranks.h5")


@pytest.mark.parametrize("rows", [64, 65])
def test_gradients_made_on_demand_and_stored_both_equal_numpy(podsim, rows):
    """A dense layer's gradient is made as the all-reduce asks for it, up to 64 rows a replica."""
    config, x, labels = draw_wide_run(random.Random(0), podsim.folder, batch_norm=False)
    config["assignment"]["replicas"], config["data"]["global_batch"] = 4, 4 * rows
    assert_equals_numpy(podsim, config, x, labels)
