"""podsim assign as people use it: maps, advice, files of their own, and mistakes."""

import json
import os
import pty

import pytest
from arrays import write_arrays
from paths import CONFIGS


def test_the_default_is_one_replica_on_a_v3_8(podsim):
    answer = podsim.json("assign")
    assert answer["pod"]["slice"] == "v3-8"
    assert answer["core_assignment"] == [[[0, 0, 0, 0]]]
    assert answer["ring_hops"] == {"max": 0, "mean": 0}
    assert answer["unused_cores"] == 7


def test_a_configuration_is_placed_as_run_would(podsim):
    (podsim.folder / "job.yaml").write_text("pod: {slice: v5e-16}\n")
    assert podsim.json("assign", "job.yaml")["replicas"] == 16


def test_fill_overrides_the_count_of_a_file(podsim):
    (podsim.folder / "job.yaml").write_text("assignment: {replicas: 2}\n")
    assert podsim.json("assign", "job.yaml", "--fill")["replicas"] == 8


def test_a_slice_on_the_command_line_replaces_the_mesh_of_a_file(podsim):
    (podsim.folder / "job.yaml").write_text("pod: {mesh_shape: [2, 2, 1, 1]}\n")
    assert podsim.json("assign", "job.yaml", "--slice", "v4-128")["replicas"] == 64
    assert podsim.json("assign", "job.yaml", "--slice", "v5p")["pod"]["slice"] == "v5p-8"
    both = ["--slice", "v4-128", "--mesh-shape", "2,2,2,1"]
    assert podsim.json("assign", "job.yaml", *both)["replicas"] == 8

    podsim("predict", "--mesh-shape", "2,2,1,2", "-o", "mesh.h5")
    moved = podsim.json("predict", "mesh.h5", "--slice", "v4-128", "-o", "moved.h5")
    assert moved["replicas"] == podsim.json("predict", "moved.h5", "--seed", 1)["replicas"] == 64


def test_three_entries_select_the_rank_3_rules_on_a_flat_slice(podsim):
    words = ["assign", "--slice", "v3-8", "--replicas", 4, "--computation-shape"]
    old, new = (podsim.json(*words, shape)["core_assignment"] for shape in ("1,1,2", "1,1,1,2"))
    assert [cores[0] for cores in old] == [[0, 0, 0], [0, 1, 0], [1, 1, 0], [1, 0, 0]]
    assert [cores[0][:2] for cores in new] == [[0, 0], [1, 0], [1, 1], [0, 1]]


def test_ring_hops_count_the_closing_edge_and_detours(podsim):
    words = ["assign", "--slice", "v5e:4x1", "--replicas", 4]
    assert podsim.json(*words)["ring_hops"] == {"max": 3, "mean": 1.5}
    assert podsim.json(*words, "--wrap", "x")["ring_hops"] == {"max": 1, "mean": 1}
    assert podsim.json(*words, "--wrap", "x", "--failed-link", "1,0:+x")["ring_hops"]["max"] == 3


def test_only_two_diagonal_chips_are_free(podsim):
    pod = ["assign", "--mesh-shape", "2,2,1,1", "--missing-core=0,0,0,0", "--missing-core=1,1,0,0"]
    for packer in "tensorflow", "locality", "random":
        placed = podsim.json(*pod, "--packer", packer, "--replicas", 2)["core_assignment"]
        assert sorted(placed) == [[[0, 1, 0, 0]], [[1, 0, 0, 0]]]
    message = podsim.error(*pod, "--packer", "locality", "--computation-shape", "2,1,1,1")
    assert "missing chip (0,0,0), chip (1,1,0)" in message


def test_a_small_map_shows_numbers_and_the_ring(podsim):
    printed = podsim("assign", "--slice", "v5e:3x2", "--fill", "--packer", "locality").stdout
    assert "  y\\x 0   1   2\n  0   0 ─ 1 ─ 2\n      │       │\n  1   5 ─ 4 ─ 3\n" in printed
    assert "\033" not in printed


def test_a_map_shows_faults_and_unused_cores(podsim):
    faults = ["--missing-core=0,0,1", "--failed-link=0,1,0:+x", "--slow-link=1,0,0:+y=0.5"]
    printed = podsim("assign", "--slice", "v3-8", "--replicas", 5, *faults).stdout
    assert "  0   0/× ─ 1/2\n       │     ~\n  1   3/4 ╳ ·/·\n" in printed  # noqa: RUF001


@pytest.mark.parametrize("name", ["v4-128", "v3-2048", "v4-8192", "v5p-17920", "v4:200x200x2"])
def test_maps_keep_to_the_width(podsim, name):
    lines = podsim("assign", "--slice", name, "--fill").stdout.splitlines()
    assert max(map(len, lines)) <= 100
    assert len(lines) < 400


