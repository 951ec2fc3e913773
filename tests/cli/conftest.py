"""Runs the built program as a user does."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from results import make_results

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("PODSIM", ROOT / "build" / "podsim")).resolve()
DATA = ROOT / "tests" / "data"
CONFIGS = ROOT / "configs"
ENVIRONMENT = os.environ | {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


class Podsim:
    """The program, in a folder of its own. `ranks=None` runs it without mpirun."""

    def __init__(self, folder):
        self.folder = folder

    def start(self, *words, ranks=None):
        launcher = ["mpirun", "--oversubscribe", "-np", str(ranks)] if ranks else []
        return subprocess.Popen(
            [*launcher, PROGRAM, *map(str, words)],
            cwd=self.folder,
            env=ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def __call__(self, *words, ranks=None, status=0):
        with self.start(*words, ranks=ranks) as process:
            try:
                out, errors = process.communicate(timeout=300)
            finally:
                process.terminate()
        assert process.returncode == status, out + errors
        return subprocess.CompletedProcess(words, status, out, errors)

    def json(self, *words, ranks=None, status=0):
        return json.loads(self(*words, "--json", ranks=ranks, status=status).stdout)

    def error(self, *words, ranks=None, status=2):
        """Returns the message of a command that must fail, and say so once."""
        errors = self(*words, ranks=ranks, status=status).stderr
        assert errors.count("podsim: error: ") == 1, errors
        return errors


@pytest.fixture
def podsim(tmp_path):
    return Podsim(tmp_path)


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """The path of a small result of each kind. Copy one before changing it."""
    return make_results(Podsim(tmp_path_factory.mktemp("results")))
