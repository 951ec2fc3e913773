"""Residual and repeated layers, dropout, the recipe, buckets, and loading part of a model."""

import h5py
import numpy as np
import pytest
from arrays import assert_same_bits, datasets, edit, is_bfloat16, write_arrays
from long_runs import assert_resumes_as_unbroken, kill_after_steps
from paths import CONFIGS
from runs import SHAPES, snapshot, train, write_config

DENSE = {"type": "dense", "units": 11}
HEAD = {"type": "dense", "name": "head", "units": 5}
IMAGES = {"synthetic": {"examples": 40, "shape": [6, 6, 3], "classes": 5}}


def block(name=None):
    norm = {"type": "batch_norm", "name": name, "gamma_initializer": "zeros"}
    return {"type": "residual", "layers": [DENSE, {"type": "dropout", "rate": 0.25}, norm]}


def run(podsim, layers, *flags, **options):
    return train(podsim, *flags, model={"layers": layers}, **options)


def test_a_repeat_is_its_layers_written_out(podsim):
    twice = {"type": "sequential", "repeat": 2, "layers": [block("bn") | {"repeat": 2}, "relu"]}
    run(podsim, [twice, HEAD], output="short.h5")
    plain = [block("bn_1_1"), block("bn_1_2"), "relu", block("bn_2_1"), block("bn_2_2"), "relu"]
    run(podsim, [*plain, HEAD], output="long.h5")
    assert_same_bits(podsim.folder / "short.h5", podsim.folder / "long.h5")


def test_a_block_whose_gamma_is_zero_starts_as_the_identity(podsim):
    result = run(podsim, [block() | {"name": "block"}, HEAD], "--steps", 1)
    step = snapshot(podsim, 0)
    np.testing.assert_array_equal(step["layers/block/output"], step["input"])
    assert result["variables/batch_norm_1/gamma"].all()


@pytest.mark.parametrize("policy", ["mixed_bfloat16", "float16"])
def test_sums_of_branches_and_of_gradients_are_in_the_compute_type(podsim, policy):
    layers = [DENSE | {"name": "fork"}, block() | {"name": "block"}, HEAD]
    assignment = {"replicas": 2, "computation_shape": SHAPES[2]}
    run(podsim, layers, "--policy", policy, "--steps", 3, assignment=assignment)
    step = snapshot(podsim, 2)
    for name in ("block/output", "fork/output_gradient", "dropout_1/output"):
        values = step[f"layers/{name}"]
        assert values.any()
        if policy == "float16":
            np.testing.assert_array_equal(values, values.astype(np.float16))
        else:
            assert is_bfloat16(values)


def test_the_gradient_of_a_whole_tensor_is_the_sum_over_the_cores(podsim):
    def gradient(cores):
        layers = [DENSE, {"type": "flatten", "name": "flat"}, HEAD]
        assignment = {"replicas": 2, "computation_shape": SHAPES[cores]}
        run(podsim, layers, "--policy", "float64", assignment=assignment)
        return snapshot(podsim, 0)["layers/flat/output_gradient"]

    # A few roundings of float64 values under 1.
    np.testing.assert_allclose(gradient(4), gradient(1), rtol=0, atol=1e-15)


