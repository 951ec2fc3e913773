"""What small modules cost, against closed forms, on a chip that loses nothing to overheads."""

import pytest
from hlo_text import BIG, BIG_BYTES, CONTRACT, DOT_FLOPS, EVERYONE, dot, loop, module, scheduled
from prices import IDEAL_KERNELS, chip_flags

PEAK, HBM, HOST = 1e14, 1e12, 1e10
IDEAL = {"peak_flops": PEAK, "hbm_bandwidth": HBM, "host_bandwidth": HOST} | IDEAL_KERNELS
IDEAL |= {"gather_overhead": 0, "collective_overlap": 1}
DOT, PASS = DOT_FLOPS / PEAK, BIG_BYTES / HBM
LAYOUT_COPIES = 0.27  # As in sim/hlo/lower/traffic.c.
SUM = f"all-reduce(w), {EVERYONE}"
SHARD = "bf16[1024,4096]"
KERNEL = f'ROOT k = {BIG} custom-call(x), custom_call_target="attention"'


def near(seconds):
    """The scalars of a module add a few bytes."""
    return pytest.approx(seconds, rel=1e-4)


@pytest.fixture
def predict(podsim):
    def price(text, *flags, **chip):
        (podsim.folder / "m.hlo").write_text(text)
        return podsim.json(
            "predict", "m.hlo", "--slice", "v5e-4", *chip_flags(IDEAL | chip), *flags
        )

    return price


def chain(count):
    return "".join(f" t{i + 1} = {BIG} tanh({f't{i}' if i else 'x'})\n" for i in range(count))


FUSED = f"""f {{
  p = bf16[8,4096,4096] parameter(0)
  u = {BIG} parameter(1)
  i = s32[] constant(0)
  s = bf16[1,4096,4096] dynamic-slice(p, i, i, i), dynamic_slice_sizes={{1,4096,4096}}
  b = bf16[1,4096,4096] bitcast(u)
  a = bf16[1,4096,4096] add(s, b)
  ROOT d = bf16[8,4096,4096] dynamic-update-slice(p, a, i, i, i)
}}"""
SOFTMAX = f""" z = bf16[] constant(0)
 m = bf16[4096] reduce(x, z), dimensions={{1}}
 mb = {BIG} broadcast(m), dimensions={{0}}
 d = {BIG} subtract(x, mb)
 e = {BIG} exponential(d)
 s = bf16[4096] reduce(e, z), dimensions={{1}}
 sb = {BIG} broadcast(s), dimensions={{0}}
 ROOT r = {BIG} divide(e, sb)"""
PASSES = {
    "a chain is one kernel": (module(chain(20)), 2),
    "a scheduled chain is not fused again": (scheduled(chain(5)), 10),
    "two chains that meet": (module(f"{chain(2)} n = {BIG} negate(w)\n r = {BIG} add(t2, n)"), 3),
    "two outputs share their reads": (module(f"{chain(2)} r = ({BIG}, {BIG}) tuple(t1, t2)"), 3),
    "a wide value inside is never stored": (
        module(
            f" c = f32[4096,4096] convert(x)\n t = f32[4096,4096] tanh(c)\n r = {BIG} convert(t)"
        ),
        2,
    ),
    "a reduction is needed whole": (module(SOFTMAX), 5 + 4 / 4096),
    "a mask is made again, not stored": (
        module(f""" i = s32[4096,4096] iota(), iota_dimension=0
 j = s32[4096,4096] iota(), iota_dimension=1
 m = pred[4096,4096] compare(i, j), direction=GE
 a = {BIG} select(m, x, x)
 s = {BIG} novel(a)
 r = {BIG} select(m, s, s)"""),
        6,
    ),
    "a transpose alone": (module(f" r = {BIG} transpose(x), dimensions={{1,0}}"), 2),
    "a slice reads what it takes": (module(f" r = {SHARD} slice(x), slice={{[0:1024]}}"), 0.5),
    "so does a gather": (
        module(f" i = s32[1024] iota(), iota_dimension=0\n r = {SHARD} gather(x, i)"),
        0.5,
    ),
    "a fused update leaves the rest of its array": (
        scheduled(
            " p = bf16[8,4096,4096] parameter(2)\n"
            " r = bf16[8,4096,4096] fusion(p, x), kind=kLoop, calls=f",
            before=FUSED,
        ),
        3,
    ),
    "memory on the chip is free": (scheduled(f" r = {BIG}{{1,0:S(1)}} tanh(x)"), 1),
    "tiles pad": (scheduled(" r = bf16[1,16777216]{1,0:T(8,128)(2,1)} reshape(x)"), 9),
    "an unknown opcode still moves its arrays": (module(f" r = {BIG} novel(x, w)"), 3),
}


