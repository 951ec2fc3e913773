"""Every way in which HDF5 can store an array, in every role that an array has.

An array gives the bits of its plain copy, or is refused with a message that names the cause."""

import h5py
import numpy as np
import pytest
from arrays import datasets, write_arrays
from conftest import RUNS_SLOW_TESTS
from runs import run_words

RANDOM = np.random.default_rng(0)
ARRAYS = {
    "x": RANDOM.integers(0, 100, (16, 16)),
    "y": np.arange(16) % 2,
    # Even, since half the sum of squares is an integer for integers.
    "t": 2 * RANDOM.integers(0, 50, (16, 3)),
    "dense/kernel": RANDOM.integers(0, 2, (16, 2)),
}
LAYERS = [{"type": "dense", "name": "dense", "units": 2, "use_bias": False}]


def command(podsim, name):
    """One that reads this array from data.h5."""
    if name == "t":
        return "op", "l2_loss", "-i", "data.h5", "-o", "out.h5", "--force", "--policy", "float32"
    model = {"layers": LAYERS, "init": {"file": "data.h5"}}
    return run_words(podsim, data={"file": "data.h5"}, model=model, steps=2)


def outcome(podsim, name):
    podsim(*command(podsim, name))
    return datasets(podsim.folder / "out.h5")["loss" if name == "t" else "steps/loss"].tolist()


def store(podsim, name, write):
    with h5py.File(podsim.folder / "data.h5", "w") as file:
        file.require_group("dense")
        for other, values in ARRAYS.items():
            if other != name:
                file[other] = values
        write(file, name, ARRAYS[name], podsim.folder)


def raw(file, name, kind, values):
    space = h5py.h5s.create_simple(values.shape)
    h5py.h5d.create(file.id, name.encode(), kind, space).write(space, space, values, kind)


def plain(file, name, values, _):
    file[name] = values


def packed(file, name, values, _):
    file[name] = ((values - 3) * 4).astype("i2")
    file[name].attrs.update(scale_factor=np.float32([0.25]), add_offset=3.0)


def bfloat16_bits(values):
    return (values.astype("f4").view("u4") >> 16).astype("u2")


def bfloat16(file, name, values, _):
    kind = h5py.h5t.IEEE_F32LE.copy()
    kind.set_fields(15, 7, 8, 0, 7)
    kind.set_precision(16)
    kind.set_size(2)
    raw(file, name, kind, bfloat16_bits(values))


def keras_bfloat16(file, name, values, _):
    file[name] = bfloat16_bits(values).view("V2")
    file[name].attrs["dtype"] = "bfloat16"


def bit_field(file, name, values, _):
    raw(file, name, h5py.h5t.STD_B8LE, values.astype("u1"))


def filled(file, name, values, _):
    fill = values.flat[0]
    dataset = file.create_dataset(
        name, values.shape, "f4", chunks=(1,) * values.ndim, fillvalue=fill
    )
    for place in zip(*np.nonzero(values != fill), strict=True):
        dataset[place] = values[place]


def half_written(file, name, values, _):
    file.create_dataset(name, values.shape, "f4", chunks=(4, *values.shape[1:]))[:8] = values[:8]


def netcdf_half_written(file, name, values, _):
    file.attrs["_NCProperties"] = "version=2"
    chunks = (4, *values.shape[1:])
    file.create_dataset(name, values.shape, "f4", chunks=chunks, fillvalue=9.97e36)[:8] = values[:8]


def never_written(file, name, values, _):
    file.create_dataset(name, values.shape, "f4")


def virtual(second, inside="whole"):
    """Takes the first rows from a shard that has no others, and the rest from `second`."""

    def write(file, name, values, folder):
        with h5py.File(folder / "shard.h5", "w") as shard:
            half_written(shard, "half", values, folder)
            shard["whole"], shard["short"] = values, values[:12]
        layout = h5py.VirtualLayout(values.shape, "f4")
        layout[:8] = h5py.VirtualSource("shard.h5", "half", values.shape)[:8]
        if second:
            layout[8:] = h5py.VirtualSource(second, inside, values.shape)[8:]
        file.create_virtual_dataset(name, layout)

    return write


def external(rows):
    def write(file, name, values, folder):
        if rows:
            values[:rows].tofile(folder / "values.raw")
        files = [("values.raw", 0, values.nbytes)]
        file.create_dataset(name, values.shape, values.dtype, external=files)

    return write


def linked(link):
    def write(file, name, values, folder):
        write_arrays(folder / "other.h5", there=values)
        file[name] = link

    return write


def typed(dtype):
    return lambda file, name, values, _: file.create_dataset(name, values.shape, dtype)


