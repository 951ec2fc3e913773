"""The transformer front end, against sums worked out by hand."""

import csv
import itertools
import json
import math
import random

import h5py
import pytest
from conftest import RUNS_SLOW_TESTS
from paths import CONFIGS, DATA

# No overheads, no overlap, and no time for HBM.
IDEAL_CHIP = {"peak_flops": 1e12, "hbm_bandwidth": 1e30, "hbm_bytes": 1e15, "mxu_side": 1}
IDEAL_CHIP |= {f"{part}_efficiency": 1 for part in ("mxu", "ragged", "attention")}
IDEAL_CHIP |= dict.fromkeys(
    ("kernel_overhead", "gather_overhead", "softmax_passes", "collective_overlap", "slice_lag"), 0
)
LAYERS, D, HEADS, KV_HEADS, HEAD, MLP, VOCAB, SEQ, BATCH = 8, 512, 8, 4, 64, 2048, 1024, 256, 64
MODEL: dict[str, object] = {"layers": LAYERS, "d_model": D, "heads": HEADS, "kv_heads": KV_HEADS}
MODEL |= {"mlp_dim": MLP}
MODEL |= {"vocab": VOCAB, "seq_len": SEQ, "microbatches": 1, "attention": "dot_product"}
TOKENS, CORES = BATCH * SEQ, 16
QKV, OUT, MLP_IN, MLP_OUT = D * (HEADS + 2 * KV_HEADS) * HEAD, D * D, 2 * D * MLP, D * MLP
LAYER = QKV + OUT + MLP_IN + MLP_OUT
SCORES = 2 * HEADS * HEAD * SEQ  # As many multiply-adds for a token as so many weights take.
PARAMETERS = LAYERS * LAYER + 2 * VOCAB * D
EXPERTS = {"experts": 16, "experts_per_token": 2}


def write(podsim, mesh, chip=(), batch=BATCH, **model):
    config = {
        "pod": {"slice": "v5e-16"},
        "chip": IDEAL_CHIP | dict(chip),
        "mesh": {"axes": mesh},
        "data": {"global_batch": batch},
        "workload": {"transformer": MODEL | model},
    }
    (podsim.folder / "a.json").write_text(json.dumps(config))
    return "a.json"


def moved(answer, op, over):
    """The bytes of one core's buffers in a step."""
    own = [c for c in answer["collectives"] if c["op"] == op and c["over"] == f"over {over}"]
    return sum(c["bytes"] * c["repeat"] for c in own)


@pytest.mark.parametrize(
    ("model", "again"),
    [
        ({"remat": "none"}, 0),
        ({"remat": "dots"}, SCORES),
        ({"remat": "save_attention"}, MLP_IN),
        ({"remat": "full"}, QKV + SCORES + OUT + MLP_IN),
        ({"remat": "full", "stack": "pytorch_xla"}, LAYER + SCORES),
        ({"saved": ["context"], "offloaded": ["q", "k", "v", "mlp_in"]}, OUT),
    ],
)
def test_compute_is_three_passes_and_what_is_recomputed(podsim, model, again):
    answer = podsim.json("predict", write(podsim, {"fsdp": 16}, **model))
    weights = 3 * (LAYERS * (LAYER + SCORES) + VOCAB * D) + LAYERS * again
    assert answer["compute_seconds"] == pytest.approx(2 * weights * TOKENS / CORES / 1e12)
    useful = 6 * TOKENS * (LAYERS * (LAYER + SCORES / 2) + VOCAB * D)
    assert (answer["parameters"], answer["model_flops"]) == (PARAMETERS, useful)
    assert answer["mfu"] == pytest.approx(useful / CORES / 1e12 / answer["step_seconds"])
    assert answer["utilization"] == pytest.approx(answer["mfu"])
    assert answer["tokens_per_second"] == pytest.approx(TOKENS / answer["step_seconds"])


def test_int8_speeds_up_the_layers_products_alone(podsim):
    plain, quantized = (
        podsim.json("predict", write(podsim, {"fsdp": 16}, remat="none", matmul_type=kind))
        for kind in ("bfloat16", "int8")
    )
    gain = plain["compute_seconds"] - quantized["compute_seconds"]
    assert gain == pytest.approx(3 * LAYERS * LAYER * TOKENS / CORES / 1e12)
    assert quantized["types"] == {"matmul": "int8", "activations": "bfloat16", "weights": "float32"}


