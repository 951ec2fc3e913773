"""Published timings of collectives, each beside what `podsim collective` says of it."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from cases import DATA, SOUND_GRADES, Document, Row, read_rows

LARGE_BYTES = 16 << 20
GIB = 1 << 30

# The groups that some rows' bytes_meaning or note describes.
BOTH_CORES = "input_per_device_one_group_both_cores"
ONE_PAIR = ["--set", "assignment.core_assignment=[[[0,0,0,0]],[[1,0,0,0]]]"]
CORNERS = ["--set", "assignment.core_assignment=[[[0,0,0,0]],[[3,3,0,0]]]"]


@dataclass(frozen=True)
class Comparison:
    row: Row
    published: str
    predicted: str
    ratio: float | None = None
    remark: str = ""

    @property
    def grade(self) -> str:
        return self.row["note"].removeprefix("grade ")[0] if self.row["kind"] == "measured" else ""

    @property
    def is_sound_timing(self) -> bool:
        return self.grade in SOUND_GRADES and bool(self.row["seconds"])


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:,.1f} us"


class Predictor:
    def __init__(self, program: Path) -> None:
        self.program = program

    def ask(self, row: Row, op: str, size: int, flags: list[str]) -> Document:
        words = [str(self.program), "collective", op, "--bytes", str(size), "--json", *flags]
        words += ["--slice", f"{row['generation']}:{row['shape']}"]
        if row["kind"] == "analytic":
            rate = "60GB/s" if row["generation"] == "v2" else "45GB/s"
            for figure in (f"link_bandwidth={rate}", "link_efficiency=1", "launch_overhead=0"):
                words += ["--set", f"chip.{figure}"]
        answer: Document = json.loads(subprocess.check_output(words))
        return answer

    def seconds(self, row: Row, size: int, *more: str) -> float:
        if row["axes"] == "unknown":
            groups = ONE_PAIR if row["op"] == "reduce_scatter" else []
        else:
            groups = ["--axes", row["axes"] + ",core" * (row["bytes_meaning"] == BOTH_CORES)]
        return float(self.ask(row, row["op"], size, [*groups, *more])["seconds"])

    def compare_time(self, row: Row) -> Comparison:
        size, remark = int(row["bytes"]), ""
        if row["op"] == "send":
            seconds = self.ask(row, "permute", size, CORNERS)["seconds"]
            remark = "the book splits it over two routes"
        elif row["op"] == "gather":
            gathered = size * 16 // 15
            seconds = self.ask(row, "all-gather", gathered, [])["lower_bound_seconds"]
            remark = "the bound of an all-gather that brings a corner as much"
        else:
            seconds = self.seconds(row, size)
            if "without the" in row["note"]:
                remark = "the book drops a factor (n - 1) / n and the latency"
            if "latency only" in row["note"]:
                remark = "the book counts the latency alone"
            if row["op"] == "reduce_scatter":
                remark = "taken as one pair of cores on neighbouring chips"
        published = float(row["seconds"])
        return Comparison(
            row, microseconds(published), microseconds(seconds), seconds / published, remark
        )

    def compare(self, row: Row) -> Comparison:
        if row["seconds"]:
            return self.compare_time(row)
        if found := re.search(r"throughput is ([\d.]+)", row["note"]):
            gain = self.seconds(row, GIB) / self.seconds(row, GIB, "--twisted")
            return Comparison(row, found[1], f"{gain:.2f}", gain / float(found[1]), "gain, 1 GiB")
        if found := re.search(r"([\d.]+) to ([\d.]+) us", row["note"]):
            seconds = self.seconds(row, int(row["bytes"]))
            middle = (float(found[1]) + float(found[2])) / 2e6
            remark = "against the middle of the range"
            return Comparison(row, found[0], microseconds(seconds), seconds / middle, remark)
        if found := re.search(r"([\d.]+) GB/s quoted", row["note"]):
            rate = GIB / self.seconds(row, GIB) / 1e9
            return Comparison(
                row, f"{found[1]} GB/s", f"{rate:.1f} GB/s", rate / float(found[1]), "1 GiB"
            )
        return Comparison(
            row, "", "", None, "the source does not state the slices, so it gives no time"
        )


def compare_all(program: Path) -> list[Comparison]:
    return [Predictor(program).compare(row) for row in read_rows(DATA / "measurements.csv")]


def sound_ratios(comparisons: list[Comparison], *, large: bool) -> list[float]:
    return [
        c.ratio
        for c in comparisons
        if c.is_sound_timing and c.ratio and (int(c.row["bytes"]) >= LARGE_BYTES) == large
    ]
