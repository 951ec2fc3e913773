// One full step, entry by entry.

const KIND_COLORS = {
  pipeline: "var(--block)",
  block: "var(--block)",
  compute: "var(--compute)",
  collective: "var(--collective)",
  copy: "var(--copy)",
  "host transfer": "var(--copy)",
};
const LANE = { gap: 3, margin: 20, axis: 22 };
const MOST_ZOOM = 256;

const holdsOthers = ({ kind }) => kind === "block" || kind === "pipeline";
const leafEntries = ({ entryList }) => entryList.filter((entry) => !holdsOthers(entry));
/** What an entry adds to the step. */
const addedSeconds = (entry) => entry.exposed_seconds + entry.waiting_seconds;
const entryKind = (entry) =>
  entry.op ? `${entry.op} of ${bytes(entry.bytes)}, by ${entry.algorithm}` : entry.kind;

const entryFacts = (entry, stepSeconds) => [
  ["is", entryKind(entry)],
  entry.op && [
    entry.op === "permute" ? "pairs" : "groups",
    `${count(entry.groups)} of ${count(entry.group_size)} cores${entry.over && `, ${entry.over}`}`,
  ],
  ["takes", seconds(entry.seconds) + (entry.repeat > 1 ? ` in ${count(entry.repeat)} runs` : "")],
  [
    "exposed",
    `${seconds(entry.exposed_seconds)}, ${percent(entry.exposed_seconds / stepSeconds)} of the step`,
  ],
  entry.waiting_seconds > 0 && ["waits", `${seconds(entry.waiting_seconds)} for a slow core`],
];

/** Each lane is {name, bars}, and its bars are in order of time. In a pipeline a bar has the
 * `first` and the `last` of the microbatches that it stands for. */
const lanesOf = ({ entries, lanes }) =>
  lanes.map(({ name, bars }) => ({
    name,
    bars: bars.map(([i, start, end, first, last]) => ({
      entry: entries[i],
      start,
      end,
      first,
      last,
    })),
  }));

/** Such a bar has the colour and the number of its microbatch, to follow that from stage to stage. */
const isMicrobatchBlock = ({ entry, first }) => holdsOthers(entry) && first !== undefined;
const barColor = (bar) =>
  isMicrobatchBlock(bar) ? kindColor(12 + (bar.first % 12)) : KIND_COLORS[bar.entry.kind];

/** What fits into `room` letters. */
function barLabel(bar, room) {
  const { name, repeat } = bar.entry;
  if (isMicrobatchBlock(bar)) return room >= `${bar.first}`.length ? `${bar.first}` : "";
  const own = name.split(": ").at(-1); // The bar above names its block.
  const letters = [...(holdsOthers(bar.entry) && repeat > 1 ? `${own} ×${count(repeat)}` : own)];
  if (room <= 4) return "";
  return letters.length <= room ? letters.join("") : `${letters.slice(0, room - 1).join("")}…`;
}

class Timeline {
  constructor(data, select) {
    Object.assign(this, { select, stepSeconds: data.step_seconds, lanes: lanesOf(data), zoom: 1 });
    this.cursor = { row: 0, bar: this.lanes[0].bars[0] };
    this.pitch = this.lanes.length > 12 ? 19 : 30;
    const names = this.lanes.map(({ name }) =>
      html("div", { style: `height:${this.pitch}px` }, name),
    );
    this.picture = drawing((width) => this.#draw(width));
    this.picture.classList.add("scroll");
    this.element = html(
      "div",
      { class: "lanes" },
      html("div", { class: "names" }, names),
      this.picture,
    );
  }

  /** Keeps what is in the middle there. */
  zoomBy(factor) {
    const { picture } = this;
    const middle = this.#timeAt(picture.scrollLeft + picture.clientWidth / 2);
    this.zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    picture.redraw();
    picture.scrollLeft = this.#x(middle) - picture.clientWidth / 2;
  }

  #x(time) {
    return LANE.margin + (this.length * time) / this.stepSeconds;
  }

  #timeAt(x) {
    return ((x - this.#x(0)) / this.length) * this.stepSeconds;
  }

  #box({ row, bar }) {
    const width = this.#x(bar.end) - this.#x(bar.start);
    return [
      this.#x(bar.start),
      row * this.pitch,
      width > 3 ? width - 1 : Math.max(width, 0.75),
      this.pitch - LANE.gap,
    ];
  }

