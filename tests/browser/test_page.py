"""The report page as a reader meets it. Run with `./dev test-browser`."""

from pathlib import Path

import h5py
import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

CONFIGS = Path(__file__).parents[2] / "configs"
RESNET = CONFIGS / "resnet50.yaml"


def find(page, selector):
    return page.find_elements(By.CSS_SELECTOR, selector)


def hover(page, element, right=0.0, down=0.0):
    """Returns the tooltip's lines. The offsets are from the element's centre, in its own sizes."""
    page.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    x, y = right * element.rect["width"], down * element.rect["height"]
    ActionChains(page, duration=0).move_to_element_with_offset(
        element, round(x), round(y)
    ).perform()
    return find(page, "#tooltip")[0].text.splitlines()


def press(page, label, within="main"):
    find(page, within)[0].find_element(By.XPATH, f".//button[.='{label}']").click()


def test_each_core_tells_its_replica(open_report, tmp_path):
    page = open_report("run", "--set", "steps=20", "--group-size", 2)
    with h5py.File(tmp_path / "out.h5") as file:
        places = file["assignment/core_assignment"][:, 0]
    labels = find(page, "#placement .on-color")
    assert sorted(int(label.text) for label in labels) == list(range(8))
    for label in labels:
        replica = int(label.text)
        core = ",".join(map(str, places[replica]))
        expected = [f"core {core}", "replica", str(replica), "group", str(replica // 2)]
        assert hover(page, label)[:5] == expected
    assert hover(page, find(page, "#loss svg")[0], right=0.49)[0] == "step 19"
    assert "bn1" in hover(page, find(page, "#spread svg")[0])
    assert "takes" in hover(page, find(page, "#timeline .span")[-1])
    assert hover(page, find(page, "h1")[0]) == []
    press(page, "log")


def test_a_layer_named_like_markup_stays_text(open_report):
    name = "<script><img src=x onerror=alert(1)>"
    page = open_report(
        "run", "--set", "steps=3", "--group-size", 2, "--set", f"model.layers.bn1.name={name}"
    )
    assert name in find(page, "#spread .legend")[0].text
    assert name in hover(page, find(page, "#spread svg")[0])
    assert (len(find(page, "script")), find(page, "img")) == (2, [])


def test_links_of_a_torus_can_be_found_in_every_cut(open_report):
    page = open_report("predict", RESNET, "--slice", "v4-128", "--slow-link", "3,0,1:+x=0.25")
    assert len(find(page, "#traffic .well")) == 4
    assert find(page, "#traffic .wrap")[0].get_attribute("d")
    pitch = 1 / 4.8  # Four chips, and a margin of 0.4 on each side.
    for axis, plane, down in ("z", 1, -1.5), ("y", 0, -0.5):
        press(page, axis)
        lines = hover(page, find(page, "#traffic .well")[plane], 1.9 * pitch, down * pitch)
        assert lines[:3] == ["link 3,0,1:+x", "to chip", "0,0,1, by wraparound"]
        assert "0.25 of normal" in lines
    press(page, "y", within="#traffic")
    lines = hover(page, find(page, "#traffic .well")[0], -1.7 * pitch, -1.3 * pitch)
    assert lines[0] == "link 0,0,0:-y"


def test_the_heat_map_can_start_at_the_least_busy_link(open_report):
    page = open_report("predict", RESNET, "--slice", "v4-128")
    colors = len(find(page, "#traffic path[style]"))
    assert "busy for 0%" in find(page, "#traffic .legend")[0].text
    press(page, "least")
    assert "busy for 0%" not in find(page, "#traffic .legend")[0].text
    assert len(find(page, "#traffic path[style]")) > colors


def test_the_legend_names_an_even_load_and_only_the_faults_that_exist(open_report):
    page = open_report("run", "--set", "steps=1", "--slow-core", "0,0,0,1=0.5")
    assert "each link in use" in find(page, "#traffic .legend")[0].text
    assert [each.text for each in find(page, "#pod .alert")] == ["□ slow"]


@pytest.mark.parametrize("slice_", ["v5e-1", "v3-2048", "v4:4x4x8", "v4:16x16x16"])
def test_any_pod_fits_the_page_in_few_elements(open_report, slice_):
    page = open_report("predict", RESNET, "--slice", slice_, "--group-size", 1)
    for coloring in "replica", "host", "order":
        press(page, coloring)
    assert hover(page, find(page, "#placement .well")[-1], 0.01, 0.01)[0].startswith("core ")
    assert len(find(page, "svg *")) < 5000
    for box in find(page, "#pod .drawing"):
        assert box.get_property("scrollWidth") <= box.get_property("clientWidth")


def test_a_run_without_steps_has_a_page(open_report):
    page = open_report("run", "--set", "steps=0")
    assert find(page, "#pod") and not find(page, "#loss")


def test_a_sweep_is_ranked(open_report, tmp_path):
    page = open_report("sweep", RESNET, "--slice", "v4-32", "--vary", "assignment.replicas=8,16,99")
    with h5py.File(tmp_path / "out.h5") as file:
        ranked = list(file["sweep/settings/assignment.replicas"].asstr())
    assert [cell.text for cell in find(page, "#ranking td:nth-child(2)")] == ranked
    assert "compute" in hover(page, find(page, "#ranking .stack")[0])
    assert "99" in find(page, "#infeasible")[0].text


def test_each_slice_can_be_shown(open_report):
    page = open_report("run", "--set", "steps=3", "--slices", 3)
    Select(find(page, "select[aria-label=Slice]")[0]).select_by_index(2)
    labels = find(page, "#placement .on-color")
    assert sorted(int(label.text) for label in labels) == list(range(16, 24))
    assert hover(page, labels[0])[0] == "core 0,0,0,0,2"
