"""A function for each command."""

import os
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ._jax import Staged, arrange, module_and_mesh
from ._program import PodsimError, PodsimWarning, call, plain, spell, to_json
from ._result import Result

Source = str | os.PathLike[str] | Mapping[str, Any] | Staged | None


def mesh_of_one_slice(mesh: Mapping[str, int], flags: Mapping[str, Any]) -> dict[str, int]:
    """A function's mesh spans all slices, while `--mesh` is that of each."""
    pairs = (pair.partition("=") for pair in spell(plain(flags["across_slices"])).split(","))
    factors = {name.strip(): size.strip() for name, _, size in pairs}
    for name, size in factors.items():
        if name not in mesh or not size.isdecimal() or not int(size) or mesh[name] % int(size):
            raise PodsimError(
                f"across_slices has {name}={size}, which divides no such axis of the function's "
                f"mesh, {spell(dict(mesh))}"
            )
    return {name: size // int(factors.get(name, 1)) for name, size in mesh.items()}


def default_to_mesh(mesh: Mapping[str, int], flags: dict[str, Any]) -> None:
    """Without `across_slices`, the slices divide `data`, or else the first axis that they can."""
    if flags.get("mesh") or "mesh.axes" in spell(plain(flags.get("set"))):
        return
    if flags.get("slices") and not flags.get("across_slices"):
        slices = int(flags["slices"])
        axes = [name for name, size in mesh.items() if size % slices == 0]
        if not axes:
            return
        flags["across_slices"] = {"data" if "data" in axes else axes[0]: slices}
    flags["mesh"] = mesh_of_one_slice(mesh, flags) if flags.get("across_slices") else mesh


def operand_of(source: Source, folder: Path, flags: dict[str, Any]) -> tuple[list[str], str]:
    """The command's operand, if any, and its standard input. May add the source's mesh to flags."""
    if isinstance(source, Result):
        if source.path is None:
            raise PodsimError(
                "this result has no HDF5 file to start from: a copy loses a temporary one, and "
                "assign and collective make none; make it with output='step.h5'"
            )
        source = source.path
    if source is None:
        return [], ""
    if isinstance(source, Mapping):
        return ["/dev/stdin"], to_json(source)
    if hasattr(source, "as_text"):
        source, mesh = module_and_mesh(source)
        if mesh:
            default_to_mesh(mesh, flags)
    if isinstance(source, str) and "\n" in source:
        module = folder / "module.hlo"
        module.write_text(source, encoding="utf-8")
        source = module
    if not isinstance(source, str | os.PathLike):
        raise TypeError(
            "the source must be a path, a preset, a dict, HLO text, or a JAX function that has "
            f"been through jax.jit(...).lower(...); not {type(source).__name__}"
        )
    name = os.fspath(source)
    return ["./" + name if name.startswith("-") else name], ""


def command(name: str, source: Source, flags: dict[str, Any], *, keeps_file: bool) -> Result:
    """With `keeps_file`, a result that has no name of the user's is stored for its page."""
    is_temporary = keeps_file and not flags.get("output")
    result = Result()
    if is_temporary:
        flags["output"] = result._temporary_file(f"{name}.h5")
    with tempfile.TemporaryDirectory(prefix="podsim-") as folder:
        operand, stdin = operand_of(source, Path(folder), flags)
        result.update(call([name, *operand], flags, stdin))
    if result.get("hlo", {}).get("origin") == "compiled for a CPU":
        advice = "for a TPU's times, pass jax.jit(step).lower(...) without .compile()"
        warnings.warn(f"this is a CPU's final module; {advice}", PodsimWarning, stacklevel=3)
    output = flags.get("output") or result.get("output")
    if output and Path(output).suffix.lower() not in (".csv", ".json"):
        result.path = Path(output).absolute()
    return result


def predict(source: Source = None, **flags: Any) -> Result:
    """Prices one step.

    `source` is a path, a preset, a dict of settings, HLO text, an earlier result, or a JAX function
    that is lowered or compiled. Without a TPU, give it lowered: the CPU's compiler widens bfloat16.
    Its mesh is the default for `mesh`, less what `slices` or `across_slices` take of it.
    """
    return command("predict", source, flags, keeps_file=True)


def sweep(source: Source = None, **flags: Any) -> Result:
    """Ranks every combination of some settings: `vary={"slice": ["v5e-256", "v6e-256"]}`."""
    return command("sweep", source, flags, keeps_file=True)


def run(source: Source = None, **flags: Any) -> Result:
    """Trains a model. The result file stays, under the name `output` or one that podsim chooses."""
    return command("run", source, flags, keeps_file=False)


def assign(source: Source = None, **flags: Any) -> Result:
    """Places replicas, or a mesh, on a pod."""
    return command("assign", source, flags, keeps_file=False)


def collective(op: str, **flags: Any) -> Result:
    """Prices one collective: `collective("all_reduce", bytes="1GiB", slice="v5p-128")`."""
    return command("collective", op, flags, keeps_file=False)


def make_mesh(source: Source = None, devices: Sequence[Any] | None = None, **flags: Any) -> Any:
    """The jax.sharding.Mesh of a layout, on `devices` or else on all of JAX's.

    Give it a result that has `mesh_devices`, or the arguments of `assign`:
    `make_mesh(slice="v5e-256", mesh={"data": -1, "tensor": 4})`.
    """
    if isinstance(source, Mapping) and "mesh_devices" in source:
        return arrange(source, devices)
    layout = assign(source, **flags)
    if "mesh_devices" not in layout:
        raise TypeError("make_mesh needs a mesh, such as mesh={'data': -1, 'tensor': 4}")
    return arrange(layout, devices)
