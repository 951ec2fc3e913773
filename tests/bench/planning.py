"""How long it takes to size a transformer."""

from runners import Runner, best_of_five
from tables import Table, duration

COMMANDS = (
    "predict llama3-70b --slice v5p-1024 --mesh fsdp=-1,tensor=4",
    "predict deepseek3-671b --slice v5p-1024 --mesh fsdp=-1,expert=8",
    "predict llama3-405b --slice v5p:16x16x32 --mesh fsdp=-1,tensor=8",
    "predict llama3-70b --slice v5e-256 --slices 32",
    "predict llama3-70b --slice v5p:16x16x32 --mesh stage=8,fsdp=-1,tensor=4",
    "sweep llama3-70b --slice v5p-1024 --vary mesh=all",
    "sweep deepseek3-671b --slice v5p-1024 --vary mesh=all",
)


def planning(runner: Runner) -> Table:
    """Transformers on 512 and 8,192 chips, on one core; the whole process, best of five"""
    yield ["Command", "Time"]
    for command in COMMANDS:
        words = (*runner.podsim(1), *command.split())
        yield [f"`{command}`", duration(best_of_five(*words))]