@pytest.mark.parametrize("overlap", [0, 0.25, 1])
def test_each_axis_moves_what_it_must(podsim, overlap):
    mesh = {"data": 2, "fsdp": 2, "context": 2, "tensor": 2}
    answer = podsim.json(
        "predict", write(podsim, mesh, {"collective_overlap": overlap}, remat="none")
    )
    weights = 2 * PARAMETERS / 2
    assert moved(answer, "all-gather", "fsdp,context") == weights + 2 * LAYERS * LAYER / 2
    assert moved(answer, "reduce-scatter", "fsdp,context") == weights
    assert moved(answer, "all-reduce", "data") == weights / 4
    residual = 2 * TOKENS / 8 * D
    assert moved(answer, "all-gather", "tensor") == (6 * LAYERS + 2) * residual
    assert moved(answer, "reduce-scatter", "tensor") == (4 * LAYERS + 2) * residual
    keys_and_values = 2 * TOKENS / 4 * 2 * KV_HEADS / 2 * HEAD
    assert moved(answer, "all-gather", "context") == 2 * LAYERS * keys_and_values
    assert moved(answer, "reduce-scatter", "context") == LAYERS * keys_and_values


@pytest.mark.parametrize("capacity", [{}, {"capacity_factor": 1.5}])
def test_experts_get_their_tokens_and_keep_their_weights(podsim, capacity):
    answer = podsim.json(
        "predict", write(podsim, {"expert": 16}, remat="full", **EXPERTS, **capacity)
    )
    rows = 2 * TOKENS / CORES * capacity.get("capacity_factor", 1)
    assert moved(answer, "all-to-all", "expert") == 6 * LAYERS * rows * 2 * D
    dense = LAYERS * (QKV + OUT + 16 * D) + 2 * VOCAB * D
    assert moved(answer, "reduce-scatter", "expert") == 2 * dense
    assert answer["parameters"] == dense + LAYERS * 16 * (MLP_IN + MLP_OUT)


def test_overlap_hides_its_share_of_the_layers_traffic(podsim):
    def exposed(overlap):
        chip = {"collective_overlap": overlap, "hop_latency": 0, "launch_overhead": 0}
        config = write(podsim, {"fsdp": 16}, chip, remat="none", vocab=1)
        return podsim.json("predict", config)["communication_seconds"]

    # The embedding and the logits, of one word, are outside the layers.
    assert exposed(0.75) == pytest.approx(exposed(0) / 4, rel=1e-3)


@pytest.mark.parametrize(("stages", "microbatches"), [(2, 8), (4, 1), (4, 16), (8, 4)])
def test_a_pipeline_has_its_bubble(podsim, stages, microbatches):
    free_links = {"link_bandwidth": 1e30, "hop_latency": 0, "launch_overhead": 0}
    mesh = {"stage": stages, "data": -1}
    config = write(podsim, mesh, free_links, remat="none", vocab=1, microbatches=microbatches)
    answer = podsim.json("predict", config)
    stretch = (microbatches + stages - 1) / microbatches
    # The logits, of one word, are outside the pipeline.
    assert answer["step_seconds"] == pytest.approx(answer["compute_seconds"] * stretch, rel=1e-3)


