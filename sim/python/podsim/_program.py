"""Finds the program, spells keywords as its flags, and runs it."""

import json
import os
import shutil
import subprocess
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

ERROR, WARNING = "podsim: error: ", "podsim: warning: "
# Flags that are given once for each item. Any other takes a list as one value, with commas: given
# twice, it would keep only the last.
REPEATED = {"set", "vary", "missing_core", "failed_chip", "failed_link", "slow_link", "slow_core"}
# Switches that are settings, so that False must override a configuration's true.
SETTING_SWITCHES = {"twisted"}


class PodsimError(RuntimeError):
    """The program's message. `status` is its exit status, which is 2 for bad input."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class PodsimWarning(UserWarning):
    """A warning that the program printed."""


def find_program() -> str:
    name = os.environ.get("PODSIM") or "podsim"
    found = shutil.which(name)
    if found is None:
        raise PodsimError(
            f"cannot find the program '{name}'; put podsim on the PATH, or set PODSIM to its path"
        )
    return found


def is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def plain(value: Any) -> Any:
    """With paths, ranges, tuples and NumPy's values as JSON has them."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {spell(plain(key)): plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if is_list(value) else value


def to_json(value: Any) -> str:
    return json.dumps(plain(value), ensure_ascii=False)


def spell(value: Any) -> str:
    if isinstance(value, dict):
        return ",".join(f"{key}={spell(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ",".join(map(spell, value))
    return value if isinstance(value, str) else to_json(value)


def spell_choices(choices: Any) -> str:
    """The values of one `--vary`, which semicolons part if they hold commas."""
    if not isinstance(choices, list):
        return spell(choices)
    words = [to_json(choice) if isinstance(choice, list) else spell(choice) for choice in choices]
    if not any("," in word for word in words):
        return ",".join(words)
    return ";".join(words) + (";" if len(words) == 1 else "")


def values_of(name: str, value: Any) -> list[str]:
    """One for each time that the flag is given."""
    if name == "set" and isinstance(value, dict):
        return [f"{key}={to_json(item)}" for key, item in value.items()]
    if name == "vary" and isinstance(value, dict):
        return [f"{key}={spell_choices(item)}" for key, item in value.items()]
    if name == "pairs" and isinstance(value, list):
        value = [f"{pair[0]}:{pair[1]}" if isinstance(pair, list) else pair for pair in value]
    if name in REPEATED and isinstance(value, dict):
        return [spell({key: item}) for key, item in value.items()]
    if name in REPEATED and isinstance(value, list):
        is_coordinates = bool(value) and all(isinstance(item, int) for item in value)
        return [spell(value)] if is_coordinates else [spell(item) for item in value]
    return [spell(value)]


def flag_words(flags: Mapping[str, Any]) -> Iterator[str]:
    for name, value in plain(flags).items():
        flag = "--" + name.rstrip("_").replace("_", "-")  # `from_` stands for `from`.
        if value is True:
            yield flag
        elif value is False and name in SETTING_SWITCHES:
            yield f"{flag}=false"
        elif value is not None and value is not False:
            yield from (f"{flag}={word}" for word in values_of(name, value))


def call(words: list[str], flags: Mapping[str, Any], stdin: str = "") -> Any:
    """Runs a command with --json, and returns the document."""
    done = subprocess.run(
        [find_program(), *words, *flag_words(flags), "--json"],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    for line in done.stderr.splitlines():
        if line.startswith(WARNING):
            warnings.warn(line.removeprefix(WARNING), PodsimWarning, stacklevel=4)
    if done.returncode != 0:
        message = done.stderr.rpartition(ERROR)[2].strip()
        raise PodsimError(message or f"podsim ended with status {done.returncode}", done.returncode)
    return json.loads(done.stdout)
