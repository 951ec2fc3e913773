"""Device meshes on the command line. tests/topology/ has the layouts themselves."""

import json
import sys
import types

import h5py
import pytest
from paths import DATA
from prices import within_rounding

RECORDED = [json.loads(line) for line in (DATA / "mesh" / "mesh.jsonl").read_text().splitlines()]


def pairs(sizes):
    return ",".join(f"a{axis}={size}" for axis, size in enumerate(sizes))


@pytest.mark.parametrize("case", [case for case in RECORDED if "coords" in case][::16])
def test_assign_gives_the_devices_of_jax(podsim, case):
    across = ["--across-slices", pairs(case["dcn_shape"])] if "dcn_shape" in case else []
    placed = podsim.json(
        "assign", "--slice", case["slice"], "--mesh", pairs(case["shape"]), *across
    )
    expected = [[*map(int, place.split(",")), 0][:5] for place in case["coords"].split()]
    assert placed["mesh_devices"] == expected
    assert case["allow_split"] or not placed["needs_split"]


def test_assign_draws_and_measures_each_axis(podsim):
    flags = [
        "assign",
        "--slice",
        "v5e:4x2",
        "--set",
        "chip.name=mine",
        "--mesh",
        "data=2,tensor=-1",
    ]
    text = podsim(*flags).stdout
    assert "0 ─ 1 ─ 2 ─ 3" in text
    assert "indices along data" in text
    assert podsim.json(*flags)["mesh_axes"][1] == {
        "name": "tensor",
        "size": 4,
        "slices": 1,
        "hops": {"max": 1, "mean": 1, "last_to_first": 3},
        "diameter": 3,
    }
    rows = podsim.csv(*flags)
    assert [(row["mesh_data"], row["mesh_tensor"]) for row in rows] == [
        (row["y"], row["x"]) for row in rows
    ]


def test_the_printed_python_builds_the_mesh(podsim, monkeypatch):
    flags = ["assign", "--slice", "tpu7x:2x2x2", "--mesh", 'it"s\\=2,b=-1', "--slices", 2]
    places = podsim.json(*flags)["mesh_devices"]
    devices = [
        types.SimpleNamespace(coords=place[:3], core_on_chip=place[3], slice_index=place[4])
        for place in sorted(places)
    ]
    sharding = types.SimpleNamespace(Mesh=lambda array, names: (array, names))
    jax = types.SimpleNamespace(devices=lambda: devices, sharding=sharding)
    monkeypatch.setitem(sys.modules, "jax", jax)
    scope = {}
    exec(podsim(*flags, "--jax").stdout, scope)
    array, names = scope["mesh"]
    assert (array.shape, names) == ((2, 2, 8), ("data", 'it"s\\', "b"))
    assert [[*d.coords, d.core_on_chip, d.slice_index] for d in array.flat] == places


@pytest.mark.parametrize(("over", "axes"), [("tensor", "x"), ("fsdp", "y,z"), (None, "x,y,z")])
def test_groups_over_whole_physical_axes_cost_what_those_do(podsim, over, axes):
    flags = ["collective", "all-gather", "--slice", "v5p:4x8x8", "--bytes", "1GB"]
    mesh = ["--mesh", "fsdp=-1,tensor=4", *(["--over", over] if over else [])]
    expected = podsim.json(*flags, "--axes", axes)["seconds"]
    assert podsim.json(*flags, *mesh)["seconds"] == within_rounding(expected)


def test_a_run_on_a_mesh_is_the_run_on_its_replicas(podsim):
    mesh = ["--slice", "v3-8", "--mesh", "model=2,data=4"]
    (podsim.folder / "placed.json").write_text(podsim("assign", *mesh, "--json").stdout)
    podsim("run", *mesh, "--steps", 2, "-o", "mesh.h5")
    podsim(
        "run", "--slice", "v3-8", "--core-assignment", "placed.json", "--steps", 2, "-o", "own.h5"
    )
    with h5py.File(podsim.folder / "mesh.h5") as ours, h5py.File(podsim.folder / "own.h5") as own:
        assert list(ours["steps/loss"]) == list(own["steps/loss"])
        assert list(ours["mesh/shape"]) == [2, 4]
        assert ours["assignment/core_assignment"].shape == (4, 2, 4)
    assert "mesh model=2,data=4" in podsim("inspect", "mesh.h5").stdout
    podsim("replay", "mesh.h5")


def test_sweep_varies_whole_meshes_or_one_axis(podsim):
    whole = podsim.json("sweep", "--vary", "mesh=data=8,model=1;data=4,model=2")
    one = podsim.json("sweep", "--mesh", "data=-1,model=1", "--vary", "mesh.axes.model=1,2")
    assert [row["replicas"] for row in whole["rows"]] == [8, 4]
    assert [row["step_seconds"] for row in whole["rows"]] == [
        r["step_seconds"] for r in one["rows"]
    ]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--mesh data=3,tensor=4", "data=16,tensor=4 would fit"),
        ("--mesh a=-1,b=5", "a=16,b=4 would fit"),
        ("--mesh a=16,b=4 --failed-chip 0,0,0", "a=15,b=4 would fit"),
        ("--mesh a=-1 --slices 4 --across-slices a=3", "a=4 would fit"),
        ("--mesh a=-1,b=2 --over c", "one of: a, b"),
        ("--over data", "--mesh"),
        ("--mesh a=-1 --computation-shape 1,2,1,1", "data=-1,model=2"),
        ("--mesh a=-1 --packer random", "mesh.layout"),
        ("--mesh a=-1 --replicas 3", "makes 64 replicas"),
        ("--mesh a=-1,b=-1", "both -1"),
        ("--mesh a=8,a=8", "twice"),
        ("--mesh 8x8", "data=4,tensor=8"),
        ("--layout best", "--packer locality"),
        ("--across-slices stage=2", "--mesh data=-1"),
        ("--mesh a=0", "at least 1"),
    ],
)
def test_bad_meshes_are_refused_with_what_would_fit(podsim, flags, words):
    command = f"collective all-reduce --slice v5p-128 --bytes 1 {flags}"
    assert words in podsim.error(*command.split())
