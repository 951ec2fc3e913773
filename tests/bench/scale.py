"""Tables of how podsim's time and memory grow, which need no peer."""

from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import numpy as np
from runners import HERE, Runner, run, wall_seconds
from tables import Table, duration, ratio

STEP = HERE / "pod_step.yaml"
RESNET = HERE.parents[1] / "configs" / "resnet50.yaml"
GRADIENT_BYTES = 4 * (784 * 128 + 2 * 128 + 128 * 10 + 10)  # Of STEP's model.
MIB = 1 << 20

Words = list[object]


def write_logits(path: Path, rows: int) -> Path:
    with h5py.File(path, "w") as file:
        file["logits"] = np.random.default_rng(0).standard_normal((rows, 1024), np.float32)
    return path


def jobs(folder: Path) -> Iterator[tuple[str, int, Callable[[int], Words]]]:
    """What grows, its smaller size, and the command for a size. Later ones read earlier results."""

    def pod(replicas: int) -> Words:
        return ["--slice", f"v5p:16x20x{replicas // 320}"]

    def result(name: str, size: int) -> Path:
        return folder / f"{name}{size}.h5"

    def softmax(rows: int) -> Words:
        logits = write_logits(result("logits", rows), rows)
        return ["op", "softmax", "-i", logits, "-o", result("softmax", rows), "--force"]

    def train(name: str, size: int, *flags: object) -> Words:
        return ["run", STEP, *flags, "-o", result(name, size), "--force"]

    def report(name: str, size: int) -> Words:
        return ["report", result(name, size), "-o", folder / "page.html", "--force"]

    def wide(replicas: int) -> Words:
        examples = f"--set=data.synthetic.examples={16 * replicas}"
        return train("wide", replicas, *pod(replicas), examples, "--steps=10")

    def predict_huge(chips: int) -> Words:
        shape = f"v4:64x64x{chips // 4096}"
        return ["predict", "--slice", shape, "-o", result("huge", chips), "--force"]

    def links(chips: int) -> Words:
        return ["inspect", result("huge", chips), "--table", "links", "--csv"]

    yield "`run`, replicas", 640, wide
    yield "`run`, steps", 1000, lambda n: train("long", n, f"--steps={n}")
    yield "`op softmax`, rows", 20000, softmax
    yield "`predict`, replicas", 640, lambda n: ["predict", RESNET, *pod(n)]
    yield "`sweep`, points", 200, lambda n: ["sweep", RESNET, f"--vary=seed=1..{n}"]
    yield "`replay`, steps", 1000, lambda n: ["replay", result("long", n)]
    yield "`report`, steps", 1000, lambda n: report("long", n)
    yield "`report`, replicas", 640, lambda n: report("wide", n)
    yield "`predict -o`, chips", 98304, predict_huge
    yield "`inspect --table links --csv`, chips", 98304, links


def growth(runner: Runner) -> Table:
    """Ten times the work, on one core; the whole process"""
    yield ["What grows", "From", "Time", "Growth", "Memory", "Growth"]
    for name, size, command in jobs(runner.scratch):
        (seconds, peak), (more_seconds, more_peak) = (
            runner.usage(*command(n)) for n in (size, 10 * size)
        )
        times, memory = ratio(more_seconds, seconds), ratio(more_peak, peak)
        yield [name, f"{size:,}", duration(seconds), times, f"{peak / MIB:.0f} MiB", memory]


def memory(runner: Runner) -> Table:
    """Peak memory of the pod's step on two ranks, the data included"""
    yield ["Replicas", "Larger rank", "Both, in gradient buffers a replica"]
    for replicas in (512, 2048):
        sizes = (f"--replicas={replicas}", f"--set=data.synthetic.examples={16 * replicas}")
        output = ("-o", runner.scratch / "run.h5", "--force")
        _, peak = runner.usage("run", STEP, *sizes, "--steps=5", *output, ranks=2)
        yield [
            str(replicas),
            f"{peak / MIB:.0f} MiB",
            f"{2 * peak / GRADIENT_BYTES / replicas:.2f}",
        ]


def large_op(runner: Runner) -> Table:
    """`op softmax` on 1 GiB, against copying its input and output with checksums"""
    logits, output = write_logits(runner.scratch / "in.h5", 1 << 18), runner.scratch / "out.h5"
    run("sync")
    seconds, peak = runner.usage("op", "softmax", "-i", logits, "-o", output, "--force")
    repack, copy_seconds = ("h5repack", "-f", "FLET", "-l", "CHUNK=256x1024"), 0.0
    for path in (logits, output):
        copy_seconds += wall_seconds(*repack, path, runner.scratch / "copy.h5") + wall_seconds(
            "sync"
        )
    yield ["podsim", "Its memory", "`h5repack` and `sync`", "Speed-up"]
    yield [
        duration(seconds),
        f"{peak / MIB:.0f} MiB",
        duration(copy_seconds),
        ratio(copy_seconds, seconds),
    ]
