"""The Python package, without JAX."""

import copy
import gc
import gzip
import html
import importlib
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from paths import CONFIGS, DATA, PACKAGE, PROGRAM

MLP = DATA / "hlo" / "mlp.spmd.hlo.gz"


@pytest.fixture
def api(monkeypatch, tmp_path):
    monkeypatch.setenv("PODSIM", str(PROGRAM))
    monkeypatch.chdir(tmp_path)
    return importlib.import_module("podsim")


def test_the_version_is_the_programs(api, podsim):
    assert podsim("--version").stdout == f"podsim {api.__version__}\n"


def test_importing_needs_only_the_standard_library():
    subprocess.run([sys.executable, "-B", "-S", "-c", "import podsim"], cwd=PACKAGE, check=True)


def test_keywords_are_flags(api, podsim):
    found = api.collective(
        "all_reduce",
        bytes=["1MB", np.int64(4096)],
        slice="v5p-128",
        mesh={"a": -1, "b": 2, "c": 2},
        over=("a", "c"),
        failed_link=["0,0,0:+x", "1,1,1:+y"],
        compare=True,
        twisted=False,
        algorithm=None,
        set={"chip.hop_latency": 2e-6},
    )
    words = "collective all_reduce --bytes 1MB,4096 --slice v5p-128 --mesh a=-1,b=2,c=2 --over a,c"
    faults = "--failed-link 0,0,0:+x --failed-link 1,1,1:+y --compare --set chip.hop_latency=2us"
    assert found == podsim.json(*words.split(), *faults.split())
    placed = api.assign(slice="v3-32", wrap=["x"], missing_core=[(0, 0, 0, 0), (1, 0, 0, 1)])
    words = "assign --slice v3-32 --wrap x --missing-core 0,0,0,0 --missing-core 1,0,0,1"
    assert placed == podsim.json(*words.split())


def test_false_turns_off_a_setting(api):
    twisted = {"pod": {"slice": "v4:4x4x8", "twisted": True}}
    assert api.assign(twisted)["pod"]["twisted"]
    assert not api.assign(twisted, twisted=False)["pod"]["twisted"]


def test_no_item_of_a_list_is_dropped(api, podsim):
    found = api.assign(slice="v5e-16", mesh=["a=4", "b=4"], across_slices=["a=2", "b=3"])
    words = "assign --slice v5e-16 --mesh a=4,b=4 --across-slices a=2,b=3"
    assert found == podsim.json(*words.split())
    with pytest.raises(api.PodsimError, match="v5e-16,v5e"):
        api.assign(slice=["v5e-16", "v5e-64"])
    found = api.predict(slice="v3-32", slow_core={(0, 0, 0, 0): 0.5, "1,0,0,1": 0.25})
    words = "predict --slice v3-32 --slow-core 0,0,0,0=0.5 --slow-core 1,0,0,1=0.25"
    assert found == podsim.json(*words.split())


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({}, "--slice v5e-8 --mesh a=1,b=2,c=4"),
        ({"slices": 2}, "--slice v5e-4 --mesh a=1,b=1,c=4 --across-slices b=2"),
        ({"across_slices": "c=2"}, "--slice v5e-4 --mesh a=1,b=2,c=2 --across-slices c=2"),
        ({"set": {"mesh.axes": {"d": 8}}}, "--slice v5e-8 --mesh d=8"),
    ],
)
def test_a_functions_mesh_is_shared_among_the_slices(api, podsim, monkeypatch, flags, expected):
    staged = SimpleNamespace(as_text=None)
    module = (MLP, {"a": 1, "b": 2, "c": 4})
    monkeypatch.setattr("podsim._commands.module_and_mesh", lambda _: module)
    found = api.predict(staged, slice=expected.split()[1], **flags)
    assert found == podsim.json("predict", MLP, *expected.split())
    with pytest.raises(api.PodsimError, match="c=3, which divides no such axis"):
        api.predict(staged, across_slices={"c": 3})


def test_a_result_without_a_file_is_no_source(api):
    with pytest.raises(api.PodsimError, match="output="):
        api.predict(copy.deepcopy(api.predict()))


def test_every_kind_of_source(api, podsim):
    text = gzip.decompress(MLP.read_bytes()).decode()
    (podsim.folder / "-é $x.hlo").write_text(text)
    expected = podsim.json("predict", MLP)
    for source in (MLP, text, "-é $x.hlo", {"workload": {"hlo": "-é $x.hlo"}}):
        assert api.predict(source) == expected
    assert api.predict(api.predict(MLP))["step_seconds"] == expected["step_seconds"]
    assert api.predict("llama3-8b") == podsim.json("predict", "llama3-8b")
    with pytest.raises(TypeError, match="lower"):
        api.predict(len)


def test_sweep(api, podsim):
    found = api.sweep(MLP, vary={"slice": ["v5e-8", "v6e-8"], "mesh": [{"a": 2, "b": 4}, {"a": 8}]})
    words = ["--vary", "slice=v5e-8,v6e-8", "--vary", "mesh=a=2,b=4;a=8"]
    assert found == podsim.json("sweep", MLP, *words) and len(found["rows"]) == 4


def test_a_run_keeps_its_file_and_a_prediction_leaves_none(api, podsim):
    trained = api.run(CONFIGS / "example.yaml", steps=2)
    prediction = api.predict()
    kept, temporary = trained.path, prediction.path
    assert copy.deepcopy(prediction) == prediction and temporary.exists()
    del trained, prediction
    gc.collect()
    assert list(podsim.folder.iterdir()) == [kept] and not temporary.parent.exists()


def test_the_page(api):
    result = api.predict(MLP)
    page = result.save_page("page.html").read_text()
    assert "dot_general" in page
    assert html.unescape(result._repr_html_().split('"')[1]) == page
    assert api.assign()._repr_html_() is None


def test_errors_and_warnings_are_the_programs(api, podsim, monkeypatch):
    with pytest.raises(api.PodsimError) as raised:
        api.predict(slice="v9-8")
    assert f"podsim: error: {raised.value}\n" == podsim.error("predict", "--slice", "v9-8")
    assert raised.value.status == 2
    with pytest.warns(api.PodsimWarning, match="no example") as caught:
        api.predict(set={"data.global_batch": 1})
    assert caught[0].filename == __file__
    monkeypatch.setenv("PODSIM", "absent")
    with pytest.raises(api.PodsimError, match="set PODSIM"):
        api.predict()
