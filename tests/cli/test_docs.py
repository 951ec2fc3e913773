"""Holds the README and the pages in docs/ to what the program does."""

import re
import subprocess

import pytest
from pages import BLOCK, PAGES, with_true_output, without_trained_figures
from paths import PROGRAM, ROOT


def prose_of(page):
    return BLOCK.sub("", page.read_text())


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_of_a_page_print_what_it_shows(page, tmp_path):
    printed = without_trained_figures(with_true_output(page, tmp_path))
    assert printed == without_trained_figures(page.read_text()), "run ./dev docs"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_of_a_page_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), f"{name}#{anchor}"


@pytest.mark.parametrize("name", ["settings", "commands"])
def test_generated_page_is_current(name):
    tables = subprocess.check_output([PROGRAM.with_name("podsim-reference"), name], text=True)
    is_current = (ROOT / "docs" / f"{name}.md").read_text().endswith("-->\n" + tables)
    assert is_current, "run ./dev docs"
