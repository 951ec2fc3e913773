"""What `podsim run` computes and records."""

import math

import numpy as np
import pytest
from arrays import assert_same_bits, attribute, datasets, is_bfloat16, write_arrays
from runs import MLP, train, write_config


def test_the_built_in_example_learns(podsim):
    summary = podsim.json("run", "-o", "out.h5")
    result = datasets(podsim.folder / "out.h5")
    assert attribute(podsim.folder / "out.h5", "status") == "complete"
    assert result["steps/loss"][-10:].mean() < result["steps/loss"][0] / 2
    assert summary["eval"]["accuracy"] == result["eval/accuracy"] > 0.8
    assert summary["step_seconds"] == result["steps/seconds"][0]
    assert summary["step_seconds"] == podsim.json("predict")["step_seconds"]


def test_the_built_in_example_takes_the_smallest_slice_that_fits(podsim):
    assert podsim.json("run", "--steps", 0)["pod"]["slice"] == "v3-8"
    assert podsim.json("run", "--steps", 0, "--replicas", 20)["pod"]["slice"] == "v3-32"


def test_the_stored_config_runs_as_it_is(podsim):
    train(podsim, optimizer={"decay": "cosine"})
    (podsim.folder / "stored.yaml").write_text(attribute(podsim.folder / "out.h5", "config"))
    podsim("run", "stored.yaml", "-o", "again.h5")
    assert_same_bits(podsim.folder / "out.h5", podsim.folder / "again.h5")


@pytest.mark.parametrize(
    ("rank_counts", "sections"),
    [
        ([2, 3, 8, 32, 33], {"pod": {"slice": "v3-32"}, "model": {"group_size": 4}}),
        ([4], {"assignment": {"replicas": 3}, "collectives": {"algorithm": "ring"}}),
        (
            [3, 7],
            {
                "assignment": {"computation_shape": [2, 1, 1, 2]},
                "precision": {"policy": "mixed_float16"},
                "collectives": {"wire_type": "bfloat16"},
                "eval": {"batch_statistics": True},
            },
        ),
    ],
    ids=["32 cores", "an idle rank", "replicas across ranks"],
)
def test_same_bits_on_any_number_of_ranks(podsim, rank_counts, sections):
    train(podsim, output="alone.h5", **sections)
    for ranks in rank_counts:
        train(podsim, ranks=ranks, **sections)
        assert_same_bits(podsim.folder / "alone.h5", podsim.folder / "out.h5")


def test_2048_cores_on_two_ranks(podsim):
    data = {"synthetic": {"examples": 8192, "shape": [11], "classes": 5}, "per_replica_batch": 2}
    result = train(podsim, ranks=2, pod={"slice": "v3-2048"}, data=data)
    assert result["assignment/core_assignment"].shape[:2] == (2048, 1)
    assert result["steps/loss"][-1] < result["steps/loss"][0]


@pytest.mark.parametrize("examples", [10, 2])
def test_a_short_batch_is_averaged_over_the_examples_present(podsim, examples):
    # With no weights, logits are the bias, which gives every example a loss of exactly 1.
    folder, bias = podsim.folder, [0, math.log(math.e - 1)]
    write_arrays(folder / "data.h5", x=np.ones((examples, 3)), y=np.zeros(examples, int))
    write_arrays(folder / "start.h5", init__d__kernel=np.zeros((3, 2)), init__d__bias=bias)
    model = {"layers": [{"type": "dense", "name": "d", "units": 2}], "init": {"file": "start.h5"}}
    result = train(
        podsim,
        assignment={"replicas": 4},
        data={"file": "data.h5"},
        model=model,
        optimizer={"learning_rate": 0},
    )
    # A few roundings of float32, at 1e-7 each.
    np.testing.assert_allclose(result["steps/loss"], 1, rtol=1e-6)
    assert result["eval/loss"] == pytest.approx(1, rel=1e-6)


def test_groups_without_rows_leave_the_moving_statistics_alone(podsim):
    x = np.array([[1.0], [3.0]])
    write_arrays(podsim.folder / "data.h5", x=x, y=[0, 0])
    layers = [{"type": "batch_norm", "name": "bn", "momentum": 0.5}]
    result = train(
        podsim, data={"file": "data.h5"}, model={"layers": layers, "group_size": 2}, steps=1
    )
    assert result["variables/bn/moving_mean"] == 1
    assert result["variables/bn/moving_variance"] == 1
    np.testing.assert_array_equal(result["batch_norm/bn/mean"][0, :, 0], [2, *[np.nan] * 3])


