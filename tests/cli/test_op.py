"""`podsim op` against NumPy, for the options and the edges that the recorded cases leave out."""

import os

import h5py
import numpy as np
import pytest
from arrays import assert_same_bits, datasets, is_bfloat16, write_arrays

SPARSE = "sparse_softmax_cross_entropy_with_logits"
SIGMOID = "sigmoid_cross_entropy_with_logits"
WEIGHTED = "weighted_cross_entropy_with_logits"


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def words(podsim, name, options, arrays, output="out.h5"):
    source = write_arrays(podsim.folder / "in.h5", **arrays)
    return "op", name, "-i", source, "-o", output, "--force", *options.split()


def run(podsim, name, options="", also_on=(), **arrays):
    """Returns the datasets of a run alone, whose bits the runs on `also_on` ranks must have."""
    podsim(*words(podsim, name, options, arrays))
    for ranks in also_on:
        podsim(*words(podsim, name, options, arrays, "ranks.h5"), ranks=ranks)
        assert_same_bits(podsim.folder / "out.h5", podsim.folder / "ranks.h5")
    return datasets(podsim.folder / "out.h5")


def assert_close(result, expected, tolerance=1e-11):
    """The default allows for float64 sums of some thousand terms in another order."""
    for name, want in expected.items():
        assert result[name].shape == np.shape(want), name
        np.testing.assert_allclose(result[name], want, tolerance, tolerance, err_msg=name)


def batch_norm(arrays, replicas, group_size, axis, bessel):
    x, dy = (np.moveaxis(arrays[name], axis, -1) for name in ("x", "dy"))
    axes = tuple(range(x.ndim - 1))
    shares = np.array_split(np.arange(len(x)), replicas)
    u, dx, means, variances = np.empty_like(x), np.empty_like(x), [], []
    for first in range(0, replicas, group_size):
        rows = np.concatenate(shares[first : first + group_size])
        if len(rows) == 0:
            continue
        deviation = np.sqrt(x[rows].var(axes) + 0.001)
        u[rows] = (x[rows] - x[rows].mean(axes)) / deviation
        slope = dy[rows] - dy[rows].mean(axes) - u[rows] * (dy * u)[rows].mean(axes)
        dx[rows] = arrays["gamma"] / deviation * slope
        means.append(x[rows].mean(axes))
        variances.append(x[rows].var(axes, ddof=bessel))
    return {
        "y": np.moveaxis(arrays["gamma"] * u + arrays["beta"], -1, axis),
        "dx": np.moveaxis(dx, -1, axis),
        "dgamma": (dy * u).sum(axes),
        "dbeta": dy.sum(axes),
        "moving_mean": 0.99 * arrays["moving_mean"] + 0.01 * np.mean(means, 0),
        "moving_variance": 0.99 * arrays["moving_variance"] + 0.01 * np.mean(variances, 0),
    }


def norm_inputs(shape, axis=-1):
    names = ["gamma", "beta", "moving_mean", "moving_variance"]
    variables = dict(zip(names, abs(normal(4, shape[axis], seed=2)), strict=True))
    return {"x": 3 + normal(*shape), "dy": normal(*shape, seed=1), **variables}


@pytest.mark.parametrize(
    ("shape", "axis", "replicas", "group_size", "also_on"),
    [
        ((11, 5), 1, 4, 2, []),
        ((7, 3, 4), 1, 3, 3, []),
        ((7, 3, 4, 5), -3, 6, 1, []),
        ((5, 2, 3, 4, 5), 2, 4, 4, []),
        ((5, 2, 3, 4, 5), -1, 2, 1, []),
        pytest.param((3, 2, 3, 4), 2, 8, 2, [3], id="empty replicas and empty groups"),
        pytest.param((5, 3, 350, 350), 1, 2, 2, [3], id="several pieces and a spare rank"),
    ],
)
@pytest.mark.parametrize("bessel", [False, True])
def test_batch_norm(podsim, shape, axis, replicas, group_size, also_on, bessel):
    arrays = norm_inputs(shape, axis)
    options = f"--policy float64 --replicas {replicas} --group-size {group_size} --set axis={axis}"
    result = run(
        podsim, "batch_norm", f"{options} --set bessel={bessel}", also_on * bessel, **arrays
    )
    assert_close(result, batch_norm(arrays, replicas, group_size, axis, bessel))


@pytest.mark.parametrize(
    ("setting", "variable", "value"), [("scale", "gamma", 1), ("center", "beta", 0)]
)
def test_batch_norm_without_a_variable(podsim, setting, variable, value):
    arrays = norm_inputs((16, 3))
    result = run(podsim, "batch_norm", f"--policy float64 --set {setting}=false", **arrays)
    expected = batch_norm(arrays | {variable: value}, 8, 8, -1, 0)
    del expected["d" + variable]
    assert "d" + variable not in result
    assert_close(result, expected)


