"""The requests for which TensorFlow's placement was recorded, as podsim's flags."""

import json
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parents[1] / "data" / "placement"
CASES = [json.loads(line) for line in (FOLDER / "placement.jsonl").read_text().splitlines()]


def commas(values: list[int]) -> str:
    return ",".join(map(str, values))


def request(case: dict[str, Any]) -> list[str]:
    """The flags of the replicas, which suit a pod from any source."""
    words = [f"--replicas={case['num_replicas']}"]
    for key in "computation_shape", "computation_stride":
        if case[key] is not None:
            words.append(f"--{key.replace('_', '-')}={commas(case[key])}")
    if case["device_order_mode"]:
        words.append(f"--order={case['device_order_mode']}")
    return words


def pod(case: dict[str, Any]) -> list[str]:
    missing = [f"--missing-core={commas(core)}" for core in case.get("missing_devices", [])]
    return [f"--mesh-shape={commas(case['mesh_shape'])}", *missing]