def test_dropout_keeps_its_share_whatever_the_pod_and_rests_in_evaluation(podsim):
    x = np.ones((64, 250), np.float32)
    data = {"file": write_arrays(podsim.folder / "x.h5", x=x, y=np.zeros(64, int))}
    data |= {"global_batch": 64, "per_replica_batch": None}
    layers = [{"type": "dropout", "rate": 0.2, "repeat": 2, "name": "drop"}]

    def masks(replicas, cores, seed=0):
        assignment = {"replicas": replicas, "computation_shape": SHAPES[cores]}
        result = run(podsim, layers, data=data, assignment=assignment, seed=seed)
        assert result["eval/loss"] == pytest.approx(np.log(250))
        steps = [snapshot(podsim, step) for step in (0, 1)]
        return np.array([[step[f"layers/drop_{i}/output"] for i in (1, 2)] for step in steps])

    found = masks(1, 1)
    assert set(np.unique(found[:, 0])) == {0, 1.25}
    # Of 16,000 draws, a share has a deviation of at most 0.004.
    kept = found != 0
    assert kept[0, 0].mean() == pytest.approx(0.8, abs=0.016)
    for both in (kept[0, 1], kept[0, 0] & kept[1, 0], kept[0, 0] & np.roll(kept[0, 0], 1, 0)):
        assert both.mean() == pytest.approx(0.64, abs=0.016)
    np.testing.assert_array_equal(masks(7, 1), found)
    np.testing.assert_array_equal(masks(2, 4), found)
    assert (masks(1, 1, seed=1) != found).any()


def test_a_killed_run_with_dropout_and_augmentation_resumes_and_replays_alike(podsim):
    config = write_config(
        podsim.folder,
        data=IMAGES | {"augment": {"flip": True, "crop": 1}},
        model={"layers": [DENSE, block(), "relu", "flatten", HEAD]},
        optimizer={"name": "lars", "trust": 0.1},
        eval={"every": 7},
    )
    kill_after_steps(podsim, config, 8)
    assert_resumes_as_unbroken(podsim, config, ranks=3, more_steps=15)
    assert "identical" in podsim("replay", "out.h5").stdout


def test_the_curve_holds_the_evaluations_of_shorter_runs(podsim):
    layers = [block(), HEAD]
    result = run(podsim, layers, eval={"every": 5}, steps=12)
    assert result["eval/curve/step"].tolist() == [5, 10]
    shorter = run(podsim, layers, output="short.h5", eval={"every": 5}, steps=10)
    plain = run(podsim, layers, output="plain.h5", steps=10)
    assert "eval/curve/step" not in plain
    for name in ("loss", "accuracy"):
        assert result[f"eval/curve/{name}"][1] == shorter[f"eval/{name}"] == plain[f"eval/{name}"]
    np.testing.assert_array_equal(result["steps/digests"][:10], plain["steps/digests"])

    podsim("run", "--resume", "-o", "short.h5", "--steps", 12)
    assert_same_bits(podsim.folder / "short.h5", podsim.folder / "out.h5")
    edit(podsim.folder / "out.h5", "/eval/curve/loss", 0, lambda loss: loss + 1e-9)
    found = podsim.json("replay", "out.h5", status=1)["first_difference"]
    assert (found["tensor"], found["step"]) == ("/eval/curve/loss", 4)


def test_polynomial_decay(podsim):
    rule = {"learning_rate": 0.5, "warmup_steps": 2, "decay": "polynomial", "decay_steps": 4}
    rates = run(podsim, [HEAD], optimizer=rule | {"decay_power": 3}, steps=8)["steps/learning_rate"]
    assert rates.tolist() == [0.25, 0.5, 0.5, 0.5 * 0.75**3, 0.5**4, 0.5 * 0.25**3, 0, 0]


def entries(podsim, *words):
    podsim("predict", *words, "-o", "step.h5", "--force")
    with h5py.File(podsim.folder / "step.h5") as file:
        names = file["collectives/name"].asstr()[()]
        buckets = [name.startswith("gradients") for name in names]
        return file["collectives/bytes"][()][buckets], file["step/seconds"][()]


def test_buckets_carry_all_of_resnet50_and_hide_behind_the_backward_pass(podsim):
    sizes, seconds = entries(podsim, CONFIGS / "resnet50.yaml")
    whole, later = entries(
        podsim, CONFIGS / "resnet50.yaml", "--set", "collectives.bucket_size=1GB"
    )
    assert whole.tolist() == [sizes.sum()] == [4 * 25_557_032]
    assert len(sizes) == 4 and (sizes[:-1] >= 25 << 20).all()
    assert seconds < later - 5e-4


