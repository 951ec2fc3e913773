// Which replica sits on which core.

const CHIP_HALF = 0.35; // In pitches.

const orderColor = (part) => `oklch(0.74 0.13 ${265 - 250 * part})`;
const COLORINGS = {
  replica: ({ replica }) => `oklch(0.78 0.115 ${hue(replica)})`,
  group: ({ group, replica }) => `oklch(${replica % 2 ? 0.8 : 0.75} 0.115 ${hue(group)})`,
  host: ({ task }) => `oklch(0.78 0.115 ${hue(task)})`,
  order: ({ replica }, pod) => orderColor(Math.round((64 * replica) / pod.replicas) / 64),
};

const hasGroups = (pod) => pod.groupSize > 1 && pod.groupSize < pod.replicas;

/** Hundreds of one-chip replicas in separate colours are noise, while their order has a shape. */
function defaultColoring(pod) {
  if (hasGroups(pod)) return "group";
  return pod.replicas > 32 && pod.coresPerReplica <= pod.coresPerChip ? "order" : "replica";
}

/** A chip's cores lie in a grid, unless one replica has them all. */
function coreGrid({ cores }) {
  if (cores.every((core) => core.replica !== null && core.replica === cores[0].replica)) return [1, 1];
  const columns = Math.ceil(Math.sqrt(cores.length));
  return [columns, Math.ceil(cores.length / columns)];
}

/** [x, y, width, height] */
function coreBox(planes, core) {
  const [columns, rows] = coreGrid(core.chip);
  const cell = core.index % (columns * rows);
  const [x, y] = planes.point(core.chip, -CHIP_HALF, -CHIP_HALF);
  const side = 2 * CHIP_HALF * planes.pitch;
  const seam = planes.pitch > 24 ? 1.5 : 0;
  const [stepX, stepY] = [(side + seam) / columns, (side + seam) / rows];
  return [x + (cell % columns) * stepX, y + Math.floor(cell / columns) * stepY, stepX - seam, stepY - seam];
}

function coreAt({ chip, du, dv }) {
  const columns = Math.ceil(Math.sqrt(chip.cores.length));
  const rows = Math.ceil(chip.cores.length / columns);
  const cell = (offset, cells) => Math.min(Math.max(Math.floor((offset / CHIP_HALF + 1) * cells / 2), 0), cells - 1);
  return chip.cores[cell(dv, rows) * columns + cell(du, columns)];
}

const centreOf = ([x, y, width, height]) => [x + width / 2, y + height / 2];

function describeCore(planes, core) {
  if (!core) return null;
  const { pod } = planes;
  const title = `core ${core.chip.at},${core.index}`;
  const outline = (cores) =>
    cores.filter(({ chip }) => planes.shows(chip)).map((each) => rectangle(...coreBox(planes, each))).join("");
  if (core.replica === null) {
    return { title, facts: [["holds", core.task < 0 ? "nothing: it is missing" : "no replica"]], focus: outline([core]) };
  }
  const next = pod.coresOf((core.replica + 1) % pod.replicas)[core.logical];
  const facts = [
    ["replica", core.replica],
    pod.coresPerReplica > 1 && ["logical core", core.logical],
    hasGroups(pod) && ["group", core.group],
    ["host task", core.task],
    core.speed !== 1 && ["speed", `${digits(core.speed)} of normal`],
    pod.replicas > 1 && ["next replica", `on chip ${next.chip.at}`],
  ];
  const kin = hasGroups(pod) ? outline(pod.coresOf(core.group * pod.groupSize, pod.groupSize)) : "";
  return { title, facts, focus: outline(pod.coresOf(core.replica)), kin };
}

