"""What the tests of simulated time share."""

import pytest
import yaml

# 1 GB/s, with no latency.
IDEAL_LINKS = {"link_bandwidth": 1e9, "link_efficiency": 1, "hop_latency": 0, "launch_overhead": 0}
# Products and passes over HBM reach the chip's peak rates.
IDEAL_KERNELS = {"mxu_efficiency": 1, "hbm_efficiency": 1, "kernel_overhead": 0, "fill_bytes": 0}


def chip_flags(figures):
    return [f"--set=chip.{key}={value}" for key, value in figures.items()]


def write_yaml(podsim, config):
    (podsim.folder / "a.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return "a.yaml"


def within_rounding(expected):
    """The same float64 terms, added or multiplied in another order."""
    return pytest.approx(expected, rel=1e-12)
