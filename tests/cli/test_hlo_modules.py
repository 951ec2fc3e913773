"""Modules that JAX dumped, against answers that owe nothing to podsim."""

import gzip
import shutil

import pytest
from hlo_answers import check, read_answers, slice_for
from paths import DATA
from prices import within_rounding

MODULES = DATA / "hlo"
ANSWERS = read_answers(MODULES)
FSDP = MODULES / "fsdp.spmd.hlo.gz"
FSDP_TENSOR = MODULES / "fsdp_tensor.spmd.hlo.gz"
MLP = gzip.decompress((MODULES / "mlp.spmd.hlo.gz").read_bytes())


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: answer["file"])
def test_flops_collectives_and_loops(podsim, answer):
    path = MODULES / f"{answer['file']}.gz"
    document = podsim.json("predict", path, "--slice", slice_for(answer["devices"]))
    check(document, answer)
    assert ("CPU" in document["evidence"]) == (answer["stage"] == "final")
    assert document["is_lower_bound"] == (answer["unknown_loops"] > 0)
    assert document["step_seconds"] > answer["flops"] / 197e12  # A v5e's peak.
    assert document["memory"]["total"] > 0


@pytest.mark.parametrize("stage", ["async", "mesh", "typed", "short"])
def test_a_spelling_does_not_change_the_price(podsim, stage):
    for answer in (answer for answer in ANSWERS if answer["stage"] == stage):
        paths = [MODULES / f"{answer['program']}.{own}.hlo.gz" for own in ("spmd", stage)]
        plain, other = (podsim.json("predict", path) for path in paths)
        assert other["step_seconds"] == within_rounding(plain["step_seconds"])
        assert other["memory"] == plain["memory"]


def test_ids_are_positions_of_the_mesh(podsim):
    flags = ("--slice", "v5e-256", "--mesh", "data=2,fsdp=32,tensor=4")
    rows = podsim.json("predict", FSDP_TENSOR, *flags)["collectives"]
    assert {(row["over"], row["group_size"]) for row in rows} == {
        ("over data", 2),
        ("over fsdp", 32),
        ("over tensor", 4),
    }


def test_the_best_layout_is_no_slower_than_jaxs(podsim):
    flags = ("predict", FSDP_TENSOR, "--slice", "v5p-512", "--mesh", "data=2,fsdp=32,tensor=4")
    best, plain = podsim.json(*flags, "--layout", "best"), podsim.json(*flags)
    assert best["step_seconds"] <= plain["step_seconds"]
    assert best["matmul_flops"] == plain["matmul_flops"]


def test_slices_and_faults_apply(podsim):
    def predict(*flags):
        return podsim.json("predict", FSDP, *flags)

    whole = predict("--slice", "v5e-64")
    seconds = whole["step_seconds"]
    assert predict("--slice", "v5e-16", "--slices", 4)["step_seconds"] > seconds
    assert predict("--slice", "v5e-64", "--slow-link", "1,1,0:+x=0.01")["step_seconds"] > seconds
    slow = predict("--slice", "v5e-64", "--slow-core", "0,0,0,0=0.5")
    assert slow["step_seconds"] == within_rounding(seconds + whole["compute_seconds"])


def test_a_result_is_priced_again_without_the_file(podsim):
    path = shutil.copy(FSDP, podsim.folder / "step.hlo.gz")
    first = podsim.json("predict", path, "--slice", "v5e-64", "-o", "out.h5")
    moved = podsim.json("predict", path, "--slice", "v6e-64")
    path.unlink()
    again = podsim.json("predict", "out.h5")
    assert {key: again[key] for key in first} == first
    podsim("predict", "out.h5", "--slice", "v6e-64", "-o", "moved.h5")
    assert podsim.json("predict", "moved.h5")["step_seconds"] == moved["step_seconds"]
    swept = podsim.json("sweep", "out.h5", "--vary", "slice=v5e-64,v6e-64,v6e-16", ranks=2)
    seconds = [row["step_seconds"] for row in swept["rows"]]
    assert seconds == [moved["step_seconds"], first["step_seconds"]]
    assert "is for 64 devices" in str(swept)
    podsim("report", "out.h5")


def test_the_summary_names_the_source_and_stays_short(podsim):
    printed = podsim("predict", FSDP_TENSOR, "--slice", "v5e-256").stdout
    assert "dot_general (make_hlo_oracle.py:" in printed and len(printed.splitlines()) < 80


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("module_0001.jit_step.after_spmd-partitioning.txt", MLP),
        ("no ending: #1", MLP),
        ("windows.hlo", b"\xef\xbb\xbf" + MLP.replace(b"\n", b"\r\n")),
        ("powershell.txt", MLP.decode().encode("utf-16")),
        ("loose.HLO", b"\n// A comment\n" + MLP.replace(b"  %", b"\t%").rstrip()),
        ("members.txt.gz", gzip.compress(MLP[:999]) + gzip.compress(MLP[999:])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_module_as_users_save_it(podsim, name, content):
    (podsim.folder / name).write_bytes(content)
    assert podsim.json("predict", name) == podsim.json("predict", MODULES / "mlp.spmd.hlo.gz")


def test_settings_may_name_the_module(podsim):
    (podsim.folder / "job").mkdir()
    (podsim.folder / "job/step.hlo").write_bytes(MLP)
    (podsim.folder / "job/settings.txt").write_text("workload: {hlo: step.hlo}")
    assert podsim.json("predict", "job/settings.txt") == podsim.json("predict", "job/step.hlo")
    assert "workload" in podsim.error("run", "job/settings.txt")
