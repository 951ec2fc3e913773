"""Ranks that see different copies of a file, as on hosts with disks of their own."""

import shutil

import pytest
from arrays import assert_same_bits, write_arrays
from conftest import Podsim
from paths import DATA
from runs import write_config

RUN = ("run", "../run.yaml", "-o", "out.h5")


@pytest.fixture
def folders(podsim):
    write_config(podsim.folder, pod={"slice": "v3-32"})
    made = [podsim.folder / "first", podsim.folder / "second"]
    for folder in made:
        folder.mkdir()
    return made


def on_two_ranks(folders, *words, status=0):
    """Gives each rank one of the folders to work in, and returns what they print."""
    job = Podsim(folders[0].parent).on_two_ranks(words, words, folders, status)
    return job.stdout + job.stderr


def test_equal_copies_will_do(podsim, folders):
    for folder in folders:
        (folder / "chip.yaml").write_text("hop_latency: 0")
        write_arrays(folder / "data.h5", x=[[1.0], [2.0]], y=[0, 1])
    on_two_ranks(folders, *RUN, "--chip", "chip.yaml", "--set", "data.file=data.h5")
    flags = ("--chip", "first/chip.yaml", "--set", "data.file=first/data.h5")
    podsim("run", "run.yaml", "-o", "alone.h5", *flags)
    assert_same_bits(podsim.folder / "alone.h5", folders[0] / "out.h5")


def test_a_file_that_one_rank_lacks_ends_all_and_names_the_rank(folders):
    write_arrays(folders[0] / "data.h5", x=[[1.0], [2.0]], y=[0, 1])
    printed = on_two_ranks(folders, *RUN, "--set", "data.file=data.h5", status=2)
    assert "--set (data.file): on rank 1 " in printed and "second/data.h5: No such" in printed


def test_other_data_is_refused(folders):
    for value, folder in enumerate(folders):
        write_arrays(folder / "data.h5", x=[[1.0], [value]], y=[0, 1])
    printed = on_two_ranks(folders, *RUN, "--set", "data.file=data.h5", status=2)
    assert "second/data.h5: rank 1 read other data" in printed


@pytest.mark.parametrize(
    ("flag", "texts", "what"),
    [
        ("--chip", ["link_bandwidth: 200GB/s", "link_bandwidth: 2MB/s"], "other settings"),
        ("--core-assignment", ["[[[0,0,0,0]], [[1,0,0,0]]]", "[[[0,0,0,0]]]"], "another placement"),
    ],
)
def test_another_chip_or_assignment_is_refused(folders, flag, texts, what):
    for folder, text in zip(folders, texts, strict=True):
        (folder / "file").write_text(text)
    assert f"rank 1 has {what}" in on_two_ranks(folders, *RUN, flag, "file", status=2)
    assert not (folders[0] / "out.h5").exists()


def test_another_topology_is_refused(folders):
    for folder, name in zip(folders, ["v3_2x2.pb", "v3_4x4.pb"], strict=True):
        shutil.copy(DATA / "placement/topology_proto" / name, folder / "pod.pb")
    printed = on_two_ranks(folders, *RUN, "--topology-proto", "pod.pb", "--replicas", "8", status=2)
    assert "rank 1 has another placement" in printed


@pytest.mark.parametrize(
    ("second", "chip", "what"),
    [
        ({"x": [[1.0], [2.0], [3.0]]}, "hop_latency: 0", "read other data"),
        ({"x": [[1.0], [2.0]], "dy": [[1.0], [2.0]]}, "hop_latency: 0", "read other data"),
        ({"x": [[1.0], [2.0]]}, "hop_latency: 1s", "has other settings"),
    ],
)
def test_op_refuses_other_shapes_and_chips(folders, second, chip, what):
    write_arrays(folders[0] / "in.h5", x=[[1.0], [2.0]])
    (folders[0] / "chip.yaml").write_text("hop_latency: 0")
    write_arrays(folders[1] / "in.h5", **second)
    (folders[1] / "chip.yaml").write_text(chip)
    words = ("op", "batch_norm", "-i", "in.h5", "-o", "out.h5", "--chip", "chip.yaml")
    assert f"rank 1 {what}" in on_two_ranks(folders, *words, status=2)
    assert not (folders[0] / "out.h5").exists()


def test_replay_follows_the_commit_that_rank_0_opened(podsim, folders):
    podsim("run", "run.yaml", "-o", "first/out.h5")
    podsim("run", "run.yaml", "-o", "second/out.h5", "--max-time", "1us")
    assert "identical  12 of 12 steps" in on_two_ranks(folders, "replay", "out.h5")
