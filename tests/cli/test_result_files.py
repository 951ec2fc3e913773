"""The result format, and what happens to files that are damaged, foreign or still being written."""

import fcntl
import json
import random
import re
import subprocess

import h5py
import numpy as np
import pytest
from arrays import write_arrays
from long_runs import wait_for_steps
from paths import ROOT
from results import KINDS, SMALL_RUN

READERS = ["inspect", "replay", "report"]


def all_datasets(file):
    names: list[str] = []
    file.visit(names.append)
    return [file[name] for name in names if isinstance(file[name], h5py.Dataset)]


def documented_patterns():
    """The paths in the first column of the manual's tables, where CAPITALS stand for any name."""
    cells = re.findall(r"^\| (`/.*?) \|", (ROOT / "docs" / "results.md").read_text(), re.MULTILINE)
    for cell in cells:
        first, *siblings = re.findall(r"`(.*?)`", cell)
        for path in first, *(f"{first.rsplit('/', 1)[0]}/{name}" for name in siblings):
            yield re.sub("[A-Z]{3,}", "[^/]+", path)


@pytest.mark.parametrize("kind", KINDS)
def test_every_dataset_is_described_documented_and_checksummed(results, kind):
    documented = re.compile("|".join(documented_patterns()))
    with h5py.File(results[kind]) as file:
        assert (file.attrs["kind"], file.attrs["status"]) == (kind, "complete")
        found = all_datasets(file)
        assert [each.name for each in found if not documented.fullmatch(each.name)] == []
        for dataset in found:
            assert dataset.attrs["description"], dataset.name
            assert dataset.fletcher32 or dataset.shape == () or dataset.size == 0, dataset.name
    subprocess.run(["h5dump", results[kind]], stdout=subprocess.DEVNULL, check=True)


