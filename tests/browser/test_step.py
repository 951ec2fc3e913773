"""What the page says of a step: its parts, its faults and its timeline."""

import itertools
import json

import h5py
import numpy as np
import pytest
from paths import CONFIGS, DATA
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By

RESNET = ("predict", CONFIGS / "resnet50.yaml", "--slice", "v5e-256")
SLOW_LINK = ("--slow-link", "3,3,0:+x=0.25")
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}


def seconds(text):
    number, unit = text.split()
    return float(number) * SECONDS[unit]


def step_seconds(path):
    with h5py.File(path) as file:
        return file["step/seconds"][()]


def test_a_fault_is_listed_with_its_cost(open_page, result):
    faulty, healthy = result(*RESNET, *SLOW_LINK), result(*RESNET)
    page = open_page(faulty)
    ((name, without, cost),) = page.rows("#faults")
    assert name == "slow link 3,3,0:+x=0.25"
    assert seconds(without) == pytest.approx(step_seconds(healthy), rel=0.01)
    assert seconds(cost) == pytest.approx(step_seconds(faulty) - step_seconds(healthy), rel=0.01)
    assert page.one("#traffic .fault").rect["width"] >= 28
    assert page.texts("#traffic .fault-label") == ["0.25\N{MULTIPLICATION SIGN}"]
    page.press(name, "#faults")
    assert page.tab_to("#traffic svg")[0] == "chip 3,3,0"


def test_a_fault_that_shrinks_the_batch_costs_time_for_each_example(open_page, result):
    healthy = ("predict", "--slice", "v5e-16")
    faulty = result(*healthy, "--failed-chip", "1,1,0")
    page = open_page(faulty)
    ((_, without, cost),) = page.rows("#faults")
    assert without.endswith(" at a batch of 256")
    assert "this batch is 240" in page.one("#faults").text
    expected = step_seconds(faulty) - step_seconds(result(*healthy)) * 240 / 256
    assert seconds(cost) == pytest.approx(expected, rel=0.01)


def test_a_fault_leads_to_its_chip_on_its_slice(open_page, result):
    faults = ("--slow-core", "1,1,0,1=0.5", "--slow-core", "2,2,0,0,1=0.7")
    page = open_page(result("predict", "--slice", "v3-32", "--slices", 2, *faults))
    for fault, chip in ("1,1,0,1=0.5", "1,1,0,0"), ("2,2,0,0,1=0.7", "2,2,0,1"):
        page.press(f"slow core {fault}", "#faults")
        assert page.tab_to("#traffic svg")[0] == f"chip {chip}"


def test_a_slow_core_has_its_waits_listed(open_page, result):
    path = result("predict", "--slow-core", "0,0,0,0=0.5")
    page = open_page(path)
    page.one("#timeline table + button").send_keys(Keys.ENTER)
    rows = page.rows("#timeline")
    added = np.array([seconds(row[4]) + seconds(row[5]) for row in rows]) / step_seconds(path)
    shares = [float(row[6].rstrip("%")) / 100 for row in rows]
    assert added.sum() == pytest.approx(1, rel=0.01)
    assert shares == pytest.approx(added, rel=0.01)
    assert shares == sorted(shares, reverse=True)
    _, healthy, slowed, _ = open_page(result("predict"), path).rows("#added")[0]
    assert seconds(slowed) == pytest.approx(2 * seconds(healthy), rel=0.01)


def test_parts_and_entries_add_up_to_the_step(open_page, result):
    page = open_page(result(*RESNET, *SLOW_LINK))
    page.one("#timeline table + button").send_keys(Keys.ENTER)
    for card in "#time", "#timeline":
        assert sum(float(row[-1].rstrip("%")) for row in page.rows(card)) == pytest.approx(
            100, 0.01
        )
    assert "µs" not in page.one("main").text


def test_a_pipeline_shows_its_stages_bubble_memory_and_mfu(open_page, result):
    page = open_page(
        result("predict", "llama3-8b", "--slice", "v5p-64", "--mesh", "stage=4,fsdp=8")
    )
    names = page.texts("#timeline .names div")
    assert all(f"stage {stage} compute" in names for stage in range(4))
    page.tab_to("#timeline svg")
    lines = page.keys(*[Keys.DOWN] * names.index("stage 3 block"), *[Keys.LEFT] * 99)
    assert (lines[0], lines[lines.index("microbatch") + 1]) == ("stage 3, layers forward", "0")
    assert "pipeline bubble" in [row[0] for row in page.rows("#time")]
    assert "activations" in [row[0] for row in page.rows("#memory")]
    assert "MFU" in page.texts(".tiles .note")


