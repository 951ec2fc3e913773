"""Fits the chips' figures to measured steps and kernels, by running podsim on each.

Rewrites those figures in configs/chips/, and tests/data/held_out.csv: each step as predicted with
figures that were fitted without its series. `./dev fit` runs it, and remakes docs/validation.md.

It is one Gauss-Newton step from the figures in those files. After a large change to the model, run
it until they stop moving.
"""

import argparse
import csv
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import accuracy
import cases
import numpy as np
import yaml
from cases import Case
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Item = TypeVar("Item")

CHIPS = cases.CONFIGS / "chips"
GENERATIONS = ("v2", "v3", "v4", "v5e", "v5p", "v6e", "tpu7x")

# A recipe's step time moves by about this much between software versions. The loss is Cauchy's on
# this scale, so a row that misses by far more has little pull.
NOISE = 0.03
NUDGE = 0.03  # For derivatives. Like all changes and errors here, it is a difference of logarithms.
COVERAGE = 0.85  # Of the range. More than four in five, as it is estimated from few series.


@dataclass(frozen=True)
class Figure:
    """A chip figure, and what is believed of it before the fit: its value, how far that may be off
    for all generations alike, and how far for each alone."""

    name: str
    prior: float
    common_spread: float
    own_spread: float = 0
    priors: dict[str, float] = field(default_factory=dict)
    is_share: bool = False
    is_complement: bool = False  # The fit is of 1 less the figure.

    def value(self, generation: str, change: float) -> float:
        prior = self.priors.get(generation, self.prior)
        if self.is_complement:
            return max(1 - (1 - prior) * math.exp(change), 0)
        return min(prior * math.exp(change), 1 if self.is_share else math.inf)

    def change(self, generation: str, value: float) -> float:
        prior = self.priors.get(generation, self.prior)
        return math.log((1 - value) / (1 - prior) if self.is_complement else value / prior)


FIGURES = (
    Figure(
        "mxu_efficiency", 0.92, 0, 0.04, {"v5e": 0.94, "v6e": 0.8, "tpu7x": 0.83}, is_share=True
    ),
    Figure("hbm_efficiency", 0.85, 0, 0.02, is_share=True),
    Figure("attention_efficiency", 0.85, 0, 0.1, is_share=True),
    Figure("ragged_efficiency", 0.9, 0, 0.3, is_share=True),
    # v2 and v3 run collectives on the cores that compute. TPU7x hands them to its SparseCores.
    Figure(
        "collective_overlap", 0.5, 0.3, 0.3, {"v2": 0, "v3": 0, "tpu7x": 0.85}, is_complement=True
    ),
    Figure("activation_passes", 1, 0.7),
    Figure("weight_passes", 1, 1),
    Figure("softmax_passes", 2, 0.7),
    Figure("score_bytes", 16, 0.7),
    Figure("gather_overhead", 20e-9, 1),
    Figure("slice_lag", 0.02, 1),
    Figure("dcn_efficiency", 0.5, 0.5, is_share=True),
)

# The unknowns are changes to a figure: for one generation, or under "" for all.
UNKNOWNS = [(f, "") for f in FIGURES if f.common_spread] + [
    (f, generation) for f in FIGURES if f.own_spread for generation in GENERATIONS
]
SPREADS = np.array([f.own_spread if generation else f.common_spread for f, generation in UNKNOWNS])


def unknowns_of(figure: Figure, generation: str) -> Vector:
    """1 for each unknown that changes this figure of this generation."""
    return np.array([float(f is figure and g in ("", generation)) for f, g in UNKNOWNS])


def figures(changes: Vector, generation: str) -> dict[str, float]:
    """Rounded as the chip files hold them."""
    exact = {
        f.name: f.value(generation, float(unknowns_of(f, generation) @ changes)) for f in FIGURES
    }
    return {name: float(f"{value:.3g}") for name, value in exact.items()}


def can_matter(figure: Figure, case: Case) -> bool:
    """Spares the runs whose answer is known to be the same."""
    if case.entry:
        attends = case.row["op"].startswith("attention")
        others = ("attention_efficiency",) if attends else ("mxu_efficiency", "ragged_efficiency")
        return figure.name in ("hbm_efficiency", *others)
    row = case.row
    return {
        "ragged_efficiency": bool(row["experts"]),
        "gather_overhead": bool(row["experts"]),
        "softmax_passes": row["attention"].startswith("flash"),
        "score_bytes": row["attention"] == "dot_product",
        "slice_lag": row["slices"] != "1",
        "dcn_efficiency": row["slices"] != "1",
    }.get(figure.name, True)


