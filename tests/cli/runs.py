"""Small training configurations, and running them."""

import json

from arrays import datasets

MLP: list[dict[str, object]] = [
    {"type": "dense", "name": "dense1", "units": 13},
    {"type": "batch_norm", "name": "bn1", "momentum": 0.9},
    {"type": "relu"},
    {"type": "dense", "name": "dense2", "units": 5},
]
CNN = [{"type": "conv2d", "filters": 2, "kernel_size": 3}, "flatten", {"type": "dense", "units": 5}]
# A computation shape on v3, by its number of cores.
SHAPES = {1: [1, 1, 1, 1], 2: [1, 1, 1, 2], 4: [2, 1, 1, 2]}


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


def run_words(podsim, output="out.h5", **sections):
    """The command that trains write_config's run."""
    return "run", write_config(podsim.folder, **sections), "-o", output, "--force"


def train(podsim, *flags, ranks=None, output="out.h5", **sections):
    """Returns the datasets of the result."""
    podsim(*run_words(podsim, output, **sections), *flags, ranks=ranks)
    return datasets(podsim.folder / output)


def snapshot(podsim, step, ranks=None):
    """The datasets of one step of out.h5."""
    podsim("replay", "out.h5", "--step", step, "-o", "step.h5", "--force", ranks=ranks)
    return datasets(podsim.folder / "step.h5")
