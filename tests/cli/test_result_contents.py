"""What a result keeps and says: a user's additions, why a run ended, and its layers' groups."""

import csv
import json
import shutil

import h5py
import numpy as np
import pytest
from results import SMALL_RUN
from runs import MLP, datasets, write_arrays, write_config


@pytest.mark.parametrize("decay", ["cosine", "linear"])
def test_a_run_is_not_extended_past_the_end_of_its_schedule(podsim, decay):
    optimizer = {"decay": decay, "warmup_steps": 2, "decay_steps": 12}
    config = write_config(podsim.folder, optimizer=optimizer)
    podsim("run", config, "-o", "out.h5")
    for words in ([], [config]):
        message = podsim.error("run", *words, "--resume", "-o", "out.h5", "--steps", 15)
        assert "decays to 0 by step 14" in message and "new run" in message
    podsim("run", "--resume", "-o", "out.h5", "--steps", 14)
    assert datasets(podsim.folder / "out.h5")["steps/learning_rate"].min() > 0


def add_own_things(file):
    file.attrs["note"] = "the baseline"
    file["steps"].attrs["tags"] = np.array(["a", "bc"], dtype=h5py.string_dtype())
    file["steps/loss"].attrs["smoothing"] = [0.5, 0.25]
    file["eval/accuracy"].attrs["empty"] = h5py.Empty("f4")
    file["eval/top5"] = 0.75
    file["eval/top5"].attrs["description"] = "mine"
    file.create_dataset("mine/packed", data=np.arange(5000), compression="lzf")
    file["mine/records"] = np.array([(1, 2.5)], dtype=[("a", "i2"), ("b", "f8")])
    file["mine/words"] = ["één", "two"]
    file["mine/pointers"] = np.array([file["steps/loss"].ref], dtype=h5py.ref_dtype)
    file["mine/axis"] = np.arange(5000) / 2
    file["mine/axis"].make_scale("half")
    file["mine/packed"].dims[0].attach_scale(file["mine/axis"])
    file.create_group("nothing").attrs["why"] = 3
    file["latest"] = h5py.SoftLink("/steps/loss")
    file["elsewhere"] = h5py.ExternalLink("absent.h5", "/x")


def test_resuming_keeps_all_that_a_user_added(podsim, results):
    path = shutil.copy(results["run"], podsim.folder)
    with h5py.File(path, "r+") as file:
        add_own_things(file)
    podsim("run", "--resume", "-o", path, "--steps", 20, "--set", "output.commit_interval=0")
    with h5py.File(path) as file:
        assert "empty" in file["eval/accuracy"].attrs
    podsim("run", "--resume", "-o", path, "--steps", 10**6, "--max-time", "1ms")
    assert "stopped by a time limit" in podsim("inspect", path).stdout
    with h5py.File(path) as file:
        assert list(file["eval"]) == ["top5"]
    podsim("run", "--resume", "-o", path, "--steps", 30)
    with h5py.File(path) as file:
        assert "stopped_by" not in file["host"]
        assert file.attrs["note"] == "the baseline"
        assert list(file["steps"].attrs["tags"]) == ["a", "bc"]
        assert list(file["steps/loss"].attrs["smoothing"]) == [0.5, 0.25]
        assert file["eval/top5"][()] == 0.75 and file["eval/top5"].attrs["description"] == "mine"
        np.testing.assert_array_equal(file["mine/packed"], np.arange(5000))
        assert file["mine/packed"].dims[0][0].name == "/mine/axis"
        assert file["mine/records"][0].tolist() == (1, 2.5)
        assert list(file["mine/words"].asstr()) == ["één", "two"]
        assert len(file[file["mine/pointers"][0]]) == len(file["latest"]) == 30
        assert file["nothing"].attrs["why"] == 3
        assert file.get("elsewhere", getlink=True).filename == "absent.h5"
    podsim("replay", path)


def test_a_configuration_of_over_a_million_values_is_read_back(podsim):
    cores = [[[x, y, z, 0]] for z in range(44) for y in range(64) for x in range(64)]
    (podsim.folder / "cores.json").write_text(json.dumps(cores))
    entries = "workload.entries=[{type: compute, flops: 1e9}]"
    pod = ["--slice", "v4:64x64x44", "--core-assignment", "cores.json"]
    (podsim.folder / "step.yaml").write_text("seed: 0")
    podsim("predict", "step.yaml", *pod, "--set", entries, "-o", "out.h5")
    assert podsim.json("inspect", "out.h5", "--replica", 180000)


