"""How the peers' scripts time a call and report it."""

import json
import time
from collections.abc import Callable

Call = Callable[[], object]


def sample_seconds(call: Call, budget_seconds: float, least_runs: int) -> list[float]:
    """Time each of many calls, after two that compile and warm the caches."""
    call()
    call()
    samples: list[float] = []
    deadline = time.perf_counter() + budget_seconds
    while len(samples) < least_runs or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        samples.append(time.perf_counter() - start)
    return samples


def report(peer: str, case: str, seconds: float) -> None:
    print(json.dumps({"peer": peer, "case": case, "seconds": seconds}), flush=True)
