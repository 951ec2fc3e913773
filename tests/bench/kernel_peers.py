"""Time a peer's float32 kernels, on the cases and in the format of podsim-bench.

The cross-entropies and batch norm give value and gradient; the other ops give the value.
Pin the process to one core, as compare.py does.
"""

import argparse
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from timing import Call, report, sample_seconds

EPSILON = 1e-3
POS_WEIGHT = 2.0


class Inputs(NamedTuple):
    """Arrays of NumPy or of a peer."""

    x: Any
    soft: Any  # Dense labels, whose rows sum to 1; also batch norm's dy.
    labels: Any
    gamma: Any
    beta: Any


def draw_inputs(rows: int, columns: int) -> Inputs:
    random = np.random.default_rng(0)
    soft = random.random((rows, columns), np.float32)
    return Inputs(
        x=random.standard_normal((rows, columns), np.float32),
        soft=soft / soft.sum(1, keepdims=True),
        labels=random.integers(0, columns, rows),
        gamma=np.ones(columns, np.float32),
        beta=np.zeros(columns, np.float32),
    )


def torch_kernel(op: str, arrays: Inputs) -> Call:
    import torch
    from torch.nn import functional

    torch.set_num_threads(1)
    x, soft, labels, gamma, beta = (torch.from_numpy(array) for array in arrays)
    flat, weight = x.flatten(), torch.tensor(POS_WEIGHT)
    values: dict[str, Call] = {
        "l2_loss": lambda: flat.dot(flat) / 2,
        "softmax": lambda: x.softmax(1),
        "log_softmax": lambda: x.log_softmax(1),
    }
    if op in values:
        return values[op]

    wanted = [tensor.requires_grad_() for tensor in (x, gamma, beta)]
    if op == "batch_norm":
        return lambda: torch.autograd.grad(
            functional.batch_norm(x, None, None, gamma, beta, training=True, eps=EPSILON),
            wanted,
            soft,
        )
    loss, targets, options = {
        "sigmoid_xent": (functional.binary_cross_entropy_with_logits, soft, {}),
        "weighted_xent": (
            functional.binary_cross_entropy_with_logits,
            soft,
            {"pos_weight": weight},
        ),
        "softmax_xent": (functional.cross_entropy, soft, {}),
        "sparse_xent": (functional.cross_entropy, labels, {}),
    }[op]
    return lambda: torch.autograd.grad(loss(x, targets, reduction="sum", **options), x)


def jax_kernel(op: str, arrays: Inputs) -> Call:
    import jax
    from jax import nn

    def with_gradient(losses: Callable[[Any, Inputs], Any]) -> Callable[[Inputs], Any]:
        return lambda given: jax.value_and_grad(lambda x: losses(x, given).sum())(given.x)

    def weighted(x: Any, given: Inputs) -> Any:
        return (1 - given.soft) * x + (1 + (POS_WEIGHT - 1) * given.soft) * nn.softplus(-x)

    def sparse(x: Any, given: Inputs) -> Any:
        return nn.logsumexp(x, 1) - jax.numpy.take_along_axis(x, given.labels[:, None], 1)[:, 0]

    def normalized(x: Any, gamma: Any, beta: Any) -> Any:
        return (x - x.mean(0)) * jax.lax.rsqrt(x.var(0) + EPSILON) * gamma + beta

    def batch_norm(given: Inputs) -> Any:
        y, backward = jax.vjp(normalized, given.x, given.gamma, given.beta)
        return y, backward(given.soft)

    kernels: dict[str, Callable[[Inputs], Any]] = {
        "l2_loss": lambda given: jax.numpy.vdot(given.x, given.x) / 2,
        "softmax": lambda given: nn.softmax(given.x),
        "log_softmax": lambda given: nn.log_softmax(given.x),
        "sigmoid_xent": with_gradient(lambda x, given: nn.softplus(x) - x * given.soft),
        "weighted_xent": with_gradient(weighted),
        "softmax_xent": with_gradient(lambda x, given: -given.soft * nn.log_softmax(x)),
        "sparse_xent": with_gradient(sparse),
        "batch_norm": batch_norm,
    }
    compiled, inputs = jax.jit(kernels[op]), jax.device_put(arrays)
    return lambda: jax.block_until_ready(compiled(inputs))


def tensorflow_kernel(op: str, arrays: Inputs) -> Call:
    import tensorflow as tf

    def value(x: Any, *_: Any) -> Any:
        return getattr(tf.nn, op)(x)

    def cross_entropy(x: Any, soft: Any, labels: Any, *_: Any) -> Any:
        loss, arguments = {
            "sigmoid_xent": (tf.nn.sigmoid_cross_entropy_with_logits, (soft, x)),
            "weighted_xent": (tf.nn.weighted_cross_entropy_with_logits, (soft, x, POS_WEIGHT)),
            "softmax_xent": (tf.nn.softmax_cross_entropy_with_logits, (soft, x)),
            "sparse_xent": (tf.nn.sparse_softmax_cross_entropy_with_logits, (labels, x)),
        }[op]
        losses = loss(*arguments)
        return losses, tf.gradients(losses, x)

    def batch_norm(x: Any, dy: Any, _: Any, gamma: Any, beta: Any) -> Any:
        y = tf.compat.v1.nn.fused_batch_norm(x[:, None, None], gamma, beta, epsilon=EPSILON)[0]
        return y, tf.gradients(y, [x, gamma, beta], dy[:, None, None])

    kernel = cross_entropy if op.endswith("_xent") else batch_norm if op == "batch_norm" else value
    compiled, inputs = tf.function(kernel), [tf.constant(array) for array in arrays]
    return lambda: compiled(*inputs)


PEERS = {"torch": torch_kernel, "jax": jax_kernel, "tensorflow": tensorflow_kernel}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("--case", action="append", required=True, metavar="OP:ROWS:COLUMNS")
    args = parser.parse_args()
    for case in args.case:
        op, rows, columns = case.split(":")
        kernel = PEERS[args.peer](op, draw_inputs(int(rows), int(columns)))
        report(args.peer, case, min(sample_seconds(kernel, budget_seconds=0.4, least_runs=3)))


if __name__ == "__main__":
    main()