@pytest.mark.parametrize(("link_bandwidth", "best"), [(1e30, 64), (2e8, 4)])
def test_a_pipeline_takes_the_microbatches_that_pay(podsim, link_bandwidth, best):
    """Each shrinks the bubble, and gathers the weights again."""

    def predict(microbatches):
        mesh, chip = {"stage": 4, "fsdp": 4}, {"link_bandwidth": link_bandwidth}
        return podsim.json("predict", write(podsim, mesh, chip, 256, microbatches=microbatches))

    chosen = predict(None)
    assert chosen["microbatches"] == best
    assert chosen["step_seconds"] == min(predict(n)["step_seconds"] for n in (best // 2, best, 16))
    assert "cannot keep" not in str(chosen)


def test_a_slow_first_stage_alternates_and_so_never_idles(podsim):
    free_links = {"link_bandwidth": 1e30, "hop_latency": 0, "launch_overhead": 0}
    mesh = {"stage": 4, "data": -1}
    config = write(podsim, mesh, free_links, 256, remat="none", vocab=1, microbatches=32)
    answer = podsim.json("predict", config, "--slow-core", "0,0,0,0=0.25")
    assert answer["step_seconds"] == pytest.approx(4 * answer["compute_seconds"], rel=1e-3)


def test_the_microbatches_chosen_can_be_asked_for_and_no_entry_adds_more_than_it_takes(podsim):
    words = ["predict", "llama3-8b", "--slice", "v5p-256", "--mesh", "stage=4,fsdp=16,tensor=2"]
    answer = podsim.json(*words, "--set", "data.global_batch=250")
    assert answer["microbatches"] * 16 > 250
    again = podsim.json(*words, "--set", "data.global_batch=250", "--microbatches", 16)
    assert again["step_seconds"] == answer["step_seconds"]
    assert all(e["exposed_seconds"] <= e["seconds"] * (1 + 1e-9) for e in answer["timeline"])


def test_a_starved_pipeline_names_the_batch_that_would_fill_it(podsim):
    def summary(batch, microbatches=None):
        config = write(podsim, {"stage": 4, "fsdp": 4}, batch=batch, microbatches=microbatches)
        return podsim("predict", config).stdout

    advice = "2 microbatches cannot keep 4 stages busy; try 16"
    assert f"{advice}, which need data.global_batch=64," in summary(8)
    assert f"{advice}\n" in summary(64, 2)
    assert "cannot keep" not in summary(64)


def test_the_entries_add_up_to_a_pipeline_with_a_slow_core(podsim):
    words = ["predict", "llama3-8b", "--slice", "v5p-64", "--mesh", "stage=4,fsdp=8"]
    answer = podsim.json(*words, "--slow-core", "0,0,0,0=0.5")
    leaves = [entry for entry in answer["timeline"] if entry["kind"] not in ("block", "pipeline")]
    outermost = [entry for entry in answer["timeline"] if "block" not in entry]
    for entries in (leaves, outermost):
        total = sum(entry["exposed_seconds"] + entry["waiting_seconds"] for entry in entries)
        assert total == pytest.approx(answer["step_seconds"])
    assert {entry["stage"] for entry in leaves if entry["waiting_seconds"]} == {0}


@pytest.mark.parametrize(("optimizer", "slots"), [("adam", 2), ("momentum", 1), ("adafactor", 0)])
@pytest.mark.parametrize(("weight_type", "size"), [("float32", 4), ("bfloat16", 2)])
def test_state_fills_hbm(podsim, optimizer, slots, weight_type, size):
    model = {"optimizer": optimizer, "weight_type": weight_type, "microbatches": 2}
    memory = podsim.json("predict", write(podsim, {"data": 16}, **model))["memory"]
    assert memory["variables"] == memory["gradients"] == size * PARAMETERS
    assert memory["optimizer"] == slots * size * PARAMETERS


def test_offloading_trades_hbm_for_the_host_link(podsim):
    kept, offloaded = (
        podsim.json("predict", write(podsim, {"fsdp": 16}, {"host_bandwidth": 1e6}, remat=remat))
        for remat in ("full", "offload_input")
    )
    one_input = 2 * TOKENS / CORES * D
    assert kept["memory"]["total"] - offloaded["memory"]["total"] == (LAYERS - 1) * one_input
    # The host link is so slow that all else takes under 1% of the step.
    assert offloaded["step_seconds"] == pytest.approx(2 * LAYERS * one_input / 1e6, rel=0.01)


def test_less_hbm_brings_more_remat_and_then_microbatches(podsim):
    def choose(hbm, host=1e12, **model):
        chip = {"hbm_bytes": hbm, "host_bandwidth": host}
        answer = podsim.json("predict", write(podsim, {"fsdp": 16}, chip, **model))
        return answer["memory"]["total"], answer["remat"], answer["microbatches"]

    for policy in ("none", "save_attention", "full", "offload_qkv"):
        needed = choose(1e15, remat=policy)[0]
        assert choose(needed, microbatches=None) == (needed, policy, 1)
    assert choose(needed, host=1e6)[1] == "offload_input"
    assert choose(needed - 1, microbatches=None)[2] == 2


def test_any_job_does_its_model_flops(podsim):
    """The nodes' FLOPs, summed by the scheduler, are the closed form's on any mesh."""
    draw = random.Random(1)
    for _ in range(400 if RUNS_SLOW_TESTS else 30):
        model = {
            "attention": draw.choice(["splash", "flash", "flash_unmasked", "dot_product"]),
            "remat": draw.choice(["auto", "dots", "save_qkv", "full", "offload_qkv"]),
            "microbatches": draw.choice([1, 2, 4]),
            "gated": draw.random() < 0.5,
            "tied": draw.random() < 0.5,
            "window": draw.choice([0, 32, 1000]),
            "window_layers": draw.randrange(LAYERS + 1),
            "kv_heads": 8,
        }
        axes = ["data", "fsdp", "context"]
        if draw.random() < 0.5:
            axes.append("expert")
            model |= EXPERTS | {
                "moe_layers": draw.randint(1, LAYERS),
                "shared_experts": draw.randrange(3),
            }
            model["kv_lora_rank"] = draw.choice([0, 128])
        else:
            axes.append("tensor")
        picks = ["fsdp", *draw.choices(axes, k=3)]
        mesh = {axis: 2 ** picks.count(axis) for axis in draw.sample(axes, len(axes))}
        chip = {"collective_overlap": draw.random()}
        answer = podsim.json("predict", write(podsim, mesh, chip, **model))
        assert answer["utilization"] == pytest.approx(answer["mfu"]), (mesh, model)


@pytest.mark.parametrize("path", sorted((CONFIGS / "models").iterdir()), ids=lambda path: path.stem)
def test_a_preset_is_its_model_and_fits(podsim, path):
    with (DATA / "steps.csv").open() as file:
        row = next(row for row in csv.DictReader(file) if row["model"] == path.stem)
    answer = podsim.json("predict", path.stem)
    assert answer["parameters"] == int(row["params"])
    assert answer["memory"]["fits"]
    assert 0.1 < answer["mfu"] < 0.8


def test_many_small_experts_get_an_axis_of_their_own(podsim):
    words = ["predict", "deepseek3-671b", "--slice", "v5p-2048"]
    chosen, plain = podsim.json(*words), podsim.json(*words, "--mesh", "fsdp=-1")
    assert chosen["global_batch"] == plain["global_batch"]
    assert chosen["step_seconds"] < plain["step_seconds"] / 2


def test_a_prime_number_of_sequences_is_padded_to_a_few_microbatches(podsim):
    config = write(podsim, {"stage": 2, "fsdp": 8}, batch=8 * 683, microbatches=None)
    answer = podsim.json("predict", config)
    padded = 8 * math.ceil(683 / answer["microbatches"]) * answer["microbatches"]
    assert answer["microbatches"] < 683 / 2 and padded <= 8 * 683 * (1 + 1 / 32)
    assert f"from 5,464 to {padded:,}" in answer["padded"]


def test_a_lost_chip_barely_moves_the_default_batch(podsim):
    answer = podsim.json("predict", "llama3-70b", "--slice", "v5p-512", "--failed-chip", "1,1,0")
    assert answer["global_batch"] == 2 * 255


@pytest.mark.parametrize(
    ("flags", "most_slowdown"),
    [
        ("--slice v5p-16384", 1.2),
        ("--slice v6e-256 --slices 16", 1.2),
        ("--slice v5p-256 --set data.global_batch=64", 2.2),  # 63 shards take two turns.
        ("--slice v5p-16 --set data.global_batch=1", 2.2),  # The tensor axis no longer fits.
    ],
)
def test_a_lost_chip_is_priced_against_the_healthy_pods_own_mesh(podsim, flags, most_slowdown):
    words = ["predict", "llama3-70b", *flags.split()]
    healthy, faulty = podsim.json(*words), podsim.json(*words, "--failed-chip", "1,1,0")
    assert faulty["fault_cost"]["healthy_seconds"] == healthy["step_seconds"]
    assert 1 < healthy["tokens_per_second"] / faulty["tokens_per_second"] < most_slowdown


def test_true_may_be_spelt_as_for_any_setting(podsim):
    answer = podsim.json("predict", write(podsim, {"fsdp": 16}, tied="Yes"))
    assert answer["parameters"] == PARAMETERS - VOCAB * D


def test_a_sweep_blames_the_traffic_that_a_mesh_adds(podsim):
    meshes = "mesh=fsdp=256;fsdp=128,context=2"
    rows = podsim.json("sweep", "llama3-70b", "--slice", "v6e-256", "--vary", meshes)["rows"]
    assert rows[1]["reason"].startswith("communication over context takes")
    meshes = "mesh=fsdp=8,expert=8;fsdp=4,context=2,expert=8"
    words = ["sweep", "mixtral-8x7b", "--slice", "v5p-128", "--remat", "none", "--vary", meshes]
    assert podsim.json(*words)["rows"][1]["reason"].startswith("communication over context takes")


def test_twice_the_tokens_cost_twice_as_much(podsim):
    rows = podsim.json("sweep", "llama3-8b", "--vary", "tokens=1T,2T", "--rank", "cost")["rows"]
    assert rows[1]["reason"].startswith("costs 2 times as much, and takes 2 times as long")


def test_a_preset_gives_what_is_left_out(podsim):
    (podsim.folder / "a.yaml").write_text("workload: {transformer: {preset: llama3-8b, layers: 1}}")
    answer = podsim.json("predict", "a.yaml", "--slice", "v5p-8")
    assert answer["parameters"] == 4096 * (2 * 128256 + 2 * 4096 + 2 * 1024 + 3 * 14336)


@pytest.mark.parametrize(
    ("preset", "layers", "meant"),
    [
        ("deepseek3-671b", 122, "moe_layers=116"),
        ("deepseek3-671b", 8, "moe_layers=8"),
        ("llama4-maverick", 1, "moe_layers=1"),
        ("gpt-oss-120b", 4, "window_layers=2"),
    ],
)
def test_a_preset_of_another_depth_keeps_its_kinds_of_layers(podsim, preset, layers, meant):
    words = ["predict", preset, "--slice", "v5p-8", "--microbatches", "1"]
    words += ["--set", f"workload.transformer.layers={layers}"]
    assert podsim.json(*words) == podsim.json(*words, "--set", f"workload.transformer.{meant}")


def test_a_flag_can_name_another_preset(podsim):
    answer = podsim.json("predict", "llama3-8b", "--set", "workload.transformer.preset=mistral-7b")
    assert answer["parameters"] == podsim.json("predict", "mistral-7b")["parameters"]


def test_a_step_that_does_not_fit_has_its_shortfall(podsim):
    words = ["predict", "llama3-405b", "--slice", "v5e-16"]
    memory = podsim.json(*words)["memory"]
    assert memory["shortfall"] == memory["total"] - (16 << 30) > 0
    assert f"{memory['shortfall'] / 2**30:.0f} GiB short" in podsim(*words).stdout


def test_a_small_batch_gets_a_mesh_that_shares_sequences(podsim):
    out = podsim("predict", "llama3-70b", "--set", "data.global_batch=16").stdout
    assert "mesh fsdp=16,context=4,tensor=8," in out


def test_days_cost_and_range_reach_json_csv_and_the_result(podsim):
    words = [
        "predict",
        "llama3-70b",
        "--slice",
        "v6e-256",
        "--mesh",
        "fsdp=-1",
        "--tokens",
        "15T",
    ]
    answer = podsim.json(*words, "-o", "p.h5")
    assert answer["days"] == pytest.approx(15e12 / answer["tokens_per_second"] / 86400)
    assert answer["cost"] == pytest.approx(answer["days"] * 24 * 256 * 2.7)
    low, high = answer["step_seconds_range"]
    assert low < answer["step_seconds"] < high
    (row,) = podsim.csv(*words)
    assert (float(row["cost"]), float(row["step_seconds_range.1"])) == (answer["cost"], high)
    entries = podsim.csv(*words, "--all")
    assert [entry["name"] for entry in entries] == [entry["name"] for entry in answer["timeline"]]
    with h5py.File(podsim.folder / "p.h5") as file:
        assert file["step/mfu"][()] == answer["mfu"]
    assert podsim.json("predict", "p.h5")["step_seconds"] == answer["step_seconds"]


@pytest.mark.parametrize(
    ("flags", "evidence"),
    [
        ([], "calibrated"),
        (["--set", "chip.price=1"], "calibrated"),
        (["--set", "chip.hbm_bandwidth=1e13"], "extrapolated: chip.hbm_bandwidth"),
        (["--mesh", "stage=4,fsdp=-1"], "extrapolated: no measured step has pipeline stages"),
        (["--slice", "v6e:32x32"], "extrapolated: the slice has more chips than a full pod"),
        (["--slice", "v2-512"], "unmeasured"),
    ],
)
def test_evidence_says_what_is_measured(podsim, flags, evidence):
    assert podsim.json("predict", "llama3-8b", *flags)["evidence"].startswith(evidence)


def test_padding_costs_time_and_is_said(podsim):
    padded, whole = (
        podsim.json(
            "predict", write(podsim, {"fsdp": 4, "tensor": 4}, **sizes, head_dim=HEAD, kv_heads=2)
        )
        for sizes in ({"heads": 6, "batch": 61}, {})
    )
    assert padded["step_seconds"] == whole["step_seconds"]
    assert padded["mfu"] < whole["mfu"]
    assert "heads from 6 to 8 (tensor=3 or 6" in padded["padded"]
    assert "the batch from 61 to 64 (60" in padded["padded"]
    assert whole["padded"] is None


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("llama3-70", "did you mean 'llama3-70b'"),
        ("llama3-8b --mesh fsdp=-1 --set data.global_batch=8", "use a batch of 256, or give more"),
        ("llama3-8b --mesh fsdp=-1,model=4", "data, stage, fsdp, context, tensor, expert"),
        ("llama3-8b --mesh fsdp=-1,expert=4", "no experts"),
        ("llama3-8b --mesh fsdp=-1,stage=64", "at most stage=32"),
        ("mixtral-8x7b --mesh fsdp=-1,expert=16", "use expert=8"),
        ("llama3-70b --set workload.transformer.matmul_type=fp8", "use bfloat16 or int8"),
        ("llama3-8b --set workload.transformer.kv_heads=5", "4 would"),
        ("llama3-8b --set workload.transformer.experts=8", "needs experts_per_token"),
        ("llama3-8b --set workload.transformer.experts_per_token=2", "needs experts;"),
        ("llama3-8b --set workload.transformer.window_layers=2", "needs window;"),
        ("llama3-8b --matmul-precision highest", "matmul_type"),
        ("llama3-8b --wire-type float32", "travel in"),
        ("llama3-8b --group-size 4", "no batch norm"),
        ("llama3-8b --set optimizer.name=sgd", "workload.transformer.optimizer"),
        ("llama3-8b --set workload.transformer={saved:[q],offloaded:[q]}", "both saved and"),
        ("llama3-8b --policy float32", "matmul_type"),
        ("--tokens 1e9", "only a transformer"),
    ],
)
def test_refusals_say_what_would_work(podsim, words, message):
    words = [word.replace(":[", ": [") for word in words.split()]
    assert message in podsim.error("predict", *words)