@pytest.mark.parametrize(("text", "passes"), PASSES.values(), ids=PASSES)
def test_hbm_traffic(predict, text, passes):
    assert predict(text)["step_seconds"] == near(passes * PASS)


def test_what_feeds_a_product_is_stored_and_laid_out_for_it(predict):
    text = module(chain(3) + dot("d", "t3", "w"))
    assert predict(text)["step_seconds"] == near(DOT + 2 * PASS * (1 + LAYOUT_COPIES))


def test_a_product_takes_in_what_follows_it(predict):
    text = module(dot("d", "x", "w") + f" a = {BIG} add(d, x)\n r = {BIG} tanh(a)")
    assert predict(text)["step_seconds"] == near(DOT)


@pytest.mark.parametrize(
    ("dtype", "precision", "passes"),
    [("f32", "default", 1), ("f32", "high", 3), ("f32", "highest", 6), ("s8", "default", 0.5)],
)
def test_types_set_the_rate(predict, dtype, precision, passes):
    text = module(dot("d", "x", "w") + f", operand_precision={{{precision},{precision}}}")
    assert predict(text.replace("bf16", dtype))["step_seconds"] == near(passes * DOT)


@pytest.mark.parametrize(("dtype", "passes"), [("c64", 1), ("c128", 28)])
def test_a_complex_dot_takes_four_real_ones(predict, dtype, passes):
    answer = predict(module(dot("d", "x", "w")).replace("bf16", dtype))
    assert answer["matmul_flops"] == DOT_FLOPS
    assert answer["step_seconds"] == near(4 * passes * DOT)


def test_a_ragged_dot_counts_each_row_once(predict):
    entry = f""" e = bf16[8,4096,4096] parameter(2)
 n = s32[8] parameter(3)
 r = {BIG} ragged-dot(x, e, n), lhs_contracting_dims={{1}}, rhs_group_dims={{0}}"""
    assert predict(module(entry))["matmul_flops"] == DOT_FLOPS


def test_order_and_overlap(predict):
    wire = predict(module(f" s = {BIG} {SUM}"))["step_seconds"]
    start = f" s = {BIG} {SUM.replace('(', '-start(', 1)}\n"
    done, product = f" e = {BIG} all-reduce-done(s)\n", dot("d", "x", "x")
    both = f" s = {BIG} {SUM}\n{product} r = ({BIG}, {BIG}) tuple(s, d)"
    assert wire < DOT
    for text, seconds in [
        (scheduled(both), wire + DOT),
        (scheduled(start + product + done), DOT),
        (scheduled(start + done + product), wire + DOT),
        (scheduled(product + start + done), wire + DOT),
        (module(both), DOT),
        (module(f" s = {BIG} {SUM}\n" + dot("d", "x", "s")), wire + DOT),
    ]:
        assert predict(text)["step_seconds"] == near(seconds)
    stalled = predict(module(both), collective_overlap=0.25)
    assert stalled["compute_seconds"] == near(DOT)
    assert stalled["communication_seconds"] == near(0.75 * wire)
    assert stalled["collectives"][0]["exposed_seconds"] == near(0.75 * wire)


