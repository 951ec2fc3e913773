"""Writes docs/validation.md and its plot: podsim's predictions beside published timings."""

import argparse
import statistics
from pathlib import Path
from string import Template

import accuracy
from collectives import Comparison, compare_all, sound_ratios

HERE = Path(__file__).resolve().parent
DOCS = HERE.parents[1] / "docs"


def table(comparisons: list[Comparison]) -> str:
    """With the columns that any of the comparisons fills."""
    columns = {
        ("Row", "---"): [f"[{c.row['id']}]({c.row['source']})" for c in comparisons],
        ("Grade", "---"): [c.grade for c in comparisons],
        ("Published", "--:"): [c.published for c in comparisons],
        ("podsim", "--:"): [c.predicted for c in comparisons],
        ("Ratio", "--:"): ["" if c.ratio is None else f"{c.ratio:.2f}" for c in comparisons],
        ("Remark", "---"): [c.remark for c in comparisons],
    }
    filled = [[*heading, *cells] for heading, cells in columns.items() if any(cells)]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*filled, strict=True))


def render(program: Path, comparisons: list[Comparison]) -> str:
    errors = [abs(ratio - 1) for ratio in sound_ratios(comparisons, large=True)]
    factors = [max(ratio, 1 / ratio) for ratio in sound_ratios(comparisons, large=False)]
    return Template((HERE / "page.md").read_text()).substitute(
        accuracy.sections(program),
        large_count=len(errors),
        median_error=f"{statistics.median(errors):.1%}",
        worst_error=f"{max(errors):.1%}",
        small_count=len(factors),
        worst_factor=f"{max(factors):.2f}",
        timings=table([c for c in comparisons if c.is_sound_timing]),
        others=table([c for c in comparisons if c.grade and not c.is_sound_timing]),
        examples=table([c for c in comparisons if not c.grade]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the podsim to ask")
    program = parser.parse_args().program.resolve()
    (DOCS / "validation.md").write_text(render(program, compare_all(program)))
    (DOCS / "validation.svg").write_text(accuracy.picture())


if __name__ == "__main__":
    main()