def test_overlapped_entries_have_lanes_of_their_own(open_page, result, tmp_path):
    entries = [
        {"type": "all-reduce", "name": f"e{i}", "bytes": 1e6, "repeat": 3, "after": []}
        for i in range(12)
    ]
    (tmp_path / "a.yaml").write_text(json.dumps({"workload": {"entries": entries}}))
    page = open_page(result("predict", tmp_path / "a.yaml", "--slice", "v4-32"))
    assert len(page.texts("#timeline .names div")) == 12
    first = page.tab_to("#timeline svg")
    assert "in 3 runs" in first[first.index("takes") + 1]
    assert [first[0], *(page.keys(Keys.DOWN)[0] for _ in range(11))] == [e["name"] for e in entries]


def test_zooming_keeps_the_middle_and_the_names(open_page, result):
    page = open_page(result(*RESNET))
    box, names = page.one("#timeline .drawing"), page.one("#timeline .names").location
    for _ in range(4):
        page.press("+", "#timeline")
        middle = box.get_property("scrollLeft") + box.get_property("clientWidth") / 2
        assert middle / box.get_property("scrollWidth") == pytest.approx(0.5, abs=0.04)
    assert box.get_property("scrollWidth") > 10 * box.get_property("clientWidth")
    assert page.one("#timeline .names").location == names


def test_clicking_a_bar_chooses_its_entry(open_page, result):
    page = open_page(result("predict", CONFIGS / "transformer.yaml"))
    label = page.all("#timeline .on-bar")[-1]
    name = page.point_at(label)[0]
    page.click_at(label)
    page.wait_for(lambda: name in page.one("#chosen").text)


def test_a_module_and_a_result_of_format_1_have_pages(open_page, result):
    page = open_page(result("predict", next(DATA.glob("hlo/fsdp.spmd.hlo*"))))
    assert page.rows("#timeline")
    page = open_page(next(DATA.glob("results/**/predict.h5")))
    page.one("#pod select").send_keys(Keys.DOWN)
    page.wait_for(lambda: "not in this page" in page.one("#chosen").text)


def test_nested_loops_count_every_run(open_page, result):
    path = result("predict", DATA / "hlo/nested.spmd.hlo.gz")
    page = open_page(path)
    name, _, runs, time, *_ = page.rows("#timeline")[0]
    assert (name.split()[0], int(runs)) == ("reduce_scatter", 3 * 5 * 7)
    with h5py.File(path) as file:
        entry = list(file["timeline/name"].asstr()).index(name)
        assert seconds(time) == pytest.approx(file["timeline/duration"][entry], rel=0.01)


def test_an_infinite_output_says_so(open_page, result, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["x"] = np.full((8, 2), 3e38, "f4")
    page = open_page(result("op", "all_reduce", "-i", tmp_path / "in.h5"))
    assert "inf" in itertools.chain(*page.rows("#outputs"))


def test_two_results_stand_side_by_side(open_page, result):
    healthy, faulty = result(*RESNET), result(*RESNET, *SLOW_LINK)
    page = open_page(healthy, faulty)
    assert page.one("h1").text.endswith(" layers on v5e-256: A and B")
    name, a, b, change = page.rows("#figures")[0]
    assert name == "step time"
    assert [seconds(a), seconds(b)] == pytest.approx([*map(step_seconds, (healthy, faulty))], 0.01)
    assert change.startswith("+")
    assert [row[0] for row in page.rows("#changes")] == ["pod.slow_links"]
    assert not page.all("#faults")
    page.press("B", "#which")
    page.wait_for(lambda: page.all("#faults"))


def test_two_results_compare_rates_and_colour_a_part_alike(open_page, result):
    mesh = ("predict", "llama3-8b", "--slice", "v5p-64", "--mesh")
    page = open_page(result(*mesh, "fsdp=8,tensor=4"), result(*mesh, "data=2,fsdp=4,tensor=4"))
    colors = {
        swatch.text: swatch.find_element(By.TAG_NAME, "i").value_of_css_property("background-color")
        for swatch in page.all("#parts td:first-child")
    }
    for column, bar in enumerate(page.all("#parts .stack"), 1):
        parts = bar.find_elements(By.TAG_NAME, "i")
        assert {part.value_of_css_property("background-color") for part in parts} == {
            colors[row[0]] for row in page.rows("#parts") if row[column]
        }

    small, large = (result("predict", "--slice", name) for name in ("v5e-8", "v5e-16"))
    figures = {name: cells for name, *cells in open_page(small, large).rows("#figures")}
    assert figures["global batch"] == ["128", "256", "+100%"]
    rate = float(figures["examples a second"][1].replace(",", ""))
    assert rate == pytest.approx(256 / step_seconds(large))
