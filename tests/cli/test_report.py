"""What `podsim report` writes. tests/browser/ looks at the page in a browser."""

import base64
import itertools
import json
import re
import zlib
from html.parser import HTMLParser

import h5py
import numpy as np
import pytest
from paths import CONFIGS
from prices import write_yaml
from results import KINDS, SMALL_RUN


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.data = [], [], {}
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        if not self.data and self.tags[-1:] == ["script"]:
            self.data = json.loads(data)


def trace_events(podsim):
    podsim("report", "out.h5", "--trace", "trace.json")
    return json.loads((podsim.folder / "trace.json").read_text())["traceEvents"]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "snapshot"])
def test_the_page_stands_alone(podsim, results, kind):
    assert podsim.json("report", results[kind], "-o", "p.html") == {"page": "p.html", "trace": None}
    page = Page(podsim.folder / "p.html")
    assert page.data["kind"] == kind
    assert page.addresses == ["data:,"]
    assert not re.search(r"\{\{\w+[.}]", (podsim.folder / "p.html").read_text())


def test_names_cannot_end_the_script(podsim):
    podsim("run", *SMALL_RUN, "--set", "model.layers.bn1.name=<script><!--", "-o", "out.h5")
    podsim("report", "out.h5")
    page = Page(podsim.folder / "out.html")
    assert page.tags.count("script") == 2
    assert page.data["batch_norm"][0]["layer"] == "<script><!--"


def test_the_page_has_the_loss_of_every_step(podsim):
    podsim("run", *SMALL_RUN, "--set", "steps=1501", "-o", "out.h5")
    podsim("report", "out.h5")
    packed = base64.b64decode(Page(podsim.folder / "out.html").data["loss"])
    buckets = np.frombuffer(zlib.decompress(packed), "f4").reshape(-1, 3)
    with h5py.File(podsim.folder / "out.h5") as file:
        assert (buckets == file["steps/loss"][:].astype("f4")[:, None]).all()


def test_a_page_with_too_much_to_show_keeps_its_size(podsim):
    entries = [{"type": "compute", "name": f"{i}<" * 30, "duration": i} for i in range(20000)]
    (podsim.folder / "a.yaml").write_text(json.dumps({"workload": {"entries": entries}}))
    podsim("predict", "a.yaml", "-o", "out.h5")
    podsim("report", "out.h5", "out.h5")
    assert (podsim.folder / "out.html").stat().st_size < 20 << 20
    data = Page(podsim.folder / "out.html").data
    assert (data["entry_count"], min(map(int, data["entries"]))) == (20000, 17000)


def test_outputs_are_protected(podsim, results):
    podsim("report", results["run"], "-o", "p.html")
    assert "--force" in podsim.error("report", results["run"], "-o", "p.html", "--trace", "t.json")
    assert "also an input" in podsim.error(
        "report", results["run"], "-o", results["run"], "--force"
    )
    other = results["op"]
    assert "also an input" in podsim.error("report", results["run"], other, "-o", other, "--force")
    assert "both" in podsim.error("report", results["run"], "-o", "x.html", "--trace", "./x.html")
    assert "no timeline" in podsim.error("report", results["sweep"], "--trace", "t.json")
    assert "page of its own" in podsim.error("report", results["run"], results["sweep"])
    assert "no step to draw" in podsim.error("report", results["snapshot"])
    podsim("report", results["op"], "-o", "p.html", "--force")
    assert [path.name for path in podsim.folder.iterdir()] == ["p.html"]


def test_the_trace_is_the_timeline_with_no_overlap_in_a_thread(podsim):
    (podsim.folder / "overlap.yaml").write_text(
        """
        pod: {slice: v4-32}
        workload:
          entries:
            - {type: compute, name: layer, flops: 1e12}
            - {type: all-reduce, name: first, bytes: 64MiB, overlap: true}
            - {type: all-gather, name: second, bytes: 8MiB, overlap: true}
            - {type: all-reduce, name: last, bytes: 1MiB}
        """
    )
    podsim("predict", "overlap.yaml", "-o", "out.h5")
    events = trace_events(podsim)
    spans = [event for event in events if event["ph"] == "X"]
    with h5py.File(podsim.folder / "out.h5") as file:
        assert [span["name"] for span in spans] == list(file["timeline/name"].asstr())
        # Microseconds, rounded to a nanosecond.
        assert [span["ts"] for span in spans] == pytest.approx(
            file["timeline/start"][:] * 1e6, abs=1e-3
        )
        assert [span["dur"] for span in spans] == pytest.approx(
            file["timeline/duration"][:] * 1e6, abs=1e-3
        )
    assert spans[2]["args"]["op"] == "all-gather"
    threads = [event["args"]["name"] for event in events if event["name"] == "thread_name"]
    assert threads == ["compute", "collective", "collective 2"]


@pytest.mark.parametrize("config", ["example", "resnet50", "pipeline"])
def test_no_span_overlaps_the_next_once_each_is_rounded_to_nanoseconds(podsim, config):
    step = podsim.json("predict", CONFIGS / f"{config}.yaml", "-o", "out.h5")
    events = trace_events(podsim)
    spans = [
        (event["tid"], round(1e3 * event["ts"]), round(1e3 * event["dur"]))
        for event in events
        if event["ph"] == "X"
    ]
    for (thread, start, length), (next_thread, next_start, _) in itertools.pairwise(sorted(spans)):
        assert thread != next_thread or start + length <= next_start
    assert max(start + length for _, start, length in spans) == round(1e9 * step["step_seconds"])
    drawn = sum(length for _, _, length in spans)
    # Each span is rounded to a nanosecond, and lasts over a microsecond.
    assert drawn == pytest.approx(1e9 * sum(entry["seconds"] for entry in step["timeline"]), 1e-3)


