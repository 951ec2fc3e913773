"""What `podsim report` writes. tests/browser/ looks at the page in a browser."""

import itertools
import json
import re
from html.parser import HTMLParser

import h5py
import pytest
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


def test_a_long_run_is_bucketed_and_keeps_its_extremes(podsim):
    podsim("run", *SMALL_RUN, "--set", "steps=1501", "-o", "out.h5")
    podsim("report", "out.h5")
    buckets = Page(podsim.folder / "out.html").data["loss"]
    assert len(buckets) < 1000
    assert sum(bucket[1] for bucket in buckets) == 1501
    with h5py.File(podsim.folder / "out.h5") as file:
        loss = file["steps/loss"][:]
    for first, steps, *figures in buckets:
        own = loss[first : first + steps]
        assert figures == pytest.approx([own.min(), own.mean(), own.max()])


def test_outputs_are_protected(podsim, results):
    podsim("report", results["run"], "-o", "p.html")
    assert "--force" in podsim.error("report", results["run"], "-o", "p.html", "--trace", "t.json")
    assert "also an input" in podsim.error(
        "report", results["run"], "-o", results["run"], "--force"
    )
    assert "both" in podsim.error("report", results["run"], "-o", "x.html", "--trace", "./x.html")
    assert "no timeline" in podsim.error("report", results["sweep"], "--trace", "t.json")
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
    podsim("report", "out.h5", "--trace", "trace.json")
    events = json.loads((podsim.folder / "trace.json").read_text())["traceEvents"]
    spans = [event for event in events if event["ph"] == "X"]
    with h5py.File(podsim.folder / "out.h5") as file:
        assert [span["name"] for span in spans] == list(file["timeline/name"].asstr())
        assert [span["ts"] for span in spans] == pytest.approx(file["timeline/start"][:] * 1e6)
        assert [span["dur"] for span in spans] == pytest.approx(file["timeline/duration"][:] * 1e6)
    assert spans[2]["args"]["op"] == "all-gather"
    threads = [event["args"]["name"] for event in events if event["name"] == "thread_name"]
    assert threads == ["compute", "collective", "collective 2"]
    for a, b in itertools.combinations(spans, 2):
        assert a["tid"] != b["tid"] or a["ts"] + a["dur"] <= b["ts"] + 1e-6
