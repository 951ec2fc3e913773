"""Measured training steps and kernels, each as a configuration that podsim can price."""

import csv
import json
import re
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

DATA = Path(__file__).resolve().parent.parent / "data"
CONFIGS = DATA.parent.parent / "configs"

Row = dict[str, str]
Document = dict[str, Any]

SIZES = """layers d_model heads kv_heads head_dim v_head_dim q_lora_rank kv_lora_rank window
    window_layers mlp_dim vocab experts experts_per_token shared_experts expert_mlp_dim moe_layers
    seq_len microbatches"""
SOUND_GRADES = ("A", "B")
PYTORCH_FRAMEWORKS = ("pytorch_xla", "torchax")


@dataclass(frozen=True)
class Case:
    row: Row
    config: Document
    seconds: float
    series: str
    entry: str = ""  # Of the timeline, if the measurement is of that alone.

    @property
    def generation(self) -> str:
        return self.row["generation"]

    def predict(self, program: Path, figures: Mapping[str, float] | None = None) -> Document:
        """What `predict --json` says, with these figures in place of the chip's."""
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump(self.config | ({"chip": dict(figures)} if figures else {}), file)
            file.flush()
            answer: Document = json.loads(
                subprocess.check_output([program, "predict", file.name, "--json"])
            )
        return answer

    def price(self, program: Path, figures: Mapping[str, float] | None = None) -> float:
        answer = self.predict(program, figures)
        if not self.entry:
            return float(answer["step_seconds"])
        return float(next(e["seconds"] for e in answer["timeline"] if e["name"] == self.entry))


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def sound_rows(name: str) -> list[Row]:
    return [row for row in read_rows(DATA / name) if row["grade"] in SOUND_GRADES]


def step_case(row: Row, *, states_stack: bool) -> Case:
    model: Document = {key: int(row[key]) for key in SIZES.split() if int(row[key] or 0)}
    model |= {key: row[key] == "1" for key in ("gated", "tied")}
    model |= {key: row[key] for key in ("attention", "optimizer")}
    if row["precision"] in ("int8", "fp8"):
        model["matmul_type"] = row["precision"]
    if row["weight_dtype"] == "bf16":
        model["weight_type"] = "bfloat16"
    if row["capacity_factor"] not in ("", "unknown"):
        model["capacity_factor"] = float(row["capacity_factor"])
    if row["remat"] != "compiler":
        model |= {key: row[key].split() for key in ("saved", "offloaded")}
    if states_stack and row["framework"] in PYTORCH_FRAMEWORKS:
        model["stack"] = "pytorch_xla"

    order = ("data", "stage", "fsdp", "context", "tensor", "expert")
    config = {
        "pod": {"slice": f"{row['generation']}:{row['slice_shape']}"},
        "mesh": {
            "axes": {axis: int(row[f"ici_{axis}"]) for axis in order},
            "across_slices": {axis: int(row[f"dcn_{axis}"]) for axis in order[:3]},
        },
        "data": {"global_batch": int(row["global_batch"])},
        "workload": {"transformer": model},
    }
    return Case(row, config, float(row["step_seconds"]), f"{row['family']} {row['model']}")


def steps(*, states_stack: bool = True) -> list[Case]:
    """The sound steps of transformers. A series is one model as one source ran it."""
    rows = [row for row in sound_rows("steps.csv") if row["layers"]]
    return [step_case(row, states_stack=states_stack) for row in rows]


def resnet_case(row: Row) -> Case:
    config = yaml.safe_load((CONFIGS / "resnet50.yaml").read_text())
    config["pod"] = {"slice": f"{row['generation']}:{row['slice_shape']}"}
    config["data"]["global_batch"] = int(row["global_batch"])
    config["model"]["group_size"] = int(re.findall(r"batch norm over (\d+)", row["note"])[0])
    return Case(row, config, float(row["step_seconds"]), row["family"])


def resnets() -> list[Case]:
    return [resnet_case(row) for row in sound_rows("steps.csv") if row["model"] == "resnet50"]


def kernel_case(row: Row) -> Case:
    """Products and copies are workload entries. The rest are parts of a transformer's layer."""
    n = {key: int(value) for key, value in row.items() if value.isdigit()}
    config: Document = {"pod": {"slice": f"{row['generation']}:2x2"}}
    layer = {"layers": 1, "vocab": 128, "mlp_dim": 128, "remat": "none", "microbatches": 1}
    if row["op"] in ("matmul", "hbm_copy"):
        work: Document = (
            {"bytes": n["bytes"]} if "bytes" in n else {"product": [n["m"], n["n"], n["k"]]}
        )
        config["precision"] = {"policy": "bfloat16"}
        config["workload"] = {"entries": [{"type": "compute", "name": "kernel"} | work]}
        entry = "kernel"
    elif row["op"] == "grouped_matmul":
        layer |= {"d_model": n["k"], "expert_mlp_dim": n["n"], "gated": False, "seq_len": n["m"]}
        layer |= {"heads": 1, "experts": n["groups"], "experts_per_token": 1}
        config["workload"] = {"transformer": layer}
        config["mesh"] = {"axes": {"fsdp": -1}}  # Each core has all the groups.
        entry = "expert layers forward: experts' mlp_in"
    else:
        layer |= {key: n[key] for key in ("heads", "kv_heads", "head_dim", "seq_len")}
        config["workload"] = {"transformer": layer | {"d_model": 128}}
        is_forward = row["op"] == "attention_forward"
        entry = f"layers {'forward: attention' if is_forward else 'backward: attention, gradient'}"
    config["data"] = {"per_replica_batch": n.get("batch", 1)}
    return Case(row, config, float(row["seconds"]), f"{row['generation']} {row['op']}", entry)


def kernels() -> list[Case]:
    """The sound kernels that were timed on one device. Attention is causal in podsim."""
    return [
        kernel_case(row)
        for row in sound_rows("kernels.csv")
        if row["timer"] == "device" and row["scope"] in ("chip", "core") and row["causal"] != "0"
    ]