def test_only_a_loops_weights_and_gradients_are_pipelined(predict):
    def exposed(body, **counter):
        return predict(loop(body, **counter))["communication_seconds"]

    weights = f"g = {BIG} all-reduce(v), {EVERYONE}\n" + dot("next", "y", "g")
    gradients = dot("next", "y", "v") + f" g = {BIG} all-reduce(next), {EVERYONE}\n"
    carried = dot("d", "y", "v") + f" next = {BIG} all-reduce(d), {EVERYONE}"
    wire = predict(module(f" s = {BIG} {SUM}"))["step_seconds"]
    assert exposed(weights) == exposed(gradients + f" sum = {BIG} add(old, g)") == 0
    assert exposed(carried) == near(8 * wire)
    assert exposed(weights, limit=3) == near(3 * wire)
    assert exposed(weights, limit=4) == 0


def test_gathered_weights_are_copied_as_often_as_the_chip_says(predict):
    text = module(
        f" s = {SHARD} parameter(2)\n g = {BIG} all-gather(s), {EVERYONE}\n" + dot("d", "x", "g")
    )
    assert predict(text, weight_passes=3)["compute_seconds"] == near(DOT + 3 * PASS)


def test_a_chain_of_fusions_counts_once(predict):
    gather = f'g = {BIG} all-gather(p), {EVERYONE}, frontend_attributes={{chain_id="7"}}'
    bodies = {
        "start": f'r = {BIG} custom-call(g), custom_call_target="AsyncCollectiveStart"',
        "middle": f"q = {BIG} parameter(1)\n r = {BIG} dot(q, q), {CONTRACT}",
        "done": f'r = {BIG} custom-call(g), custom_call_target="AsyncCollectiveDone"',
    }
    before = "".join(
        f"{name} {{\n p = {SHARD} parameter(0)\n {gather}\n {body}\n}}\n"
        for name, body in bodies.items()
    )
    calls = "".join(f" {name}.1 = {BIG} fusion(s, x), calls={name}\n" for name in bodies)
    document = predict(scheduled(f" s = {SHARD} parameter(2)\n{calls}", before=before))
    assert [row["bytes"] for row in document["collectives"]] == [BIG_BYTES]
    assert document["step_seconds"] == near(DOT) and not document["hlo"]["custom_calls"]


@pytest.mark.parametrize(
    ("rest", "ops"),
    [
        (f" r = {SHARD} dynamic-slice(s, i, i)", ["reduce-scatter"]),
        (f" c = {BIG} copy(s)\n r = {SHARD} dynamic-slice(c, i, i)", ["reduce-scatter"]),
        (" r = bf16[2048,4096] dynamic-slice(s, i, i)", ["all-reduce"]),
        (f" d = {SHARD} dynamic-slice(s, i, i)\n r = ({BIG}, {SHARD}) tuple(s, d)", ["all-reduce"]),
    ],
)
def test_a_reduce_scatter_hides_only_behind_one_share(predict, rest, ops):
    text = module(f" i = s32[] constant(0)\n s = {BIG} {SUM}\n{rest}")
    assert [row["op"] for row in predict(text)["collectives"]] == ops


@pytest.mark.parametrize(
    ("instruction", "rows"),
    [
        (
            "all-reduce(x), channel_id=1, replica_groups={{0,1,2},{3}}, use_global_device_ids=true",
            [3],
        ),
        ("all-reduce(x), channel_id=1, replica_groups={}", [4]),
        ("all-reduce(x), replica_groups={}", []),
        ("collective-broadcast(x), channel_id=1, replica_groups={{2,0}}", [2]),
        ("ragged-all-to-all(x, w, w), channel_id=1, replica_groups={}", [4]),
        ("collective-permute(x), channel_id=1, source_target_pairs={{0,0},{1,3}}", [2]),
        ("collective-permute(x), channel_id=1, source_target_pairs={{0,0}}", []),
    ],
)
def test_other_collectives(predict, instruction, rows):
    found = predict(module(f" r = {BIG} {instruction}"))["collectives"]
    assert [(row["group_size"], row["bytes"]) for row in found] == [(n, BIG_BYTES) for n in rows]


