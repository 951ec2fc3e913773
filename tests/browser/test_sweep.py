"""The page of a sweep."""

import json
import subprocess

import h5py
import pytest
import yaml
from paths import DATA, PROGRAM
from selenium.webdriver import Keys


def run_copied(command):
    words = command.replace("podsim", str(PROGRAM), 1)
    return json.loads(subprocess.check_output(f"{words} --json", shell=True))


def test_a_sweep_has_its_winner_commands_and_a_plot(open_page, result):
    slices = "slice=v6e-32,v5p-32,v5e-64"
    path = result("sweep", "llama3-8b", "--vary", slices, "--tokens", 1e12, "--rank", "cost")
    page = open_page(path)
    with h5py.File(path) as file:
        ranked, times = (
            list(file["sweep/settings/pod.slice"].asstr()),
            file["sweep/step_seconds"][:],
        )
        best = [f"{file['sweep'][key][0]:,.0f}" for key in ("tokens_per_second", "cost")]
    assert page.texts(".tiles b")[-2:] == best
    assert page.one("h1").text == "Sweep of llama3-8b over pod.slice"
    assert page.one("#swept-pod").text.startswith(f"The best is on {ranked[0]}: ")
    assert page.texts("#ranking td.setting") == ranked
    assert "priced them" not in page.one("#ranking").text
    assert page.texts("summary") == [f"Settings of the best: pod.slice={ranked[0]}"]
    assert f"slice: {ranked[0]}" in page.texts("details pre")[0]
    for command, expected in zip(page.texts("#ranking .command"), times, strict=True):
        assert run_copied(command)["step_seconds"] == expected
    page.press("copy", "#ranking")
    assert page.browser.execute_script("return `${getSelection()}`") == page.texts(".command")[0]
    assert page.tab_to("#trade-off svg")[::3] == [f"1. {ranked[0]}", "cost"]
    assert page.keys(Keys.RIGHT)[0] == f"2. {ranked[1]}"
    assert "compute" in page.tab_to("#ranking .stack")


def test_a_sweep_of_another_release_says_that_its_commands_price_anew(open_page):
    page = open_page(DATA / "results" / "1.0.0" / "sweep.h5")
    assert "podsim 1.0.0 priced them" in page.one("#ranking").text


def test_a_trained_sweep_is_plotted_against_accuracy_and_its_text_stays_text(open_page, result):
    names = """model.layers.bn1.name=["a; b", "it's $HOME"]"""
    page = open_page(result("sweep", "--train", "--steps", 3, "--vary", names))
    assert "accuracy" in page.tab_to("#trade-off svg")
    for command, name in zip(page.texts(".command"), page.texts("td.setting"), strict=True):
        (row,) = run_copied(command)["rows"]
        assert list(row["settings"].values()) == [name]


@pytest.mark.parametrize("figure", ["step_seconds", "loss"])
def test_the_command_of_a_mean_repeats_it(open_page, result, tmp_path, figure):
    training = ("--train", "--steps", 3, "--keep", tmp_path / "kept") if figure == "loss" else ()
    varied = ("--vary", "group-size=1,2", "--vary", "seed=3,4", "--mean-over", "seed")
    path = result("sweep", *training, *varied)
    page = open_page(path)
    with h5py.File(path) as file:
        means = list(file["sweep"][figure])
    rows = [row for command in page.texts(".command") for row in run_copied(command)["rows"]]
    assert [row[figure] for row in rows] == means
    best = yaml.safe_load(page.texts("details pre")[0])
    assert best["sweep"]["vary"] == {"seed": [3, 4]}
    assert best["model"]["group_size"] == rows[0]["settings"]["model.group_size"]


def test_the_ticks_of_close_rows_differ(open_page, result):
    links = "slow-link=0,0,0:+x=0.5;0,0,0:+x=0.501"
    page = open_page(result("sweep", "--slice", "v5e-16", "--vary", links))
    ticks = page.texts("#trade-off svg .middle")
    assert len(set(ticks)) == len(ticks) > 1
    assert page.one("h1").text.startswith("Sweep of a model of ")
    assert page.one("#swept-pod").text.startswith("On v5e-16: ")


def test_the_ticks_of_bytes_are_round_and_those_of_chips_whole(open_page, result):
    varied = ("--vary", "slice=v5e-1,v5e-4", "--vary", "data.per_replica_batch=16,1000,3000")
    page = open_page(result("sweep", *varied))
    page.press("HBM a core")
    numbers, units = zip(*map(str.split, page.texts("#trade-off svg .end:not(.axis)")), strict=True)
    assert len(numbers) > 1 and len(set(units)) == 1
    assert all(len(number.strip("0.")) <= 2 for number in numbers)
    page.press("chips")
    assert page.texts("#trade-off svg .end:not(.axis)") == ["1", "2", "3", "4"]
