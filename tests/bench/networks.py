"""The training steps of convolutional and dense networks, against PyTorch's."""

import json
from typing import Any

from runners import Runner
from tables import Table, duration, ratio

Layer = dict[str, Any]

NORM: Layer = {"type": "batch_norm"}
RELU: Layer = {"type": "relu"}
LOGITS: Layer = {"type": "dense", "units": 10}
HEAD: list[Layer] = [{"type": "global_average_pool"}, LOGITS]
STEPS = 12


def normed_conv(filters: int, side: int = 3, stride: int = 1) -> list[Layer]:
    sizes = {"filters": filters, "kernel_size": side, "stride": stride, "padding": side // 2}
    return [{"type": "conv2d", "use_bias": False, **sizes}, NORM]


def residual(filters: int, stride: int) -> list[Layer]:
    branch = [*normed_conv(filters, stride=stride), RELU, *normed_conv(filters)]
    shortcut = {"shortcut": normed_conv(filters, 1, stride)} if stride > 1 else {}
    return [{"type": "residual", "layers": branch, **shortcut}, RELU]


def resnet(width: int, blocks: int) -> list[Layer]:
    layers = [*normed_conv(width), RELU]
    for halvings in range(3):
        for block in range(blocks):
            layers += residual(width << halvings, 2 if halvings > 0 and block == 0 else 1)
    return layers + HEAD


def pooled(filters: int) -> list[Layer]:
    return [*normed_conv(filters), RELU, {"type": "max_pool"}]


# Replicas, the global batch, an example's shape, and the layers.
NETWORKS: dict[str, tuple[int, int, list[int], list[Layer]]] = {
    "ResNet-20": (8, 128, [32, 32, 3], resnet(16, 3)),
    "Residual, 64 to 256 channels": (8, 64, [32, 32, 3], resnet(64, 1)),
    "Two small convolutions": (
        8,
        128,
        [28, 28, 1],
        [*pooled(16), *pooled(32), {"type": "flatten"}, LOGITS],
    ),
    "512 channels on 2x2 images": (32, 32, [2, 2, 512], [*normed_conv(512), RELU] * 3 + HEAD),
    "Dense, 784-1024-1024-10": (
        128,
        128,
        [784],
        [{"type": "dense", "units": 1024}, NORM, RELU] * 2 + [LOGITS],
    ),
}


def networks(runner: Runner) -> Table:
    """Training steps against PyTorch at the same global batch, float32; the median time"""
    yield ["Network", "Replicas", "Batch", "Cores", "podsim", "PyTorch", "Speed-up"]
    path = runner.scratch / "network.json"
    for name, (replicas, batch, shape, layers) in NETWORKS.items():
        synthetic = {"examples": batch, "shape": shape, "classes": LOGITS["units"]}
        config = {
            "pod": {"slice": f"v3-{replicas}"},
            "data": {"synthetic": synthetic, "global_batch": batch},
            "model": {"layers": layers},
            "optimizer": {"name": "momentum"},
            "steps": STEPS,
        }
        path.write_text(json.dumps(config))
        for cores in (1, 2):
            seconds = runner.step(path, cores, {})
            peer = runner.peer("torch", "torch_step.py", path, cores, cores=cores).get("step")
            sizes = map(str, (replicas, batch, cores))
            yield [name, *sizes, duration(seconds), duration(peer), ratio(peer, seconds)]
