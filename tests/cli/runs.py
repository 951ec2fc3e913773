"""Small training configurations, and the comparison of their results."""

import json
import time

import h5py
import numpy as np

MLP: list[dict[str, object]] = [
    {"type": "dense", "name": "dense1", "units": 13},
    {"type": "batch_norm", "name": "bn1", "momentum": 0.9},
    {"type": "relu"},
    {"type": "dense", "name": "dense2", "units": 5},
]


def write_config(folder, name="run.yaml", **sections):
    """A small run, with each given section merged over the one here."""
    config = {
        "pod": {"slice": "v3-8"},
        "data": {"per_replica_batch": 3, "shuffle": True},
        "model": {"layers": MLP, "weight_decay": 1e-3},
        "optimizer": {"name": "adam", "learning_rate": 0.01},
        "steps": 12,
    }
    for key, value in sections.items():
        config[key] = config.get(key, {}) | value if isinstance(value, dict) else value
    if "file" not in config["data"]:
        config["data"].setdefault("synthetic", {"examples": 203, "shape": [11], "classes": 5})
    (folder / name).write_text(json.dumps(config, indent=1))
    return name


def write_arrays(path, **arrays):
    with h5py.File(path, "w") as file:
        for name, values in arrays.items():
            file[name.replace("__", "/")] = values
    return path.name


def datasets(path):
    """Every dataset outside /host, by name."""
    found = {}

    def visit(name, item):
        if isinstance(item, h5py.Dataset) and not name.startswith("host/"):
            found[name] = np.asarray(item[()])

    with h5py.File(path) as file:
        file.visititems(visit)
    return found


def attribute(path, name):
    with h5py.File(path) as file:
        return file.attrs[name]


def assert_same_bits(path, other_path):
    first, second = datasets(path), datasets(other_path)
    assert first.keys() == second.keys()
    for name, values in first.items():
        assert values.shape == second[name].shape, name
        if values.dtype == object:
            assert values.tolist() == second[name].tolist(), name
        else:
            assert values.tobytes() == second[name].tobytes(), name


def steps_in(path):
    try:
        with h5py.File(path, locking=False) as file:
            return int(file["state/step"][()])
    except FileNotFoundError:
        return -1


def wait_for_steps(path, steps, process):
    while steps_in(path) < steps:
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)