def test_a_terminal_gets_colour(podsim):
    screen, terminal = pty.openpty()
    podsim("assign", launcher=["env", "-u", "NO_COLOR", "TERM=xterm"], stdout=terminal)
    assert b"\033[38;5;" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_csv_lists_every_core(podsim):
    lines = podsim("assign", "--slice", "v3-128", "--fill", "--csv").stdout.splitlines()
    assert lines[0] == "replica,logical_core,x,y,z,core,host_task,tpu_ordinal"
    assert lines[-1] == "127,0,7,7,0,1,15,7"


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("--slice v3-2048 --computation-shape 1,1,1,2 --replicas 256", "within 1 hop, not 30"),
        ("--slice v4-1024 --fill --group-size 16", "each group within 5 hops"),
        ("--slice v5e:6x4 --fill --computation-shape 4,2,1,1", "fit 3 replicas, not 2"),
        ("--slice v5e-64 --fill --computation-shape 3,2,1,1", "power-of-two shape 2,2,1,1"),
        ("--slice v5e-64 --replicas 24 --group-size 3 --packer locality", "--group-size 4"),
        ("--slice v5e-16 --fill --computation-shape 2,1,1,1 --missing-core 1,0,0", "each replica"),
    ],
)
def test_advice(podsim, words, advice):
    assert advice in " ".join(podsim.json("assign", *words.split())["advice"])


def test_a_good_packing_gets_no_advice(podsim):
    assert podsim.json("assign", "--slice", "v4-128", "--fill")["advice"] == []


def test_a_placement_loads_from_any_of_its_forms(podsim):
    printed = podsim("assign", "--slice=v3-32", "--replicas=9", "--packer=random", "--json").stdout
    placed = json.loads(printed)["core_assignment"]
    (podsim.folder / "whole.json").write_text(printed)
    (podsim.folder / "bare.yaml").write_text("".join(f"- {cores}\n" for cores in placed))
    write_arrays(podsim.folder / "stored.h5", assignment__core_assignment=placed)
    for name in "whole.json", "bare.yaml", "stored.h5":
        answer = podsim.json("assign", "--slice", "v3-32", "--core-assignment", name)
        assert (answer["core_assignment"], answer["packer"]) == (placed, "given")
    assert "has 9 replicas" in podsim.error("assign", "--core-assignment=bare.yaml", "--replicas=8")


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("chips/*.yaml")), ids=lambda path: path.stem)
def test_a_copied_chip_file_makes_a_new_generation(podsim, path):
    copy = podsim.folder / "mine.yaml"
    copy.write_text(path.read_text().replace(f"name: {path.stem}", "name: my-chip"))
    words = ["collective", "all-reduce", "--bytes", "1MiB"]
    built_in = podsim.json(*words, "--slice", f"{path.stem}-128")
    assert (
        podsim.json(*words, "--slice=my-chip-128", "--chip", copy)["seconds"] == built_in["seconds"]
    )
    assert podsim.json("assign", "--chip", copy)["pod"]["generation"] == "my-chip"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--slice v3-8 --computation-shape 4,4,1,2", "x axis, which has 2; --slice v3-32"),
        ("--slice v4-128 --computation-shape 1,32,1,1", "--slice v4:4x32x4 would fit"),
        ("--slice v4-128 --computation-shape 1,1,1,2", "core axis, which has 1; --slice tpu7x-8"),
        ("--slice v5e-8 --computation-shape 4,1,1,1", "--packer locality would fit it here"),
        ("--slice v4-128 --computation-shape 1,1,1", "needs 4 entries"),
        ("--replicas 2049", "--slice v3:32x64 would fit"),
        ("--replicas 2000000000", "holds 2048"),
        ("--replicas 6 --group-size 4", "the 6 replicas; use a divisor, or 4 replicas"),
        ("--replicas 6 --fill", "not both"),
        ("--replicas 64 --failed-link 4,0,0:+x", "whose last chip is 3,7,0"),
        ("--mesh-shape 4x4x8", "--slice"),
        ("--mesh-shape 4,4", "not 2"),
        ("--mesh-shape 4,4,2 --slice v9", "not a slice"),
        ("--mesh-shape 2000,2000,2", "limit of 1048576 cores"),
        ("--slice v4-128 --twisted", "4x4x4 cannot be twisted"),
        ("--wrap w", "--wrap"),
        ("--slice v4-128 --missing-core 1,0,0", "write x,y,z,core"),
        ("--missing-core 2,0,0,0", "outside the pod"),
        ("--failed-link 1,0,0", "as in 1,0,0:+x"),
        ("--failed-link 1,0,0:+x", "does not wrap"),
        ("--failed-link 0,0,0:+x --failed-link 0,1,0:+x", "cut the pod in two"),
        ("--slow-link 0,0,0:+x", "with a factor"),
        ("--slow-core 0,0,0,0=-1", "must lie between"),
        ("--topology-proto absent.pb", "absent.pb"),
        ("--chip absent.yaml", "absent.yaml"),
        ("--set chip.name=mine", "lacks cores"),
        ("--slice v3-8 --set chip.name=a/b", "only letters"),
    ],
)
def test_mistakes(podsim, words, message):
    assert message in podsim.error("assign", *words.split())


@pytest.mark.parametrize(
    ("faults", "shape", "words"),
    [
        (["--missing-core", "0,0,1"], "2,1,1,2", "locality keeps the shape"),
        (["--failed-chip", "1,1"], "2,2,1,2", "locality keeps the shape"),
        (["--failed-chip", "1,1"], "3,3,1,2", "try a smaller one"),
    ],
)
def test_it_warns_when_missing_cores_spread_a_replica_out(podsim, faults, shape, words):
    healthy = ("assign", "--slice", "v3-32", "--fill", "--computation-shape", shape)
    assert words in podsim(*healthy, *faults).stderr
    assert podsim(*healthy).stderr == ""
