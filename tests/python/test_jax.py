"""JAX programs on emulated devices, priced through the Python package. They need JAX."""

import os
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import podsim
import pytest
from paths import PACKAGE, ROOT

jax = pytest.importorskip("jax")
jax.config.update("jax_num_cpu_devices", 64)
P = jax.sharding.PartitionSpec
FLOPS = 2 * 2 * 1024 * 512 * 512  # On each device: a product, and its weights' gradient.


def lower_layer(mesh):
    def array(shape, spec):
        sharding = jax.sharding.NamedSharding(mesh, spec)
        return jax.ShapeDtypeStruct(shape, "bfloat16", sharding=sharding)

    def step(w, x):
        return w - jax.grad(lambda w: jax.numpy.tanh(x @ w).sum())(w)

    return jax.jit(step).lower(array((512, 2048), P(None, "y")), array((16384, 512), P("x")))


@pytest.fixture(scope="module")
def lowered():
    return lower_layer(podsim.make_mesh(slice="v5e-64", mesh={"x": 16, "y": 4}))


def test_a_lowered_function_keeps_its_bfloat16_and_its_mesh(lowered):
    result = podsim.predict(lowered, slice="v5e-64")
    (row,) = result["collectives"]
    assert (row["op"], row["over"], row["bytes"]) == ("all-reduce", "over x", 2 * 512 * 512)
    assert result["matmul_flops"] == FLOPS and result["hlo"]["origin"] == "partitioned"
    assert any("test_jax.py:" in entry["name"] for entry in result["timeline"])


def test_a_compiled_function_is_said_to_be_a_cpus(lowered):
    with pytest.warns(podsim.PodsimWarning, match="without .compile"):
        result = podsim.predict(lowered.compile(), slice="v5e-64")
    assert result["matmul_flops"] == FLOPS and "CPU" in result["evidence"]


def test_a_dump_is_what_gets_priced(lowered, tmp_path):
    text = podsim.dump_hlo(lowered, tmp_path / "step.hlo")
    assert (tmp_path / "step.hlo").read_text() == text
    flags = {"slice": "v5e-16", "slices": 4, "mesh": "x=4,y=4", "across_slices": "x=4"}
    assert podsim.predict(text, **flags) == podsim.predict(lowered, **flags)


def test_the_wrong_stages_are_refused(lowered):
    with pytest.raises(podsim.PodsimError, match="StableHLO"):
        podsim.predict(lowered.as_text())
    with pytest.raises(podsim.PodsimError, match="not partitioned"):
        podsim.predict(lowered.as_text("hlo"), slice="v5e-64")
    with pytest.raises(podsim.PodsimError, match="64"):
        podsim.predict(lowered, slice="v5e-256")


def test_one_device_and_pmap():
    x = jax.ShapeDtypeStruct((8, 256, 256), "float32")
    assert podsim.predict(jax.jit(lambda x: x @ x).lower(x))["matmul_flops"] == 16 * 256**3
    mapped = jax.pmap(lambda x: jax.lax.psum(x @ x, "i"), "i").lower(x)
    assert podsim.predict(mapped)["collectives"][0]["group_size"] == 8


def test_rows_make_data_frames(lowered):
    pandas = pytest.importorskip("pandas")
    swept = podsim.sweep(lowered, vary={"slice": ["v5e-64", "v6e-64"]})
    assert pandas.DataFrame(swept["rows"])["step_seconds"].is_monotonic_increasing
    timeline = pandas.DataFrame(podsim.predict(lowered)["timeline"])
    assert timeline["seconds"].dtype == float and len(timeline) > 1


def predict_on_rows(function, rows, *shared):
    """Each device has its own `rows`, and the whole of the other arrays."""
    mesh = podsim.make_mesh(slice="v5e-64", mesh={"x": 64})
    specs = (P("x"), *[P()] * len(shared))
    arrays = [((64 * rows[0], rows[1]), "bfloat16"), *shared]
    inputs = [
        jax.ShapeDtypeStruct(*array, sharding=jax.sharding.NamedSharding(mesh, spec))
        for array, spec in zip(arrays, specs, strict=True)
    ]
    local = jax.shard_map(function, mesh=mesh, in_specs=specs, out_specs=P("x"), check_vma=False)
    return podsim.predict(jax.jit(local).lower(*inputs), slice="v5e-64")


