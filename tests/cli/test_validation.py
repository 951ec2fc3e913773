"""Predictions against published timings of real TPUs. The bounds are the accuracy to keep."""

import statistics

import accuracy
import cases
import collectives
import page
import pytest
from conftest import RUNS_SLOW_TESTS
from paths import PROGRAM, ROOT


@pytest.fixture(scope="module")
def comparisons():
    return collectives.compare_all(PROGRAM)


def test_large_timings_are_met_closely(comparisons):
    errors = [abs(ratio - 1) for ratio in collectives.sound_ratios(comparisons, large=True)]
    assert len(errors) >= 14
    assert statistics.median(errors) <= 0.05
    assert max(errors) <= 0.15


def test_small_timings_are_met_within_a_factor(comparisons):
    ranges = [c.ratio for c in comparisons if c.row["id"].endswith("permute-small")]
    ratios = collectives.sound_ratios(comparisons, large=False) + ranges
    assert len(ratios) >= 11
    assert all(1 / 1.5 <= ratio <= 1.5 for ratio in ratios)


def test_twisting_gains_what_was_measured(comparisons):
    gains = [c.ratio for c in comparisons if c.row["wrap"] == "twisted"]
    assert gains == pytest.approx([1, 1], rel=0.1)


def test_the_page_is_current(comparisons):
    assert (ROOT / "docs" / "validation.md").read_text() == page.render(PROGRAM, comparisons)
    assert (ROOT / "docs" / "validation.svg").read_text() == accuracy.picture()


@pytest.fixture(scope="module")
def answers():
    return [(case, case.predict(PROGRAM)) for case in cases.steps()]


def test_steps_have_their_sources_parameters_and_flops(answers):
    assert len(answers) == 93
    for case, answer in answers:
        assert answer["parameters"] == pytest.approx(int(case.row["params"]), rel=0.02)
        assert answer["model_flops"] == pytest.approx(float(case.row["step_flops"]), rel=0.02)
        assert answer["padded"] is None


def test_steps_that_ran_are_predicted_to_fit(answers):
    assert statistics.mean(answer["memory"]["fits"] for _, answer in answers) >= 0.9


def test_the_built_in_figures_meet_the_steps(answers):
    errors = [abs(answer["step_seconds"] / case.seconds - 1) for case, answer in answers]
    assert statistics.median(errors) <= 0.03
    ranges = [(case.seconds, *answer["step_seconds_range"]) for case, answer in answers]
    assert statistics.mean(low <= seconds <= high for seconds, low, high in ranges) >= 0.8


def test_steps_left_out_of_the_fit_are_met():
    steps = accuracy.held_out(cases.steps())
    assert statistics.median(abs(step.error) for step in steps) <= 0.05
    assert statistics.mean(abs(step.error) <= 0.15 for step in steps) >= 0.9
    assert statistics.median(abs(step.error) for step in steps if step.is_llama_like) <= 0.03


def test_the_fit_is_of_this_program():
    steps = accuracy.held_out(cases.steps())
    for step in steps if RUNS_SLOW_TESTS else steps[::5]:
        stored = pytest.approx(float(step.stored["seconds"]), rel=0.005)
        assert step.case.price(PROGRAM, step.figures) == stored, "run ./dev fit"


@pytest.mark.parametrize("case", cases.resnets(), ids=lambda case: case.row["id"])
def test_resnet50_meets_mlperf(case):
    assert case.price(PROGRAM) == pytest.approx(case.seconds, rel=0.1)
