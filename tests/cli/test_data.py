"""Training data in every form that users have it. The same examples must train to the same bits."""

import gzip
import re
import struct

import h5py
import numpy as np
import pytest
from arrays import datasets, write_arrays
from runs import CNN, run_words, write_config

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(0, 100, (50, 6))
Y = np.arange(50) % 5
IDX_CODES = {"u1": 8, "i1": 9, ">i2": 11, ">i4": 12, ">f4": 13, ">f8": 14}


def idx(array, dtype="u1"):
    header = struct.pack(f">2xBB{array.ndim}I", IDX_CODES[dtype], array.ndim, *array.shape)
    return header + array.astype(dtype).tobytes()


def words(podsim, data, **model):
    return run_words(podsim, data={"synthetic": None, **data}, model=model, steps=4)


def losses(podsim, data, **model):
    podsim(*words(podsim, data, **model))
    return datasets(podsim.folder / "out.h5")["steps/loss"].tolist()


def hdf5(podsim, x=X, y=Y):
    return {"file": write_arrays(podsim.folder / "data.h5", x=x, y=y)}


def idx_files(podsim, images):
    (podsim.folder / "images").write_bytes(images)
    (podsim.folder / "labels").write_bytes(idx(Y))
    return {"images": "images", "labels": "labels"}


@pytest.fixture
def plain(podsim):
    return losses(podsim, hdf5(podsim, X.astype("f4"), Y.astype("i4")))


def test_any_numeric_type(podsim, plain):
    for dtype in ["u1", "i1", ">i2", "u4", "i8", "f2", ">f4", "f8"]:
        assert losses(podsim, hdf5(podsim, X.astype(dtype), Y.astype(dtype))) == plain, dtype
    assert losses(podsim, hdf5(podsim, y=Y[:, None])) == plain


def test_booleans(podsim):
    x, y = X > 50, Y > 2
    assert losses(podsim, hdf5(podsim, x, y)) == losses(podsim, hdf5(podsim, x * 1.0, y * 1))


def test_compressed_datasets_inside_groups(podsim, plain):
    with h5py.File(podsim.folder / "packed.h5", "w") as file:
        file.create_dataset("train/images", data=X, compression="gzip", shuffle=True)
        file.create_dataset("train/labels", data=Y, compression="lzf")
    assert losses(podsim, {"file": "packed.h5", "x": "train/images", "y": "/train/labels"}) == plain


def test_idx_of_every_type_plain_and_gzipped(podsim, plain):
    for dtype in IDX_CODES:
        for pack in (bytes, gzip.compress):
            assert losses(podsim, idx_files(podsim, pack(idx(X, dtype)))) == plain, dtype


def test_shape_scale_and_offset(podsim, plain):
    stored = hdf5(podsim, (4 * X + 12).reshape(50, 2, 3))
    assert losses(podsim, stored | {"shape": [6], "scale": 0.25, "offset": -3}) == plain


@pytest.mark.parametrize("loss", ["softmax", "sigmoid"])
def test_classes_become_one_hot_rows_for_a_dense_loss(podsim, loss):
    loss += "_cross_entropy_with_logits"
    rows = losses(podsim, hdf5(podsim, y=np.eye(5, dtype=bool)[Y]), loss=loss)
    assert losses(podsim, hdf5(podsim), loss=loss) == rows


def changed(array, place, value):
    array = array.astype(type(value))
    array[place] = value
    return array


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"y": changed(Y, 41, 5)}, "'y' has the label 5 for example 41"),
        ({"y": changed(Y, 7, -1)}, "label -1 for example 7"),
        ({"y": changed(Y, 3, 1.5)}, "label 1.5 for example 3"),
        ({"y": changed(Y, 17, np.nan)}, "'y' holds NaN at [17]"),
        ({"y": Y[:-1]}, "'y' has shape [49], but there are 50 examples"),
        ({"y": np.eye(5)[Y]}, "set model.loss to softmax_cross_entropy_with_logits"),
        ({"x": X[:0]}, "has shape [0, 6]"),
        ({"x": X * 1j}, "complex"),
        ({"y": Y.astype("S1")}, "holds text"),
        ({"x": X.reshape(50, 1, 1, 1, 2, 3)}, "data.shape can rearrange"),
    ],
)
def test_bad_hdf5_is_refused_with_its_place(podsim, arrays, message):
    error = podsim.error(*words(podsim, hdf5(podsim, **arrays)))
    assert message in error
    assert "data.h5" in error


