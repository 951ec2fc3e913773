"""How fast HLO modules are read and priced. PODSIM_BENCH_HLO lists further ones, with colons."""

import json
import os
from pathlib import Path

from runners import HERE, Runner, best_of_five, run
from tables import Table, duration

MODULES = ["fsdp_tensor.spmd.hlo.gz", "fsdp_tensor.final.hlo.gz"]


def hlo_modules(runner: Runner) -> Table:
    """Reading an HLO module, and pricing it on v5p as a whole process"""
    yield ["Module", "Text", "Reading", "Chips", "Whole process"]
    further = filter(None, os.environ.get("PODSIM_BENCH_HLO", "").split(":"))
    for path in [*(HERE.parent / "data" / "hlo" / name for name in MODULES), *map(Path, further)]:
        reading = json.loads(run(runner.build / "podsim-bench-hlo", path))
        predict = (runner.build / "podsim", "predict", path)
        chips = json.loads(run(*predict, "--json"))["hlo"]["devices"]
        seconds = best_of_five(*predict, "--slice", f"v5p-{2 * chips}")
        megabytes = reading["bytes"] / 1e6
        rate = f"{megabytes / reading['seconds']:.0f} MB/s"
        yield [path.name, f"{megabytes:.2f} MB", rate, str(chips), duration(seconds)]
