"""Pods of several slices, and permutes in any pairs."""

import h5py
import pytest
from paths import CONFIGS

FAULTS = ("--failed-chip", "1,1,0,2", "--slow-link", "0,0,0,1:+x=0.5")
PERMUTE = ("collective", "permute", "--slice", "v5e-16", "--bytes", "1GB")


def test_a_run_on_three_slices_has_the_same_bits_on_any_ranks(podsim):
    words = ("run", CONFIGS / "example.yaml", "--slices", 3, *FAULTS, "--steps", 5)
    words += ("--set", "model.group_size=all")
    assert "3 slices of v3-8" in podsim(*words, "-o", "1.h5").stdout
    for ranks in (2, 7):
        podsim(*words, "-o", f"{ranks}.h5", ranks=ranks)
        podsim("diff", "1.h5", f"{ranks}.h5")
    podsim("replay", "1.h5")
    assert "2 missing cores, 2 failed links, 1 slow link" in podsim("inspect", "1.h5").stdout
    assert "0,0,0,0,1" in podsim("inspect", "1.h5", "--table", "cores").stdout
    with h5py.File(podsim.folder / "1.h5") as file:
        assert list(file["pod/fault_slices"]) == [2, 1]
        assert list(file["assignment/core_assignment"][:, 0, 4]) == [0] * 8 + [1] * 8 + [2] * 6


def test_a_placement_on_several_slices_reads_back(podsim):
    words = ("assign", "--slice", "v3-8", "--slices", 3, "--json")
    (podsim.folder / "placed.json").write_text(podsim(*words, "--replicas", 7).stdout)
    placed = podsim.json(*words[:-1], "--core-assignment", "placed.json")["core_assignment"]
    assert [replica[0][4] for replica in placed] == [0, 0, 0, 1, 1, 2, 2]


def test_the_summary_says_when_the_network_is_the_limit(podsim):
    words = ("collective", "all-to-all", "--slice", "v5e-16", "--slices", 2, "--bytes", "1GB")
    assert "limited by      the network between slices" in podsim(*words).stdout
    assert podsim.json(*words)["dcn_bytes"] == 16e9
    assert podsim.json(*words, "--axes", "x,y")["dcn_bytes"] == 0
    fast = ("--set", "chip.dcn_bandwidth=1TB/s", "--set", "chip.host_bandwidth=1TB/s")
    assert not podsim.json(*words, *fast)["limited_by_dcn"]


@pytest.mark.parametrize("pairs", ["0:1,2:3", "[(0, 1), (2, 3)]", "{{0,1},{2,3}}"])
def test_pairs_are_read_as_jax_and_xla_write_them(podsim, pairs):
    assert podsim.json(*PERMUTE, "--axes", "x", "--pairs", pairs)["total_link_bytes"] == 8e9


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--pairs", "0:1,2"], "not a source and a target"),
        (["--pairs", "0:16"], "0 to 15"),
        (["--pairs", "0:1,2:1"], "receive once"),
        (["--pairs", "0:1", "--shift", "2"], "not both"),
        (["--slices", "2", "--failed-chip", "0,0,0,2"], "last slice is 1"),
        (["--failed-chip", "0,0,0,0"], "write x,y,z"),
    ],
)
def test_refusals(podsim, flags, words):
    assert words in podsim.error(*PERMUTE, *flags)