def test_batch_statistics_are_sampled_evenly(podsim):
    x = np.arange(2 * 450.0)[:, None]
    write_arrays(podsim.folder / "data.h5", x=x, y=np.zeros(len(x), int))
    result = train(
        podsim,
        data={"file": "data.h5", "shuffle": False, "per_replica_batch": 2},
        assignment={"replicas": 1},
        model={"layers": [{"type": "batch_norm", "name": "bn"}]},
        steps=450,
    )
    steps = np.arange(0, 450, 8)
    np.testing.assert_array_equal(result["batch_norm/steps"], steps)
    np.testing.assert_array_equal(result["batch_norm/bn/mean"].ravel(), 2 * steps + 0.5)


@pytest.mark.parametrize(
    ("decay", "shape"),
    [
        ("none", lambda t: 1),
        ("cosine", lambda t: (1 + math.cos(math.pi * min(t, 1))) / 2),
        ("linear", lambda t: 1 - min(t, 1)),
        ("exponential", lambda t: 0.1**t),
    ],
)
def test_learning_rate_schedules(podsim, decay, shape):
    result = train(podsim, optimizer={"warmup_steps": 4, "decay": decay, "decay_steps": 5})
    expected = [0.25, 0.5, 0.75, 1] + [shape(step / 5) for step in range(8)]
    np.testing.assert_allclose(
        result["steps/learning_rate"], np.multiply(expected, 0.01), atol=1e-15
    )


@pytest.mark.parametrize(
    ("policy", "stored", "tolerance"),
    [
        ("float64", np.float64, 1e-5),
        ("mixed_float16", np.float32, 5e-3),
        ("mixed_bfloat16", np.float32, 4e-2),
        ("float16", np.float16, 5e-3),
        ("bfloat16", np.float32, 4e-2),
    ],
)
def test_a_policy_really_rounds(podsim, policy, stored, tolerance):
    """The tolerances are about ten roundings of the narrower type."""
    optimizer = {"name": "sgd", "learning_rate": 0.1}
    plain = train(podsim, optimizer=optimizer)
    result = train(podsim, "--policy", policy, optimizer=optimizer)
    kernel = result["variables/dense1/kernel"]
    assert kernel.dtype == stored
    assert is_bfloat16(kernel) == (policy == "bfloat16")
    assert result["steps/loss"][0] != plain["steps/loss"][0]
    assert result["steps/loss"][0] == pytest.approx(plain["steps/loss"][0], rel=tolerance)


def test_policies_follow_the_layer_then_the_data_then_floatx(podsim):
    rng = np.random.default_rng(0)
    write_arrays(podsim.folder / "data.h5", x=rng.normal(size=(50, 4)), y=rng.integers(5, size=50))
    layers = [*MLP[:3], MLP[3] | {"policy": "float16"}]
    result = train(podsim, "--policy", "_infer", data={"file": "data.h5"}, model={"layers": layers})
    assert result["variables/dense1/kernel"].dtype == np.float64
    assert result["variables/dense2/kernel"].dtype == np.float16
    result = train(podsim, precision={"floatx": "float64"})
    assert result["variables/dense2/kernel"].dtype == np.float64


def test_overflow_skips_the_step_and_halves_the_loss_scale(podsim):
    sections = {"data": {"scale": 300}, "model": {"layers": MLP[3:]}}
    start = train(podsim, "--policy", "mixed_float16", steps=0, **sections)
    first = train(podsim, "--policy", "mixed_float16", steps=1, **sections)
    np.testing.assert_array_equal(
        first["variables/dense2/kernel"], start["variables/dense2/kernel"]
    )

    result = train(podsim, "--policy", "mixed_float16", steps=30, ranks=2, **sections)
    skipped, scale = result["steps/skipped"], result["steps/loss_scale"]
    assert scale[0] == 2**15 and 0 < skipped.sum() < 30
    np.testing.assert_array_equal(scale[1:], scale[:-1] / (1 + skipped[:-1]))
    assert result["state/optimizer_step"] == 30 - skipped.sum()


