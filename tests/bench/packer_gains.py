"""Prints how much faster a 64 MiB all-reduce is under the locality packer than under TensorFlow's.

It takes the recorded placements that are feasible, have no missing core and have two replicas or
more. Usage: packer_gains.py [PROGRAM]
"""

import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


def request(case: dict[str, Any]) -> list[str]:
    words = [f"--replicas={case['num_replicas']}", f"--order={case['device_order_mode'] or 'auto'}"]
    for key in "mesh_shape", "computation_shape", "computation_stride":
        if case[key]:
            words.append(f"--{key.replace('_', '-')}={','.join(map(str, case[key]))}")
    return words


def seconds(program: str, *words: str) -> float:
    command = [program, "collective", "all-reduce", "--bytes=64MiB", "--json", *words]
    answer = subprocess.run(command, capture_output=True, check=True)
    return float(json.loads(answer.stdout)["seconds"])


def main() -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "build" / "podsim")
    lines = (ROOT / "tests" / "data" / "placement" / "placement.jsonl").read_text().splitlines()
    requests = [
        request(case)
        for case in map(json.loads, lines)
        if not case.keys() & {"error", "tf_fault", "missing_devices"} and case["num_replicas"] > 1
    ]
    print(f"{len(requests)} placements\nalgorithm  mean  best  worst  faster  slower")
    for algorithm in "ring", "auto":
        gains = [
            seconds(program, *words, f"--algorithm={algorithm}", "--packer=tensorflow")
            / seconds(program, *words, f"--algorithm={algorithm}", "--packer=locality")
            for words in requests
        ]
        faster = sum(gain > 1 + 1e-9 for gain in gains)
        slower = sum(gain < 1 - 1e-9 for gain in gains)
        print(
            f"{algorithm:9} {statistics.mean(gains):5.2f} {max(gains):5.2f} {min(gains):6.2f}"
            f" {faster:7} {slower:7}"
        )


if __name__ == "__main__":
    main()