def test_all_meshes_fit_differ_and_can_be_predicted_again(podsim):
    words = ["mixtral-8x7b", "--slice", "v6e-64", "--tokens", "1e12"]
    ranking = podsim.json("sweep", *words, "--vary", "mesh=all", "-o", "s.h5")
    rows = ranking["rows"]
    meshes = [row["settings"]["mesh.axes"] for row in rows]
    assert len(set(meshes)) == len(rows) > 10
    assert not ranking["infeasible"]
    assert all(row["hbm_bytes"] <= 32 << 30 for row in rows)
    days = [row["days"] for row in rows]
    assert all(later > earlier * 1.001 for earlier, later in itertools.pairwise(days))
    for row in (rows[0], rows[-1]):
        mesh, remat = row["settings"].values()
        assert (
            podsim.json("predict", *words, "--mesh", mesh, "--remat", remat)["days"] == row["days"]
        )
    for mesh in ("fsdp=-1", "fsdp=-1,expert=8", "fsdp=-1,tensor=4"):
        assert podsim.json("predict", *words, "--mesh", mesh)["days"] * 1.001 >= days[0]
    assert podsim.json("inspect", "s.h5")["rows"] == rows


def test_a_pod_on_which_no_mesh_fits_shows_its_shortfall(podsim):
    ranking = podsim.json(
        "sweep", "llama3-70b", "--vary", "slice=v5e-16,v5p-32", "--vary", "mesh=all"
    )
    (nearest,) = ranking["infeasible"]
    assert nearest["settings"]["pod.slice"] == "v5e-16"
    assert "does not fit" in nearest["cause"]