def trace_by_thread(podsim, *source):
    """The spans of each thread, by its name."""
    podsim("predict", *source, "-o", "out.h5")
    events = trace_events(podsim)
    return {
        thread["args"]["name"]: sorted(
            (event for event in events if event["ph"] == "X" and event["tid"] == thread["tid"]),
            key=lambda event: event["ts"],
        )
        for thread in events
        if thread["name"] == "thread_name"
    }


def write_pipeline(podsim, microbatches, entries):
    workload = {"entries": [{"type": "pipeline", "repeat": microbatches, "entries": entries}]}
    return write_yaml(podsim, {"workload": workload}), "--slice", "v5e-4", "--mesh", "stage=4"


@pytest.mark.parametrize("microbatches", [5, 100])
def test_microbatches_queue_up_before_a_slow_stage(podsim, microbatches):
    costs = [1, 3, 1, 2]
    work = [{"type": "compute", "stage": s, "duration": f"{ms}ms"} for s, ms in enumerate(costs)]
    threads = trace_by_thread(podsim, *write_pipeline(podsim, microbatches, work))
    arrivals = [0] * microbatches
    for stage, cost in enumerate(costs):
        free_at = 0
        ends = [free_at := max(free_at, arrival) + cost for arrival in arrivals]
        spans = threads[f"stage {stage} compute"]
        assert [span["args"]["microbatch"] for span in spans] == list(range(microbatches))
        assert [(span["ts"] + span["dur"]) / 1e3 for span in spans] == pytest.approx(ends)
        arrivals = ends


def test_a_stage_runs_one_block_at_a_time_and_after_the_stage_before(podsim):
    threads = trace_by_thread(podsim, "llama3-8b", "--slice", "v5p-64", "--mesh", "stage=4,fsdp=8")
    assert not [name for name in threads if re.search("(block|compute) [0-9]", name)]
    passes = [
        [span for span in threads[f"stage {stage} block"] if f"layers {way}" in span["name"]]
        for way, stages in (("forward", range(4)), ("backward", reversed(range(4))))
        for stage in stages
    ]
    for earlier, later in itertools.pairwise(passes):
        assert len(later) > 1
        assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in zip(earlier, later, strict=True))
    # 1F1B, as HBM is counted: a microbatch is under way for the stage and for each after it.
    for stage, (forward, backward) in enumerate(zip(passes[:4], passes[:3:-1], strict=True)):
        ends = [round(span["ts"] + span["dur"], 3) for span in backward]  # Whole nanoseconds.
        under_way = [
            started - sum(end <= span["ts"] for end in ends)
            for started, span in enumerate(forward, 1)
        ]
        assert max(under_way) == 4 - stage


def test_a_stage_hides_no_more_communication_than_there_is(podsim):
    podsim("predict", "llama3-8b", "--slice", "v5p-16", "--mesh", "stage=4,fsdp=2", "-o", "out.h5")
    with h5py.File(podsim.folder / "out.h5") as file:
        names, kinds = (file["timeline"][key].asstr()[:] for key in ("name", "kind"))
        is_own = (kinds == "collective") & [name.startswith("stage 3") for name in names]
        most = file["timeline/duration"][:][is_own | (kinds == "copy")].sum()
        assert 0 < file["step/hidden_seconds"][()] <= most


def test_a_pipeline_of_a_billion_microbatches_has_a_page(podsim):
    layers = {"type": "block", "entries": [{"type": "compute", "duration": "1ms"}] * 16}
    podsim("predict", *write_pipeline(podsim, 10**9, [layers]), "-o", "out.h5")
    podsim("report", "out.h5")
    data = Page(podsim.folder / "out.html").data
    assert data["lacks_pipeline_detail"]
    assert [lane["name"] for lane in data["lanes"][1:]] == [f"stage {s} block" for s in range(4)]
    *_, end, _, last = data["lanes"][-1]["bars"][-1]
    assert (end, last) == (pytest.approx(data["step_seconds"]), 10**9 - 1)


def test_a_pipeline_without_its_microbatches_is_one_bar(podsim):
    work = [{"type": "compute", "duration": "1ms"}]
    podsim("predict", *write_pipeline(podsim, 8, work), "-o", "out.h5")
    with h5py.File(podsim.folder / "out.h5", "r+") as file:
        del file["timeline/microbatches"]
    assert [event["cat"] for event in trace_events(podsim) if event["ph"] == "X"] == ["pipeline"]


def test_the_trace_of_a_long_pipeline_has_all_its_compute(podsim):
    words = ["llama3-8b", "--slice", "v5p-32", "--mesh", "stage=16", "--microbatches", 256]
    step = podsim.json("predict", *words, "-o", "out.h5")
    spans = [event for event in trace_events(podsim) if event["ph"] == "X"]
    assert len(spans) > 100_000  # More than a page draws.
    computed = sum(span["dur"] for span in spans if span["cat"] == "compute") / 1e6
    expected = sum(entry["seconds"] for entry in step["timeline"] if entry["kind"] == "compute")
    assert computed == pytest.approx(expected, abs=len(spans) * 1e-9)  # Each is rounded.
