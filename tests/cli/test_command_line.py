"""What all commands share: help, options, settings, errors and exit statuses."""

import re
from pathlib import Path

import pytest
from paths import CONFIGS

COLLECTIVE = ("collective", "all-reduce", "--bytes", "1MiB")


def test_every_command_has_help_with_an_example(podsim):
    listing = podsim("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = re.findall(r"^  (\w+)", listing, re.MULTILINE)
    assert "collective" in commands
    for command in commands:
        text = podsim(command, "--help").stdout
        assert text.startswith(f"Usage: podsim {command}")
        assert "--json" in text
        assert f"podsim {command}" in text.split("Examples:")[1]
        assert podsim("help", command).stdout == text


def test_version(podsim):
    assert re.fullmatch(r"podsim \d+\.\d+\.\d+\n", podsim("--version").stdout)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "give a command"),
        (("colective",), "did you mean 'collective'?"),
        (("--json", "assign"), "must come before"),
        (("assign", "--replica", "4"), "did you mean '--replicas'?"),
        (("assign", "-z"), "unknown option '-z'"),
        (("assign", "--slice"), "--slice needs a value"),
        (("assign", "--slice", "--json"), "--slice needs a value"),
        (("assign", "--json=1"), "takes no value"),
        (("assign", "a.yaml", "extra"), "unexpected 'extra'"),
        (("assign", "a.yaml", "seed=1"), "put --set before"),
        (("assign", "--set", "seed"), "KEY=VALUE"),
        (("assign", "--set", "=1"), "KEY=VALUE"),
        (("assign", "--set", "pod.slise=v3-8"), "--set: unknown key 'pod.slise'; did you mean"),
        (("assign", "--set", "pod.mesh_shape=[1,"), "not valid YAML"),
        (("assign", "--replicas", "12abc"), "--replicas (assignment.replicas): '12abc'"),
        (("assign", "--mesh-shape", "4x4x8"), "--slice"),
        (("assign", "--packer", "\x1b[2J"), r"'\x1b[2J'"),
        (("collective", "--bytes", "1"), "collective needs OP"),
        (("run", "-o", "a.h5", "-o", "b.h5"), "given twice"),
        (("op", "batch_norm", "-ia", "-ob", "--set", "epsilom=1"), "did you mean 'op.epsilon'?"),
        (("predict", "absent.yaml"), "absent.yaml"),
    ],
)
def test_bad_command_line(podsim, words, message):
    assert message in podsim.error(*words)


def test_later_words_override_earlier_ones_and_the_file(podsim):
    def seconds(*words):
        return podsim.json("predict", CONFIGS / "example.yaml", *words)["step_seconds"]

    larger = seconds("--slice", "v3-32")
    assert larger != seconds()
    assert seconds("--slice", "v2-8", "--set", "pod.slice=V3-32") == larger
    assert seconds("--set", "pod={slice: v2-8}", "--slice=v3-32") == larger


def test_a_flag_that_repeats_makes_a_list(podsim):
    common = ("assign", "--slice", "v3-8", "--replicas", 6)
    by_flags = podsim.json(*common, "--missing-core", "0,0,0,0", "--missing-core", "1,0,0,1")
    assert by_flags == podsim.json(*common, "--set", "pod.missing_cores=[[0,0,0,0], [1,0,0,1]]")
    assert [[1, 0, 0, 1]] not in by_flags["core_assignment"]


def test_a_switch_can_be_turned_off(podsim):
    common = ("collective", "all-to-all", "--bytes", "1MiB", "--slice", "v4:4x4x8")
    assert podsim.json(*common, "--twisted") != podsim.json(*common)
    assert podsim.json(*common, "--twisted", "--twisted=false") == podsim.json(*common)


def test_a_later_refusal_names_the_line_of_its_setting(podsim, tmp_path):
    text = (CONFIGS / "example.yaml").read_text()
    text += "pod: {slice: v3-8}\nassignment:\n  replicas: 9\n"
    (tmp_path / "é a.yaml").write_text(text)
    line = len(text.splitlines())
    assert f"é a.yaml:{line}: assignment.replicas: " in podsim.error("predict", "é a.yaml")


def test_under_mpirun_one_rank_speaks(podsim, tmp_path):
    assert podsim.json(*COLLECTIVE, ranks=3) == podsim.json(*COLLECTIVE)
    (tmp_path / "bad.yaml").write_text("steps: 1.5\n")
    assert "bad.yaml:1: steps" in podsim.error("run", "bad.yaml", ranks=3)


def test_a_failed_write_is_noticed(podsim):
    with Path("/dev/full").open("w") as full:
        assert "cannot write to standard output" in podsim.error(*COLLECTIVE, stdout=full, status=1)