def test_copies_to_the_host_take_its_link(predict):
    on_host = f"{BIG}{{1,0:S(5)}}"
    text = scheduled(f" s = ({on_host}, {BIG}, u32[]) copy-start(x)\n r = {on_host} copy-done(s)")
    offloaded = module(f' r = {BIG} custom-call(x), custom_call_target="MoveToHost"')
    for document in (predict(each, launch_overhead=0) for each in (text, offloaded)):
        assert document["step_seconds"] == near(BIG_BYTES / HOST)
        assert document["memory"]["total"] == 2 * BIG_BYTES


def test_transfers_between_slices(predict):
    mark = 'is_host_transfer=true, frontend_attributes={_xla_megascale_transfer_type="ALL_REDUCE"}'
    text = scheduled(f""" t = token[] after-all()
 s = ({BIG}, u32[], token[]) send(x, t), channel_id=2, {mark}
 r = ({BIG}, u32[], token[]) recv(t), channel_id=3, {mark}
 sent = token[] send-done(s), channel_id=2
 got = ({BIG}, token[]) recv-done(r), channel_id=3""")
    (row,) = predict(text, "--slices", 3)["collectives"]
    assert (row["op"], row["groups"], row["group_size"]) == ("all-reduce", 4, 3)
    alone = predict(text)
    assert alone["is_lower_bound"] and "--slices" in alone["evidence"] and alone["step_seconds"] > 0


@pytest.mark.parametrize(
    ("counter", "trips"),
    [
        ({"start": 2, "step": "add(three, i)", "limit": 12}, 4),
        ({"start": 9}, 0),
        ({"test": "compare(i, limit), direction=LE"}, 9),
        ({"test": "compare(limit, i), direction=GT"}, 8),
        ({"test": "compare(i, limit), direction=NE"}, 8),
        ({"start": 20, "step": "subtract(i, three)", "test": "compare(i, limit), direction=GE"}, 5),
        ({"limit": 10**9}, 10**9),
        ({"step": "multiply(i, three)"}, None),
        ({"step": "subtract(i, one)"}, None),
        ({"step": "add(i, three)", "test": "compare(i, limit), direction=NE"}, None),
    ],
)
def test_trip_counts(predict, counter, trips):
    document = predict(loop(dot("next", "y", "v"), **counter))
    assert document["hlo"]["loops"][0]["trips"] == trips
    assert document["matmul_flops"] == (1 if trips is None else trips) * DOT_FLOPS
    assert document["step_seconds"] == near((1 if trips is None else trips) * DOT)
    assert document["is_lower_bound"] == (trips is None)


def test_an_unknown_loop_is_listed_until_it_is_given(podsim, predict):
    text = loop(dot("next", "y", "v"), step="multiply(i, three)")
    assert "unknown length: layers" in predict(text, "-o", "out.h5")["evidence"]
    for words in (["predict", "m.hlo"], ["inspect", "out.h5"]):
        assert "at least" in podsim(*words).stdout
    swept = podsim("sweep", "m.hlo", "--vary", "slice=v5e-4,v6e-4").stdout
    assert swept.count("a lower bound") == 2 and "examples" not in swept
    advice = podsim("predict", "m.hlo").stdout.split("--set '")[1].split("'")[0]
    given = predict(text, "--set", advice.replace("N", "5"))
    assert given["step_seconds"] == near(5 * DOT) and not given["is_lower_bound"]
    assert "'layer'" in podsim.error(
        "predict", "m.hlo", "--set", advice.replace("layers, trips: N", "layer, trips: 1")
    )


