"""podsim assign against TensorFlow's recorded answers."""

import hashlib
import json
import math

import pytest
from recorded_placements import CASES, FOLDER, pod, request

PROTOS = json.loads((FOLDER / "topology_proto" / "expected.json").read_text())
REFUSALS = {
    "bad_mesh": "every entry of the mesh shape",
    "wrong_rank": "entries on this mesh",
    "not_positive": "must be at least 1",
    "does_not_fit": "does not fit the mesh",
    "too_many_replicas": "not fit: the mesh",
    "bad_replica_count": "must be at least 1",
    "ring_impossible": "ring order needs",
}
# Where TensorFlow crashes or is wrong. None stands for a valid placement.
FAULTS = {
    "crash_AssertionError": "missing",
    "missing_core_used": "--packer locality",
    "wrong_core_count": REFUSALS["does_not_fit"],
    "crash_IndexError": None,
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_placement(podsim, case):
    words = ["assign", *pod(case), *request(case)]
    refusal = REFUSALS[case["error"]] if "error" in case else FAULTS.get(case.get("tf_fault"))
    if case["num_replicas"] < 0:  # The flag's range is checked before anything else.
        refusal = "must be at least 0"
    if refusal:
        assert refusal in podsim.error(*words)
        return
    placed = podsim.json(*words)["core_assignment"]
    if "core_assignment" in case:
        assert placed == case["core_assignment"]
    elif "sha256" in case:
        text = json.dumps(placed, separators=(",", ":"))
        assert hashlib.sha256(text.encode()).hexdigest() == case["sha256"]
    else:
        cores = {tuple(core) for replica in placed for core in replica}
        assert len(cores) == case["num_replicas"] * math.prod(case["computation_shape"])


@pytest.mark.parametrize("case", PROTOS, ids=lambda case: case["file"])
def test_topology_proto(podsim, case):
    words = ["assign", "--topology-proto", FOLDER / "topology_proto" / case["file"]]
    answer = podsim.json(*words, *request(case))
    for key in "core_assignment", "host_task", "tpu_ordinal":
        assert answer[key] == case[key]
    assert answer["task_replicas"] == [
        [replica for replica, tasks in enumerate(case["host_task"]) if task in tasks]
        for task in range(case["num_tasks"])
    ]

    full = podsim.json(*words, "--fill")
    devices = case["device_coordinates"]
    assert full["replicas"] == case["num_tasks"] * case["num_tpu_devices_per_task"]
    for [core], [task], [ordinal] in zip(
        full["core_assignment"], full["host_task"], full["tpu_ordinal"], strict=True
    ):
        assert devices[task][ordinal] == core