def in_parallel(function: Callable[[Item], float], items: Iterable[Item]) -> Vector:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return np.array(list(pool.map(function, items)))


class Linearization:
    """The cases' errors as straight lines in the unknowns, drawn near some figures."""

    def __init__(
        self, program: Path, measured: list[Case], near: dict[str, dict[str, float]]
    ) -> None:
        def change(case: Case, figure: Figure) -> float:
            return figure.change(case.generation, near[case.generation][figure.name])

        def error(case: Case, nudged: Figure | None = None) -> float:
            chip = dict(near[case.generation])
            if nudged:
                chip[nudged.name] = nudged.value(case.generation, change(case, nudged) - NUDGE)
            return math.log(case.price(program, chip) / case.seconds)

        errors = in_parallel(error, measured)
        pairs = [(i, f) for i, case in enumerate(measured) for f in FIGURES if can_matter(f, case)]
        nudged = in_parallel(lambda pair: error(measured[pair[0]], pair[1]), pairs)
        self.measured, self.at_priors = measured, errors.copy()
        self.slopes = np.zeros((len(measured), len(UNKNOWNS)))
        for (i, figure), after in zip(pairs, nudged, strict=True):
            slope = (errors[i] - after) / NUDGE
            self.slopes[i] += slope * unknowns_of(figure, measured[i].generation)
            self.at_priors[i] -= slope * change(measured[i], figure)

    def solve(self, left_out: str = "") -> Vector:
        """The likeliest changes, by reweighted least squares that start from the priors. The rows
        of a series share their faults, so n of them count as the root of n."""
        sizes = Counter(case.series for case in self.measured)
        counts = np.array(
            [(c.series != left_out) / math.sqrt(sizes[c.series]) for c in self.measured]
        )
        changes = np.zeros(len(UNKNOWNS))
        for _ in range(50):
            weights = 2 * counts / (NOISE**2 + (self.at_priors + self.slopes @ changes) ** 2)
            weighted = self.slopes.T * weights
            changes = np.linalg.solve(
                weighted @ self.slopes + np.diag(SPREADS**-2), -weighted @ self.at_priors
            )
        return changes


def read_figures(generation: str) -> dict[str, float]:
    chip = yaml.safe_load((CHIPS / f"{generation}.yaml").read_text())
    return {f.name: float(chip[f.name]) for f in FIGURES}


def write_figures(generation: str, values: dict[str, float]) -> None:
    path = CHIPS / f"{generation}.yaml"
    text = path.read_text()
    for name, value in values.items():
        text, found = re.subn(rf"^{name}: \S+", f"{name}: {value:.3g}", text, flags=re.MULTILINE)
        if not found:
            raise SystemExit(f"{path} lacks {name}")
    path.write_text(text)


def write_held_out(program: Path, near: Linearization) -> None:
    # No ResNet is in the fit, so leaving out its series changes nothing.
    measured = cases.steps() + cases.resnets()
    with_default_stack = cases.steps(states_stack=False) + cases.resnets()
    folds = {series: near.solve(series) for series in {case.series for case in measured}}
    with accuracy.HELD_OUT.open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow([*accuracy.HELD_OUT_COLUMNS, *(f.name for f in FIGURES)])
        for case, plain in zip(measured, with_default_stack, strict=True):
            chip = figures(folds[case.series], case.generation)
            answer = case.predict(program, chip)
            seconds = answer["step_seconds"]
            plain_seconds = seconds if plain == case else plain.price(program, chip)
            times = f"{seconds:.5g}", f"{plain_seconds:.5g}"
            table.writerow([case.row["id"], *times, answer["memory"]["fits"], *chip.values()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the podsim to run")
    program = parser.parse_args().program.resolve()
    steps = cases.steps()
    near = Linearization(
        program, steps + cases.kernels(), {g: read_figures(g) for g in GENERATIONS}
    )
    changes = near.solve()
    write_held_out(program, near)

    misses = np.abs(np.log1p([step.error for step in accuracy.held_out(steps)]))
    step_error = math.expm1(np.quantile(misses, COVERAGE))
    for generation in GENERATIONS:
        count = sum(case.generation == generation for case in steps)
        write_figures(
            generation,
            figures(changes, generation) | {"step_error": step_error, "measured_steps": count},
        )
    print(f"median error on series left out: {math.expm1(np.median(misses)):.1%}")


if __name__ == "__main__":
    main()
