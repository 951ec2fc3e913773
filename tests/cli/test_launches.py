"""What each way of starting several processes does, and which MCA settings they end up with."""

import re
import shlex

import pytest
from arrays import write_arrays
from paths import PROGRAM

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


@pytest.fixture(autouse=True)
def op_input(tmp_path):
    write_arrays(tmp_path / "a.h5", x=[[1.0]] * 8)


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
def test_ranks_whose_command_lines_differ_are_refused(podsim, tmp_path, first, second, difference):
    job = podsim.on_two_ranks(first, second, status=2)
    assert f"rank 1 has {difference}" in job.stderr and not job.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["a.h5"]


@pytest.mark.parametrize(("count", "task"), FOREIGN)
@pytest.mark.parametrize("words", SHARED, ids=lambda words: words[0])
def test_tasks_that_cannot_be_joined_are_refused_once(podsim, tmp_path, words, count, task):
    first, last = (podsim(*words, variables={count: 3, task: n}, status=2) for n in (0, 2))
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
def test_a_single_task_runs(podsim, variables):
    assert podsim.json(*OP, variables=variables)["outputs"]["output"]["shape"] == [1]


def test_a_script_may_hold_any_commands_that_share_no_work(podsim):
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
    job = podsim("-ec", "\n".join(lines), program="sh", ranks=2)
    assert len(re.findall(r"^podsim \d", job.stdout, re.MULTILINE)) == 2


@pytest.mark.parametrize("words", [[], ["runn"], ["inspect"], ["inspect", "absent.h5"]])
def test_only_rank_0_reports_a_mistake_in_a_command_that_shares_no_work(podsim, words):
    podsim.error(*words, variables={"PMIX_RANK": 0})
    second = podsim(*words, variables={"PMIX_RANK": 1})
    assert (second.stdout, second.stderr) == ("", "")


@pytest.mark.parametrize("place", ["nowhere", "flag", "tune", "home", "named file"])
def test_the_users_mca_setting_wins(podsim, tmp_path, place):
    is_4 = " 4." in podsim("--version", program="mpirun").stdout.splitlines()[0]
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
    job = podsim(*OP, ranks=2, launcher=[*show, *flags], variables=variables)
    expected = 32768 if is_4 and place == "nowhere" else 4096
    assert f"] {name}={expected} " in job.stderr
    assert ("btl_vader_single_copy_mechanism=none" in job.stderr) == is_4