@pytest.mark.parametrize(
    ("place", "value", "warning", "error"),
    [
        ((17, 2), np.nan, "'x' holds NaN at [17, 2]", "step 0: .* replica 5"),
        ((49, 5), -np.inf, "infinity at [49, 5]", "step 2: .* replica 1"),
    ],
)
def test_a_feature_that_is_not_finite_is_named_and_stops_its_step(
    podsim, place, value, warning, error
):
    data = hdf5(podsim, x=changed(X, place, value)) | {"shuffle": False}
    printed = podsim.error(*words(podsim, data), status=1).splitlines()
    assert warning in printed[0] and "data.h5" in printed[0]
    assert re.search(error, printed[1])


def with_bad_checksum(packed):
    return packed[:-8] + bytes([packed[-8] ^ 1]) + packed[-7:]


@pytest.mark.parametrize(
    ("images", "message"),
    [
        pytest.param(b"", "cut short", id="empty"),
        pytest.param(idx(X)[:-1], "cut short", id="short"),
        pytest.param(gzip.compress(idx(X))[:-4], "cut short", id="short gzip"),
        pytest.param(with_bad_checksum(gzip.compress(idx(X))), "damaged", id="checksum"),
        pytest.param(idx(X) + b"\0", "more values than the shape [50, 6]", id="long"),
        pytest.param(b"\0\0\x08\x03" + b"\xff" * 12, "cannot hold the shape", id="vast"),
        pytest.param(b"<html>Not found</html>", "not an IDX file", id="page"),
    ],
)
def test_bad_idx_is_refused(podsim, images, message):
    assert message in podsim.error(*words(podsim, idx_files(podsim, images)))


def test_settings_that_do_not_fit_the_data(podsim):
    other = write_arrays(podsim.folder / "other.h5", x=X[:, :4], y=Y)
    for data, message in [
        (hdf5(podsim) | {"shape": [7]}, "6 values an example, but the model takes 7"),
        (hdf5(podsim) | {"eval": {"file": other}}, "other.h5: 'x' has 4 values an example"),
        ({"images": "images"}, "data.images and data.labels go together"),
        ({"synthetic": {"examples": 9}}, "needs examples, shape and classes"),
        ({}, "names no examples"),
    ]:
        assert message in podsim.error(*words(podsim, data))


def test_evaluation_data_with_its_axes_in_another_order(podsim):
    other = write_arrays(podsim.folder / "other.h5", x=X.reshape(50, 3, 2), y=Y)
    data = hdf5(podsim, X.reshape(50, 2, 3)) | {"shape": [6], "eval": {"file": other}}
    assert "[50, 3, 2]; expected [50, 2, 3]" in podsim.error(*words(podsim, data))


def test_predict_needs_only_the_shape(podsim):
    present = podsim.json("predict", words(podsim, hdf5(podsim))[1])
    absent = podsim.json("predict", words(podsim, {"file": "absent.h5", "shape": [6]})[1])
    assert absent["step_seconds"] == present["step_seconds"]


def test_a_missing_file_is_traced_to_its_setting(podsim):
    write_arrays(podsim.folder / "data.h5", x=[[1.0], [2.0]], y=[0, 1])
    config = write_config(podsim.folder, data={"file": "data.h5"})
    podsim("run", config, "-o", "out.h5")
    (podsim.folder / "data.h5").rename(podsim.folder / "moved.h5")
    assert re.search(r"run.yaml:\d+: data.file: .*data.h5: No such", podsim.error("run", config))
    assert "--set data.file=PATH" in podsim.error("run", "--resume", "-o", "out.h5")
    podsim("run", "--resume", "-o", "out.h5", "--set", "data.file=moved.h5")


