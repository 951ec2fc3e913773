"""Which of the places that give a setting wins."""

import h5py
import pytest
from runs import write_config

FLAG = ("--chip", "chip.yaml")


@pytest.mark.parametrize(
    ("chip", "flags", "bandwidth"),
    [
        ({"file": "chip.yaml"}, (), 2e9),
        ({"file": "chip.yaml", "link_bandwidth": 1e9}, (), 1e9),
        ({"link_bandwidth": 1e9}, FLAG, 2e9),
        ({"link_bandwidth": 1e9}, ("--set", "chip.link_bandwidth=3e9", *FLAG), 3e9),
    ],
)
def test_a_chip_file_ranks_just_below_what_names_it(podsim, chip, flags, bandwidth):
    (podsim.folder / "chip.yaml").write_text("link_bandwidth: 2GB/s")
    podsim("predict", write_config(podsim.folder, chip=chip), *flags, "-o", "out.h5")
    with h5py.File(podsim.folder / "out.h5") as file:
        assert file["pod/chip/link_bandwidth"][()] == bandwidth


def test_a_chip_file_overrides_the_figures_of_a_result(podsim):
    (podsim.folder / "chip.yaml").write_text("link_bandwidth: 2GB/s")
    podsim("run", write_config(podsim.folder, chip={"link_bandwidth": 1e9}), "-o", "run.h5")
    podsim("predict", "run.h5", *FLAG, "-o", "out.h5")
    with h5py.File(podsim.folder / "out.h5") as file:
        assert file["pod/chip/link_bandwidth"][()] == 2e9