def test_a_run_without_buckets_keeps_its_bits_under_any_default(podsim):
    """As must a large model's result of release 1.0.0, whose settings name no size."""
    run(podsim, [DENSE, HEAD], collectives={"bucket_size": "1 GB", "algorithm": "ring"})
    with h5py.File(podsim.folder / "out.h5", "r+") as file:
        assert "bucket_size: 1000000000" in file.attrs["config"]
        file.attrs["config"] = file.attrs["config"].replace("size: 1000000000", "size: 1")
        del file.attrs["config_checksum"]
    assert "identical" in podsim("replay", "out.h5").stdout


def test_hbm_holds_what_the_backward_pass_reads_and_no_more(podsim):
    def activations(count):
        inner = [DENSE, "batch_norm", "relu", DENSE, "batch_norm"]
        blocks = [{"type": "residual", "layers": inner}, "relu"]
        layers = [DENSE, {"type": "sequential", "repeat": count, "layers": blocks}, HEAD]
        config = write_config(podsim.folder, model={"layers": layers})
        return podsim.json("predict", config)["memory"]["activations"]

    # Each block leaves the inputs of its two dense layers and of its two batch norms.
    assert activations(9) - activations(4) == 5 * 4 * (3 * 11 * 4)


def test_part_of_a_model_is_loaded_on_request(podsim):
    body = DENSE | {"name": "body"}
    trained = run(podsim, [body, HEAD], output="trained.h5")
    layers = [body, "batch_norm", HEAD | {"units": 7}]
    fresh = run(podsim, layers, "--steps", 0, output="fresh.h5")
    start = ["run", "run.yaml", "--steps", 0, "-o", "out.h5", "--set", "model.init.file=trained.h5"]
    assert "model.init.partial" in podsim.error(*start)

    start += ["--set", "model.init.partial=true"]
    assert "none of the model's" in podsim.error(*start, "--set", "model.init.group=/steps")
    said = podsim(*start).stderr
    assert "6 of the model's 8" in said and "batch_norm_1/gamma" in said and "head/kernel" in said
    for name, values in datasets(podsim.folder / "out.h5").items():
        if name.startswith("variables/"):
            np.testing.assert_array_equal(values, (trained if "body" in name else fresh)[name])
    (podsim.folder / "trained.h5").unlink()
    podsim("run", "--resume", "-o", "out.h5", "--steps", 2)
    assert "identical" in podsim("replay", "out.h5").stdout


def test_starting_values_that_are_not_used_are_named(podsim):
    config = write_config(podsim.folder, steps=0)
    podsim("run", config, "-o", "first.h5")
    start = ["run", config, "--force", "-o", "out.h5", "--set", "model.init.file=first.h5"]
    assert podsim(*start).stderr == ""
    said = podsim(*start, "--set", "model.layers.bn1=null").stderr
    assert "4 of its 8" in said and "bn1/beta, bn1/gamma, bn1/moving_mean" in said


CONV = {"type": "conv2d", "filters": 3, "kernel_size": 3}
NESTED: dict[str, object] = {"type": "relu", "name": "a/b"}
for _ in range(9):
    NESTED = {"type": "residual", "layers": [NESTED]}


