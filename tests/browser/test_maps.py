"""The maps of a pod. Run with `./dev test-browser`."""

import re

import h5py
import pytest
from paths import CONFIGS, DATA
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

WORKLOAD = ("predict", CONFIGS / "transformer.yaml")
RESNET = ("predict", CONFIGS / "resnet50.yaml")
SMALL_RUN = ("run", "--steps", 20, "--group-size", 2)


def core_of(path, replica):
    with h5py.File(path) as file:
        return ",".join(map(str, file["assignment/core_assignment"][replica, 0]))


def test_each_core_tells_its_replica(open_page, result):
    page = open_page(result(*SMALL_RUN))
    labels = page.all("#placement .on-color")
    assert sorted(int(label.text) for label in labels) == list(range(8))
    for label in labels:
        replica = int(label.text)
        core = core_of(result(*SMALL_RUN), replica)
        expected = [f"core {core}", "replica", str(replica), "group", str(replica // 2)]
        assert page.point_at(label)[:5] == expected
    assert page.point_at(page.one("h1")) == []


def test_the_keyboard_reaches_cores_and_links(open_page, result):
    page = open_page(result(*RESNET, "--slice", "v4-128"))
    assert "arrow keys" in page.one("header").text
    assert page.tab_to("#placement svg")[0] == "core 0,0,0,0"
    assert page.keys(Keys.RIGHT, Keys.DOWN, Keys.DOWN, Keys.PAGE_DOWN)[0] == "core 1,2,1,0"
    assert page.tab_to("#traffic svg")[0] == "chip 1,2,1"
    assert page.keys(Keys.ENTER)[:3] == ["link 1,2,1:+x", "to chip", "2,2,1"]
    assert page.keys(Keys.ESCAPE) == []


def test_a_tooltip_goes_when_the_page_scrolls(open_page, result):
    page = open_page(result(*SMALL_RUN))
    assert page.point_at(page.one("#placement .on-color"))
    page.browser.execute_script("scrollTo(0, 0)")
    page.settle()
    assert not any(line.startswith("core") for line in page.tooltip())


def test_a_replica_is_found_among_512(open_page, result):
    path = result(*RESNET)
    page = open_page(path)
    page.enter("#pod", "377")
    assert page.one("#found").text == f"replica 377 is on core {core_of(path, 377)}"
    assert "377" in page.texts("#placement .on-color")
    assert page.one("#placement .found").get_attribute("d")
    assert page.tab_to("#placement svg")[1:3] == ["replica", "377"]
    page.enter("#pod", "512")
    assert "from 0 to 511" in page.one("#found").text
    assert page.cut_off() == []


def test_a_map_zooms_and_pans(open_page, result):
    page = open_page(result(*RESNET, "--slice", "v3-2048"))
    assert page.all("#placement .on-color") == []
    for _ in range(4):
        page.press("+", "#pod")
    before = set(page.texts("#placement .on-color"))
    page.press("→", "#pod")
    assert before and before != set(page.texts("#placement .on-color"))
    for _ in range(4):
        page.press("\N{MINUS SIGN}", "#pod")
    assert not page.one("#pod .zoom-out").is_enabled()


def test_groups_differ_in_colour_and_planes_name_their_axes(open_page, result):
    page = open_page(result(*RESNET, "--slice", "v4-128"))
    styles = [path.get_dom_attribute("style") for path in page.all("#placement path[style]")]
    colors = [[float(number) for number in re.findall(r"[\d.]+", style)] for style in styles]
    assert len(colors) == 16
    for i, (lightness, _, hue) in enumerate(colors):
        for other_lightness, _, other_hue in colors[:i]:
            assert abs(lightness - other_lightness) > 0.1 or abs(hue - other_hue) % 360 >= 30
    assert page.texts("#placement .plane") == [f"z = {z}" for z in range(4)]
    assert page.texts("#placement .axis") == ["x →", "y↓"] * 4


def test_links_of_a_torus_can_be_found_in_every_cut(open_page, result):
    page = open_page(result(*RESNET, "--slice", "v4-128", "--slow-link", "3,0,1:+x=0.25"))
    assert page.one("#traffic .wrap").get_attribute("d")
    pitch = 1 / 4.8  # Four chips, and a margin of 0.4 on each side.
    for axis, plane, down in ("z", 1, -1.5), ("y", 0, -0.5):
        page.press(axis, "#pod")
        lines = page.point_at(page.all("#traffic .well")[plane], 1.9 * pitch, down * pitch)
        assert lines[:3] == ["link 3,0,1:+x", "to chip", "0,0,1, by wraparound"]
        assert "0.25 of normal" in lines
    page.press("y", "#traffic")
    lines = page.point_at(page.one("#traffic .well"), -1.7 * pitch, -1.3 * pitch)
    assert lines[0] == "link 0,0,0:-y"


def test_the_heat_map_can_start_at_the_least_busy_link(open_page, result):
    page = open_page(result(*WORKLOAD))
    assert "busy for 0%" in page.one("#traffic .legend").text
    page.press("least")
    assert "busy for 0%" not in page.one("#traffic .legend").text


def test_a_collective_shows_its_own_groups_and_links(open_page, result):
    page = open_page(result(*WORKLOAD))
    with h5py.File(result(*WORKLOAD)) as file:
        own = file["collectives"]
        loads = {
            name: file["plans/link_bytes"][plan, 0] * size * repeat / 2**30
            for name, plan, size, repeat in zip(
                own["name"].asstr(), own["plan"], own["bytes"], own["repeat"], strict=True
            )
        }
    for name, groups in ("activations", "64 of 16 cores"), ("variables", "16 of 64 cores"):
        page.press(name, "#timeline")
        page.wait_for(lambda groups=groups: groups in page.one("#chosen").text)
        assert page.texts("#placement [aria-pressed=true]") == ["its groups"]
        shown = page.tab_to("#traffic svg")[2].split()
        gibibytes = float(shown[0]) / {"B": 2**30, "MiB": 1024, "GiB": 1}[shown[1]]
        assert gibibytes == pytest.approx(loads[name], rel=0.01)
    page.tab_to("#timeline svg")
    page.keys(Keys.DOWN, Keys.ENTER)
    page.wait_for(lambda: "activations" in page.one("#chosen").text)


def test_a_permute_has_pairs_and_no_groups_to_colour(open_page, result):
    page = open_page(result("predict", DATA / "hlo" / "pipeline.spmd.hlo.gz", "--slice", "v5p-64"))
    options = Select(page.one("#pod select"))
    options.select_by_index(next(i for i, o in enumerate(options.options) if "ppermute" in o.text))
    page.wait_for(lambda: "24 of 2 cores" in page.one("#chosen").text)
    assert "pairs" in page.one("#chosen").text
    assert "its groups" not in page.texts("#placement button")


def test_mesh_axes_and_slices_are_on_the_map(open_page, result):
    mesh = ("--slice", "v5e-32", "--slices", 2, "--mesh", "fsdp=8,tensor=4")
    page = open_page(result("predict", "llama3-8b", *mesh))
    assert page.texts("#placement .plane") == ["slice 0", "slice 1"]
    for axis, size in ("tensor", 4), ("fsdp", 8), ("data", 2):
        page.press(axis, "#placement")
        assert set(page.texts("#placement .on-color")) == set(map(str, range(size)))
    page.tab_to("#placement svg")
    assert page.keys(Keys.PAGE_DOWN)[:5] == ["core 0,0,0,0,1", "device", "32", "data", "1"]
    page.one("#pod select").send_keys(Keys.DOWN)
    page.wait_for(lambda: ", over " in page.one("#chosen").text)


def test_narrow_planes_have_room_for_their_titles(open_page, result):
    page = open_page(result("predict", "--slice", "v5p-64", "--slices", 4))
    frame = page.one("#traffic svg").rect
    titles = [title.rect for title in page.all("#traffic .plane")]
    assert max(title["x"] + title["width"] for title in titles) <= frame["x"] + frame["width"]


@pytest.mark.parametrize("slice_", ["v5e-1", "v3-2048", "v4:16x16x16", "v5e:1024x4"])
def test_any_pod_fits_the_page_in_few_elements(open_page, result, slice_):
    page = open_page(result("predict", "--slice", slice_))
    for coloring in "replica", "host", "order":
        page.press(coloring, "#placement")
    assert page.point_at(page.all("#placement .well")[-1], 0.01, 0.01)[0].startswith("core ")
    assert len(page.all("svg *")) < 5000


def test_a_million_cores_can_be_searched(open_page, result):
    batch = f"data.global_batch={1 << 16}"
    page = open_page(result(*WORKLOAD, "--slice", "v4:64x128x128", "--set", batch))
    page.enter("#pod", "63,127,126")
    assert page.tab_to("#placement svg")[0] == "core 63,127,126,0"
    assert page.tab_to("#traffic svg")[0] == "chip 63,127,126"
