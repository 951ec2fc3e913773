"""What users name and type reaches the page, and the commands that it offers, unchanged."""

import json
import subprocess

import h5py
from paths import PROGRAM


def test_commands_keep_every_letter_and_digit(open_page, result, tmp_path):
    names = ["[z", "007", "null", "a  b; $(c)", "</script><b>", "tab\there's"]
    exact = {"seed": "9007199254740993", "optimizer.learning_rate": "0.0123456789012"}
    key = "model.layers.bn1.name"
    varied = [f"--vary={k}={v}" for k, v in {key: json.dumps(names), **exact}.items()]
    path = tmp_path / "it's\x15 a  sweep.h5"
    path.write_bytes(result("sweep", "--train", "--steps", 1, *varied).read_bytes())
    page = open_page(path)
    assert "</script><b>" in page.texts("#infeasible td.setting")  # No layer may be named so.
    commands = page.texts(".command")
    assert len(commands) == len(names) - 1 and all(map(str.isprintable, commands))
    for row, command in enumerate(commands):
        again = tmp_path / f"{row}.h5"
        words = command.replace("podsim", str(PROGRAM), 1)
        subprocess.run(["bash", "-c", f"{words} -o {again}"], check=True)
        with h5py.File(path) as whole, h5py.File(again) as alone:
            for each in key, *exact:
                name = f"sweep/settings/{each}"
                assert list(alone[name]) == [whole[name][row]]


def test_a_mesh_axis_may_be_called_host(open_page, result, tmp_path):
    config = tmp_path / "job.yaml"
    config.write_text("workload: {entries: [{type: compute, flops: 1e9}]}")
    page = open_page(result("predict", config, "--slice", "v5e-16", "--mesh", "host=2,order=8"))
    labels = page.texts("#placement .choices button")
    assert len(set(labels)) == len(labels)
    page.press("host", "#placement")
    assert set(page.texts("#placement .on-color")) == {"0", "1"}