def test_batch_norm_with_a_large_mean(podsim):
    result = run(podsim, "batch_norm", x=np.tile(np.float32([9999, 10001]), 20)[:, None])
    assert (result["batch_mean"].tolist(), result["batch_variance"].tolist()) == ([[1e4]], [[1]])


@pytest.mark.parametrize("bessel", [False, True])
def test_batch_norm_of_one_value(podsim, bessel):
    result = run(podsim, "batch_norm", f"--replicas 1 --set bessel={bessel}", x=normal(1, 1, 1, 4))
    assert result["moving_variance"].tolist() == [np.float32(0.99)] * 4
    assert not result["y"].any()


def test_mean_loss_over_uneven_shares(podsim):
    logits = np.tile([0, np.log(np.e - 1)], (10, 1))
    result = run(podsim, SPARSE, "--replicas 4 --policy _infer", logits=logits, labels=[0] * 10)
    assert_close(result, {"loss": np.ones(10), "mean_loss": 1.0})


@pytest.mark.parametrize(
    ("shape", "form", "also_on"),
    [
        ((5, 4), lambda labels: labels[:, None], []),
        ((5, 2), lambda labels: labels == 1, []),
        ((5, 3, 4), lambda labels: labels.astype(">f4"), []),
        ((3200, 1000), lambda labels: labels.astype("u2"), [2]),
    ],
)
def test_class_labels_in_any_form(podsim, shape, form, also_on):
    logits, labels = normal(*shape), normal(*shape, seed=1).argmax(-1)
    options = "--replicas 3 --policy float64"
    result = run(podsim, SPARSE, options, also_on, logits=logits, labels=form(labels))
    share, hot = np.exp(logits) / np.exp(logits).sum(-1, keepdims=True), np.eye(shape[-1])[labels]
    loss = -np.log((share * hot).sum(-1))
    assert_close(result, {"loss": loss, "grad": share - hot, "mean_loss": loss.mean()})


@pytest.mark.parametrize("shape", [(), (9,), (9, 2, 3)])
def test_sigmoid_loss_of_any_rank(podsim, shape):
    logits, labels = normal(*shape), normal(*shape, seed=1) > 0
    result = run(podsim, SIGMOID, "--policy float64", logits=logits, labels=labels)
    loss = np.log1p(np.exp(logits)) - logits * labels
    assert_close(result, {"loss": loss, "mean_loss": loss.mean()})


@pytest.mark.parametrize("shape", [(), (0, 3), (4, 0), (2100001,)])
def test_l2_loss_of_any_shape(podsim, shape):
    t = normal(*shape) + 1j * normal(*shape, seed=1)
    assert_close(
        run(podsim, "l2_loss", "--replicas 2", t=t), {"loss": (t * t).sum() / 2, "grad": t}
    )


def test_inputs_and_outputs_are_really_rounded(podsim):
    t, logits = np.float32([1 + 2**-8, 1 + 3 * 2**-8]), normal(9, 5)
    result = run(podsim, "l2_loss", "--policy mixed_bfloat16", t=t)
    assert (result["grad"].tolist(), result["loss"]) == ([1, 1.015625], (1 + 1.015625**2) / 2)
    output = run(podsim, "softmax", "--policy bfloat16", logits=logits)["output"]
    assert is_bfloat16(output)
    for options in ["--policy mixed_float16", "--set precision.floatx=float16"]:
        assert run(podsim, "softmax", options, logits=logits)["output"].dtype == "f2"


def test_all_reduce_has_the_same_bits_on_any_ranks(podsim):
    x = np.float32([[1e8] * 3, [1] * 3, [-1e8] * 3])
    result = run(podsim, "all_reduce", "--algorithm ring", [1, 2, 3], x=x)
    assert sorted(result["output"]) == [0, 0, 1]
    assert result["max_abs_error"] == 1


def test_all_reduce_on_a_bfloat16_wire(podsim):
    x = np.ones((64, 64), "f4")
    x[0] = 256
    wide = run(podsim, "all_reduce", "--algorithm ring --policy bfloat16", x=x)
    narrow = run(
        podsim, "all_reduce", "--algorithm ring --policy bfloat16 --wire-type bfloat16", x=x
    )
    assert set(wide["output"]) == {319}
    assert narrow["output"].min() == 256
    assert (wide["max_abs_error"], narrow["max_abs_error"]) == (0, 63)
    assert (narrow["op/wire_type"], narrow["op/sum_type"]) == (b"bfloat16", b"float32")
    assert narrow["links/bytes"].sum() == wide["links/bytes"].sum() / 2


