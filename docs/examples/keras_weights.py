"""Moves weights between a Keras 3 model and podsim's HDF5 layout, LAYER/VARIABLE.

Variables have the same names and shapes in both, so it is enough to give the layers the same names.

Run as a program, it trains a Keras model's weights in podsim, and checks the losses at both ends.
"""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

import h5py
import keras
import numpy as np

CONFIG = """
data: {file: images.h5, global_batch: 64}
model:
  init: {file: start.h5}
  layers:
    - {type: conv2d, name: stem, filters: 8, kernel_size: 3, stride: 2, padding: same}
    - type: residual
      layers:
        - {type: conv2d, name: conv, filters: 8, kernel_size: 3, padding: same}
        - {type: batch_norm, name: norm}
        - relu
    - flatten
    - {type: dense, name: head, units: 10}
steps: 20
"""


def variables(model: keras.Model) -> Iterator[tuple[str, keras.Variable]]:
    for layer in model.layers:
        if isinstance(layer, keras.Model):
            yield from variables(layer)
        else:
            yield from ((f"{layer.name}/{each.name}", each) for each in layer.weights)


def save(model: keras.Model, path: str) -> None:
    """Writes a file for model.init.file."""
    with h5py.File(path, "w") as file:
        for name, variable in variables(model):
            file[name] = variable.numpy()


def load(model: keras.Model, result: str) -> None:
    """Takes the variables that a run ended with."""
    with h5py.File(result) as file:
        for name, variable in variables(model):
            variable.assign(file["variables"][name][()])


def build() -> keras.Model:
    layers, images = keras.layers, keras.Input((12, 12, 3))
    stem = layers.Conv2D(8, 3, strides=2, padding="same", name="stem")(images)
    branch = layers.Conv2D(8, 3, padding="same", name="conv")(stem)
    branch = layers.ReLU()(layers.BatchNormalization(name="norm")(branch))
    return keras.Model(images, layers.Dense(10, name="head")(layers.Flatten()(stem + branch)))


def main() -> None:
    keras.utils.set_random_seed(0)
    model, rng = build(), np.random.default_rng(0)
    x, labels = rng.normal(size=(64, 12, 12, 3)).astype(np.float32), rng.integers(10, size=64)
    with h5py.File("images.h5", "w") as file:
        file["x"], file["y"] = x, labels
    Path("keras.yaml").write_text(CONFIG)
    save(model, "start.h5")

    for steps in "0", "20":
        command = ["podsim", "run", "keras.yaml", "--steps", steps, "-o", "out.h5", "--force"]
        ours = json.loads(subprocess.check_output([*command, "--json"]))["eval"]["loss"]
        if steps != "0":
            load(model, "out.h5")
        theirs = keras.losses.SparseCategoricalCrossentropy(from_logits=True)(labels, model(x))
        print(f"loss after {steps} steps: podsim {ours:.6f}, Keras {float(theirs):.6f}")


if __name__ == "__main__":
    main()
