// One full step, entry by entry.

const KIND_COLORS = {
  compute: "var(--compute)",
  collective: "var(--collective)",
  copy: "var(--copy)",
};
const LANE = { height: 30, gap: 6, left: 72, right: 24, axis: 22, most: 8 };

function describeSpan(span, stepSeconds) {
  const facts = [
    ["starts at", seconds(span.start_seconds)],
    ["takes", `${seconds(span.seconds)}, ${percent(span.seconds / stepSeconds)} of the step`],
    span.repeat > 1 && ["repeats", count(span.repeat)],
    span.waiting_seconds > 0 && ["waits", `${seconds(span.waiting_seconds)} for a slow core`],
    span.op && [span.op, `${bytes(span.bytes)}, by ${span.algorithm}`],
    span.op && ["groups", `${count(span.groups)} of ${count(span.group_size)} cores`],
  ];
  return { title: span.name, facts };
}

function drawSpan(span, x, y, stepSeconds) {
  const [left, right] = [x(span.start_seconds), x(span.start_seconds + span.seconds)];
  const width = Math.max(right - left - 1, 0.75);
  const waiting = span.waiting_seconds && (width * span.waiting_seconds) / span.seconds;
  const letters = [...span.name];
  const room = Math.floor((width - 8) / 6.4);
  const label =
    letters.length <= room ? span.name : room > 4 && `${letters.slice(0, room - 1).join("")}…`;
  const bar = (from, length, color) =>
    svg("rect", { x: from, y, width: length, height: LANE.height, rx: 3, style: `fill:${color}` });
  const shape = svg(
    "g",
    { class: "span" },
    bar(left, width, KIND_COLORS[span.kind]),
    waiting > 0 && bar(left + width - waiting, waiting, "var(--waiting)"),
    label && svg("text", { class: "on-bar", x: left + 5, y: y + LANE.height / 2 }, label),
  );
  return onHover(shape, () => describeSpan(span, stepSeconds));
}

function drawTimeline(width, spans, stepSeconds) {
  const x = (time) => LANE.left + ((width - LANE.left - LANE.right) * time) / stepSeconds;
  const rows = [];
  let top = 0;
  for (const kind of Object.keys(KIND_COLORS)) {
    const own = spans.filter((span) => span.kind === kind);
    if (own.length === 0) continue;
    const laneOf = ({ lane }) => lane % LANE.most;
    const y = (span) => top + laneOf(span) * (LANE.height + LANE.gap);
    rows.push(svg("text", { class: "end", x: LANE.left - 10, y: top + LANE.height / 2 }, kind));
    rows.push(own.map((span) => drawSpan(span, x, y(span), stepSeconds)));
    top += (greatest(own.map(laneOf)) + 1) * (LANE.height + LANE.gap);
  }
  const ticks = roundTicks(0, stepSeconds, width / 120);
  return svg(
    "svg",
    { width, height: top + LANE.axis, role: "img", "aria-label": "Timeline of one step" },
    svg("path", {
      class: "grid",
      d: ticks.map((tick) => line([x(tick), 0], [x(tick), top])).join(""),
    }),
    ticks.map((tick) => svg("text", { class: "middle", x: x(tick), y: top + 14 }, seconds(tick))),
    rows,
  );
}

function timelineCard({ spans, step_seconds: stepSeconds }) {
  if (spans.length === 0 || !stepSeconds) return null;
  let zoom = 1;
  const picture = drawing((width) => drawTimeline(width * zoom, spans, stepSeconds));
  const control = choices("zoom", ["1×", "4×", "16×"], "1×", (name) => {
    zoom = parseInt(name, 10);
    picture.redraw();
  });
  const columns = [
    ["longest entries", "", ({ name }) => name],
    [
      "kind",
      "",
      (span) => (span.op ? `${span.op} of ${bytes(span.bytes)}, by ${span.algorithm}` : span.kind),
    ],
    ["time", "number", (span) => seconds(span.seconds)],
    ["of the step", "number", (span) => percent(span.seconds / stepSeconds)],
  ];
  const waits = spans.some((span) => span.waiting_seconds > 0);
  const controls = [waits && legend(swatch("var(--waiting)", "waiting for a slow core")), control];
  const longest = [...spans].sort((a, b) => b.seconds - a.seconds);
  return card("timeline", "One step", controls, picture, table(columns, longest, 5));
}
