"""The Markdown tables that the benchmarks print."""

from collections.abc import Iterator

Row = list[str]
Table = Iterator[Row]  # The first row is the heading.


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    for unit, size in (("us", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"


def ratio(seconds: float | None, base_seconds: float) -> str:
    if seconds is None:
        return "-"
    times = seconds / base_seconds
    return f"{times:,.2f}x" if times < 100 else f"{times:,.0f}x"


def print_table(table: Table) -> None:
    rows = list(table)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    for row in rows:
        print("|", " | ".join(map(str.ljust, row, widths)), "|", flush=True)
