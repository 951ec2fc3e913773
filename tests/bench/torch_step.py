"""Time PyTorch on the training step of a configuration of networks.py: CONFIG THREADS.

Reports the faster of its two memory formats.
"""

import json
import statistics
import sys
from pathlib import Path
from typing import Any

import torch
from timing import Call, report, sample_seconds
from torch import nn

Layer = dict[str, Any]


class Residual(nn.Module):
    def __init__(self, branch: nn.Module, shortcut: nn.Module) -> None:
        super().__init__()
        self.branch, self.shortcut = branch, shortcut

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.branch(x) + self.shortcut(x)


def module(layer: Layer, x: torch.Tensor) -> nn.Module:
    channels = x.shape[1]
    match layer["type"]:
        case "conv2d":
            sizes = (layer[key] for key in ("filters", "kernel_size", "stride", "padding"))
            return nn.Conv2d(channels, *sizes, bias=layer["use_bias"])
        case "dense":
            return nn.Linear(channels, layer["units"])
        case "batch_norm":
            return nn.BatchNorm2d(channels) if x.dim() == 4 else nn.BatchNorm1d(channels)
        case "relu":
            return nn.ReLU(inplace=True)
        case "max_pool":
            return nn.MaxPool2d(2)
        case "flatten":
            return nn.Flatten()
        case "global_average_pool":
            return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())
        case "residual":
            return Residual(chain(layer["layers"], x), chain(layer.get("shortcut", []), x))
    raise ValueError(f"no module stands for {layer}")


def chain(layers: list[Layer], x: torch.Tensor) -> nn.Module:
    modules = []
    for layer in layers:
        modules.append(module(layer, x))
        x = modules[-1](x)
    return nn.Sequential(*modules)


def training_step(layers: list[Layer], x: torch.Tensor, layout: torch.memory_format) -> Call:
    model = chain(layers, x).to(memory_format=layout)
    x = x.to(memory_format=layout)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, fused=True)
    labels = torch.randint(layers[-1]["units"], (len(x),))

    def step() -> None:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x), labels).backward()
        optimizer.step()

    return step


def main() -> None:
    config = json.loads(Path(sys.argv[1]).read_text())
    torch.set_num_threads(int(sys.argv[2]))
    *sides, channels = config["data"]["synthetic"]["shape"]
    x = torch.randn(config["data"]["global_batch"], channels, *sides)
    layouts = [torch.contiguous_format, *([torch.channels_last] if sides else [])]
    steps = (training_step(config["model"]["layers"], x, layout) for layout in layouts)
    medians = [statistics.median(sample_seconds(step, 1, least_runs=5)) for step in steps]
    report("torch", "step", min(medians))


if __name__ == "__main__":
    main()
