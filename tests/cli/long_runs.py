"""Runs that go on until a test stops them."""

import time

import h5py
from arrays import assert_same_bits

ENDLESS = 10**7
COMMIT_OFTEN = ("--set", "output.commit_interval=0")


def steps_in(path):
    try:
        with h5py.File(path, locking=False) as file:
            return int(file["state/step"][()])
    except FileNotFoundError:
        return -1


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)


def wait_for_steps(path, steps, process):
    wait_until(lambda: steps_in(path) >= steps, process)


def kill_after_steps(podsim, config, steps):
    """Leaves out.h5 with at least that many."""
    with podsim.start("run", config, "-o", "out.h5", "--steps", ENDLESS, *COMMIT_OFTEN) as job:
        wait_for_steps(podsim.folder / "out.h5", steps, job)
        job.kill()


def assert_resumes_as_unbroken(podsim, config, ranks=None, more_steps=5):
    steps = steps_in(podsim.folder / "out.h5") + more_steps
    podsim("run", "--resume", "-o", "out.h5", "--steps", steps, ranks=ranks)
    podsim("run", config, "-o", "unbroken.h5", "--steps", steps, "--force")
    assert_same_bits(podsim.folder / "out.h5", podsim.folder / "unbroken.h5")