/** Fills the gap between two chips of one replica, so that its block reads as one shape. */
function addBridges(planes, colorOf, shapes) {
  for (const link of planes.linksInPlane) {
    const [{ cores: [core] }, { cores: [other] }] = [link.source, link.target];
    if (link.wraps || link.sign < 0 || core.replica === null || core.replica !== other.replica) continue;
    const corners = [[0.3, -1], [0.7, -1], [0.7, 1], [0.3, 1]];
    shapes.add(colorOf(core), polygon(...corners.map(([along, side]) => planes.linkPoint(link, along, side * CHIP_HALF))));
  }
}

/** The hops between consecutive replicas on neighbouring chips, which trace the ring. */
function ringPath(planes) {
  const { pod } = planes;
  const steps = range(pod.replicas).map((replica) => {
    const [from, to] = [replica, (replica + 1) % pod.replicas].map((index) => pod.coresOf(index)[0].chip);
    const link = from.ports.find((each) => each?.target === to && each.axis !== planes.w && !each.wraps);
    return link && planes.shows(from) ? line(planes.point(from), planes.point(to)) : "";
  });
  return svg("path", { class: "ring", d: steps.join(""), "stroke-width": Math.max(1.5, planes.pitch / 20) });
}

function replicaLabel(planes, core) {
  const box = coreBox(planes, core);
  const size = Math.min(14, box[3] * 0.6, (box[2] - 2) / (0.64 * `${planes.pod.replicas - 1}`.length));
  const [x, y] = centreOf(box);
  return size >= 8 && svg("text", { class: "on-color", x, y, style: `font-size:${size}px` }, `${core.replica}`);
}

function drawPlacement(planes, coloring) {
  const { pod } = planes;
  const colorOf = (core) => (core.replica === null ? "var(--idle)" : COLORINGS[coloring](core, pod));
  const shapes = new Shapes();
  const labels = [];
  let faults = "";
  addBridges(planes, colorOf, shapes);
  for (const core of pod.cores.filter(({ chip }) => planes.shows(chip))) {
    const box = coreBox(planes, core);
    const [columns, rows] = coreGrid(core.chip);
    if (core.task < 0) faults += cross(...centreOf(box), Math.min(box[2], box[3]) / 3);
    else if (core.speed !== 1) faults += rectangle(...box);
    if (core.index >= columns * rows) continue;
    shapes.add(colorOf(core), rectangle(...box));
    if (core.replica !== null) labels.push(replicaLabel(planes, core));
  }
  const wires = planes.linksInPlane.filter((link) => link.speed > 0);
  const layers = [
    svg("path", { class: "wire", d: wires.map((link) => line(planes.point(link.source), planes.linkPoint(link, 0.5))).join("") }),
    ringPath(planes),
    shapes.paths(),
    labels,
    svg("path", { class: "cross", d: faults }),
  ];
  return planes.draw("Replicas on the pod", layers, (place) => describeCore(planes, coreAt(place)));
}

function placementLegend(pod, coloring) {
  return legend(
    coloring === "order"
      ? ramp(range(9).map((i) => orderColor(i / 8)), "replica 0", count(pod.replicas - 1))
      : html("span", {}, `A colour for each ${coloring}.`),
    pod.replicas > 1 && pod.coresPerReplica <= pod.coresPerChip && html("span", {}, "Bold links join consecutive replicas."),
    pod.placed.length < pod.cores.length && swatch("var(--idle)", "unused"),
    pod.cores.some(({ speed }) => speed !== 1) && html("span", { class: "alert" }, "× missing, □ slow"),
  );
}

/** `layOut(width)` gives the planes that the reader has chosen. */
function placementFigure(pod, layOut) {
  let coloring = defaultColoring(pod);
  const picture = drawing((width) => [drawPlacement(layOut(width), coloring), placementLegend(pod, coloring)]);
  const names = Object.keys(COLORINGS).filter((name) => name !== "group" || hasGroups(pod));
  const control = choices("colour by", names, coloring, (name) => {
    coloring = name;
    picture.redraw();
  });
  return html("figure", { id: "placement" }, titleBar("h3", "Placement", control), picture);
}
