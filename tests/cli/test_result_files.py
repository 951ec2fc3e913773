"""The result format, and what happens to files that are damaged, foreign or still being written."""

import fcntl
import random
import re
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from conftest import ENVIRONMENT, ROOT
from results import KINDS, SMALL_RUN
from runs import wait_for_steps

READERS = ["inspect", "replay", "report"]


def datasets(file):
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
        found = datasets(file)
        assert [each.name for each in found if not documented.fullmatch(each.name)] == []
        for dataset in found:
            assert dataset.attrs["description"], dataset.name
            assert dataset.fletcher32 or dataset.shape == () or dataset.size == 0, dataset.name
    subprocess.run(["h5dump", results[kind]], stdout=subprocess.DEVNULL, check=True)


@pytest.fixture
def copy(podsim, results):
    return shutil.copy(results["run"], podsim.folder / "copy.h5")


def flip(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 0x10
    path.write_bytes(content)


@pytest.mark.parametrize("command", READERS)
def test_a_file_cut_short_is_named(podsim, copy, command):
    copy.write_bytes(copy.read_bytes()[:-100])
    assert "copy.h5 is cut short" in podsim.error(command, "copy.h5", status=1)


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize("name", ["/steps/loss", "/variables/dense1/kernel", "/timeline/name"])
def test_a_changed_data_byte_names_the_dataset(podsim, copy, command, name):
    with h5py.File(copy) as file:
        offset = file[name].id.get_chunk_info(0).byte_offset
    flip(copy, offset + 5)
    errors = podsim.error(command, "copy.h5", status=1)
    assert f"copy.h5: '{name}' is damaged" in errors
    assert errors.count("\n") == 1


def test_a_changed_scalar_or_setting_is_found(podsim, copy):
    content = copy.read_bytes()
    with h5py.File(copy) as file:
        scalar = file["eval/loss"][()].tobytes()
    for needle, name in (scalar, "/eval/loss"), (b"learning_rate: 0.05", "config"):
        copy.write_bytes(content)
        flip(copy, content.index(needle) + len(needle) - 1)
        assert f"'{name}' is damaged" in podsim.error("inspect", copy, status=1)


def test_settings_edited_on_purpose_are_read_once_their_checksum_is_gone(podsim, results, copy):
    with h5py.File(copy, "r+") as file:
        file.attrs["config"] = file.attrs["config"].replace("rate: 0.05", "rate: 0.06")
    assert "delete the attribute 'config_checksum'" in podsim.error("inspect", copy, status=1)
    with h5py.File(copy, "r+") as file:
        del file.attrs["config_checksum"]
    assert "different in settings" in podsim("diff", results["run"], copy, status=1).stdout
    podsim("replay", copy, status=1)


@pytest.mark.parametrize("command", READERS)
def test_what_a_user_adds_does_no_harm(podsim, copy, command):
    with h5py.File(copy, "r+") as file:
        file.attrs["note"] = "the baseline"
        file["mine/table"] = np.zeros(3, dtype=[("step", "i4"), ("score", "f4")])
        file["mine/words"] = ["some", "text"]
        file["mine/link"] = h5py.SoftLink("/nowhere")
    podsim(command, copy)


def test_a_result_shared_without_its_host_can_be_looked_at(podsim, results, copy):
    with h5py.File(copy, "r+") as file:
        del file["host"]
    assert "real time" not in podsim("inspect", copy).stdout
    podsim("report", copy)
    podsim("diff", results["run"], copy)


def test_a_deleted_count_of_examples_is_left_out(podsim, copy):
    with h5py.File(copy, "r+") as file:
        del file["eval/examples"]
        accuracy = file["eval/accuracy"][()]
    assert f"accuracy {accuracy:.1%}\n" in podsim("inspect", copy).stdout


def test_any_changed_byte_is_refused_or_harmless(podsim, copy, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "LSAN_OPTIONS", "detect_leaks=0")  # HDF5 leaks a bad header.
    content, intact = copy.read_bytes(), podsim("inspect", copy).stdout
    for offset in random.Random(0).sample(range(len(content)), 25):
        copy.write_bytes(content)
        flip(copy, offset)
        with podsim.start("inspect", "copy.h5") as process:
            out, errors = process.communicate(timeout=60)
        refused = process.returncode in (1, 2) and errors.startswith("podsim: error: copy.h5")
        assert (refused and errors.count("\n") == 1) or out == intact, (offset, errors)


@pytest.mark.parametrize("command", READERS)
def test_a_newer_version_is_refused(podsim, copy, command):
    with h5py.File(copy, "r+") as file:
        file.attrs["format_version"] = 3
    assert re.search("format version 3.*newer podsim", podsim.error(command, copy))


def test_other_files_are_refused(podsim):
    (podsim.folder / "text.h5").write_text("steps: 3\n")
    with h5py.File(podsim.folder / "plain.h5", "w") as file:
        file["x"] = [1]
    assert "text.h5 is not an HDF5 file" in podsim.error("inspect", "text.h5")
    assert "plain.h5 is not a podsim result" in podsim.error("inspect", "plain.h5")
    assert "absent.h5: cannot read" in podsim.error("diff", "absent.h5", "plain.h5")


def test_reading_takes_no_lock(podsim, copy):
    with copy.open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        podsim("inspect", copy)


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


STORED_FORMS: dict[str, dict] = {
    "big-endian": {"dtype": ">f8"},
    "float16": {"dtype": ">f2"},
    "gzip": {"dtype": "f4", "compression": "gzip", "shuffle": True, "chunks": (3, 70)},
    "lzf": {"dtype": "f4", "compression": "lzf", "chunks": (5, 400), "fletcher32": True},
    "enum": {"dtype": h5py.enum_dtype({f"is{n}": n for n in range(9)}, basetype="i2")},
    "boolean": {"dtype": bool},
}


@pytest.mark.parametrize("form", STORED_FORMS)
def test_inputs_as_h5py_writes_them(podsim, form):
    values = np.random.default_rng(0).integers(9, size=(8, 100)).repeat([1, 9] * 50, axis=1)
    with h5py.File(podsim.folder / "in.h5", "w") as file:
        stored = values.astype(STORED_FORMS[form]["dtype"])
        file.create_dataset("x", data=stored, **STORED_FORMS[form])
    podsim("op", "all_reduce", "-i", "in.h5", "-o", "out.h5")
    with h5py.File(podsim.folder / "out.h5") as file:
        assert (file["output"][:] == stored.astype(float).sum(axis=0)).all()
