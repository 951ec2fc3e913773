// Puts the page together.

const KIND_TITLES = { run: "Training run", predict: "Prediction", sweep: "Sweep" };
const HINT =
  "For the figures in a picture, point at it or tap it; or reach it with Tab and use the arrow keys.";

function titleOf({ kind, op, job, machine, pod, rows, infeasible }) {
  const what = op ?? `${KIND_TITLES[kind]} of ${job}`;
  if (machine)
    return `${what} on ${pod.slices > 1 ? `${pod.slices} slices of ` : ""}${machine.name}`;
  const keys = Object.keys((rows?.[0] ?? infeasible?.[0])?.settings ?? {});
  return keys.length ? `${what} over ${keys.join(", ")}` : what;
}

/** The pod of a sweep's rows, or of the best if they differ. */
function podLine({ rows }) {
  const pod = rows?.[0]?.pod;
  const where = rows?.every((row) => row.pod === pod) ? "On" : "The best is on";
  return pod && html("p", { id: "swept-pod" }, `${where} ${pod}.`);
}

const fileLine = ({ file, status }) => [
  file,
  status !== "complete" && html("b", { class: "alert" }, ` · ${status}`),
];

function header(title, ...source) {
  document.title = `${title} · podsim`;
  return html(
    "header",
    {},
    html("h1", {}, title),
    html("p", { class: "note" }, "podsim · ", source),
    note(HINT),
  );
}

function machineFigures(data) {
  const isKnown = (key) => Number.isFinite(data[key]);
  return [
    [data.is_lower_bound ? "step time, at least" : "step time", seconds(data.step_seconds)],
    data.step_seconds > 0 && [
      "exposed communication",
      percent(data.communication_seconds / data.step_seconds),
    ],
    isKnown("mfu")
      ? ["MFU", percent(data.mfu)]
      : data.utilization > 0 && ["of peak FLOP/s", percent(data.utilization)],
    isKnown("tokens_per_second") && ["tokens a second", rate(data.tokens_per_second)],
    isKnown("days") && ["days", digits(data.days)],
    isKnown("cost") && ["cost", rate(data.cost)],
    !data.machine.has_named_mesh && ["replicas", count(data.replicas)],
    data.steps > 0 && [
      "last loss",
      data.last_loss === null ? "not finite" : digits(data.last_loss, 4),
    ],
    isKnown("eval_accuracy") && ["accuracy", percent(data.eval_accuracy)],
    !data.memory.fits && ["HBM", alarm("does not fit")],
  ];
}

function sweepFigures({ rows, row_count: ranked, infeasible_count: infeasible }) {
  const best = rows?.[0];
  return [
    ["ranked", count(ranked)],
    ["infeasible", count(infeasible)],
    best && ["step time of the best", seconds(best.step_seconds)],
    best?.tokens_per_second > 0
      ? ["its tokens a second", rate(best.tokens_per_second)]
      : best?.examples_per_second > 0 && ["its examples a second", rate(best.examples_per_second)],
    best?.cost > 0 && ["its cost", rate(best.cost)],
  ];
}

function tiles(figures) {
  const tile = ([label, value]) =>
    html("div", { class: "card" }, note(label), html("b", {}, value));
  return html("div", { class: "tiles" }, figures.filter(Boolean).map(tile));
}

function outputsCard({ outputs }) {
  if (!(outputs?.length > 1)) return null;
  const [titles, ...rows] = outputs;
  const columns = titles.map((title, i) => [title, i > 2 ? "number" : "", (row) => row[i]]);
  return card("outputs", "Outputs", null, table(columns, rows, 20));
}

const sideBySide = (...cards) => cards.some(Boolean) && html("div", { class: "pair cards" }, cards);

const settingsCard = (title, text) =>
  html(
    "details",
    { class: "card" },
    html("summary", {}, title),
    text ? html("pre", {}, text) : note("They are too long for this page."),
  );

/** Fills `root` with all there is to see of one result. */
async function showResult(root, data) {
  const view = data.machine && (await podView(data));
  const sections = data.machine
    ? [
        tiles(machineFigures(data)),
        sideBySide(data.step_seconds > 0 && timeCard(data), memoryCard(data)),
        faultsCard(data, view),
        sideBySide(lossCard(data), accuracyCard(data), spreadCard(data)),
        timelineCard(data, (entry) => view?.select(entry)),
        view?.card ?? card("pod", "Pod", null, tooLarge("so many cores", "cores")),
        outputsCard(data),
      ]
    : [
        podLine(data),
        tiles(sweepFigures(data)),
        tradeOffCard(data),
        rankingCard(data),
        infeasibleCard(data),
      ];
  const best = Object.entries(data.rows?.[0]?.settings ?? {}).map((pair) => pair.join("="));
  const settings =
    "best_config" in data
      ? settingsCard(`Settings of the best: ${best.join(", ")}`, data.best_config)
      : settingsCard("Settings", data.config);
  refill(root, sections, card("facts", "Summary", null, factList(data.facts)), settings);
  redraw(root);
  view?.show({});
}

async function prepare(data) {
  const buckets = await unpack(data.loss, Float32Array);
  return {
    ...data,
    entryList: Object.values(data.entries ?? {}),
    losses: buckets && new Losses(buckets, data.steps),
  };
}

async function main() {
  const data = JSON.parse(document.getElementById("data").textContent);
  const results = await Promise.all([data, data.other].filter(Boolean).map(prepare));
  const [first, second] = results;
  const root = document.querySelector("main");
  const detail = html("div", { class: "sections" });
  if (second) {
    const [a, b] = results.map(titleOf);
    const which = choices("show", ["A", "B"], "A", (name) =>
      showResult(detail, name === "A" ? first : second),
    );
    fill(root, {}, [
      header(
        a === b ? `${a}: A and B` : `A: ${a}. B: ${b}`,
        "A is ",
        ...fileLine(first),
        ", B is ",
        ...fileLine(second),
      ),
      comparisonSections(results, data.changes),
      html("div", { id: "which" }, titleBar("h2", "One result in full", which)),
    ]);
    redraw(root);
  } else {
    root.append(header(titleOf(first), ...fileLine(first)));
  }
  await showResult(root.appendChild(detail), first);
  let width = innerWidth; // A phone also resizes its window when it scrolls.
  addEventListener("resize", () => width !== (width = innerWidth) && redraw(root));
  root.setAttribute("aria-busy", false);
}

main();