@pytest.mark.parametrize(("group_size", "shape"), [(6, (3, 11000)), (3, (2, 3, 11000))])
def test_all_reduce_reports_its_error(podsim, group_size, shape):
    x = normal(6, 3, 11000).astype("f4")
    result = run(podsim, "all_reduce", f"--group-size {group_size}", [4], x=x)
    exact = x.reshape(-1, group_size, 3, 11000).sum(1, dtype="f8").reshape(shape)
    error = abs(result["output"] - exact).max()
    # Up to five float32 additions, which each round by at most 5e-7.
    assert 0 < error < 2e-6
    assert_close(
        result, {"max_abs_error": error, "max_relative_error": error / abs(exact).max()}, 1e-14
    )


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


def test_all_reduce_keeps_float64_and_integers_exact(podsim):
    for x in (np.float64([1, 2**-40]), np.int64([1, 2**40])):
        assert run(podsim, "all_reduce", x=x)["output"] == x.sum()


def test_time_and_links_are_those_of_the_priced_collective(podsim):
    options = "--slice v4-32 --replicas 8 --algorithm ring"
    summary = podsim.json(*words(podsim, "all_reduce", options, {"x": np.ones((8, 1024), "f4")}))
    quote = podsim.json("collective", "all-reduce", "--bytes", 4096, *options.split())
    result = datasets(podsim.folder / "out.h5")
    assert summary["step_seconds"] == pytest.approx(quote["seconds"])
    assert result["links/bytes"].sum() == pytest.approx(quote["total_link_bytes"])
    assert summary["outputs"]["output"] == {"dtype": "float32", "shape": [1024]}
    assert result["assignment/core_assignment"].shape == (8, 1, 4)


def test_replicas_of_several_cores_give_the_same_values(podsim):
    arrays = norm_inputs((9, 3))
    narrow = run(podsim, "batch_norm", "--replicas 4 --algorithm ring", **arrays)
    options = "--replicas 4 --algorithm ring --computation-shape 1,1,1,2"
    wide = run(podsim, "batch_norm", options, **arrays)
    assert wide["assignment/core_assignment"].shape == (4, 2, 4)
    assert wide["dx"].tobytes() == narrow["dx"].tobytes()


ON_CORE = "--replicas 4 --set data.on_core=[0,0,0,0] --device-policy"
PAIRS = {"logits": np.ones((8, 2)), "labels": np.ones((8, 2))}
BATCH = {"logits": np.zeros((8, 5), "f4"), "labels": np.zeros(8, "i4")}


@pytest.mark.parametrize(("policy", "warnings", "ranks"), [("silent", 0, None), ("warn", 2, 2)])
def test_copies_cost_time_and_are_counted(podsim, policy, warnings, ranks):
    local = run(podsim, SPARSE, "--replicas 4 --device-policy explicit", **BATCH)
    errors = podsim(*words(podsim, SPARSE, f"{ON_CORE} {policy}", BATCH), ranks=ranks).stderr
    copied = datasets(podsim.folder / "out.h5")
    assert errors.count("warning") == warnings
    assert (local["copies/count"], copied["copies/count"]) == (0, 6)
    assert copied["copies/bytes"] == 6 * (5 * 4 + 4)
    assert copied["step/seconds"] > local["step/seconds"]
    assert copied["links/bytes"].sum() > local["links/bytes"].sum()


def test_silent_for_int32_copies_int32(podsim):
    assert (
        run(podsim, "l2_loss", f"{ON_CORE} silent_for_int32", t=BATCH["labels"])["copies/count"]
        == 3
    )


NORM = norm_inputs((8, 3))