SOUND = [packed, bfloat16, keras_bfloat16, bit_field, filled, virtual("shard.h5"), external(16)]
SOUND += [linked(h5py.ExternalLink("other.h5", "there"))]
UNSOUND = [
    (half_written, "never written, the first in row 8"),
    (netcdf_half_written, "never written, the first in row 8"),
    (never_written, "never written, the first in row 0"),
    (virtual(None), "never written, the first in row 8"),
    (virtual("gone.h5"), "'whole' in gone.h5, which is missing"),
    (virtual("shard.h5", "gone"), "'gone' in shard.h5, which is missing"),
    (virtual("shard.h5", "short"), "'short' in shard.h5, which is smaller"),
    (virtual("shard.h5", "half"), "'half' in shard.h5, which has values that were never written"),
    (external(0), "values.raw: No such file"),
    (external(15), "values.raw, which has"),
    (linked(h5py.ExternalLink("gone.h5", "there")), "link to 'there' in gone.h5, which is missing"),
    (linked(h5py.ExternalLink("other.h5", "gone")), "link to 'gone' in other.h5, which is missing"),
    (linked(h5py.SoftLink("/gone")), "link to '/gone' in the same file, which is missing"),
    (typed([("a", "f4"), ("b", "f4")]), "holds records"),
    (typed(h5py.vlen_dtype("f4")), "holds ragged arrays"),
    (typed(h5py.ref_dtype), "holds references"),
    (typed("V2"), "holds opaque bytes"),
    (typed(np.dtype(("f4", (3,)))), "(an array type)"),
]


def share(cases, name):
    """The roles share the cases out, or with PODSIM_SLOW_TESTS each takes all."""
    return cases if RUNS_SLOW_TESTS else cases[list(ARRAYS).index(name) :: len(ARRAYS)]


@pytest.mark.parametrize("name", ARRAYS)
def test_sound_storage_gives_the_bits_of_a_plain_array(podsim, name):
    store(podsim, name, plain)
    expected = outcome(podsim, name)
    for write in share(SOUND, name):
        store(podsim, name, write)
        assert outcome(podsim, name) == expected, write


@pytest.mark.parametrize("name", ARRAYS)
def test_unsound_storage_is_refused_by_its_cause(podsim, name):
    for write, message in share(UNSOUND, name):
        (podsim.folder / "values.raw").unlink(missing_ok=True)
        store(podsim, name, write)
        error = podsim.error(*command(podsim, name))
        assert message in error and "data.h5" in error and f"{name}' " in error


@pytest.mark.parametrize("parts", [("real", "imag"), ("im", "re")])
def test_complex_numbers_under_other_names(podsim, parts):
    values = np.zeros((2, 1), [(part, "f8") for part in parts])
    imaginary, real = sorted(parts)
    values[real], values[imaginary] = [[3], [0]], [[4], [1]]
    write_arrays(podsim.folder / "data.h5", t=values)
    podsim("op", "l2_loss", "-i", "data.h5", "-o", "out.h5")
    assert datasets(podsim.folder / "out.h5")["loss"] == -4 + 12j


def test_a_missing_packed_value_is_not_a_number(podsim):
    with h5py.File(podsim.folder / "data.h5", "w") as file:
        file["t"] = np.int16([[2], [-999]])
        file["t"].attrs.update(scale_factor=0.5, _FillValue=np.int16(-999))
    assert np.isnan(outcome(podsim, "t"))


def test_an_optional_input_that_links_to_nothing_is_not_left_out(podsim):
    write_arrays(podsim.folder / "data.h5", x=np.ones((8, 2)), gamma=h5py.SoftLink("/gone"))
    assert "'gamma' is a link" in podsim.error("op", "batch_norm", "-i", "data.h5", "-o", "out.h5")


STORED_FORMS: dict[str, dict] = {
    "big-endian": {"dtype": ">f8"},
    "float16": {"dtype": ">f2"},
    "gzip": {"dtype": "f4", "compression": "gzip", "shuffle": True, "chunks": (3, 70)},
    "lzf": {"dtype": "f4", "compression": "lzf", "chunks": (5, 400), "fletcher32": True},
    "enum": {"dtype": h5py.enum_dtype({f"is{n}": n for n in range(9)}, basetype="i2")},
    "boolean": {"dtype": bool},
}


@pytest.mark.parametrize("form", STORED_FORMS)
def test_inputs_as_h5py_writes_them(podsim, form):
    values = np.random.default_rng(0).integers(9, size=(8, 100)).repeat([1, 9] * 50, axis=1)
    with h5py.File(podsim.folder / "in.h5", "w") as file:
        stored = values.astype(STORED_FORMS[form]["dtype"])
        file.create_dataset("x", data=stored, **STORED_FORMS[form])
    podsim("op", "all_reduce", "-i", "in.h5", "-o", "out.h5")
    with h5py.File(podsim.folder / "out.h5") as file:
        assert (file["output"][:] == stored.astype(float).sum(axis=0)).all()