def test_a_custom_call_is_listed_until_it_has_a_cost(podsim, predict):
    def given(cost):
        return predict(module(KERNEL), "--set", f"workload.custom_calls=[{{name: 'att*', {cost}}}]")

    bare = predict(module(KERNEL))
    assert bare["is_lower_bound"] and "unpriced: attention" in bare["evidence"]
    assert bare["step_seconds"] == near(2 * PASS)
    assert "1 x attention" in podsim("predict", "m.hlo").stdout
    for cost, seconds in [("flops: 1e12", 0.01), ("bytes: 1GB", 0.001), ("duration: 3ms", 0.003)]:
        document = given(cost)
        assert document["step_seconds"] == near(seconds) and not document["is_lower_bound"]
    assert "'k2'" in podsim.error("predict", "m.hlo", "--set", "workload.custom_calls=[k2]")


@pytest.mark.parametrize("quoted", [False, True])
def test_a_kernels_own_estimate_is_used_and_named(predict, quoted):
    config = (
        '{"custom_call_config": {"cost_estimate": {"bytes_accessed": 9, "flops": "1000000000000"}}}'
    )
    config = '"' + config.replace('"', '\\"') + '"' if quoted else config
    document = predict(module(f"{KERNEL}, backend_config={config}"))
    assert document["step_seconds"] == near(0.01) and "estimated: attention" in document["evidence"]


def test_a_small_custom_call_makes_no_lower_bound(predict):
    small = ' c = f32[8,8] constant({...})\n k = f32[8,8] custom-call(c), custom_call_target="Qr"\n'
    document = predict(module(small + dot("d", "x", "w")))
    assert "unpriced: Qr" in document["evidence"] and not document["is_lower_bound"]


DOTS = dot("a", "x", "w") + dot("b", "a", "w") + dot("c", "b", "w")
ARRAYS = {
    "each dies at its last use": (module(DOTS + dot("d", "c", "w")), 4),
    "one that is kept": (module(DOTS + dot("d", "c", "a")), 5),
    "a new output": (module(dot("a", "x", "w")), 3),
    "a donated one": (module(dot("a", "x", "w"), header=", input_output_alias={ {}: (0, {}) }"), 2),
    "an element-wise kernel overwrites its input": (
        module(f" a = {BIG} novel(x)\n b = {BIG} tanh(a)"),
        3,
    ),
    "fused values take none": (module(chain(9)), 3),
    "a loop's, whatever its count": (loop(dot("d", "y", "v") + dot("next", "d", "v"), limit=99), 5),
}


@pytest.mark.parametrize(("text", "arrays"), ARRAYS.values(), ids=ARRAYS)
def test_hbm_is_the_peak_of_what_is_live(predict, text, arrays):
    assert predict(text)["memory"]["total"] == near(arrays * BIG_BYTES)


def test_a_sweep_and_its_kept_results_hold_their_modules(podsim):
    for name, limit in ("a.hlo", 3), ("b.hlo", 5):
        (podsim.folder / name).write_text(loop(dot("next", "y", "v"), limit=limit))
    varied = ["--vary", "workload.hlo=a.hlo,b.hlo", "--keep", "kept"]
    kept = podsim.json("sweep", "a.hlo", *varied)["rows"]
    rows = podsim.json("sweep", "b.hlo", "--vary", "slice=v5e-4,v6e-4", "-o", "out.h5")["rows"]
    for name in "a.hlo", "b.hlo":
        (podsim.folder / name).unlink()
    assert kept[0]["step_seconds"] < kept[1]["step_seconds"]
    for row in kept:
        assert podsim.json("predict", row["result"])["step_seconds"] == row["step_seconds"]
    assert podsim.json("sweep", "--resume", "-o", "out.h5", ranks=2)["rows"] == rows
    for row in rows:
        again = podsim.json("predict", "out.h5", "--slice", row["settings"]["pod.slice"])
        assert again["step_seconds"] == row["step_seconds"]
