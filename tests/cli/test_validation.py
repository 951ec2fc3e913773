"""Predictions against published timings of real TPUs."""

import runpy
import statistics
from types import SimpleNamespace

import pytest
from conftest import PROGRAM, ROOT

page = SimpleNamespace(**runpy.run_path(str(ROOT / "tests" / "validation" / "page.py")))


@pytest.fixture(scope="module")
def comparisons():
    return page.compare_all(PROGRAM)


def test_large_timings_are_met_closely(comparisons):
    errors = [abs(ratio - 1) for ratio in page.sound_ratios(comparisons, large=True)]
    assert len(errors) >= 14
    assert statistics.median(errors) <= 0.05
    assert max(errors) <= 0.15


def test_small_timings_are_met_within_a_factor(comparisons):
    ranges = [c.ratio for c in comparisons if c.row["id"].endswith("permute-small")]
    ratios = page.sound_ratios(comparisons, large=False) + ranges
    assert len(ratios) >= 11
    assert all(1 / 1.5 <= ratio <= 1.5 for ratio in ratios)


def test_twisting_gains_what_was_measured(comparisons):
    gains = [c.ratio for c in comparisons if c.row["wrap"] == "twisted"]
    assert gains == pytest.approx([1, 1], rel=0.1)


def test_the_page_is_current(comparisons):
    assert (ROOT / "docs" / "validation.md").read_text() == page.render(comparisons)