def test_diff_says_where_values_outside_the_tolerance_began(podsim, results):
    podsim("run", *SMALL_RUN, "--set", "optimizer.momentum=0.899", "-o", "other.h5")
    words = ["diff", results["run"], "other.h5", "--rtol", "1e-3"]
    assert podsim.json(*words, status=1)["first_diverging_step"] == 1
    printed = podsim(*words, status=1).stdout
    assert "from step 1" in printed and "never" not in printed


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_diverged_run_says_so_and_its_failing_step_can_be_saved(podsim, ranks):
    x = np.ones((96, 11))
    x[2 * 24 + 7, 0] = np.inf
    write_arrays(podsim.folder / "data.h5", x=x, y=np.arange(96) % 5)
    config = write_config(podsim.folder, data={"file": "data.h5", "shuffle": False})
    podsim.error("run", config, "-o", "out.h5", status=1)
    assert "incomplete: training diverged at step 2" in podsim("inspect", "out.h5").stdout
    replayed = podsim.json("replay", "out.h5", "--step", 2, "-o", "step.h5", ranks=ranks)
    assert replayed["identical"] and "replica 2" in replayed["divergence"]
    step = datasets(podsim.folder / "step.h5")
    assert step["step_index"] == 2
    np.testing.assert_array_equal(step["input"], x[48:72])


@pytest.mark.parametrize("cores", [1, 2])
def test_a_snapshot_holds_the_reduced_gradients(podsim, cores):
    config = write_config(podsim.folder, assignment={"computation_shape": [1, 1, 1, cores]})
    podsim("run", config, "-o", "out.h5")
    podsim("replay", "out.h5", "--step", 1, "-o", "step.h5")
    step = datasets(podsim.folder / "step.h5")
    names = [name for name in step if name.startswith("gradients/")]
    assert len(names) == 6
    for name in names:
        np.testing.assert_allclose(step[f"reduced_{name}"], step[name].sum(0), atol=1e-6)


def test_layers_own_group_sizes_are_shown(podsim):
    norms = [{"type": "batch_norm", "group_size": 2}, {"type": "batch_norm"}]
    model = {"layers": [MLP[0], *norms, MLP[-1]], "group_size": 4}
    podsim("run", write_config(podsim.folder, model=model, steps=1), "-o", "out.h5")
    assert "in groups of 2 or 4" in podsim("inspect", "out.h5").stdout
    table = podsim("inspect", "out.h5", "--table", "cores", "--csv").stdout.splitlines()
    groups = [(int(row["group"]), int(row["group_of_4"])) for row in csv.DictReader(table)]
    assert groups == [(replica // 2, replica // 4) for replica in range(8)]
    podsim("report", "out.h5", "-o", "page.html")
    assert '"group_sizes":[2,4]' in (podsim.folder / "page.html").read_text()


def test_starting_values_that_are_not_used_are_named(podsim):
    config = write_config(podsim.folder, steps=0)
    podsim("run", config, "-o", "first.h5")
    start = ["run", config, "--force", "-o", "out.h5", "--set", "model.init.file=first.h5"]
    assert podsim(*start).stderr == ""
    said = podsim(*start, "--set", "model.layers.bn1=null").stderr
    assert "4 of its 8" in said and "bn1/beta, bn1/gamma, bn1/moving_mean" in said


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


@pytest.mark.parametrize(
    ("stored", "policy", "size"),
    [("f4", "mixed_float16", 1e-8), ("f8", "float32", 1.0), ("f8", "bfloat16", 1.0)],
)
def test_an_all_reduces_error_is_against_the_file(podsim, stored, policy, size):
    x = (size * np.random.default_rng(0).uniform(0.5, 4, (8, 50))).astype(stored)
    write_arrays(podsim.folder / "in.h5", x=x)
    podsim("op", "all_reduce", "-i", "in.h5", "-o", "out.h5", "--policy", policy)
    out = datasets(podsim.folder / "out.h5")
    error = np.abs(out["output"] - x.sum(0, dtype="f8")).max()
    assert error > 0 and out["max_abs_error"] == pytest.approx(error, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("op", "name", "value", "policy"),
    [
        ("all_reduce", "x", 3e38, "float32"),
        ("all_reduce", "x", 7e4, "mixed_float16"),
        ("l2_loss", "t", 300.0, "float16"),
        ("softmax", "logits", 7e4, "mixed_float16"),
    ],
)
def test_an_output_that_overflows_gets_one_warning(podsim, op, name, value, policy):
    words = ["op", op, "-i", "in.h5", "-o", "out.h5", "--force", "--policy"]
    write_arrays(podsim.folder / "in.h5", **{name: np.full((8, 3), value)})
    assert podsim(*words, policy).stderr.count("overflows") == 1
    assert podsim(*words, "float64").stderr == ""


def test_an_overflow_on_the_wire_is_not_blamed_on_the_policy_alone(podsim):
    write_arrays(podsim.folder / "in.h5", x=np.full((8, 3), 3e4, np.float32))
    said = podsim("op", "all_reduce", "-i", "in.h5", "-o", "out.h5", "--wire-type", "float16")
    assert "with float16 collectives" in said.stderr
