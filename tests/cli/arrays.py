"""Writes, reads, edits and compares the arrays of HDF5 files."""

import h5py
import numpy as np


def write_arrays(path, **arrays):
    """Two underscores in a name stand for a slash. Returns the file's name."""
    with h5py.File(path, "w") as file:
        for name, values in arrays.items():
            file[name.replace("__", "/")] = values
    return path.name


def datasets(path):
    """Every dataset outside /host, by name."""
    found = {}

    def visit(name, item):
        if isinstance(item, h5py.Dataset) and not name.startswith("host/"):
            found[name] = np.asarray(item[()])

    with h5py.File(path) as file:
        file.visititems(visit)
    return found


def attribute(path, name):
    with h5py.File(path) as file:
        return file.attrs[name]


def edit(path, name, index, change):
    with h5py.File(path, "r+") as file:
        file[name][index] = change(file[name][index])


def assert_same_bits(path, other_path):
    first, second = datasets(path), datasets(other_path)
    assert first.keys() == second.keys()
    for name, values in first.items():
        assert values.shape == second[name].shape, name
        if values.dtype == object:
            assert values.tolist() == second[name].tolist(), name
        else:
            assert values.tobytes() == second[name].tobytes(), name


def is_bfloat16(values):
    return not (values.astype(np.float32).view(np.uint32) & 0xFFFF).any()
