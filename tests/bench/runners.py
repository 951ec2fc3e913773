"""Runs podsim and its peers as child processes, and returns their times in seconds."""

import json
import os
import subprocess
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import h5py

HERE = Path(__file__).resolve().parent
PEER_MODULES = ("torch", "jax", "tensorflow")
CORES = sorted(os.sched_getaffinity(0))

ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "JAX_PLATFORMS": "cpu",
}
# The peers allocate their outputs at every call, and are much faster if glibc keeps freed memory.
PEER_ENVIRONMENT = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": "8000000000",
    "MALLOC_ARENA_MAX": "1",
}

TORUS_PLATFORM = """<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="torus" prefix="chip" suffix="" radical="0-{last}" speed="1Tf" bw="50GBps" lat="1us"
           topology="TORUS" topo_parameters="{side},{side},{side}" sharing_policy="SPLITDUPLEX"/>
</platform>
"""
# The fastest settings that we know: no computation, shared buffers and plain links.
SIMGRID_SETTINGS = (
    "smpi/allreduce:rab_rdb",
    "smpi/simulate-computation:no",
    "smpi/privatization:no",
    "smpi/auto-shared-malloc-thresh:33554432",
    "smpi/bw-factor:0:1",
    "smpi/lat-factor:0:1",
    "network/crosstraffic:0",
    "network/TCP-gamma:0",
    "contexts/stack-size:256",
)


def run(*words: object, cores: int = 1, environment: Mapping[str, str] | None = None) -> str:
    """Run a command on that many cores, and return its output. Raises CalledProcessError."""
    os.sched_setaffinity(0, CORES[:cores])  # Inherited. A preexec_fn would add a slow fork.
    return subprocess.run(
        [str(word) for word in words],
        env={**os.environ, **ENVIRONMENT, **(environment or {})},
        capture_output=True,
        text=True,
        check=True,
    ).stdout


def wall_seconds(*words: object, cores: int = 1) -> float:
    start = time.perf_counter()
    run(*words, cores=cores)
    return time.perf_counter() - start


def best_of_five(*words: object) -> float:
    return min(wall_seconds(*words) for _ in range(5))


def seconds_by_case(json_lines: str) -> dict[str, float]:
    return {row["case"]: row["seconds"] for row in map(json.loads, json_lines.splitlines())}


def case_flags(cases: Iterable[str]) -> list[str]:
    return [f"--case={case}" for case in cases]


def find_peers(interpreters: Iterable[Path]) -> dict[str, Path]:
    """Map each installed peer to the first interpreter that has it."""
    probe = "import importlib.util as u, sys; print(*filter(u.find_spec, sys.argv[1:]))"
    found: dict[str, Path] = {}
    for python in interpreters:
        for module in run(python, "-c", probe, *PEER_MODULES).split():
            found.setdefault(module, python)
    return found


@dataclass(frozen=True)
class Runner:
    build: Path
    scratch: Path
    peers: Mapping[str, Path]

    def kernels(self, cases: Iterable[str]) -> dict[str, float]:
        return seconds_by_case(run(self.build / "podsim-bench", *case_flags(cases)))

    def peer(self, name: str, script: str, *words: object, cores: int = 1) -> dict[str, float]:
        """Return nothing if the peer is not installed."""
        if name not in self.peers:
            return {}
        command = (self.peers[name], "-B", HERE / script, *words)
        return seconds_by_case(run(*command, cores=cores, environment=PEER_ENVIRONMENT))

    def podsim(self, ranks: int) -> list[object]:
        launcher = ["mpirun", "--oversubscribe", "-np", ranks] if ranks > 1 else []
        return [*launcher, self.build / "podsim"]

    def usage(self, *words: object, ranks: int = 1) -> tuple[float, int]:
        """Return a command's wall time, and the peak bytes of its largest process."""
        peak = self.scratch / "peak"
        seconds = wall_seconds(
            "time", "-f", "%M", "-o", peak, *self.podsim(ranks), *words, cores=ranks
        )
        return seconds, 1024 * int(peak.read_text())

    def step(self, config: Path, ranks: int, settings: Mapping[str, object]) -> float:
        """Return the median wall time of a training step, on one core or on two."""
        result = self.scratch / "run.h5"
        command = [*self.podsim(ranks), "run", config, "-o", result, "--force"]
        run(*command, *(f"--set={k}={v}" for k, v in settings.items()), cores=min(ranks, 2))
        with h5py.File(result) as file:
            return float(file["/host/step_seconds"][()])

    def all_reduce(self, side: int, size_bytes: int) -> float:
        """Return the wall time of the whole process that prices it on a cubic torus."""
        pod = (f"--slice=v4:{side}x{side}x{side}", "--wrap=all")
        command = (self.build / "podsim", "collective", "all-reduce", f"--bytes={size_bytes}", *pod)
        return best_of_five(*command)

    def simgrid_all_reduce(self, side: int, size_bytes: int) -> float:
        chips = side**3
        program, platform, hosts = (self.scratch / name for name in ("sum", "torus.xml", "hosts"))
        run("smpicc", "-O2", HERE / "simgrid_all_reduce.c", "-o", program)
        platform.write_text(TORUS_PLATFORM.format(side=side, last=chips - 1))
        hosts.write_text("".join(f"chip{chip}\n" for chip in range(chips)))
        launcher = ("smpirun", "-np", chips, "-platform", platform, "-hostfile", hosts)
        settings = (f"--cfg={setting}" for setting in SIMGRID_SETTINGS)
        return wall_seconds(*launcher, *settings, program, size_bytes)
