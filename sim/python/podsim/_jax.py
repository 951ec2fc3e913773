"""All that needs JAX, which is imported only when it is used."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from ._program import PodsimError


class Staged(Protocol):
    """A jax.stages.Lowered or Compiled."""

    def as_text(self) -> str | None: ...


@contextmanager
def uncached() -> Iterator[None]:
    """XLA dumps nothing of a program that JAX finds in its persistent cache."""
    import jax
    from jax.experimental.compilation_cache.compilation_cache import reset_cache

    was_enabled = jax.config.jax_enable_compilation_cache
    jax.config.update("jax_enable_compilation_cache", False)
    reset_cache()
    try:
        yield
    finally:
        jax.config.update("jax_enable_compilation_cache", was_enabled)
        reset_cache()


def compile_and_dump(lowered: Any) -> tuple[str | None, Any]:
    """Returns the module just after partitioning, and the compiled function."""
    with tempfile.TemporaryDirectory(prefix="podsim-") as folder, uncached():
        options = {
            "xla_dump_to": folder,
            "xla_dump_hlo_pass_re": "spmd-partitioning",
            "xla_backend_optimization_level": 0,  # The machine code is never run.
        }
        compiled = lowered.compile(compiler_options=options)
        # A program for one device, or of pmap's replicas, needs no partitioning.
        for pattern in ("*after_spmd-partitioning*.txt", "*before_optimizations.txt"):
            dumps = sorted(Path(folder).glob(pattern))
            if dumps:
                return dumps[-1].read_text(encoding="utf-8"), compiled
    return None, compiled


def compile_faithfully(lowered: Any) -> tuple[str, Any]:
    """Returns the module whose price is nearest a TPU's, and the compiled function."""
    import jax

    if jax.default_backend() != "tpu":
        text, compiled = compile_and_dump(lowered)
        # Only a TPU's layouts have tiles, and a CPU host can compile for a TPU topology.
        if text and ":T(" not in compiled.as_text():
            return text, compiled
    compiled = lowered.compile()
    return compiled.as_text(), compiled


def dump_hlo(lowered: Staged, path: str | os.PathLike[str] | None = None) -> str:
    """Returns the HLO to price for `jax.jit(step).lower(...)`, and writes it to `path` if given.

    On emulated devices that is the module just after partitioning, which still has its bfloat16
    and its collectives. On a TPU it is the final one.
    """
    if not hasattr(lowered, "compile"):
        raise TypeError("dump_hlo takes jax.jit(step).lower(...), without .compile()")
    text = compile_faithfully(lowered)[0]
    if path is not None:
        Path(path).write_text(text, encoding="utf-8")
    return text


def module_and_mesh(staged: Any) -> tuple[str, dict[str, int] | None]:
    """The HLO of a lowered or a compiled function, and the axes of the one mesh that it uses."""
    import jax

    is_lowered = hasattr(staged, "compile")
    text, compiled = compile_faithfully(staged) if is_lowered else (staged.as_text(), staged)
    shardings = jax.tree.leaves(
        [getattr(compiled, f"{end}_shardings", ()) for end in ("input", "output")]
    )
    shapes = {tuple(one.mesh.shape.items()) for one in shardings if hasattr(one, "mesh")} - {()}
    return text, dict(shapes.pop()) if len(shapes) == 1 else None


def arrange(layout: Mapping[str, Any], devices: Sequence[Any] | None) -> Any:
    """Makes the Mesh of a document that has `mesh_axes` and `mesh_devices`."""
    import jax
    import numpy as np

    devices = list(jax.devices() if devices is None else devices)
    places = [tuple(place) for place in layout["mesh_devices"]]
    if all(hasattr(device, "coords") for device in devices):
        at = {(*d.coords, d.core_on_chip, getattr(d, "slice_index", 0) or 0): d for d in devices}
    else:  # Emulated devices stand for the cores in the order of their ids.
        by_id = sorted(places, key=lambda place: (place[4], place[2], place[1], place[0], place[3]))
        at = dict(zip(by_id, devices, strict=False))
    missing = [place for place in places if place not in at]
    if missing:
        raise PodsimError(
            f"the mesh needs {len(places)} devices, and none of JAX's {len(devices)} is at "
            f"x, y, z, core, slice = {missing[0]}; without TPUs, start with "
            f"jax.config.update('jax_num_cpu_devices', {len(places)})"
        )
    axes = {axis["name"]: axis["size"] for axis in layout["mesh_axes"]}
    grid = np.array([at[place] for place in places]).reshape(list(axes.values()))
    return jax.sharding.Mesh(grid, tuple(axes))
