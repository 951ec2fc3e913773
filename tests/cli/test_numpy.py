"""NumPy's files, in every role. Each must give the bits that the same arrays give from HDF5."""

import io
import zipfile

import numpy as np
import pytest
from arrays import assert_same_bits, datasets, write_arrays
from runs import run_words

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(0, 100, (50, 2, 3))
Y = np.arange(50) % 5
LAYERS = ["flatten", {"type": "dense", "name": "dense", "units": 5}]
START = {"dense/kernel": RANDOM.normal(size=(6, 5)), "dense/bias": np.arange(5)}


def command(podsim, data, start):
    model = {"layers": LAYERS, "init": {"file": start}}
    return run_words(podsim, data={"synthetic": None, **data}, model=model, steps=4)


def trained(podsim, data, start):
    podsim(*command(podsim, data, start))
    found = datasets(podsim.folder / "out.h5")
    return [found[name].tolist() for name in ("steps/loss", "eval/loss")]


def npy(array, **options):
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asanyarray(array), **options)
    return file.getvalue()


def test_training_evaluation_and_starting_values(podsim):
    path = podsim.folder / write_arrays(
        podsim.folder / "a.h5", x=X, y=Y, xt=X[:9], yt=Y[:9], **START
    )
    data = {"file": path.name, "eval": {"file": path.name, "x": "xt", "y": "yt"}}
    expected = trained(podsim, data, path.name)
    data["file"] = data["eval"]["file"] = "a.npz"
    for save, dtype, order in [
        (np.savez, "u1", "C"),
        (np.savez, ">f2", "F"),
        (np.savez_compressed, ">i8", "C"),
        (np.savez_compressed, "f4", "F"),
    ]:
        x = X.astype(dtype, order=order)
        start = {name: np.asarray(values, order=order) for name, values in START.items()}
        other = np.array([None])  # An array that is not used may be anything.
        save(path.with_suffix(".npz"), x=x, y=Y, xt=x[:9], yt=Y[:9], other=other, **start)
        assert trained(podsim, data, "a.npz") == expected, dtype


@pytest.mark.parametrize(("dtype", "order"), [(">c8", "C"), ("f2", "F"), ("?", "C"), (">i4", "F")])
def test_an_op_on_an_archive(podsim, dtype, order):
    t = (X * (1 + 2j) if "c" in dtype else X % 7).astype(dtype, order=order)
    write_arrays(podsim.folder / "t.h5", t=t)
    np.savez_compressed(podsim.folder / "t.npz", t=t)
    podsim("op", "l2_loss", "-i", "t.h5", "-o", "expected.h5")
    podsim("op", "l2_loss", "-i", "t.npz", "-o", "out.h5", ranks=3 if "c" in dtype else None)
    assert_same_bits(podsim.folder / "out.h5", podsim.folder / "expected.h5")


@pytest.mark.parametrize(
    ("member", "message"),
    [
        pytest.param(npy([None]), "'x' holds Python objects", id="objects"),
        pytest.param(npy(["a"]), "'x' holds text (U1)", id="text"),
        pytest.param(npy(np.zeros(2, "f4,f4")), "'x' holds records", id="records"),
        pytest.param(npy(np.zeros(2, "M8[s]")), "'x' holds times", id="times"),
        pytest.param(npy(X, version=(2, 0))[:-1], "cut short", id="short"),
        pytest.param(npy(X) + npy(Y), "save one array", id="two"),
        pytest.param(npy(X).replace(b"'shape'", b"'shope'"), "damaged header", id="header"),
        pytest.param(
            npy(X).replace(b"(50, 2, 3), }" + b" " * 18, b"(50, 2, " + b"9" * 19 + b"), }"),
            "cut short",
            id="vast",
        ),
    ],
)
def test_a_bad_array_is_refused_by_name(podsim, member, message):
    with zipfile.ZipFile(podsim.folder / "a.npz", "w") as archive:
        archive.writestr("x.npy", member)
        archive.writestr("y.npy", npy(Y))
    error = podsim.error(*command(podsim, {"file": "a.npz"}, None))
    assert "a.npz: 'x' " in error and message in error


def test_a_damaged_archive_is_refused(podsim):
    path = podsim.folder / "a.npz"
    np.savez(path, x=X, y=Y)
    sound = path.read_bytes()
    for damaged, message in [
        (sound[:1000] + b"\xff" + sound[1001:], "checksum is wrong"),
        (sound[:-30], "damaged or cut short"),
    ]:
        path.write_bytes(damaged)
        assert message in podsim.error(*command(podsim, {"file": "a.npz"}, None))
    path.write_bytes(sound)
    assert "it has /x, /y" in podsim.error(*command(podsim, {"file": "a.npz", "y": "labels"}, None))


def test_an_array_to_a_file(podsim):
    expected = trained(podsim, {"file": write_arrays(podsim.folder / "a.h5", x=X, y=Y)}, None)
    np.save(podsim.folder / "x.npy", X.astype(">f4"))
    np.savez(podsim.folder / "y.npz", Y)
    assert trained(podsim, {"images": "x.npy", "labels": "y.npz"}, None) == expected
    assert "as data.images" in podsim.error(*command(podsim, {"file": "x.npy"}, None))
    assert "holds 2 arrays" in podsim.error(
        *command(podsim, {"images": "a.h5", "labels": "a.h5"}, None)
    )
    np.save(podsim.folder / "x.npy", [None])
    error = podsim.error(*command(podsim, {"images": "x.npy", "labels": "y.npz"}, None))
    assert "x.npy holds Python objects" in error


def test_an_op_names_its_inputs(podsim):
    logits, labels = RANDOM.normal(size=(50, 5)), Y
    op = ["op", "sparse_softmax_cross_entropy_with_logits", "--force", "-o"]
    write_arrays(podsim.folder / "a.h5", logits=logits, labels=labels)
    write_arrays(podsim.folder / "b.h5", net__out=logits, logits=labels)
    np.save(podsim.folder / "out.npy", logits)
    np.save(podsim.folder / "y.npy", labels)
    np.save(podsim.folder / "bad.npy", np.full(50, 9))
    podsim(*op, "expected.h5", "-i", "a.h5")
    for words in (
        ["-i", "b.h5", "--dataset", "logits=net/out", "--dataset", "labels=logits"],
        ["-i", "out.npy", "--dataset", "labels=y.npy"],
    ):
        podsim(*op, "out.h5", *words)
        assert_same_bits(podsim.folder / "out.h5", podsim.folder / "expected.h5")
    for output, word, message in [
        ("out.h5", "lables=y.npy", "has no input 'lables'"),
        ("out.h5", "labels=bad.npy", "bad.npy: 'labels' has the label 9"),
        ("out.h5", "labels=gone", "no dataset 'gone'"),
        ("out.h5", "labels", "INPUT=DATASET"),
        ("y.npy", "labels=y.npy", "also an input"),
    ]:
        assert message in podsim.error(*op, output, "-i", "a.h5", "--dataset", word)


def test_an_overflow_names_the_file_that_holds_the_values(podsim):
    write_arrays(podsim.folder / "a.h5", t=X)
    np.save(podsim.folder / "big.npy", np.full((8, 3), 2**40))
    words = ["op", "l2_loss", "-i", "a.h5", "--dataset", "t=big.npy", "-o", "out.h5"]
    assert "big.npy: the sum of the squares" in podsim.error(*words)