@pytest.mark.parametrize(
    ("name", "options", "arrays", "message"),
    [
        ("sofmax", "", BATCH, "did you mean 'softmax'"),
        ("l2_loss", "", BATCH, "no dataset 't'; it has /labels, /logits"),
        ("l2_loss", "", {"t": np.int64([3 * 10**9] * 2)}, "overflows int64"),
        ("l2_loss", "", {"t": np.uint64([2**63])}, "overflows int64"),
        ("l2_loss", "", {"t": np.bytes_("one")}, "'t' holds text"),
        ("softmax", "", {"logits": np.ones(4)}, "expected [rows, ..., classes]"),
        ("softmax", "", {"logits": np.ones((4, 2)) * 1j}, "complex"),
        ("softmax", "--policy mixed_float32", BATCH, "mixed_bfloat16"),
        (SPARSE, "", BATCH | {"labels": np.zeros(7)}, "'labels' has shape [7]"),
        (SPARSE, "", BATCH | {"labels": np.arange(8) / 2}, "label 0.5 for example 1"),
        (WEIGHTED, "", BATCH | {"labels": BATCH["logits"]}, "no dataset 'pos_weight'"),
        (WEIGHTED, "", PAIRS | {"pos_weight": np.ones(3)}, "'pos_weight' has 3 values"),
        (WEIGHTED, "", PAIRS | {"pos_weight": np.ones((2, 1))}, "'pos_weight' has shape [2, 1]"),
        ("batch_norm", "--set axis=0", NORM, "use one from 1 to 1"),
        ("batch_norm", "", {"x": np.ones((1,) * 6)}, "rank 2 to 5"),
        ("batch_norm", "", NORM | {"dy": np.ones((8, 2))}, "'dy' has shape [8, 2]"),
        ("batch_norm", "--set training=false", {"x": NORM["x"]}, "no dataset 'moving_mean'"),
        ("all_reduce", "--replicas 4", NORM, "8 rows for 4 replicas"),
        (
            SPARSE,
            f"{ON_CORE} explicit",
            BATCH,
            "0,0,0,1, but its input 'logits' (float32) is on core 0,0,0,0",
        ),
        ("l2_loss", f"{ON_CORE} silent_for_int32", {"t": np.int64([1, 2])}, "'t' (int64)"),
        (SPARSE, f"{ON_CORE} quiet", BATCH, "silent_for_int32"),
        (SPARSE, "--slice v3-8 --mesh data=8 --layout best", BATCH, "an op has no step"),
    ],
)
def test_refusals(podsim, name, options, arrays, message):
    assert message in podsim.error(*words(podsim, name, options, arrays))
    assert [path.name for path in podsim.folder.iterdir()] == ["in.h5"]


def test_inputs_inside_a_group(podsim):
    arrays = {"logits": normal(5, 3), "labels": normal(5, 3) > 0, "pos_weight": [1, 2, 3]}
    inside = {f"runs__first__{name}": values for name, values in arrays.items()}
    want = run(podsim, WEIGHTED, **arrays)
    got = run(podsim, WEIGHTED, "--set input_group=runs/first", logits=normal(5, 3) + 1, **inside)
    np.testing.assert_array_equal(got["grad"], want["grad"])
    wrong = words(podsim, WEIGHTED, "--set input_group=runs/second", inside)
    assert "no group 'runs/second'" in podsim.error(*wrong)


def test_a_bad_label_on_another_rank(podsim):
    arrays = {"logits": np.zeros((3, 2)), "labels": [1, 2, 0]}
    error = podsim.error(*words(podsim, SPARSE, "--replicas 3", arrays), ranks=3)
    assert "label 2 for example 1" in error


def test_damage_on_another_rank_leaves_no_output(podsim):
    source = podsim.folder / "in.h5"
    with h5py.File(source, "w") as file:
        logits = file.create_dataset("logits", data=normal(8, 50), chunks=(4, 50), fletcher32=True)
        offset = logits.id.get_chunk_info(1).byte_offset
    with source.open("r+b") as file:
        file.seek(offset)
        file.write(b"damage")
    assert "logits" in podsim.error(
        "op", "softmax", "-i", source, "-o", "out.h5", ranks=2, status=1
    )
    assert not (podsim.folder / "out.h5").exists()


def test_outputs_that_cannot_be(podsim):
    with h5py.File(podsim.folder / "vast.h5", "w") as file:
        file.create_dataset("t", shape=(10**17,), dtype="i1", chunks=(1024,), fillvalue=1)
    assert "the outputs need" in podsim.error("op", "l2_loss", "-i", "vast.h5", "-o", "out.h5")
    assert "input" in podsim.error(*words(podsim, "softmax", "", BATCH, "in.h5"))
    (podsim.folder / "chip.yaml").write_text("link_bandwidth: 1GB/s")
    over_chip = words(podsim, "softmax", "--chip chip.yaml", BATCH, "chip.yaml")
    assert "also an input" in podsim.error(*over_chip)


def test_shares_that_fit_in_memory_only_one_at_a_time(podsim):
    memory_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    rows = int(0.6 * memory_bytes) // (4 * 1024)
    with h5py.File(podsim.folder / "large.h5", "w") as file:
        for name in ("x", "dy"):
            file.create_dataset(
                name, shape=(rows, 1024), dtype="f4", chunks=(1024, 1024), fillvalue=1
            )
        for name in ("gamma", "beta", "moving_mean", "moving_variance"):
            file[name] = np.ones(1024)
    message = podsim.error("op", "batch_norm", "-i", "large.h5", "-o", "out.h5", "--replicas", 1)
    assert "large.h5: this needs about" in message
    assert "more replicas" in message