@pytest.mark.parametrize(("tokens", "column"), [([], "unit_cost"), (["--tokens", "1e12"], "cost")])
def test_cost_ranks_otherwise_than_time(podsim, tokens, column):
    words = ["sweep", "llama3-8b", "--vary", "slice=v3-512,v5p-512,v5e-128", *tokens]
    by_time, by_cost = podsim.json(*words), podsim.json(*words, "--rank", "cost")
    assert by_time["rows"][0]["settings"]["pod.slice"] == "v5p-512"
    assert by_cost["ranked_by"] == column
    assert [row["settings"]["pod.slice"] for row in by_cost["rows"]] == [
        "v5e-128",
        "v5p-512",
        "v3-512",
    ]
    assert "no price" in by_cost["rows"][2]["reason"]
    assert "nan" not in podsim(*words, "--rank", "cost").stdout.split()


def test_days_without_a_count_of_tokens_are_unknown(podsim):
    words = podsim("sweep", "llama3-8b", "--vary", "tokens=null,1T").stdout.split()
    assert "nan" not in words and words.count("unknown") == 2


def test_a_run_without_a_count_of_tokens_has_no_cost_to_compare(podsim):
    words = ["sweep", "llama3-8b", "--vary", "tokens=null,1T", "--vary", "slice=v5p-32,v6e-32"]
    rows = podsim.json(*words, "--rank", "cost")["rows"]
    assert ["set --tokens" in row["reason"] for row in rows] == [False, False, True, True]


