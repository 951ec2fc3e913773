"""Sets the price of a TPU's module beside its profile, by kind of instruction.

    python3 hlo_profile.py MODULE TIMES.jsonl FLAG...

TIMES has a line for each instruction, with its name, category, runs and microseconds a run. Names
in the prediction are those of the instructions if the module has no metadata.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path


def main(module: str, times: str, *flags: str) -> None:
    program = os.environ.get("PODSIM", "build/podsim")
    prediction = json.loads(subprocess.check_output([program, "predict", module, "--json", *flags]))
    profile = [json.loads(line) for line in Path(times).read_text().splitlines()]
    kinds = {row["name"]: row["category"] for row in profile}
    measured: defaultdict[str, float] = defaultdict(float)
    priced: defaultdict[str, float] = defaultdict(float)
    for row in profile:
        measured[row["category"]] += row["runs"] * row["microseconds"] / 1e3
    for entry in prediction["timeline"]:
        if entry["kind"] != "block":
            kind = kinds.get(entry["name"], entry.get("op", "not in the profile"))
            priced[kind] += entry["exposed_seconds"] * 1e3
    print(f"{'milliseconds a step':32}{'measured':>10}{'priced':>10}")
    for kind in sorted(measured | priced, key=lambda kind: -measured.get(kind, 0)):
        print(f"{kind:32}{measured[kind]:10.1f}{priced[kind]:10.1f}")
    print(f"{'step':32}{'':10}{prediction['step_seconds'] * 1e3:10.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