  #label(item) {
    const [x, y, width, height] = this.#box(item);
    const text = barLabel(item.bar, Math.floor((width - 4) / 6.6));
    return text && svg("text", { class: "on-bar", x: x + 3, y: y + height / 2 }, text);
  }

  #nearest(row, time) {
    const distance = ({ start, end }) => Math.max(start - time, time - end, 0);
    return { row, bar: nearestOf(this.lanes[row].bars, distance) };
  }

  #itemAt(x, y) {
    const row = Math.floor(y / this.pitch);
    if (!(row in this.lanes)) return null;
    const item = this.#nearest(row, this.#timeAt(x));
    const [left, , width] = this.#box(item);
    return x > left - 3 && x < left + width + 3 ? item : null;
  }

  #move(right, down) {
    const { row, bar } = this.cursor;
    const { bars } = this.lanes[row];
    this.cursor = down
      ? this.#nearest(clamp(row + down, 0, this.lanes.length - 1), (bar.start + bar.end) / 2)
      : { row, bar: bars[clamp(bars.indexOf(bar) + right, 0, bars.length - 1)] };
    const [x] = this.#box(this.cursor);
    const { picture } = this;
    picture.scrollLeft = clamp(picture.scrollLeft, x + 60 - picture.clientWidth, x - LANE.margin);
  }

  #describe(item) {
    const [x, y, , height] = this.#box(item);
    const { entry, start, first, last } = item.bar;
    const facts = [
      ...entryFacts(entry, this.stepSeconds),
      ...(first === undefined
        ? [["first starts at", seconds(entry.start_seconds)]]
        : [
            first === last ? ["microbatch", first] : ["microbatches", `${first} to ${last}`],
            ["drawn from", seconds(start)],
          ]),
    ];
    return { title: entry.name, facts, point: [x, y + height] };
  }

  #draw(room) {
    this.length = (room - 2 * LANE.margin) * this.zoom;
    const items = this.lanes.flatMap(({ bars }, row) => bars.map((bar) => ({ row, bar })));
    const shapes = new Shapes();
    for (const item of items) {
      const [x, y, width, height] = this.#box(item);
      const { waiting_seconds: waiting, seconds: all } = item.bar.entry;
      const busy = waiting > 0 ? width * (1 - waiting / all) : width;
      shapes.add(barColor(item.bar), rectangle(x, y, busy, height));
      if (waiting > 0) shapes.add("var(--waiting)", rectangle(x + busy, y, width - busy, height));
    }
    const bottom = this.lanes.length * this.pitch;
    const ticks = roundTicks(0, this.stepSeconds, Math.max(this.length / 110, 2));
    const focus = svg("path", { class: "focus" });
    const picture = svg(
      "svg",
      { width: this.#x(this.stepSeconds) + LANE.margin, height: bottom + LANE.axis },
      svg("path", {
        class: "grid",
        d: ticks.map((tick) => line([this.#x(tick), 0], [this.#x(tick), bottom])).join(""),
      }),
      ticks.map((tick) =>
        svg(
          "text",
          { class: "middle", x: this.#x(tick), y: bottom + 14 },
          seconds(tick, this.zoom > 8 ? 5 : 3),
        ),
      ),
      shapes.paths(),
      items.map((item) => this.#label(item)),
      focus,
    );
    return explorable(picture, "Timeline of one step", {
      at: (x, y) => this.#itemAt(x, y),
      current: () => this.cursor,
      move: (right, down) => this.#move(right, down),
      describe: (item) => this.#describe(item),
      mark: (item) => focus.setAttribute("d", item ? rectangle(...this.#box(item)) : ""),
      choose: (item) => this.select((this.cursor = item).bar.entry),
    });
  }
}

function entryTable(data, select) {
  const columns = [
    ["entry", "", (entry) => button(entry.name, () => select(entry), { class: "link" })],
    ["is", "", entryKind],
    ["runs", "number", (entry) => count(entry.repeat)],
    ["time", "number", (entry) => seconds(entry.seconds)],
    ["exposed", "number", (entry) => seconds(entry.exposed_seconds)],
    data.waiting_seconds > 0 && ["waits", "number", (entry) => seconds(entry.waiting_seconds)],
    ["of the step", "number", (entry) => percent(addedSeconds(entry) / data.step_seconds)],
  ];
  const costliest = leafEntries(data).sort(
    (a, b) => addedSeconds(b) - addedSeconds(a) || b.seconds - a.seconds,
  );
  return table(columns, costliest, 6);
}

/** `select` gets the entry that the reader chooses. */
function timelineCard(data, select) {
  if (!data.step_seconds) return null;
  if (!data.lanes?.length || !data.entries)
    return card("timeline", "One step", null, tooLarge("so many entries", "timeline"));
  const timeline = new Timeline(data, select);
  const zoom = zoomControls(
    () => timeline.zoomBy(2),
    () => timeline.zoomBy(1 / 2),
  );
  const { entryList: entries } = data;
  const remarks = [
    "Choose a collective to see its groups and its links on the pod below.",
    entries.some(({ kind, repeat }) => kind === "block" && repeat > 1) &&
      "A repeated block is drawn as one iteration, stretched over the time of them all.",
    entries.some(({ kind }) => kind === "pipeline") &&
      (timeline.lanes.some(({ bars }) => bars.some(({ first }) => first !== undefined))
        ? "In a pipeline each block has the number and the colour of its microbatch, and a stage's idle time is the bubble."
        : 'This result does not say when each microbatch runs; "podsim predict -o" makes one that does.'),
    data.lacks_pipeline_detail &&
      "With so many microbatches, the entries in those blocks are in the table only.",
    entries.length < data.entry_count &&
      `These are the ${count(entries.length)} longest of ${count(data.entry_count)} entries.`,
  ];
  const waits = entries.some((entry) => entry.waiting_seconds > 0);
  const controls = [waits && legend(swatch("var(--waiting)", "waiting for a slow core")), zoom];
  return card(
    "timeline",
    "One step",
    controls,
    timeline.element,
    note(...remarks),
    entryTable(data, select),
  );
}
