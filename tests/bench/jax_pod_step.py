"""Time JAX on one data-parallel training step of the model in pod_step.yaml.

Each replica computes its own gradients, which are then averaged. The replicas are folded onto one
device with vmap, which is JAX's fastest way: a device for each is slower, and aborts at 512.
"""

import argparse
import statistics
from typing import Any

import jax
import jax.numpy as jnp
from jax.flatten_util import ravel_pytree
from timing import Call, report, sample_seconds

BATCH, FEATURES, HIDDEN, CLASSES = 16, 784, 128, 10
LEARNING_RATE, MOMENTUM, EPSILON = 0.1, 0.99, 1e-3
REPLICAS = "replicas"

Weights = dict[str, jax.Array]


def replica_loss(weights: Weights, x: jax.Array, labels: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Return the mean loss, and batch norm's mean and variance over all replicas."""
    hidden = x @ weights["first"]
    mean, square = jax.lax.pmean(jnp.stack([hidden.mean(0), (hidden**2).mean(0)]), REPLICAS)
    variance = jnp.maximum(square - mean**2, 0)
    normal = (hidden - mean) * (weights["gamma"] * jax.lax.rsqrt(variance + EPSILON))
    logits = jax.nn.relu(normal + weights["beta"]) @ weights["second"] + weights["bias"]
    chosen = jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1)
    return -chosen.mean(), jnp.stack([mean, variance])


def replica_step(weights: Weights, moving: jax.Array, x: jax.Array, labels: jax.Array) -> Any:
    (loss, batch), gradients = jax.value_and_grad(replica_loss, has_aux=True)(weights, x, labels)
    flat, unflatten = ravel_pytree((gradients, loss))
    gradients, loss = unflatten(jax.lax.pmean(flat, REPLICAS))
    weights = {name: weights[name] - LEARNING_RATE * gradients[name] for name in weights}
    return weights, MOMENTUM * moving + (1 - MOMENTUM) * batch, loss


def pod_step(replicas: int) -> Call:
    keys = jax.random.split(jax.random.key(0), 4)
    weights = {
        "first": jax.random.normal(keys[0], (FEATURES, HIDDEN)) / FEATURES**0.5,
        "gamma": jnp.ones(HIDDEN),
        "beta": jnp.zeros(HIDDEN),
        "second": jax.random.normal(keys[1], (HIDDEN, CLASSES)) / HIDDEN**0.5,
        "bias": jnp.zeros(CLASSES),
    }
    moving = jnp.stack([jnp.zeros(HIDDEN), jnp.ones(HIDDEN)])
    x = jax.random.normal(keys[2], (replicas, BATCH, FEATURES))
    labels = jax.random.randint(keys[3], (replicas, BATCH), 0, CLASSES)
    folded = jax.vmap(replica_step, in_axes=(None, None, 0, 0), out_axes=None, axis_name=REPLICAS)
    compiled = jax.jit(folded, donate_argnums=(0, 1))

    def step() -> None:
        nonlocal weights, moving
        weights, moving, _ = jax.block_until_ready(compiled(weights, moving, x, labels))

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replicas", type=int, nargs="+")
    for replicas in parser.parse_args().replicas:
        samples = sample_seconds(pod_step(replicas), budget_seconds=1, least_runs=10)
        report("jax", str(replicas), statistics.median(samples))


if __name__ == "__main__":
    main()