def test_divergence_keeps_the_last_finite_state_and_names_its_source(podsim):
    x = np.ones((48, 4), np.float32)
    x[24 + 5 * 3] = 3e38  # In the second batch, on replica 5.
    write_arrays(podsim.folder / "data.h5", x=x, y=np.zeros(48, int))
    write_arrays(podsim.folder / "start.h5", init__d__kernel=np.ones((4, 2)), init__d__bias=[0, 0])
    model = {"layers": [{"type": "dense", "name": "d", "units": 2}], "init": {"file": "start.h5"}}
    config = write_config(podsim.folder, data={"file": "data.h5", "shuffle": False}, model=model)
    message = podsim.error("run", config, "-o", "out.h5", ranks=3, status=1)
    assert "step 1" in message and "replica 5" in message and "output of d" in message
    result = datasets(podsim.folder / "out.h5")
    assert attribute(podsim.folder / "out.h5", "status") == "incomplete"
    assert len(result["steps/loss"]) == 1 and np.isfinite(result["variables/d/kernel"]).all()


def test_figures_that_would_mislead_come_with_a_warning(podsim):
    config = write_config(podsim.folder)
    assert podsim("run", config).stderr == ""
    assert "203 examples" in podsim("run", config, "--slice", "v3-128").stderr
    ruinous = ("--set", "optimizer.learning_rate=1e30", "--steps", 1)
    assert "evaluation is not finite" in podsim("run", config, *ruinous).stderr


def test_inference_from_a_result_has_its_moving_statistics(podsim):
    trained = train(podsim, output="trained.h5", eval={"batch_statistics": True})
    result = train(podsim, steps=0, model={"init": {"file": "trained.h5"}})
    assert result["eval/loss"] == trained["eval/loss"] != trained["eval/batch_statistics/loss"]
    np.testing.assert_array_equal(
        result["init/bn1/moving_mean"], trained["variables/bn1/moving_mean"]
    )


def assert_same_losses(result, other):
    """More cores add float32 values in another order: some roundings of 1e-7 a step."""
    np.testing.assert_allclose(result["steps/loss"], other["steps/loss"], rtol=1e-5)


def test_more_cores_a_replica_split_the_memory_and_add_traffic(podsim):
    sections = {"pod": {"slice": "v3-32"}, "model": {"layers": [MLP[0] | {"units": 64}, *MLP[1:]]}}
    one = train(podsim, "--replicas", 4, **sections)
    four = train(podsim, "--replicas", 4, "--computation-shape", "2,1,1,2", **sections)
    assert four["memory/variables"] < one["memory/variables"] / 3
    assert b"dense2 input activations" in four["collectives/name"].tolist()
    assert_same_losses(four, one)


@pytest.mark.parametrize("policy", ["float32", "float64"])
def test_the_padding_of_a_share_is_harmless_without_epsilon(podsim, policy):
    model = {"layers": [MLP[0], MLP[1] | {"epsilon": 0}, *MLP[2:]]}
    flags = ("--replicas", 2, "--policy", policy)
    one = train(podsim, *flags, model=model)
    four = train(podsim, *flags, "--computation-shape", "2,1,1,2", model=model)
    assert_same_losses(four, one)


def test_the_wire_type_sets_the_bytes_on_the_links(podsim):
    def gradient_bytes(result):
        return result["collectives/bytes"][result["collectives/name"].tolist().index(b"gradients")]

    parameters = 11 * 13 + 13 + 2 * 13 + 13 * 5 + 5
    assert gradient_bytes(train(podsim)) == 4 * parameters
    assert gradient_bytes(train(podsim, "--wire-type", "bfloat16")) == 2 * parameters


def test_batches_that_arrive_on_one_core_are_copied_and_counted(podsim):
    local = train(podsim)
    config = write_config(podsim.folder, data={"on_core": [0, 0, 0, 0]}, steps=2)
    errors = podsim("run", config, "--device-policy", "warn", "-o", "copied.h5", ranks=2).stderr
    assert errors.count("podsim: warning:") == 2
    result = datasets(podsim.folder / "copied.h5")
    assert result["copies/count"] == 2 * 7 * 2
    assert result["copies/bytes"] == 2 * 7 * 3 * (11 * 4 + 4)
    assert result["steps/seconds"][0] > local["steps/seconds"][0]
    np.testing.assert_array_equal(result["steps/loss"], local["steps/loss"][:2])
    for policy in ("explicit", "silent_for_int32"):
        message = podsim.error("run", config, "--device-policy", policy, "-o", "refused.h5")
        assert all(word in message for word in ("dense1", "features", "0,0,0,0", "0,0,0,1"))
