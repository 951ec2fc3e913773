"""Moves weights between a PyTorch module and podsim's HDF5 layout, LAYER/VARIABLE.

The n-th Conv2d, batch norm and Linear that the module defines are podsim's unnamed layers conv2d_n,
batch_norm_n and dense_n. podsim counts a residual's `layers` before its `shortcut`, as do
torchvision's ResNets. Before a Flatten of images, permute them to [N, H, W, C].

Run as a program, it checks one step of ResNet-50 against PyTorch, in float64 or the type given.
"""

import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import h5py
import torch
from torch import nn

AFFINE = {"weight": "kernel", "bias": "bias"}
NORM = {
    "weight": "gamma",
    "bias": "beta",
    "running_mean": "moving_mean",
    "running_var": "moving_variance",
}
KINDS: dict[type, tuple[str, dict[str, str]]] = {
    nn.Conv2d: ("conv2d", AFFINE),
    nn.Linear: ("dense", AFFINE),
    nn.BatchNorm1d: ("batch_norm", NORM),
    nn.BatchNorm2d: ("batch_norm", NORM),
}


def variables(model: nn.Module) -> Iterator[tuple[str, torch.Tensor]]:
    """Each variable's name in podsim, and a view of it with podsim's order of axes."""
    counts: Counter[str] = Counter()
    for module in model.modules():
        if type(module) not in KINDS:
            continue
        layer, names = KINDS[type(module)]
        counts[layer] += 1
        for attribute, name in names.items():
            if (tensor := getattr(module, attribute)) is not None:
                # A kernel's [out, in, height, width] becomes [height, width, in, out].
                axes = {4: (2, 3, 1, 0), 2: (1, 0), 1: (0,)}[tensor.dim()]
                yield f"{layer}_{counts[layer]}/{name}", tensor.detach().permute(axes)


def save(model: nn.Module, path: str) -> None:
    """Writes a file for model.init.file."""
    with h5py.File(path, "w") as file:
        for name, tensor in variables(model):
            file[name] = tensor.numpy()


def load(model: nn.Module, result: str) -> None:
    """Takes the variables that a run ended with."""
    with h5py.File(result) as file:
        for name, tensor in variables(model):
            tensor.copy_(torch.from_numpy(file["variables"][name][()]).reshape(tensor.shape))


def conv_norm(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            conv_norm(inputs, width, 1),
            nn.ReLU(),
            conv_norm(width, width, 3, stride),
            nn.ReLU(),
            conv_norm(width, 4 * width, 1),
        )
        keeps_shape = inputs == 4 * width
        self.shortcut = nn.Identity() if keeps_shape else conv_norm(inputs, 4 * width, 1, stride)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.layers(x) + self.shortcut(x))


def resnet50() -> nn.Module:
    layers, inputs = [conv_norm(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, padding=1)], 64
    for width, blocks in (64, 3), (128, 4), (256, 6), (512, 3):
        for block in range(blocks):
            layers.append(Bottleneck(inputs, width, 2 if block == 0 and width > 64 else 1))
            inputs = 4 * width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(inputs, 1000))


def main(policy: str = "float64") -> None:
    torch.manual_seed(0)
    dtype = getattr(torch, policy)
    model, stepped = resnet50().to(dtype), resnet50().to(dtype)
    x, labels = torch.randn(4, 3, 224, 224, dtype=dtype), torch.randint(1000, (4,))
    with h5py.File("images.h5", "w") as file:
        file["x"], file["y"] = x.numpy(), labels.numpy()
    save(model, "start.h5")

    config = Path(__file__).resolve().parents[2] / "configs" / "resnet50.yaml"
    settings = [
        "data={file: images.h5, layout: channels_first, global_batch: 4}",
        "model={init: {file: start.h5}, weight_decay: 0}",
        "optimizer={name: sgd, learning_rate: 1, warmup_steps: 0, decay: none}",
    ]
    flags = ["--slice", "v3-8", "--replicas", "4", "--policy", policy, "--steps", "1"]
    flags += [f"--set={setting}" for setting in settings]
    subprocess.run(["podsim", "run", config, *flags, "-o", "step.h5", "--force"], check=True)
    load(stepped, "step.h5")

    def gradients(net: nn.Module, images: torch.Tensor) -> tuple[float, list[torch.Tensor]]:
        loss = nn.functional.cross_entropy(net(images), labels, label_smoothing=0.1)
        return loss.item(), list(torch.autograd.grad(loss, list(net.parameters())))

    with h5py.File("step.h5") as file:
        pairs = zip(model.parameters(), stepped.parameters(), strict=True)
        found = {"podsim": (file["steps/loss"][0], [(a - b).detach() for a, b in pairs])}
    found["PyTorch"] = gradients(model, x)
    exact = gradients(model.double(), x.double())[1]
    for name, (loss, theirs) in found.items():
        error = max((a - b).norm() / b.norm() for a, b in zip(theirs, exact, strict=True))
        print(f"{name}: loss {loss:.12g}; worst gradient {error:.1e} from PyTorch's in float64")


if __name__ == "__main__":
    main(*sys.argv[1:])
