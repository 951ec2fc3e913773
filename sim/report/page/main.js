// Puts the page together.

const KIND_TITLES = { run: "Training run", predict: "Prediction", sweep: "Sweep" };

function header({ kind, op, machine, file, status }) {
  const subject = op ?? KIND_TITLES[kind];
  const slices = machine?.slices > 1 ? `${machine.slices} slices of ` : "";
  const title = machine ? `${subject} on ${slices}${machine.name}` : subject;
  document.title = `${title} · podsim`;
  const warning = status !== "complete" && html("b", { class: "alert" }, ` · ${status}`);
  return html(
    "header",
    {},
    html("h1", {}, title),
    html("p", { class: "note" }, `podsim · ${file}`, warning),
  );
}

function machineFigures(data) {
  const [busiest] = data.busiest_links;
  return [
    ["step time", seconds(data.step_seconds)],
    data.step_seconds > 0 && [
      "communication",
      percent(data.communication_seconds / data.step_seconds),
    ],
    ["replicas", count(data.replicas)],
    busiest && ["on the busiest link", bytes(busiest.bytes)],
    data.steps > 0 && ["last loss", digits(data.last_loss, 4)],
    "eval_accuracy" in data && ["accuracy", percent(data.eval_accuracy)],
    !data.memory.fits && ["HBM", alarm("does not fit")],
  ];
}

function sweepFigures({ rows, infeasible }) {
  return [
    ["ranked", count(rows.length)],
    ["infeasible", count(infeasible.length)],
    rows[0] && ["step time of the best", seconds(rows[0].step_seconds)],
    rows[0] && ["its examples a second", rate(rows[0].examples_per_second)],
  ];
}

function tiles(figures) {
  const tile = ([label, value]) =>
    html("div", { class: "card" }, note(label), html("b", {}, value));
  return html("div", { class: "tiles" }, figures.filter(Boolean).map(tile));
}

/** The two maps, and the choices of slice and planes that they share. */
function podCard(data) {
  const pod = new Pod(data);
  const shown = { w: pod.isFlat ? pod.extent.lastIndexOf(1) : 2, only: null };
  const layOut = (width) => new Planes(pod, shown.w, shown.only, width);
  const maps = html(
    "div",
    { class: "pair" },
    placementFigure(pod, layOut),
    trafficFigure(pod, layOut, data.step_seconds),
  );
  const onchange = ({ target }) =>
    show(shown.w, target.selectedIndex ? target.selectedIndex - 1 : null);
  const planeList = html("select", { "aria-label": "Plane", onchange });
  const show = (w, only) => {
    Object.assign(shown, { w, only });
    const names = ["all planes", ...range(pod.extent[w]).map((plane) => `${AXES[w]} = ${plane}`)];
    planeList.replaceChildren(...names.map((name) => html("option", {}, name)));
    planeList.selectedIndex = only === null ? 0 : only + 1;
    maps.classList.toggle("stacked", only === null && pod.sliceChips > (pod.isFlat ? 1024 : 64));
    redraw(maps);
  };
  show(shown.w, null);
  const axes = choices("cut along", AXES, AXES[shown.w], (name) => show(AXES.indexOf(name), null));
  const [, description] = data.facts.find(([label]) => label === "pod");
  const showSlice = ({ target }) => {
    pod.shownSlice = target.selectedIndex;
    redraw(maps);
  };
  const sliceList = html(
    "select",
    { "aria-label": "Slice", onchange: showSlice },
    range(pod.slices).map((slice) => html("option", {}, `slice ${slice}`)),
  );
  return card("pod", description, [pod.slices > 1 && sliceList, !pod.isFlat && axes, !pod.isFlat && planeList], maps);
}

function outputsCard({ outputs = [] }) {
  const columns = [
    ...["name", "dtype", "shape"].map((key) => [key, "", (row) => row[key]]),
    ...["min", "mean", "max"].map((key) => [key, "number", (row) => digits(row[key], 6)]),
  ];
  return outputs.length > 0 && card("outputs", "Outputs", null, table(columns, outputs, 20));
}

function machineSections(data) {
  const curves = [lossCard(data), spreadCard(data)].filter(Boolean);
  return [
    tiles(machineFigures(data)),
    podCard(data),
    curves.length > 0 && html("div", { class: "pair cards" }, curves),
    timelineCard(data),
    outputsCard(data),
  ];
}

function redraw(root) {
  if (root.isConnected) for (const box of root.querySelectorAll(".drawing")) box.redraw();
}

function main() {
  const data = JSON.parse(document.getElementById("data").textContent);
  const root = fill(document.querySelector("main"), {}, [
    header(data),
    data.machine
      ? machineSections(data)
      : [tiles(sweepFigures(data)), rankingCard(data), infeasibleCard(data)],
    card("facts", "Summary", null, factList(data.facts)),
    html(
      "details",
      { class: "card" },
      html("summary", {}, "Settings"),
      html("pre", {}, data.config),
    ),
  ]);
  redraw(root);
  addEventListener("resize", () => redraw(root));
}

main();
