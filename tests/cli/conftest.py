"""Runs the built program as a user does."""

import csv
import io
import json
import os
import shutil
import subprocess

import pytest
from paths import PROGRAM
from results import make_results

ENVIRONMENT = os.environ | {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
RUNS_SLOW_TESTS = bool(os.environ.get("PODSIM_SLOW_TESTS"))
# Once a rank has failed, mpirun gives the others a second to end. They have printed all by then.
ABORT_AT_ONCE = {"OMPI_MCA_odls_base_sigkill_timeout": 0}


class Podsim:
    """The program, in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder

    def start(self, *words, ranks=None, launcher=(), program=PROGRAM, variables=(), **options):
        """`ranks` runs it under mpirun. The words of `launcher` go just before the program,
        `variables` into its environment, and `options` to Popen."""
        mpirun = ["mpirun", "--oversubscribe", "-np", ranks] if ranks else []
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [str(word) for word in (*mpirun, *launcher, program, *words)],
            cwd=self.folder,
            env=ENVIRONMENT | {name: str(value) for name, value in dict(variables).items()},
            text=True,
            **pipes | options,
        )

    def __call__(self, *words, status=0, variables=(), **options):
        """Runs it to its end, which must be with `status` unless that is None."""
        variables = (ABORT_AT_ONCE if status else {}) | dict(variables)
        with self.start(*words, variables=variables, **options) as process:
            try:
                out, errors = process.communicate(timeout=300)
            finally:
                process.terminate()
        assert status in (None, process.returncode), f"{out}{errors}"
        return subprocess.CompletedProcess(words, process.returncode, out, errors)

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)

    def csv(self, *words):
        return list(csv.DictReader(io.StringIO(self(*words, "--csv").stdout)))

    def error(self, *words, status=2, **options):
        """Returns the message of a command that must fail, and say so once."""
        errors = self(*words, status=status, **options).stderr
        assert errors.count("podsim: error: ") == 1, errors
        return errors

    def on_two_ranks(self, first, second, folders=(".", "."), status=0):
        """Gives each rank its own words and its own working folder."""
        here, there = (["-wdir", self.folder / folder] for folder in folders)
        words = [*first, ":", "-np", 1, *there, PROGRAM, *second]
        job = self(*words, ranks=1, launcher=here, status=status)
        assert job.stderr.count("podsim: error: ") == (status != 0), job.stderr
        return job


@pytest.fixture
def podsim(tmp_path):
    return Podsim(tmp_path)


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """The path of a small result of each kind. Copy one before changing it."""
    return make_results(Podsim(tmp_path_factory.mktemp("results")))


@pytest.fixture
def copied_run(podsim, results):
    """A copy of the small run's result, for the test to change."""
    return shutil.copy(results["run"], podsim.folder / "copy.h5")