def test_a_mean_over_prices_names_the_point_whose_cost_it_quotes(podsim):
    words = ["sweep", "llama3-8b", "--vary", "slice=v5p-32,v6e-32", "--tokens", "1T"]
    words += ["--rank", "cost", "--vary", "chip.price=null,20", "--mean-over", "chip.price"]
    assert podsim.json(*words)["rows"][1]["reason"].startswith("with chip.price=null, costs")


def test_without_any_price_speed_ranks_the_rows(podsim):
    words = ["sweep", "--slice", "v3-32", "--vary", "group-size=32,2,8"]
    by_time, by_cost = podsim.json(*words), podsim.json(*words, "--rank", "cost")
    assert by_cost["ranked_by"] == by_time["ranked_by"]
    assert by_cost["rows"][1:] == by_time["rows"][1:]
    assert "to rank by cost, set chip.price" in by_cost["rows"][0]["reason"]


def test_a_mean_quotes_the_cost_of_the_point_that_it_names(podsim):
    words = ["sweep", "llama3-8b", "--vary", "slice=v5p-32,v6e-32", "--tokens", "1T"]
    words += ["--rank", "cost"]
    point = podsim.json(*words, "--seq-len", 1024)["rows"][1]
    mean = podsim.json(*words, "--vary", "seq-len=1024,32768", "--mean-over", "seq-len")["rows"][1]
    assert mean["reason"] == "with workload.transformer.seq_len=1024, " + point["reason"]


@pytest.mark.parametrize(
    ("pod", "mesh"),
    [("v5p-16", "fsdp=-1,tensor=4"), ("v5p-128", "fsdp=-1,context=2,tensor=8,expert=2")],
)
def test_axes_that_a_lost_chip_leaves_no_room_for_shrink(podsim, pod, mesh):
    words = ["predict", "mixtral-8x7b", "--slice", pod, "--failed-chip", "1,1,0"]
    words += ["--set", "data.global_batch=2"]
    assert (
        podsim.json(*words)["step_seconds"] == podsim.json(*words, "--mesh", mesh)["step_seconds"]
    )


@pytest.mark.parametrize("pod", ["v5e:3x3", "v6e:3x4", "v5p:3x3x3"])
def test_a_lost_chip_does_not_widen_fsdp_beyond_the_batch(podsim, pod):
    words = ["predict", "llama3-8b", "--slice", pod, "--failed-chip", "1,1,0"]
    assert "mesh fsdp=1," in podsim(*words, "--set", "data.global_batch=1").stdout
