"""Holds predictions to the answers in an expected.jsonl, which lies beside its modules.

As a script, it checks any such folder: python3 hlo_answers.py PROGRAM FOLDER
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

FREE_TARGETS = {"AllocateBuffer", "AssumeGatherIndicesInBound", "ConcatBitcast"}


def read_answers(folder):
    return [json.loads(line) for line in (folder / "expected.jsonl").read_text().splitlines()]


def slice_for(devices):
    return f"v5e:{devices}x1" if devices < 16 else f"v5e:{devices // 4}x4"


def expected_totals(answer):
    """Runs by group size, and bytes by op too: only those say what hides a reduce-scatter."""
    runs, sizes = Counter(), Counter()
    for row in answer["collectives"]:
        scattered = row.get("scattered_bytes", 0)
        runs[row["op"].replace("reduce-scatter", "all-reduce"), row["group_size"]] += row["count"]
        sizes[row["op"], row["group_size"]] += row["bytes"] - scattered
        sizes["reduce-scatter", row["group_size"]] += scattered
    return runs, +sizes


def found_totals(document):
    runs, sizes = Counter(), Counter()
    for row in document["collectives"]:
        runs[row["op"].replace("reduce-scatter", "all-reduce"), row["group_size"]] += row["repeat"]
        sizes[row["op"], row["group_size"]] += row["bytes"] * row["repeat"]
    return runs, sizes


def check(document, answer):
    facts = document["hlo"]
    assert document["matmul_flops"] == answer["flops"]
    assert facts["devices"] == answer["devices"]
    assert found_totals(document) == expected_totals(answer)
    trips = [loop["trips"] for loop in facts["loops"]]
    assert sorted(count for count in trips if count is not None) == answer["trip_counts"]
    assert trips.count(None) == answer["unknown_loops"]
    listed = {call["name"]: call["runs"] for call in facts["custom_calls"]}
    for target, runs in answer["custom_calls"].items():
        if target not in FREE_TARGETS and not target.startswith("AsyncCollective"):
            assert listed[target] == runs


def main(program, folder):
    for answer in read_answers(folder):
        name = answer["file"]
        path = folder / name if (folder / name).exists() else folder / f"{name}.gz"
        words = [program, "predict", path, "--json", "--slice", slice_for(answer.get("devices", 4))]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        assert done.returncode == (2 if "refuse" in answer else 0), done.stderr
        if "refuse" not in answer:
            check(json.loads(done.stdout), answer)
        print(name, "refused" if "refuse" in answer else "equal")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
