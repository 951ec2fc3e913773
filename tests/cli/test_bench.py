"""The format and refusals of podsim-bench. Its times are not judged here."""

import json
import os
import subprocess
from pathlib import Path

import pytest


def bench(*words):
    program = Path(os.environ["PODSIM"]).with_name("podsim-bench")
    return subprocess.run([program, *words], capture_output=True, text=True, check=False)


def test_prints_a_json_line_for_each_case():
    cases = ["sparse_xent:5:3", "batch_norm:7:67"]
    done = bench("--instruction-set=baseline", *(f"--case={case}" for case in cases))
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(row["peer"], row["case"]) for row in rows] == [("podsim", case) for case in cases]
    assert all(row["seconds"] >= 0 for row in rows)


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
def test_refuses_before_timing_anything(flag, words):
    done = bench("--case=softmax:1:1", flag)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
