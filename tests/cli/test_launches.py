"""What each way of starting several processes does, and which MCA settings they end up with."""

import re
import shlex
import subprocess

import pytest
from conftest import ENVIRONMENT, PROGRAM
from runs import write_arrays

SHARED = [
    ["run", "--steps", "1", "-o", "out.h5"],
    ["op", "all_reduce", "-i", "a.h5", "-o", "out.h5"],
    ["sweep", "--vary", "seed=1,2"],
    ["replay", "out.h5"],
]
OP = SHARED[1]
FOREIGN = [
    ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID"),
    ("PMI_SIZE", "PMI_RANK"),
    ("MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK"),
    ("PALS_LOCAL_SIZE", "PALS_RANKID"),
    ("MPI_LOCALNRANKS", "PMI_ID"),
]


@pytest.fixture
def launch(tmp_path):
    write_arrays(tmp_path / "a.h5", x=[[1.0]] * 8)

    def start(*words, **variables):
        return subprocess.run(
            words,
            cwd=tmp_path,
            env=ENVIRONMENT | {name: str(value) for name, value in variables.items()},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )

    return start


def two_programs(first, second):
    words = ["-np", "1", PROGRAM, *first, ":", "-np", "1", PROGRAM, *second]
    return ["mpirun", "--oversubscribe", "--mca", "odls_base_sigkill_timeout", "0", *words]


@pytest.mark.parametrize(
    ("first", "second", "difference"),
    [
        (OP, [*OP[:3], "b.h5", "-o", "b.out.h5"], "'b.h5' where rank 0 has 'a.h5'"),
        (SHARED[0], [*SHARED[0], "b.yaml"], "'b.yaml' where rank 0 has no more words"),
        ([*OP, "--typo"], OP, "no more words where rank 0 has '--typo'"),
        (["--version"], OP, "'op' where rank 0 has '--version'"),
        (["inspect", "a.h5"], ["inspect", "b.h5"], "'b.h5' where rank 0 has 'a.h5'"),
    ],
)
def test_ranks_whose_command_lines_differ_are_refused(launch, tmp_path, first, second, difference):
    job = launch(*two_programs(first, second))
    assert job.returncode == 2 and not job.stdout
    assert job.stderr.count("podsim: error: ") == 1 and f"rank 1 has {difference}" in job.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.h5"]


@pytest.mark.parametrize(("count", "task"), FOREIGN)
@pytest.mark.parametrize("words", SHARED, ids=lambda words: words[0])
def test_tasks_that_cannot_be_joined_are_refused_once(launch, tmp_path, words, count, task):
    first, last = (launch(PROGRAM, *words, **{count: 3, task: number}) for number in (0, 2))
    assert first.returncode == last.returncode == 2
    assert f"{count}=3" in first.stderr and "--mpi=pmix" in first.stderr and not last.stderr
    assert not (tmp_path / "out.h5").exists()


@pytest.mark.parametrize(
    "variables",
    [
        {"SLURM_JOB_ID": 7, "SLURM_NTASKS": 32, "SLURM_NPROCS": 32, "SLURM_PROCID": 0},
        {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 1, "SLURM_PROCID": 0},
        {"PMI_SIZE": 1, "PMI_RANK": 0},
    ],
    ids=["batch script", "srun -n 1", "mpiexec -n 1"],
)
def test_a_single_task_runs(launch, variables):
    assert launch(PROGRAM, *OP, **variables).returncode == 0


def test_a_script_may_hold_any_commands_that_share_no_work(launch):
    others = [
        ["--version"],
        ["help"],
        ["run", "--help"],
        ["inspect", "out.h5"],
        ["diff", "out.h5", "out.h5"],
        ["report", "out.h5", "-o", "page.html"],
        ["assign", "--slice", "v3-8"],
        ["collective", "all_reduce", "--slice", "v3-8", "--bytes", "1MB"],
        ["predict"],
    ]
    lines = [shlex.join([str(PROGRAM), *words]) for words in [["--version"], OP, *others]]
    job = launch("mpirun", "--oversubscribe", "-np", "2", "sh", "-ec", "\n".join(lines))
    assert job.returncode == 0, job.stderr
    assert len(re.findall(r"^podsim \d", job.stdout, re.MULTILINE)) == 2


@pytest.mark.parametrize("words", [[], ["runn"], ["inspect"], ["inspect", "absent.h5"]])
def test_only_rank_0_reports_a_mistake_in_a_command_that_shares_no_work(launch, words):
    first, second = (launch(PROGRAM, *words, PMIX_RANK=rank) for rank in (0, 1))
    assert first.returncode == 2 and first.stderr.count("podsim: error: ") == 1
    assert (second.returncode, second.stdout, second.stderr) == (0, "", "")


@pytest.mark.parametrize("place", ["nowhere", "flag", "tune", "home", "named file"])
def test_the_users_mca_setting_wins(launch, tmp_path, place):
    is_4 = " 4." in launch("mpirun", "--version").stdout.splitlines()[0]
    name = "btl_vader_eager_limit" if is_4 else "btl_sm_eager_limit"
    flags, variables = [], {"HOME": tmp_path}
    file = tmp_path / (".openmpi/mca-params.conf" if place == "home" else "mine.conf")
    file.parent.mkdir(exist_ok=True)
    # Open MPI's own default, which a look at the value could not tell from no setting.
    file.write_text(f"--mca {name} 4096\n" if place == "tune" else f"{name} = 4096\n")
    if place == "flag":
        flags = ["--mca", name, "4096"]
    elif place == "tune":
        flags = ["--tune", file]
    elif place == "named file":
        variables["OMPI_MCA_mca_base_param_files"] = file
    show = ["--mca", "mpi_show_mca_params", "all"]
    job = launch("mpirun", "--oversubscribe", "-np", "2", *show, *flags, PROGRAM, *OP, **variables)
    assert job.returncode == 0, job.stderr
    expected = 32768 if is_4 and place == "nowhere" else 4096
    assert f"] {name}={expected} " in job.stderr
    assert ("btl_vader_single_copy_mechanism=none" in job.stderr) == is_4
