"""How long the largest, thinnest and most damaged pods take to price."""

from collections.abc import Callable, Iterator

from runners import Runner
from scale import MIB, Words
from tables import Table, duration, ratio

LINK, CHIP = "--failed-link=1,1,0:+x", "--failed-chip=1,1,0"
TWISTED = ("v4:32x64x64", "v4:64x128x128")  # Also plain, without --twisted.

Case = tuple[str, tuple[str, str], Callable[[str], Words]]


def case(words: str, *slices: str) -> Case:
    return f"`{words}`", (slices[0], slices[1]), lambda name: [*words.split(), f"--slice={name}"]


def cases(runner: Runner) -> Iterator[Case]:
    """A command, a slice of at most 131,072 chips, and one eight times as large or more."""
    all_to_all = "collective all-to-all --bytes=1MiB"
    yield case(f"{all_to_all} {LINK}", "v5e:2048x4", "v5e:16384x4")
    yield case(f"{all_to_all} {LINK}", "v5e:256x256", "v5e:1024x512")
    yield case(f"{all_to_all} {CHIP}", *TWISTED)
    yield case(f"{all_to_all} {LINK} --twisted", *TWISTED)
    yield case(f"collective all-reduce --bytes=1MiB {CHIP}", "v5e:4096x4", "v5e:16384x8")
    yield case(f"collective all-gather --bytes=1MiB {LINK}", "v5e:16384x4", "v5e:16384x32")
    yield case("collective all-reduce --bytes=1KiB --twisted", "v4:32x32x64", "v4:64x64x128")
    yield case("assign --fill --packer=random --twisted", *TWISTED)
    yield case("predict --twisted", *TWISTED)
    yield case(f"predict {CHIP}", *TWISTED)

    def list_links(name: str) -> Words:
        result = runner.scratch / "links.h5"
        runner.usage("predict", f"--slice={name}", "-o", result, "--force")
        return ["inspect", result, "--table=links", "--csv"]

    yield "`inspect --table=links --csv`", TWISTED, list_links


def huge_pods(runner: Runner) -> Table:
    """Pods that are hard to price, on one core; the whole process"""
    yield ["Command", "Slice", "Time", "Larger slice", "Time", "Growth", "Memory"]
    for title, (small, large), command in cases(runner):
        (seconds, _), (more, peak) = (runner.usage(*command(name)) for name in (small, large))
        times = [duration(more), ratio(more, seconds)]
        yield [title, small, duration(seconds), large, *times, f"{peak / MIB:.0f} MiB"]
