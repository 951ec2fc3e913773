"""The format and refusals of podsim-bench. Its times are not judged here."""

import json
import math

import pytest
from paths import PROGRAM

BENCH = PROGRAM.with_name("podsim-bench")


def test_prints_a_json_line_for_each_case(podsim):
    cases = ["sparse_xent:5:3", "batch_norm:7:67"]
    flags = [f"--case={case}" for case in cases]
    done = podsim("--instruction-set=baseline", *flags, program=BENCH)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(row["peer"], row["case"]) for row in rows] == [("podsim", case) for case in cases]
    assert all(0 <= row["seconds"] < math.inf for row in rows)


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--case=softmax:8", "OP:ROWS:COLUMNS"),
        ("--case=softmax:8:8:8", "OP:ROWS:COLUMNS"),
        ("--case=sofmax:8:8", "log_softmax"),
        ("--case=softmax:0:8", "not from 1"),
        ("--case=softmax:8:12abc", "12abc"),
        ("--instruction-set=sse", "avx2"),
    ],
)
def test_refuses_before_timing_anything(podsim, flag, words):
    done = podsim("--case=softmax:1:1", flag, program=BENCH, status=2)
    assert words in done.stderr and not done.stdout