def test_evaluation_datasets_need_their_file(podsim):
    write_arrays(podsim.folder / "data.h5", x=[[1.0], [2.0]], y=[0, 1], xt=[[3.0]], yt=[1])
    config = write_config(podsim.folder, data={"file": "data.h5", "eval": {"x": "xt", "y": "yt"}})
    message = podsim.error("run", config)
    assert all(words in message for words in ("data.eval.x", "'xt'", "give data.eval.file"))
    podsim("run", config, "-o", "out.h5", "--set", "data.eval.file=data.h5")
    assert datasets(podsim.folder / "out.h5")["eval/examples"] == 1


IMAGES = RANDOM.integers(0, 100, (50, 6, 5, 3))
PLANES = IMAGES.transpose(0, 3, 1, 2)


def test_images_with_their_channels_first(podsim):
    expected = losses(podsim, hdf5(podsim, IMAGES), layers=CNN)
    flat = PLANES.reshape(50, -1)
    for x, shape in [(PLANES, None), (PLANES, [3, 6, 5]), (flat, [3, 6, 5]), (flat, [6, 5, 3])]:
        data = hdf5(podsim, x) | {"layout": "channels_first", "shape": shape}
        assert losses(podsim, data, layers=CNN) == expected
        if not shape:
            podsim("replay", "out.h5")


@pytest.mark.parametrize("planes", [(8, 6, 6), (7, 5, 6), (8, 4, 4), (6, 6, 8)])
def test_many_channels_first_need_no_axes_in_the_file(podsim, planes):
    x = np.random.default_rng(1).integers(0, 100, (50, *planes))
    data = hdf5(podsim, x.transpose(0, 2, 3, 1)) | {"layout": "channels_last"}
    expected = losses(podsim, data, layers=CNN)
    seconds = podsim.json("predict", "out.h5")["step_seconds"]
    for stored, shape in (x, None), (x, list(planes)), (x.reshape(50, -1), list(planes)):
        data = hdf5(podsim, stored) | {"layout": "channels_first", "shape": shape}
        assert losses(podsim, data, layers=CNN) == expected
        podsim("replay", "out.h5")
        (podsim.folder / "data.h5").unlink()
        assert podsim.json("predict", "out.h5")["step_seconds"] == seconds


def test_the_advised_shape_follows_the_layout(podsim):
    data = hdf5(podsim, PLANES.reshape(50, -1)) | {"layout": "channels_first"}
    message = podsim.error(*words(podsim, data | {"augment": {"flip": True}}))
    assert "give data.shape as [channels, height, width]" in message


def test_a_shape_that_would_mix_the_files_channels_is_refused(podsim):
    x = np.random.default_rng(1).integers(0, 100, (50, 8, 6, 3))
    data = hdf5(podsim, x) | {"layout": "channels_first"}
    for shape in [8, 6, 3], [6, 3, 8]:
        message = podsim.error(*words(podsim, data | {"shape": shape}, layers=CNN))
        assert "has 8 channels, but data.shape reads as" in message
    losses(podsim, data, layers=CNN)
    podsim("replay", "out.h5")
    (podsim.folder / "data.h5").unlink()
    assert "data.h5: No such file" in podsim.error("predict", "out.h5")


def test_images_whose_channels_may_be_first_need_a_layout(podsim):
    for x, shape in [(PLANES, None), (PLANES, [6, 5, 3]), (PLANES[:, :1], None), (X, [1, 2, 3])]:
        data = hdf5(podsim, x) | {"shape": shape}
        assert "set data.layout" in podsim.error(*words(podsim, data, layers=CNN))
    losses(podsim, hdf5(podsim, PLANES) | {"layout": "channels_last"}, layers=CNN)
    losses(podsim, hdf5(podsim, PLANES[:, :1]) | {"shape": [6, 5, 1]}, layers=CNN)


def test_flat_evaluation_data_is_read_as_the_training_images_are(podsim):
    write_arrays(podsim.folder / "flat.h5", x=PLANES.reshape(50, -1), y=Y)
    data = hdf5(podsim, PLANES) | {"layout": "channels_first", "scale": [0.01, 0.02, 0.03]}
    scores = []
    for evaluation in ({}, {"eval": {"file": "flat.h5"}}):
        losses(podsim, data | evaluation, layers=CNN)
        scores.append(datasets(podsim.folder / "out.h5")["eval/loss"])
    assert scores[0] == scores[1]
