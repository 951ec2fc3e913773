"""The podsim program, from Python.

    result = podsim.predict(jax.jit(step).lower(weights, batch), slice="v5e-256")
    print(result["step_seconds"])

Each function runs the command of its name and returns what `--json` prints. A keyword is a flag:
`across_slices={"data": 2}` is `--across-slices data=2`. The program is $PODSIM, or else `podsim` on
the PATH.
"""

from ._commands import assign, collective, make_mesh, predict, run, sweep
from ._jax import dump_hlo
from ._program import PodsimError, PodsimWarning
from ._result import Result

__version__ = "2.0.0"

__all__ = [
    "PodsimError",
    "PodsimWarning",
    "Result",
    "assign",
    "collective",
    "dump_hlo",
    "make_mesh",
    "predict",
    "run",
    "sweep",
]
