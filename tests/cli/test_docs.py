"""Runs what the README and the pages in docs/ show, and checks the generated pages.

A page's `sh`, `console` and `python` blocks run in order in one new folder. Put
`<!-- not run: REASON -->` before a block that cannot run here, and `<!-- slow -->` before one that
only CI should run (PODSIM_SLOW_TESTS=1).
"""

import os
import re
import subprocess
import sys

import pytest
from conftest import ENVIRONMENT, PROGRAM, ROOT

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SET_UP_COMMAND = re.compile(r"\./dev|sudo|git|cmake|ctest|sbatch")


def shell_script(language, text):
    lines = text.replace("\\\n", " ").splitlines()
    if language == "console":
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    return "\n".join(line for line in lines if not SET_UP_COMMAND.match(line))


def commands_of(page):
    for remark, language, text in BLOCK.findall(page.read_text()):
        if remark.startswith("not run") or (
            remark == "slow" and not os.getenv("PODSIM_SLOW_TESTS")
        ):
            continue
        if language == "python":
            yield [sys.executable, "-c", text]
        elif language in ("sh", "console"):
            yield ["bash", "-e", "-c", shell_script(language, text)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_of_a_page_run(page, tmp_path):
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "podsim").symlink_to(PROGRAM)
    for folder in ("configs", "docs", "tests"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    environment = ENVIRONMENT | {"PATH": f"{PROGRAM.parent}{os.pathsep}{ENVIRONMENT['PATH']}"}
    for command in commands_of(page):
        done = subprocess.run(
            command,
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_of_a_page_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text())
    for target in re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", re.sub(r"`[^`\n]*`", "", prose)):
        assert (page.parent / target).exists()


@pytest.mark.parametrize("name", ["settings", "commands"])
def test_generated_page_is_current(name):
    tables = subprocess.check_output([PROGRAM.with_name("podsim-reference"), name], text=True)
    is_current = (ROOT / "docs" / f"{name}.md").read_text().endswith("-->\n" + tables)
    assert is_current, "run ./dev docs"
