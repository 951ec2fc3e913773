"""A scale and an offset for each channel, and flips and crops, as whole runs see them.

tests/sim/test_transform.c checks the images themselves."""

import numpy as np
from arrays import datasets, write_arrays
from long_runs import assert_resumes_as_unbroken, kill_after_steps
from runs import CNN, write_config

X = np.random.default_rng(0).integers(0, 256, (50, 6, 5, 3)).astype("u1")
Y = np.arange(50) % 5
AUGMENT = {"augment": {"flip": True, "crop": 2}, "scale": 0.01}


def configure(podsim, x, steps=8, **data):
    data["file"] = write_arrays(podsim.folder / "data.h5", x=x, y=Y)
    return write_config(podsim.folder, data=data, model={"layers": CNN}, steps=steps)


def result(podsim, x, name, steps=8, **data):
    podsim("run", configure(podsim, x, steps, **data), "-o", "out.h5", "--force")
    return datasets(podsim.folder / "out.h5")[name].tolist()


def test_a_scale_and_an_offset_for_each_channel(podsim):
    scale, offset = [0.01, 0.02, 0.005], [-1, 0, 0.3]
    expected = result(podsim, X * np.float32(scale) + np.float32(offset), "steps/loss")
    assert result(podsim, X, "steps/loss", scale=scale, offset=offset) == expected
    planes = {"layout": "channels_first", "scale": scale, "offset": offset}
    assert result(podsim, X.transpose(0, 3, 1, 2), "steps/loss", **planes) == expected


def test_training_is_augmented_and_evaluation_is_not(podsim):
    for name, steps, same in [("steps/loss", 2, False), ("eval/loss", 0, True)]:
        plain = result(podsim, X, name, steps, scale=0.01)
        assert (result(podsim, X, name, steps, **AUGMENT) == plain) == same


def test_ranks_a_kill_and_a_replay_keep_the_bits(podsim):
    config = configure(podsim, X, **AUGMENT)
    kill_after_steps(podsim, config, 4)
    assert_resumes_as_unbroken(podsim, config, ranks=3, more_steps=7)
    podsim("replay", "out.h5")


def test_settings_that_do_not_suit_the_examples(podsim):
    for x, data, message in [
        (X, {"scale": [1, 2]}, "data.scale: has 2 values, but the examples have 3 channels"),
        (X, {"offset": []}, "data.offset: has 0 values"),
        (X, {"augment": {"crop": 5}}, "could leave nothing of a 6x5 image"),
        (X.reshape(50, -1), {"augment": {"flip": True}}, "needs images"),
    ]:
        assert message in podsim.error("run", configure(podsim, x, **data))
