"""Runs the examples on the pages of the manual. As a program, it brings their output up to date.

A page's `sh`, `console` and `python` blocks run in order in one new folder. In a `console` block,
what follows a `$` line is that command's standard output, and a line of `...` stands for any
lines. Put `<!-- not run: REASON -->` before a block that cannot run here, and `<!-- slow -->`
before one that runs only under PODSIM_SLOW_TESTS=1. Add `trains` to that remark, or give it alone,
if the output has losses and accuracies, which another CPU rounds differently.
"""

import difflib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from conftest import ENVIRONMENT, RUNS_SLOW_TESTS
from paths import PROGRAM, ROOT

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(\$ (?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", re.MULTILINE)
FIGURE_WITHOUT_UNIT = re.compile(r"\d+\.\d+\b(?! (?:[mun]?s|[KMG]i?B)\b)")
SET_UP_COMMAND = re.compile(r"^(\./dev|sudo|git|cmake|ctest|sbatch).*", re.MULTILINE)


def execute(command: list[str], folder: Path) -> list[str]:
    path = f"{PROGRAM.parent}{os.pathsep}{ENVIRONMENT['PATH']}"
    done = subprocess.run(
        command,
        cwd=folder,
        env=ENVIRONMENT | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"
    return [f"{line.rstrip()}\n" for line in done.stdout.splitlines()]


def abridged(printed: list[str], shown: str) -> str:
    """The excerpts that the page shows: from the start, from the end, and by likeness between."""
    if "...\n" not in shown:
        return "".join(printed) if shown else ""
    head, *middle, tail = [part.splitlines(keepends=True) for part in shown.split("...\n")]
    excerpts = [printed[: len(head)]]
    for lines in middle:
        start = printed.index(difflib.get_close_matches(lines[0], printed, n=1, cutoff=0)[0])
        excerpts.append(printed[start : start + len(lines)])
    excerpts.append(printed[len(printed) - len(tail) :])
    return "...\n".join("".join(lines) for lines in excerpts)


def with_true_output(page: Path, folder: Path) -> str:
    """The page's text, with what each command prints in place of what it is shown to."""
    (folder / "build").mkdir()
    (folder / "build" / "podsim").symlink_to(PROGRAM)
    for name in ("configs", "docs", "tests"):
        (folder / name).symlink_to(ROOT / name)

    def run_command(match: re.Match[str]) -> str:
        line, shown = match.groups()
        if SET_UP_COMMAND.match(line[2:]):
            return match[0]
        printed = execute(["bash", "-e", "-c", line[2:]], folder)
        return line + abridged(printed, shown)

    def run_block(match: re.Match[str]) -> str:
        remark, language, text = match[1] or "", match[2], match[3]
        is_left_out = remark.startswith("slow") and not RUNS_SLOW_TESTS
        if is_left_out or remark.startswith("not run"):
            return match[0]
        if language == "python":
            execute([sys.executable, "-c", text], folder)
        elif language == "sh":
            execute(["bash", "-e", "-c", SET_UP_COMMAND.sub("", text)], folder)
        elif language == "console":
            return match[0].replace(text, COMMAND.sub(run_command, text))
        return match[0]

    return BLOCK.sub(run_block, page.read_text())


def without_trained_figures(text: str) -> str:
    def mask(match: re.Match[str]) -> str:
        if not (match[1] or "").endswith("trains"):
            return match[0]
        return " ".join(FIGURE_WITHOUT_UNIT.sub("#", match[0]).split())

    return BLOCK.sub(mask, text)


if __name__ == "__main__":
    for each in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        with tempfile.TemporaryDirectory() as scratch:
            each.write_text(with_true_output(each, Path(scratch)))
