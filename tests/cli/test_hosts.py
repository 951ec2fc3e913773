"""A run across two hosts, which are network namespaces of this machine joined by a veth pair."""

import os
import signal
import subprocess
import time

import pytest
from arrays import assert_same_bits
from long_runs import COMMIT_OFTEN, ENDLESS, steps_in, wait_for_steps
from paths import PROGRAM
from runs import write_config

SUBNET = "192.0.2"  # Reserved for documentation, and seen only inside the two namespaces.
AGENT = """#!/bin/sh
# Stands in for ssh: runs a command in the namespace of an address, under that host name.
host={prefix}-${{1##*.}}
shift
exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
"""


def ip(*words):
    return subprocess.run(["ip", *words], check=True, capture_output=True, text=True).stdout


class Cluster:
    def __init__(self, folder):
        self.prefix = f"podsim{os.getpid()}"
        self.hosts = [f"{self.prefix}-1", f"{self.prefix}-2"]
        self.agent = folder / "agent"
        self.agent.write_text(AGENT.format(prefix=self.prefix))
        self.agent.chmod(0o755)

    def connect(self):
        for host in self.hosts:
            ip("netns", "add", host)
        pair = ["type", "veth", "peer", "name", "wire", "netns", self.hosts[1]]
        ip("link", "add", "name", "wire", "netns", self.hosts[0], *pair)
        for number, host in enumerate(self.hosts, 1):
            ip("-n", host, "address", "add", f"{SUBNET}.{number}/24", "dev", "wire")
            for device in ("lo", "wire"):
                ip("-n", host, "link", "set", device, "up")

    def launch_options(self):
        """For Podsim's calls: two ranks on each host."""
        hosts = f"{SUBNET}.1:2,{SUBNET}.2:2"
        options = {"plm_rsh_agent": self.agent, "btl": "self,vader,tcp", "mpi_yield_when_idle": 1}
        settings = {f"OMPI_MCA_{key}": value for key, value in options.items()}
        settings["PRTE_MCA_plm_ssh_agent"] = self.agent  # Its name in Open MPI 5.
        mpirun = ["mpirun", "--host", hosts, "--bind-to", "none"]
        return {"launcher": ["ip", "netns", "exec", self.hosts[0], *mpirun], "variables": settings}

    def processes(self, host):
        return [int(pid) for pid in ip("netns", "pids", host).split()]

    def remove(self):
        for host in set(self.hosts) & set(ip("netns", "list").split()):
            for pid in self.processes(host):
                os.kill(pid, signal.SIGKILL)
            ip("netns", "delete", host)


@pytest.fixture
def cluster(tmp_path):
    made = Cluster(tmp_path)
    try:
        made.connect()
    except (FileNotFoundError, subprocess.CalledProcessError) as error:
        if isinstance(error, subprocess.CalledProcessError):
            made.remove()
        pytest.skip("making network namespaces needs iproute2 and the rights of root")
    yield made
    made.remove()


def test_two_hosts_give_the_bits_of_one(podsim, cluster):
    config = write_config(podsim.folder, pod={"slice": "v3-32"}, model={"group_size": 16})
    podsim("run", config, "-o", "alone.h5")
    podsim("run", config, "-o", "out.h5", **cluster.launch_options())
    assert_same_bits(podsim.folder / "alone.h5", podsim.folder / "out.h5")


def test_a_rank_killed_on_the_other_host_ends_the_job_which_then_resumes(podsim, cluster):
    config, path = write_config(podsim.folder), podsim.folder / "out.h5"
    words = ("run", config, "-o", path, "--steps", ENDLESS, *COMMIT_OFTEN)
    with podsim.start(*words, **cluster.launch_options()) as job:
        wait_for_steps(path, 1, job)
        remote = cluster.processes(cluster.hosts[1])
        ranks = [pid for pid in remote if PROGRAM.samefile(f"/proc/{pid}/exe")]
        assert len(ranks) == 2
        os.kill(ranks[0], signal.SIGKILL)
        job.communicate(timeout=60)  # Only a job that hangs comes near this.
    assert job.returncode != 0
    while any(cluster.processes(host) for host in cluster.hosts):
        time.sleep(0.05)

    steps = steps_in(path) + 5
    podsim("run", "--resume", "-o", path, "--steps", steps, **cluster.launch_options())
    assert podsim.json("replay", path)["steps"] == steps
