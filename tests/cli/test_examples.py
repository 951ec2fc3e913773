"""The Fashion-MNIST examples learn what they should. They need Debian's dataset-fashion-mnist."""

from pathlib import Path

import pytest
from paths import CONFIGS

pytestmark = pytest.mark.skipif(
    not Path("/usr/share/datasets/fashion-mnist").is_dir(),
    reason="dataset-fashion-mnist is not installed",
)


def accuracy(podsim, name, *flags):
    return podsim.json("run", CONFIGS / name, *flags)["eval"]["accuracy"]


def test_mixed_precision_ends_within_a_point_of_float32(podsim):
    plain = accuracy(podsim, "fashion_mnist.yaml")
    assert plain >= 0.86
    for policy in ("mixed_bfloat16", "mixed_float16"):
        mixed = accuracy(podsim, "fashion_mnist.yaml", "--policy", policy)
        assert mixed == pytest.approx(plain, abs=0.01)


def test_the_convolutional_example_learns_in_a_tenth_of_its_steps(podsim):
    assert accuracy(podsim, "fashion_mnist_conv.yaml", "--steps", 94) >= 0.8