@pytest.mark.parametrize(
    ("layer", "words"),
    [
        (
            {"type": "residual", "name": "block", "layers": [CONV]},
            "layers.0.layers: block cannot add its branches: its layers give the shape [4, 4, 3], "
            "and its input has [6, 6, 3]",
        ),
        (
            {"type": "residual", "layers": ["relu"], "shortcut": ["flatten"]},
            "layers.0.shortcut: residual_1 cannot add",
        ),
        ({"type": "residual", "layers": []}, "this residual holds no layers"),
        ({"type": "residual"}, "needs a value for 'layers'"),
        ({"type": "sequential", "layers": ["relu"], "shortcut": []}, "unknown key 'shortcut'"),
        ({"type": "residual", "layers": ["relu", {"type": "dense"}]}, "layers.0.layers.1.units"),
        ({"type": "residual", "layers": [HEAD]}, "another layer is also called 'head'"),
        ({"type": "dropout", "rate": 1}, "layers.0.rate"),
        ({"type": "dropout"}, "needs a value for 'rate'"),
        (CONV | {"padding": -1}, "layers.0.padding"),
        (CONV | {"padding": "full"}, "same"),
        (CONV | {"padding": 2**31 - 1}, "more than the limit"),
        ({"type": "max_pool", "padding": 2}, "use at most 1"),
        ({"type": "batch_norm", "scale": False, "gamma_initializer": "zeros"}, "no gamma"),
        ({"type": "relu", "repeat": 0}, "layers.0.repeat"),
        (
            {"type": "sequential", "repeat": 1000, "layers": [{"type": "relu", "repeat": 1000}]},
            "limit of 1024 layers",
        ),
        (NESTED, "'a/b' cannot name a layer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_model_is_refused(podsim, layer, words):
    config = write_config(podsim.folder, data=IMAGES, model={"layers": [layer, "flatten", HEAD]})
    message = podsim.error("run", config, "-o", "out.h5")
    assert words in message and "run.yaml:" in message
    assert not (podsim.folder / "out.h5").exists()


def pieces(values):
    def bfloat16(x):
        bits = x.astype(np.float32).view(np.uint32)
        return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32).astype(float)

    return bfloat16(values), bfloat16(values - bfloat16(values))


@pytest.mark.parametrize(("precision", "passes"), [("default", 1), ("high", 3)])
@pytest.mark.parametrize("layer", [DENSE, CONV | {"kernel_size": 1, "filters": 11}])
def test_float32_products_are_made_of_pieces_of_bfloat16(podsim, layer, precision, passes):
    layers = [{"type": "batch_norm", "name": "before"}, layer | {"name": "it"}, "flatten", HEAD]
    settings = {"data": IMAGES, "assignment": {"replicas": 2, "computation_shape": SHAPES[2]}}
    flags = ["--matmul-precision", precision]
    start = run(podsim, layers, *flags, "--steps", 1, output="start.h5", **settings)
    run(podsim, layers, *flags, "--steps", 2, **settings)
    step = snapshot(podsim, 1)
    x, dy = step["layers/before/output"].reshape(-1, 3), step["layers/it/output_gradient"]
    kernel, dy = start["variables/it/kernel"].reshape(3, 11), dy.reshape(-1, 11)

    def check(name, a, b, bias=0):
        (a1, a2), (b1, b2) = pieces(a), pieces(b)
        want = a1 @ b1 + (a2 @ b1 + a1 @ b2) * (passes == 3) + bias
        error = np.linalg.norm(step[name].reshape(want.shape) - want)
        # Float32's sums are good to about 1e-7, and three passes to about 4e-6.
        assert error < 3e-7 * np.linalg.norm(want) < np.linalg.norm(a @ b + bias - want) / 4

    check("layers/it/output", x, kernel, start["variables/it/bias"])
    check("layers/before/output_gradient", dy, kernel.T)
    check("reduced_gradients/it/kernel", x.T, dy)
    # The bias takes no product: its gradient is a float32 sum of values far under 1.
    np.testing.assert_allclose(step["reduced_gradients/it/bias"], dy.sum(0), atol=1e-7)


def test_the_summary_says_what_exact_products_cost(podsim):
    words = ["predict", CONFIGS / "resnet20.yaml"]
    exact = podsim.json(*words)["compute_seconds"]
    single = podsim.json(*words, "--matmul-precision", "default")["compute_seconds"]
    assert f"would take 1, and save {1e3 * (exact - single):.2f} ms" in podsim(*words).stdout
    assert "passes" not in podsim(*words, "--policy", "mixed_bfloat16").stdout
    assert "takes 3 MXU passes" in podsim("run", "--matmul-precision", "high", "--steps", 1).stdout