def flip(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 0x10
    path.write_bytes(content)


@pytest.mark.parametrize("command", READERS)
def test_a_file_cut_short_is_named(podsim, copied_run, command):
    copied_run.write_bytes(copied_run.read_bytes()[:-100])
    assert "copy.h5 is cut short" in podsim.error(command, "copy.h5", status=1)


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize("name", ["/steps/loss", "/variables/dense1/kernel", "/timeline/name"])
def test_a_changed_data_byte_names_the_dataset(podsim, copied_run, command, name):
    with h5py.File(copied_run) as file:
        offset = file[name].id.get_chunk_info(0).byte_offset
    flip(copied_run, offset + 5)
    errors = podsim.error(command, "copy.h5", status=1)
    assert f"copy.h5: '{name}' is damaged" in errors
    assert errors.count("\n") == 1


def test_a_changed_scalar_or_setting_is_found(podsim, copied_run):
    content = copied_run.read_bytes()
    with h5py.File(copied_run) as file:
        scalar = file["eval/loss"][()].tobytes()
    for needle, name in (scalar, "/eval/loss"), (b"learning_rate: 0.05", "config"):
        copied_run.write_bytes(content)
        flip(copied_run, content.index(needle) + len(needle) - 1)
        assert f"'{name}' is damaged" in podsim.error("inspect", copied_run, status=1)


def test_settings_edited_on_purpose_are_read_once_their_checksum_is_gone(
    podsim, results, copied_run
):
    with h5py.File(copied_run, "r+") as file:
        file.attrs["config"] = file.attrs["config"].replace("rate: 0.05", "rate: 0.06")
    assert "delete the attribute 'config_checksum'" in podsim.error("inspect", copied_run, status=1)
    with h5py.File(copied_run, "r+") as file:
        del file.attrs["config_checksum"]
    assert "different in settings" in podsim("diff", results["run"], copied_run, status=1).stdout
    podsim("replay", copied_run, status=1)


@pytest.mark.parametrize("command", READERS)
def test_what_a_user_adds_does_no_harm(podsim, copied_run, command):
    with h5py.File(copied_run, "r+") as file:
        file.attrs["note"] = "the baseline"
        file["mine/table"] = np.zeros(3, dtype=[("step", "i4"), ("score", "f4")])
        file["mine/words"] = ["some", "text"]
        file["mine/link"] = h5py.SoftLink("/nowhere")
    podsim(command, copied_run)


def test_a_result_shared_without_its_host_can_be_looked_at(podsim, results, copied_run):
    with h5py.File(copied_run, "r+") as file:
        del file["host"]
    assert "real time" not in podsim("inspect", copied_run).stdout
    podsim("report", copied_run)
    podsim("diff", results["run"], copied_run)


def test_a_deleted_count_of_examples_is_left_out(podsim, copied_run):
    with h5py.File(copied_run, "r+") as file:
        del file["eval/examples"]
        accuracy = file["eval/accuracy"][()]
    assert f"accuracy {accuracy:.1%}\n" in podsim("inspect", copied_run).stdout


def test_any_changed_byte_is_refused_or_harmless(podsim, copied_run):
    variables = {"LSAN_OPTIONS": "detect_leaks=0"}  # HDF5 leaks a bad header.
    content, intact = copied_run.read_bytes(), podsim("inspect", copied_run).stdout
    for offset in random.Random(0).sample(range(len(content)), 25):
        copied_run.write_bytes(content)
        flip(copied_run, offset)
        job = podsim("inspect", "copy.h5", variables=variables, status=None)
        refused = job.returncode in (1, 2) and job.stderr.startswith("podsim: error: copy.h5")
        assert (refused and job.stderr.count("\n") == 1) or job.stdout == intact, (offset, job)


@pytest.mark.parametrize("command", READERS)
def test_a_newer_version_is_refused(podsim, copied_run, command):
    with h5py.File(copied_run, "r+") as file:
        file.attrs["format_version"] = 3
    assert re.search("format version 3.*newer podsim", podsim.error(command, copied_run))


def test_other_files_are_refused(podsim):
    (podsim.folder / "text.h5").write_text("steps: 3\n")
    write_arrays(podsim.folder / "plain.h5", x=[1])
    assert "text.h5 is not an HDF5 file" in podsim.error("inspect", "text.h5")
    assert "plain.h5 is not a podsim result" in podsim.error("inspect", "plain.h5")
    assert "absent.h5: cannot read" in podsim.error("diff", "absent.h5", "plain.h5")


def test_reading_takes_no_lock(podsim, copied_run):
    with copied_run.open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        podsim("inspect", copied_run)


def test_inspect_shows_the_last_commit_of_a_run_that_holds_its_path(podsim):
    endless = [*SMALL_RUN, "--set", "steps=5000000", "--set", "output.commit_interval=0.05"]
    with podsim.start("run", *endless, "-o", "out.h5") as run:
        try:
            wait_for_steps(podsim.folder / "out.h5", 1, run)
            summary = podsim.json("inspect", "out.h5")
            assert summary["status"] == "incomplete" and summary["steps"] > 0
            assert "another podsim" in podsim.error("run", *SMALL_RUN, "-o", "out.h5")
        finally:
            run.kill()


def test_a_configuration_of_over_a_million_values_is_read_back(podsim):
    cores = [[[x, y, z, 0]] for z in range(44) for y in range(64) for x in range(64)]
    (podsim.folder / "cores.json").write_text(json.dumps(cores))
    entries = "workload.entries=[{type: compute, flops: 1e9}]"
    pod = ["--slice", "v4:64x64x44", "--core-assignment", "cores.json"]
    (podsim.folder / "step.yaml").write_text("seed: 0")
    podsim("predict", "step.yaml", *pod, "--set", entries, "-o", "out.h5")
    assert podsim.json("inspect", "out.h5", "--replica", 180000)


def test_an_outputs_name_does_not_belie_its_format(podsim, results):
    printed = podsim.json("predict", "-o", "p.JSON")
    assert json.loads((podsim.folder / "p.JSON").read_text()) == printed
    commands = [
        ["predict"],
        ["sweep", "--vary", "seed=1,2"],
        ["run"],
        ["op", "all_reduce", "-i", results["op"]],
        ["replay", results["run"], "--step", 0],
    ]
    for words in commands:
        assert "podsim report" in podsim.error(*words, "-o", "out.html")
    assert "HDF5" in podsim.error("predict", "-o", "out.csv")
    assert not list(podsim.folder.glob("out.*"))
