"""HDF5 files as dictionaries of arrays."""

import h5py
import numpy as np


def write(path, **arrays):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file[name] = array


def read(path):
    """Every dataset outside /host, by its path."""
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        return {
            name: np.asarray(file[name][()])
            for name in names
            if isinstance(file[name], h5py.Dataset) and not name.startswith("host/")
        }


def assert_same_bits(first_path, second_path):
    first, second = read(first_path), read(second_path)
    assert first.keys() == second.keys()
    for name, array in first.items():
        assert array.tobytes() == second[name].tobytes(), name
