"""The parts of docs/validation.md that are about training steps and kernels."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cases
import plot
from cases import Case, Row

HELD_OUT = cases.DATA / "held_out.csv"
# Its further columns are the figures with which the step was predicted.
HELD_OUT_COLUMNS = ("id", "seconds", "seconds_with_default_stack", "fits")
LLAMA_LIKE = ("llama", "mistral", "fuji")

# What is known or likely, by the start of a row's id.
CAUSES = {
    "lingvo-v3-1t": "Lingvo placed its mesh itself. On JAX's layout for v3, used here, the "
    "FSDP groups share links, and with 512 tokens a core this step is mostly their traffic.",
    "lingvo-v3": "The remat policy is not published. podsim finds room to keep everything, so any "
    "recomputation in the real run is missing.",
    "axlearn-v5p-3b": "Unexplained. The times are from a code comment, and the attention kernel, "
    "which takes a quarter of the step, is assumed.",
    "recipes-v5p-llama4": "Unexplained. It is the only step with experts under tensor parallelism.",
    "recipes-tpu7x-gpt-oss": "Probably the attention sinks and the experts' biases, which podsim "
    "leaves out, and a host link whose rate on TPU7x is assumed.",
    "recipes-v6e-llama3-405b": "Probably HBM too full to gather the next layer's weights early, "
    "which podsim does not model.",
    "torchax": "A third stack, timed to two digits, and priced as PyTorch/XLA.",
}


@dataclass(frozen=True)
class Outcome:
    case: Case
    stored: Row

    @property
    def error(self) -> float:
        return float(self.stored["seconds"]) / self.case.seconds - 1

    @property
    def error_with_default_stack(self) -> float:
        return float(self.stored["seconds_with_default_stack"]) / self.case.seconds - 1

    @property
    def figures(self) -> dict[str, float]:
        return {
            key: float(text) for key, text in self.stored.items() if key not in HELD_OUT_COLUMNS
        }

    @property
    def kind(self) -> str:
        if self.case.row["slices"] != "1":
            return "Several slices"
        return "Experts, one slice" if self.case.row["experts"] else "Dense, one slice"

    @property
    def is_llama_like(self) -> bool:
        return self.kind.startswith("Dense") and self.case.row["model"].startswith(LLAMA_LIKE)


def held_out(measured: Sequence[Case]) -> list[Outcome]:
    stored = {row["id"]: row for row in cases.read_rows(HELD_OUT)}
    return [Outcome(case, stored[case.row["id"]]) for case in measured]


def error_table(title: str, groups: Mapping[str, Sequence[float]]) -> str:
    lines = [f"| {title} | Rows | Median error | Within 15% | Worst |", "|---|--:|--:|--:|--:|"]
    for name, errors in groups.items():
        median = statistics.median(abs(error) for error in errors)
        near = sum(abs(error) <= plot.BAND for error in errors)
        lines.append(
            f"| {name} | {len(errors)} | {median:.1%} | {near} | {max(errors, key=abs):+.0%} |"
        )
    return "\n".join(lines)


def row_table(outcomes: Sequence[Outcome], *, with_causes: bool) -> str:
    lines = ["| Row | Measured | Predicted | Error |" + " Cause |" * with_causes]
    lines.append("|---|--:|--:|--:|" + "---|" * with_causes)
    previous = ""
    for outcome in outcomes:
        row = outcome.case.row
        line = f"| [{row['id']}]({row['source']}) | {outcome.case.seconds:#.3g} s "
        line += f"| {float(outcome.stored['seconds']):#.3g} s | {outcome.error:+.1%} |"
        cause = next(
            (c for start, c in CAUSES.items() if row["id"].startswith(start)), "Unexplained."
        )
        lines.append(line + f" {'The same.' if cause == previous else cause} |" * with_causes)
        previous = cause
    return "\n".join(lines)


def kernel_errors(program: Path) -> dict[str, list[float]]:
    errors = defaultdict(list)
    for case in cases.kernels():
        errors[case.series.replace("_", " ")].append(case.price(program) / case.seconds - 1)
    return dict(sorted(errors.items()))


def sections(program: Path) -> dict[str, object]:
    steps = held_out(cases.steps())
    groups = {"All": [step.error for step in steps]}
    for kind in sorted({step.kind for step in steps}):
        groups[kind] = [step.error for step in steps if step.kind == kind]
    groups["Dense and like Llama, one slice"] = [s.error for s in steps if s.is_llama_like]
    groups["All, without stating the stack"] = [s.error_with_default_stack for s in steps]
    generations = {g: [s.error for s in steps if s.case.generation == g] for g in plot.COLOURS}
    return {
        "step_count": len(steps),
        "series_count": len({step.case.series for step in steps}),
        "by_kind": error_table("Steps", groups),
        "by_generation": error_table("Generation", generations),
        "worst_steps": row_table([s for s in steps if abs(s.error) > plot.BAND], with_causes=True),
        "fitting_count": sum(step.stored["fits"] == "True" for step in steps),
        "resnet_steps": row_table(held_out(cases.resnets()), with_causes=False),
        "kernels": error_table("Kernel", kernel_errors(program)),
    }


def picture() -> str:
    panels = defaultdict(list)
    for step in held_out(cases.steps()):
        mfu, row = float(step.case.row["mfu"]), step.case.row
        panels[step.kind].append(
            plot.Mark(row["id"], row["generation"], mfu, mfu / (1 + step.error))
        )
    return plot.draw(dict(sorted(panels.items())))