def test_a_ragged_dot_multiplies_each_row_by_one_group():
    m, k, n, groups = 65536, 1024, 2048, 16

    def gradients(x, w, sizes):
        return jax.grad(lambda x, w: (jax.lax.ragged_dot(x, w, sizes) ** 2).sum(), (0, 1))(x, w)

    result = predict_on_rows(gradients, (m, k), ((groups, k, n), "bfloat16"), ((groups,), "int32"))
    assert result["matmul_flops"] == 3 * 2 * m * k * n
    assert result["step_seconds"] < 2 * result["matmul_flops"] / 197e12
    assert result["memory"]["total"] < 2 * 3 * (m * k + m * n + groups * k * n)


def test_dropout_is_one_pass_over_its_input():
    def dropout(x, key):
        return x * jax.random.bernoulli(key, 0.9, x.shape)

    dropped = predict_on_rows(dropout, (8192, 8192), ((2,), "uint32"))
    doubled = predict_on_rows(lambda x: 2 * x, (8192, 8192))
    assert dropped["step_seconds"] == pytest.approx(doubled["step_seconds"], rel=0.1)
    assert dropped["memory"]["total"] == pytest.approx(doubled["memory"]["total"], rel=0.01)


def test_a_mesh_has_the_layout_that_jax_gives_tpus(monkeypatch):
    from jax.experimental import mesh_utils

    chips = [(x, y, z) for z in range(4) for y in range(4) for x in range(4)]
    facts = {"platform": "tpu", "device_kind": "TPU v4", "core_on_chip": 0}
    tpus = [SimpleNamespace(id=i, coords=chip, **facts) for i, chip in enumerate(chips)]
    expected = np.vectorize(lambda one: one.id)(mesh_utils.create_device_mesh((16, 4), tpus))
    flags = {"slice": "v4-128", "mesh": {"a": 16, "b": 4}}
    assert (podsim.make_mesh(podsim.assign(**flags)).device_ids == expected).all()
    monkeypatch.setattr(jax.sharding, "Mesh", lambda grid, names: grid)
    grid = podsim.make_mesh(devices=tpus[::-1], **flags)
    assert [one.id for one in grid.flat] == list(expected.flat)
    with pytest.raises(podsim.PodsimError, match="jax_num_cpu_devices"):
        podsim.make_mesh(slice="v5e-256", mesh={"a": -1})


@pytest.mark.parametrize("axes", [{"fsdp": 64, "tensor": 1}, {"fsdp": 16, "tensor": 4}], ids=str)
def test_a_transformer_costs_the_same_from_jax_and_from_its_sizes(axes):
    from jax_transformer import LLAMA_8B, lower_step, settings

    text = podsim.dump_hlo(lower_step(LLAMA_8B, 256, podsim.make_mesh(slice="v5p-128", mesh=axes)))
    for name in ("v4-128", "v5p-128", "v5e-64", "v6e-64"):
        dumped, described = (
            podsim.predict(source, slice=name, mesh=axes)["step_seconds"]
            for source in (text, settings(LLAMA_8B, 256))
        )
        print(f"{name} {axes}: {dumped:.3f} s from HLO, {described:.3f} s from the sizes")
        assert dumped == pytest.approx(described, rel=0.1)


def test_the_readmes_script_works_even_with_a_warm_cache(tmp_path):
    script = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    variables = {
        "PYTHONPATH": str(PACKAGE),
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path / "cache"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    for _ in range(2):
        words = [sys.executable, "-B", "-c", script]
        printed = subprocess.check_output(
            words, cwd=tmp_path, env=os.environ | variables, text=True
        )
        assert re.search(r"\d ms", printed) and (tmp_path / "step.html").exists()
