"""`podsim op` against TensorFlow's recorded results, alone and under mpirun."""

from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest
from arrays import assert_same_bits
from conftest import Podsim
from paths import DATA

CASES = sorted(path.stem for path in (DATA / "ops").glob("*.h5"))


def launch(folder, case, ranks):
    """Returns the message if the case is one to refuse, and else the result's path."""
    source, result = DATA / "ops" / f"{case}.h5", folder / f"{case}.{ranks}.h5"
    with h5py.File(source) as file:
        words = ["op", file.attrs["op"], "-i", source, "-o", result, *file.attrs["args"].split()]
        refused = "error" in file.attrs
    if refused:
        return Podsim(folder).error(*words, ranks=ranks)
    Podsim(folder)(*words, ranks=ranks)
    return result


@pytest.fixture(scope="module")
def launches(tmp_path_factory):
    """Every case alone and on 2 or 3 ranks. They overlap, since a launch mostly waits."""
    folder = tmp_path_factory.mktemp("ops")
    with ThreadPoolExecutor(6) as pool:
        yield {
            case: [pool.submit(launch, folder, case, ranks) for ranks in (None, 2 + index % 2)]
            for index, case in enumerate(CASES)
        }


def test_the_cases_are_there():
    assert len(CASES) == 70


@pytest.mark.parametrize("case", CASES)
def test_case(launches, case):
    alone, together = (future.result() for future in launches[case])
    with h5py.File(DATA / "ops" / f"{case}.h5") as source:
        if "error" in source.attrs:
            assert alone in together
            return
        rtol, atol = source.attrs["rtol"], source.attrs["atol"]
        with h5py.File(alone) as result:
            for name, want in source["expected"].items():
                got = result[name][()]
                assert got.shape == want.shape, name
                if rtol == atol == 0:
                    np.testing.assert_array_equal(got, want[()], err_msg=name)
                else:
                    np.testing.assert_allclose(
                        got.astype(want.dtype), want[()], rtol, atol, True, name
                    )
    assert_same_bits(alone, together)
