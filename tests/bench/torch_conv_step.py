"""Time PyTorch on one training step of the model in configs/fashion_mnist_conv.yaml.

Reports the fastest of two memory formats, each in float32 and in mixed bfloat16.
"""

import itertools
import statistics

import torch
from timing import Call, report, sample_seconds
from torch import nn

BATCH, SIDE, CLASSES = 128, 28, 10


def stage(channels: int, filters: int) -> list[nn.Module]:
    convolution = nn.Conv2d(channels, filters, 3, padding=1)
    return [convolution, nn.BatchNorm2d(filters), nn.ReLU(inplace=True), nn.MaxPool2d(2)]


def training_step(memory_format: torch.memory_format, mixed: bool) -> Call:
    logits = nn.Linear(32 * (SIDE // 4) ** 2, CLASSES)
    model = nn.Sequential(*stage(1, 16), *stage(16, 32), nn.Flatten(), logits)
    model.to(memory_format=memory_format)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.005, weight_decay=1e-4, fused=True)
    images = torch.rand(BATCH, 1, SIDE, SIDE).to(memory_format=memory_format)
    labels = torch.randint(CLASSES, (BATCH,))

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
            loss = nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()

    return step


def main() -> None:
    torch.set_num_threads(1)
    ways = itertools.product([torch.contiguous_format, torch.channels_last], [False, True])
    medians = [
        statistics.median(sample_seconds(training_step(*way), budget_seconds=1, least_runs=10))
        for way in ways
    ]
    report("torch", str(BATCH), min(medians))


if __name__ == "__main__":
    main()
