"""Time podsim beside whichever peers are installed, and print the ratios as Markdown tables.

PyTorch, JAX and TensorFlow are looked for in each --python; without that flag, in the interpreters
listed in PODSIM_PEER_PYTHONS (separated by colons); without that, in ~/peers/*/bin/python and this
one. SimGrid is found as smpirun. Run it on a quiet machine with at least two cores.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from hlo_modules import hlo_modules
from huge_pods import huge_pods
from networks import networks
from planning import planning
from runners import HERE, PEER_MODULES, Runner, case_flags, find_peers
from scale import growth, large_op, memory
from tables import Table, duration, print_table, ratio

ROOT = HERE.parents[1]

# An op's memory limit: the least traffic that it needs, in copies of its input.
COPIES = {
    "l2_loss": 0.5,
    "softmax": 1,
    "log_softmax": 1,
    "sigmoid_xent": 2,
    "weighted_xent": 2,
    "softmax_xent": 1.5,
    "sparse_xent": 1,
    "batch_norm": 4,
}
ODD_LOGITS = ("100000:2", "5000:67", "300:1001", "1:4000000")
ODD_BATCHES = ("100000:3", "5000:67", "1024:1001")
REPLICAS = (8, 64, 512, 2048)


def kernel_table(runner: Runner, cases: list[str]) -> Table:
    """No cases stands for those that podsim-bench takes by default."""
    own = runner.kernels(cases)
    copy_cases = {case: "memcpy:" + case.split(":", 1)[1] for case in own}
    copies = runner.kernels(set(copy_cases.values()))
    peers = {
        name: runner.peer(name, "kernel_peers.py", name, *case_flags(own)) for name in runner.peers
    }
    yield ["Case", "podsim", "Fastest peer", "Its time", "Speed-up", "Time / memory limit"]
    for case, seconds in own.items():
        best, name = min(
            ((times[case], name) for name, times in peers.items()), default=(None, "-")
        )
        limit = COPIES[case.split(":")[0]] * copies[copy_cases[case]]
        yield [
            case,
            duration(seconds),
            name,
            duration(best),
            ratio(best, seconds),
            ratio(seconds, limit),
        ]


def kernels(runner: Runner) -> Table:
    """Kernels on one core, float32; the best time of a call"""
    return kernel_table(runner, [])


def odd_shapes(runner: Runner) -> Table:
    """The same on narrow, odd and very long rows"""
    shapes = {op: ODD_BATCHES if op == "batch_norm" else ODD_LOGITS for op in COPIES}
    return kernel_table(runner, [f"{op}:{shape}" for op in shapes for shape in shapes[op]])


def pod_step(runner: Runner, replicas: int, ranks: int, settings: Mapping[str, object]) -> float:
    sizes = {
        "assignment.replicas": replicas,
        "data.synthetic.examples": 16 * replicas,
        "steps": max(20, 16384 // replicas),
    }
    return runner.step(HERE / "pod_step.yaml", ranks, {**sizes, **settings})


def pod(runner: Runner) -> Table:
    """A pod's training step against JAX; the median time of a step"""
    one_core, two_cores = (
        runner.peer("jax", "jax_pod_step.py", *REPLICAS, cores=n) for n in (1, 2)
    )
    yield ["Replicas", "Cores", "podsim, a rank a core", "JAX's best", "Speed-up"]
    for replicas in REPLICAS:
        for ranks, runs in ((1, [one_core]), (2, [one_core, two_cores])):
            seconds = pod_step(runner, replicas, ranks, {})
            best = min((times[str(replicas)] for times in runs if times), default=None)
            yield [
                str(replicas),
                str(ranks),
                duration(seconds),
                duration(best),
                ratio(best, seconds),
            ]


def variants(runner: Runner) -> Table:
    """Other settings of that step, with 32 replicas on two cores"""
    rows: list[tuple[str, int, Mapping[str, object]]] = [
        ("mixed_bfloat16", 2, {"precision.policy": "mixed_bfloat16"}),
        ("replicas of 2 cores", 2, {"assignment.computation_shape": "1,1,1,2"}),
        ("replicas of 4 cores", 2, {"assignment.computation_shape": "2,1,1,2"}),
        ("batch-norm groups of 2", 2, {"model.group_size": 2}),
        ("replicas of 8 cores", 2, {"assignment.computation_shape": "2,2,1,2"}),
        ("32 ranks", 32, {}),
    ]
    base = pod_step(runner, 32, 2, {})
    yield ["Setting", "podsim", "Cost"]
    yield ["float32 on 2 ranks", duration(base), ratio(base, base)]
    for name, ranks, settings in rows:
        seconds = pod_step(runner, 32, ranks, settings)
        yield [name, duration(seconds), ratio(seconds, base)]


def collective(runner: Runner) -> Table:
    """Pricing an all-reduce of 64 MiB on a 3-D torus against SimGrid; the whole process"""
    yield ["Chips", "podsim", "SimGrid", "Speed-up"]
    for side in (4, 8, 16):
        seconds = runner.all_reduce(side, 64 << 20)
        peer = runner.simgrid_all_reduce(side, 64 << 20) if shutil.which("smpirun") else None
        yield [str(side**3), duration(seconds), duration(peer), ratio(peer, seconds)]


SECTIONS: dict[str, Callable[[Runner], Table]] = {
    section.__name__: section
    for section in (
        kernels,
        odd_shapes,
        pod,
        memory,
        variants,
        networks,
        collective,
        large_op,
        growth,
        huge_pods,
        hlo_modules,
        planning,
    )
}


def default_interpreters() -> list[Path]:
    if listed := os.environ.get("PODSIM_PEER_PYTHONS"):
        return [Path(entry) for entry in listed.split(":") if entry]
    return [*sorted(Path.home().glob("peers/*/bin/python")), Path(sys.executable)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("--only", action="append", choices=SECTIONS, help="print this table; repeatable")
    add("--case", action="append", metavar="OP:ROWS:COLUMNS", help="time this kernel; repeatable")
    add("--python", action="append", type=Path, help="an interpreter with peers; repeatable")
    add("--build", type=Path, default=ROOT / "build", help="where podsim and podsim-bench are")
    return parser.parse_args()


def compare(args: argparse.Namespace, scratch: Path) -> None:
    runner = Runner(args.build, scratch, find_peers(args.python or default_interpreters()))
    for name in PEER_MODULES:
        print(f"{name}: {runner.peers.get(name, 'not found; see --help')}", file=sys.stderr)
    if args.case:
        print_table(kernel_table(runner, args.case))
    for name in args.only or ([] if args.case else SECTIONS):
        print(f"\n{SECTIONS[name].__doc__}:\n", flush=True)
        print_table(SECTIONS[name](runner))


def main() -> None:
    args = parse_arguments()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            compare(args, Path(scratch))
    except subprocess.CalledProcessError as failure:
        sys.exit(f"{' '.join(failure.cmd)} failed:\n{failure.stderr.rstrip()}")
    except OSError as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
