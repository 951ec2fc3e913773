"""Prints how much faster a 64 MiB all-reduce is under the locality packer than under TensorFlow's.

It takes the recorded placements that are feasible, have no missing core and have two replicas or
more. Usage: packer_gains.py [PROGRAM]
"""

import json
import statistics
import subprocess
import sys

from recorded_placements import CASES, pod, request


def seconds(program: str, *words: str) -> float:
    command = [program, "collective", "all-reduce", "--bytes=64MiB", "--json", *words]
    answer = subprocess.run(command, capture_output=True, check=True)
    return float(json.loads(answer.stdout)["seconds"])


def main() -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else "build/podsim"
    requests = [
        [*pod(case), *request(case)]
        for case in CASES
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
