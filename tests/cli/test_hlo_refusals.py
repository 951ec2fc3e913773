"""Files that are not a module to price, and modules past the limits."""

import gzip

import pytest
from hlo_text import BIG, module

SOUND = module(f" r = {BIG} tanh(x)")
RECIPE = "xla_dump_hlo_pass_re=spmd-partitioning"
STABLEHLO = "module @jit_step attributes {} {\n  func.func public @main() {\n stablehlo.add\n"
SHARDED = SOUND.replace("main_spmd", "main").replace("(0)", "(0), sharding={devices=[4,1]<=[4]}")


def summed(groups):
    return module(f" r = {BIG} all-reduce(x), channel_id=1, use_global_device_ids=true, {groups}")


def nested_calls(depth, calls):
    """Each computation calls the one before it so many times."""
    text = "c0 {\n p = f32[] constant(0)\n}\n"
    for level in range(1, depth + 1):
        lines = "".join(f" v{i} = f32[] call(), to_apply=c{level - 1}\n" for i in range(calls))
        text += f"c{level} {{\n{lines}}}\n"
    return module(f" r = f32[] call(), to_apply=c{depth}", before=text)


CASES = {
    "StableHLO": (STABLEHLO, ":1: this is StableHLO", RECIPE),
    "proto": (b"\n\x08jit_step\x12\x04main\x1a\x80\x01\x00", ":1: this is a binary", RECIPE),
    "empty": ("", ":1: the file is empty", RECIPE),
    "unpartitioned": (SHARDED, ":4: the module is not partitioned", RECIPE),
    "annotated": (
        module(f' r = {BIG} custom-call(x), custom_call_target="Sharding"'),
        ":6: the module is not partitioned",
        RECIPE,
    ),
    "cut in a line": (SOUND[:-9], ":6: the module is truncated", "again"),
    "cut at a line": (SOUND[:-2], ":6: the module is truncated", "again"),
    "cut before the entry": (SOUND.replace("ENTRY ", ""), ":7: the module is truncated", "ENTRY"),
    "cut gzip": (gzip.compress(SOUND.encode())[:-20], "gzip data is truncated", "again"),
    "other devices": (SOUND.replace("=4", "=16"), ":1: the module is for 16", "--slice v5e-16"),
    "two modules": (SOUND + SOUND, ":8: a second module", "one module"),
    "undefined": (module(f" r = {BIG} tanh(y)"), ":6: 'y' is not", "missing"),
    "recursive": (module(" r = f32[] call(), to_apply=main_spmd"), ":6: 'main_spmd'", "above"),
    "wrong tuple": (module(f" r = ({BIG}) tuple(x, w)"), ":6: the shape of 'r'", "given 2"),
    "id too high": (summed("replica_groups={{0,4}}"), ":6: 'r' names device 4", "num_partitions"),
    "id twice": (summed("replica_groups={{0,1},{1,2}}"), ":6: 'r' names device 1", "twice"),
    "odd iota": (summed("replica_groups=[3,2]<=[4]"), ":6: in [groups", "same product"),
    "huge groups": (summed("replica_groups=[1,4]<=[99999,99999]"), ":6: groups", "limit"),
    "huge array": (module(" r = f32[9999999999,9999999999] iota()"), ":6: an array", "limit"),
    "deep tuple": (module(f" r = {'(' * 99999}"), ":6: tuples nest", "limit"),
    "deep calls": (nested_calls(60, 1), "nest more than 60", "limit"),
    "many calls": (nested_calls(50, 2), "with its calls expanded", "limit"),
}


@pytest.mark.parametrize(("content", "cause", "remedy"), CASES.values(), ids=CASES)
def test_the_message_has_the_line_and_the_way_out(podsim, content, cause, remedy):
    (podsim.folder / "m.hlo").write_bytes(content.encode() if isinstance(content, str) else content)
    message = podsim.error("predict", "m.hlo", "--slice", "v5e-4")
    assert "m.hlo" in message and cause in message and remedy in message


@pytest.mark.parametrize("case", ["StableHLO", "proto", "cut in a line"])
def test_a_txt_file_is_known_by_its_content(podsim, case):
    content, cause, _ = CASES[case]
    (podsim.folder / "m.txt").write_bytes(content.encode() if isinstance(content, str) else content)
    assert cause in podsim.error("sweep", "m.txt", "--vary", "seed=1,2")


def test_calls_may_nest_up_to_the_limit(podsim):
    (podsim.folder / "m.hlo").write_text(nested_calls(59, 1))
    assert podsim.json("predict", "m.hlo")["step_seconds"] == 0


def test_a_file_over_the_limit_is_refused_unread(podsim):
    with (podsim.folder / "m.hlo").open("wb") as file:
        file.truncate(2**30 + 1)
    assert "over 1 GiB" in podsim.error("predict", "m.hlo")


@pytest.mark.parametrize("hint", ["loops=[{name: a, trips: 1}]", "custom_calls=[a]"])
def test_settings_of_a_module_need_one(podsim, hint):
    assert "workload.hlo" in podsim.error("predict", "--set", f"workload.{hint}")


@pytest.mark.parametrize("flag", ["--policy", "--wire-type"])
def test_types_are_the_modules_own(podsim, flag):
    (podsim.folder / "m.hlo").write_text(nested_calls(1, 1))
    assert "its own types" in podsim.error("predict", "m.hlo", flag, "float32")
