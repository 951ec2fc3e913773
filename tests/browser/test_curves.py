"""The curves of a run."""

import h5py
import pytest
from selenium.webdriver import Keys

LONG_RUN = ("run", "--steps", 1501, "--group-size", 2, "--set", "eval.every=500")


def test_any_step_of_a_long_run_can_be_read(open_page, result):
    page = open_page(result(*LONG_RUN))
    with h5py.File(result(*LONG_RUN)) as file:
        losses = file["steps/loss"][:]
    lines = page.tab_to("#loss svg")
    assert lines[0] == "steps 0 to 1"
    assert float(lines[2]) == pytest.approx(losses[:2].mean(), rel=1e-5)
    page.enter("#loss", "1234")
    assert float(page.one("#step-loss").text.split()[-1]) == pytest.approx(losses[1234], rel=1e-5)
    assert page.tab_to("#loss svg")[0] == "step 1,234"
    title, _, loss = page.keys(Keys.RIGHT)
    assert (title, float(loss)) == ("step 1,235", pytest.approx(losses[1235], rel=1e-5))
    page.press("log")
    assert page.point_at(page.one("#loss svg"), right=0.49)[0] == "step 1,284"


def test_evaluations_and_batch_norm_have_curves(open_page, result):
    page = open_page(result(*LONG_RUN))
    assert page.tab_to("#accuracy svg")[0] == "after 500 steps"
    assert "evaluation" in page.one("#loss .legend").text
    assert "bn1" in page.tab_to("#spread svg")


def test_two_runs_share_a_chart(open_page, result):
    page = open_page(result("run", "--steps", 20), result("run", "--steps", 20, "--seed", 5))
    assert page.tab_to("#losses svg")[1::2] == ["A", "B"]
    page = open_page(result("run", "--steps", 20), result(*LONG_RUN))
    assert page.tab_to("#losses svg")[1::2] == ["A", "B, steps 0 to 1"]


def test_a_layer_named_like_markup_stays_text(open_page, result):
    name = "<script><img src=x onerror=alert(1)>"
    page = open_page(
        result("run", "--steps", 3, "--group-size", 2, "--set", f"model.layers.bn1.name={name}")
    )
    assert name in page.one("#spread .legend").text
    assert name in page.point_at(page.one("#spread svg"))
    assert (len(page.all("script")), page.all("img")) == (2, [])


def test_a_run_without_steps_has_a_page(open_page, result):
    page = open_page(result("run", "--steps", 0))
    assert page.all("#pod")
    assert not page.all("#loss")
