"""Runs that are stopped, killed or starved of disk, and then resumed."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from arrays import assert_same_bits, attribute, datasets, write_arrays
from long_runs import COMMIT_OFTEN, ENDLESS, assert_resumes_as_unbroken, steps_in, wait_for_steps
from paths import CONFIGS, DATA
from runs import write_config


def ranks_of(launcher):
    tasks = Path(f"/proc/{launcher.pid}/task").iterdir()
    return [int(pid) for task in tasks for pid in (task / "children").read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("seed", range(int(os.environ.get("PODSIM_KILLS", "3"))))
def test_a_kill_at_any_moment_loses_nothing(podsim, seed):
    chance, path = random.Random(seed), podsim.folder / "out.h5"
    victim = ("the only process", "a rank", "mpirun")[seed % 3]
    ranks = None if victim == "the only process" else chance.choice([2, 3])
    config = write_config(podsim.folder, precision={"policy": "mixed_float16"})
    with podsim.start(
        "run", config, "-o", path, "--steps", ENDLESS, *COMMIT_OFTEN, ranks=ranks
    ) as job:
        wait_for_steps(path, 0, job)
        time.sleep(chance.uniform(0, 0.3))
        workers = ranks_of(job)
        os.kill(chance.choice(workers) if victim == "a rank" else job.pid, signal.SIGKILL)
        job.communicate()
    while any(is_running(pid) for pid in workers):
        time.sleep(0.05)
    subprocess.run(["h5dump", path], check=True, stdout=subprocess.DEVNULL)
    assert attribute(path, "status") == "incomplete"
    assert_resumes_as_unbroken(podsim, config, ranks=None if ranks else 2)
    assert {p.name for p in podsim.folder.iterdir()} == {config, "out.h5", "unbroken.h5"}


@pytest.mark.parametrize(("number", "ranks"), [(signal.SIGINT, None), (signal.SIGTERM, 2)])
def test_a_signal_commits(podsim, number, ranks):
    config, path = write_config(podsim.folder), podsim.folder / "out.h5"
    rarely = ("--set", "output.commit_interval=1h")
    with podsim.start("run", config, "-o", path, "--steps", ENDLESS, *rarely, ranks=ranks) as job:
        wait_for_steps(path, 0, job)
        time.sleep(0.1)
        # As a batch system does. mpirun would kill them a second later, and so race with the disk.
        for pid in ranks_of(job) if ranks else [job.pid]:
            os.kill(pid, number)
        job.communicate()
    assert job.returncode == 1 and steps_in(path) > 0
    assert_resumes_as_unbroken(podsim, config)


def test_a_signal_that_is_sent_twice_still_commits(podsim):
    config, path = write_config(podsim.folder, pod={"slice": "v3-2048"}), podsim.folder / "out.h5"
    with podsim.start("run", config, "-o", path, "--steps", ENDLESS) as job:
        wait_for_steps(path, 0, job)
        job.terminate()
        time.sleep(0.002)
        job.terminate()
        errors = job.communicate()[1]
    assert job.returncode == 1 and f"interrupted after step {steps_in(path)} " in errors


def test_the_time_limit_commits(podsim):
    config = write_config(podsim.folder)
    summary = podsim.json("run", config, "-o", "out.h5", "--steps", ENDLESS, "--max-time", "0.2s")
    assert summary["status"] == attribute(podsim.folder / "out.h5", "status") == "incomplete"
    assert summary["steps"] == steps_in(podsim.folder / "out.h5")
    podsim("replay", "out.h5")


def test_a_stopped_run_names_the_output_to_resume(podsim):
    config = write_config(podsim.folder)
    podsim("run", config)
    assert "--resume -o run-2.h5" in podsim("run", config, "--max-time", "1us").stderr


def test_a_resumed_run_does_not_inherit_the_time_limit(podsim):
    config = write_config(podsim.folder)
    assert podsim.json("run", config, "-o", "out.h5", "--max-time", "1us")["steps"] == 1
    assert podsim.json("run", "--resume", "-o", "out.h5")["status"] == "complete"
    podsim("run", config, "-o", "unbroken.h5")
    resumed, unbroken = podsim.folder / "out.h5", podsim.folder / "unbroken.h5"
    assert_same_bits(resumed, unbroken)
    assert attribute(resumed, "config") == attribute(unbroken, "config")


def test_a_full_disk_leaves_the_last_commit(podsim):
    config = write_config(podsim.folder)
    podsim("run", config, "-o", "short.h5")
    room = (podsim.folder / "short.h5").stat().st_size + 200_000

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    words = ("run", config, "-o", "out.h5", "--steps", ENDLESS, *COMMIT_OFTEN)
    podsim.error(*words, preexec_fn=limit_file_size, status=1)
    assert_resumes_as_unbroken(podsim, config)


@pytest.mark.parametrize("with_config", [False, True])
def test_extending_keeps_the_schedule_and_gives_every_bit(podsim, with_config):
    sections = {"data": {"on_core": [0, 0, 0, 0]}, "optimizer": {"decay": "exponential"}}
    config = write_config(podsim.folder, steps=70, **sections)
    podsim("run", config, "-o", "out.h5")
    podsim("run", *[config] * with_config, "--resume", "-o", "out.h5", "--steps", 230, ranks=3)
    podsim("run", config, "-o", "unbroken.h5", "--steps", 230, "--set", "optimizer.decay_steps=70")
    assert_same_bits(podsim.folder / "out.h5", podsim.folder / "unbroken.h5")


def test_changes_are_refused_by_name(podsim):
    write_arrays(podsim.folder / "data.h5", x=[[1.0], [2.0]], y=[0, 1])
    config = write_config(podsim.folder, data={"file": "data.h5"})
    podsim("run", config, "-o", "out.h5")
    before = (podsim.folder / "out.h5").read_bytes()
    resume = ("--resume", "-o", "out.h5")
    message = podsim.error("run", config, *resume, "--set", "optimizer.learning_rate=0.5")
    assert all(word in message for word in ("optimizer.learning_rate", "0.01", "0.5"))
    assert "v3-32" in podsim.error("run", *resume, "--slice", "v3-32")
    assert "12 steps" in podsim.error("run", *resume, "--steps", 3)
    assert "absent.h5" in podsim.error("run", "--resume", "-o", "absent.h5")
    write_arrays(podsim.folder / "data.h5", x=[[1.0], [3.0]], y=[0, 1])
    assert "data has changed" in podsim.error("run", *resume, ranks=2)
    assert (podsim.folder / "out.h5").read_bytes() == before


def test_the_same_flags_or_a_default_spelt_out_are_no_change(podsim):
    placement = podsim("assign", "--replicas", 4, "--packer", "random", "--json").stdout
    (podsim.folder / "cores.json").write_text(placement)
    flags = ("-o", "out.h5", "--chip", CONFIGS / "chips/v3.yaml", "--core-assignment", "cores.json")
    podsim("run", *flags, "--steps", 1)
    podsim("run", *flags, "--steps", 2, "--resume", "--policy", "float32")


@pytest.mark.parametrize("with_config", [False, True])
@pytest.mark.parametrize(
    ("figures", "change"),
    [
        ("link_bandwidth: 3000\nmxu_side: 64", "chip.link_bandwidth was 2000 and is now 3000;"),
        ("link_bandwidth: 2000", "chip.mxu_side was 64 and is now null;"),
    ],
)
def test_a_chip_file_that_has_changed_is_refused(podsim, with_config, figures, change):
    config, chip = write_config(podsim.folder), podsim.folder / "chip.yaml"
    chip.write_text("link_bandwidth: 2000\nmxu_side: 64")
    podsim("run", config, "-o", "out.h5", "--chip", chip)
    resume = ("run", *[config] * with_config, "--resume", "-o", "out.h5", "--chip", chip)
    podsim(*resume, "--steps", 13)
    chip.write_text(figures)
    assert change in podsim.error(*resume, "--steps", 14)
    assert steps_in(podsim.folder / "out.h5") == 13


@pytest.mark.parametrize("with_config", [False, True])
def test_a_topology_may_move_but_not_change(podsim, with_config):
    protos, config = DATA / "placement/topology_proto", write_config(podsim.folder)
    flags = ("-o", "out.h5", "--replicas", 8, "--topology-proto")
    podsim("run", config, *flags, protos / "v3_2x2.pb")
    resume = ("run", *[config] * with_config, "--resume", *flags, "moved.pb")
    shutil.copy(protos / "v3_2x2.pb", podsim.folder / "moved.pb")
    podsim(*resume, "--steps", 13)
    shutil.copy(protos / "v3_4x4.pb", podsim.folder / "moved.pb")
    assert "moved.pb has other devices" in podsim.error(*resume, "--steps", 14)
    (podsim.folder / "moved.pb").unlink()
    podsim("run", "--resume", "-o", "out.h5", "--steps", 14)


@pytest.mark.parametrize(
    ("first", "same", "other"),
    [
        ("model.group_size=all", "model.group_size=8", "model.group_size=4"),
        ("model.group_size=8", "model.group_size=all", "model.group_size=4"),
        ("data.per_replica_batch=3", "data.global_batch=24", "data.global_batch=23"),
    ],
)
def test_a_count_in_other_words_is_no_change(podsim, first, same, other):
    config = write_config(podsim.folder)
    podsim("run", config, "-o", "out.h5", "--set", first)
    podsim("run", "--resume", "-o", "out.h5", "--set", same, "--steps", 13)
    podsim("run", config, "--resume", "-o", "out.h5", "--set", same, "--steps", 14)
    podsim("run", config, "-o", "unbroken.h5", "--set", first, "--steps", 14)
    podsim("diff", "out.h5", "unbroken.h5")
    assert other.split("=")[0] in podsim.error("run", "--resume", "-o", "out.h5", "--set", other)


def test_a_slice_in_another_spelling_is_no_change(podsim):
    podsim("run", "-o", "out.h5", "--slice", "v3-8", "--steps", 1)
    for steps, spelling in enumerate(["V3-8", "v3:2x2"], 2):
        podsim("run", "--resume", "-o", "out.h5", "--slice", spelling, "--steps", steps)
    podsim("run", "-o", "whole.h5", "--slice", "v3-8", "--steps", 3)
    assert_same_bits(podsim.folder / "whole.h5", podsim.folder / "out.h5")
    assert "pod.slice" in podsim.error("run", "--resume", "-o", "out.h5", "--slice", "v2-8")


def test_a_result_in_place_of_the_configuration_points_to_the_output_flag(podsim):
    podsim("run", "-o", "out.h5", "--steps", 1)
    assert "--resume -o out.h5" in podsim.error("run", "--resume", "out.h5", ranks=2)


def test_other_starting_values_are_a_change(podsim):
    podsim("run", write_config(podsim.folder), "-o", "first.h5")
    podsim("run", write_config(podsim.folder, model={"init": {"file": "first.h5"}}), "-o", "out.h5")
    changed = ("--set", "model.init.file=second.h5")
    assert "model.init.file" in podsim.error("run", "--resume", "-o", "out.h5", *changed)


def test_a_resumed_run_keeps_its_instruction_set(podsim):
    config = write_config(podsim.folder)
    podsim("run", config, "-o", "out.h5", "--set", "instruction_set=baseline")
    podsim("run", config, "--resume", "-o", "out.h5", "--steps", 20)
    with h5py.File(podsim.folder / "out.h5") as file:
        assert file["host/instruction_set"][()] == b"baseline"
        assert file["host/several_cpus"][()] == 0


def test_host_facts_are_not_needed(podsim):
    config = write_config(podsim.folder)
    podsim("run", config, "-o", "out.h5")
    with h5py.File(podsim.folder / "out.h5", "r+") as file:
        del file["host"]
    assert_resumes_as_unbroken(podsim, config, ranks=2)
    with h5py.File(podsim.folder / "out.h5") as file:
        assert file["host/several_cpus"][()] == 1


@pytest.mark.parametrize("decay", ["cosine", "linear"])
def test_a_run_is_not_extended_past_the_end_of_its_schedule(podsim, decay):
    optimizer = {"decay": decay, "warmup_steps": 2, "decay_steps": 12}
    config = write_config(podsim.folder, optimizer=optimizer)
    podsim("run", config, "-o", "out.h5")
    for words in ([], [config]):
        message = podsim.error("run", *words, "--resume", "-o", "out.h5", "--steps", 15)
        assert "decays to 0 by step 14" in message and "new run" in message
    podsim("run", "--resume", "-o", "out.h5", "--steps", 14)
    assert datasets(podsim.folder / "out.h5")["steps/learning_rate"].min() > 0


def add_own_things(file):
    file.attrs["note"] = "the baseline"
    file["steps"].attrs["tags"] = np.array(["a", "bc"], dtype=h5py.string_dtype())
    file["steps/loss"].attrs["smoothing"] = [0.5, 0.25]
    file["eval/accuracy"].attrs["empty"] = h5py.Empty("f4")
    file["eval/top5"] = 0.75
    file["eval/top5"].attrs["description"] = "mine"
    file.create_dataset("mine/packed", data=np.arange(5000), compression="lzf")
    file["mine/records"] = np.array([(1, 2.5)], dtype=[("a", "i2"), ("b", "f8")])
    file["mine/words"] = ["één", "two"]
    file["mine/pointers"] = np.array([file["steps/loss"].ref], dtype=h5py.ref_dtype)
    file["mine/axis"] = np.arange(5000) / 2
    file["mine/axis"].make_scale("half")
    file["mine/packed"].dims[0].attach_scale(file["mine/axis"])
    file.create_group("nothing").attrs["why"] = 3
    file["latest"] = h5py.SoftLink("/steps/loss")
    file["elsewhere"] = h5py.ExternalLink("absent.h5", "/x")


def test_resuming_keeps_all_that_a_user_added(podsim, copied_run):
    with h5py.File(copied_run, "r+") as file:
        add_own_things(file)
    podsim("run", "--resume", "-o", copied_run, "--steps", 20, *COMMIT_OFTEN)
    with h5py.File(copied_run) as file:
        assert "empty" in file["eval/accuracy"].attrs
    podsim("run", "--resume", "-o", copied_run, "--steps", 10**6, "--max-time", "1ms")
    assert "stopped by a time limit" in podsim("inspect", copied_run).stdout
    with h5py.File(copied_run) as file:
        assert list(file["eval"]) == ["top5"]
    podsim("run", "--resume", "-o", copied_run, "--steps", 30)
    with h5py.File(copied_run) as file:
        assert "stopped_by" not in file["host"]
        assert file.attrs["note"] == "the baseline"
        assert list(file["steps"].attrs["tags"]) == ["a", "bc"]
        assert list(file["steps/loss"].attrs["smoothing"]) == [0.5, 0.25]
        assert file["eval/top5"][()] == 0.75 and file["eval/top5"].attrs["description"] == "mine"
        np.testing.assert_array_equal(file["mine/packed"], np.arange(5000))
        assert file["mine/packed"].dims[0][0].name == "/mine/axis"
        assert file["mine/records"][0].tolist() == (1, 2.5)
        assert list(file["mine/words"].asstr()) == ["één", "two"]
        assert len(file[file["mine/pointers"][0]]) == len(file["latest"]) == 30
        assert file["nothing"].attrs["why"] == 3
        assert file.get("elsewhere", getlink=True).filename == "absent.h5"
    podsim("replay", copied_run)
