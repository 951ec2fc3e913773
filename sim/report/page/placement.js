// Which replica sits on which core.

const CHIP_HALF = 0.35; // In pitches.

const orderColor = (part) => `oklch(0.74 0.13 ${265 - 250 * part})`;
const COLORINGS = {
  replica: ({ replica }) => `oklch(0.78 0.115 ${hue(replica)})`,
  group: (core, pod) => `oklch(${core.replica % 2 ? 0.8 : 0.75} 0.115 ${hue(pod.groupOf(core))})`,
  host: ({ task }) => `oklch(0.78 0.115 ${hue(task)})`,
  order: ({ replica }, pod) => orderColor(Math.round((64 * replica) / pod.replicas) / 64),
};

const hasGroups = (pod) => pod.groupSizes.length > 0;

/** Hundreds of one-chip replicas in separate colours are noise, while their order has a shape. */
function defaultColoring(pod) {
  if (hasGroups(pod)) return "group";
  return pod.replicas > 32 && pod.coresPerReplica <= pod.coresPerChip ? "order" : "replica";
}

/** A chip's cores lie in a grid, unless one replica has them all. */
function coreGrid({ cores }) {
  if (cores.every((core) => core.replica !== null && core.replica === cores[0].replica))
    return [1, 1];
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
  return [
    x + (cell % columns) * stepX,
    y + Math.floor(cell / columns) * stepY,
    stepX - seam,
    stepY - seam,
  ];
}

function coreAt({ chip, du, dv }) {
  const columns = Math.ceil(Math.sqrt(chip.cores.length));
  const rows = Math.ceil(chip.cores.length / columns);
  const cell = (offset, cells) =>
    Math.min(Math.max(Math.floor(((offset / CHIP_HALF + 1) * cells) / 2), 0), cells - 1);
  return chip.cores[cell(dv, rows) * columns + cell(du, columns)];
}

const centreOf = ([x, y, width, height]) => [x + width / 2, y + height / 2];

function describeCore(planes, core) {
  if (!core) return null;
  const { pod } = planes;
  const title = `core ${core.chip.at},${core.index}${core.chip.suffix}`;
  const outline = (cores) =>
    cores
      .filter(({ chip }) => planes.shows(chip))
      .map((each) => rectangle(...coreBox(planes, each)))
      .join("");
  if (core.replica === null) {
    return {
      title,
      facts: [["holds", core.task < 0 ? "nothing: it is missing" : "no replica"]],
      focus: outline([core]),
    };
  }
  const next = pod.coresOf((core.replica + 1) % pod.replicas)[core.logical];
  const facts = [
    ["replica", core.replica],
    pod.coresPerReplica > 1 && ["logical core", core.logical],
    hasGroups(pod) && ["group", pod.groupOf(core)],
    ["host task", core.task],
    core.speed !== 1 && ["speed", `${digits(core.speed)} of normal`],
    pod.replicas > 1 && ["next replica", `on chip ${next.chip.name}`],
  ];
  const first = pod.groupOf(core) * pod.groupSize;
  const kin = hasGroups(pod) ? outline(pod.coresOf(first, pod.groupSize)) : "";
  return { title, facts, focus: outline(pod.coresOf(core.replica)), kin };
}

/** Fills the gaps between the chips of one replica, so that its block reads as one shape. */
function addBridges(planes, colorOf, shapes) {
  const sibling = (chip, axis) => {
    const link = chip?.ports[2 * axis];
    const isSame = (core) => core.replica === chip.cores[0].replica;
    return link && !link.wraps && [...chip.cores, ...link.target.cores].every(isSame)
      ? link.target
      : null;
  };
  for (const chip of planes.pod.chips) {
    if (!planes.shows(chip) || chip.cores[0].replica === null) continue;
    const [right, below] = [sibling(chip, planes.u), sibling(chip, planes.v)];
    const bridge = (across, down) => {
      const size = [across, down].map((gap) => (gap + 2 * CHIP_HALF) * planes.pitch);
      shapes.add(
        colorOf(chip.cores[0]),
        rectangle(...planes.point(chip, -CHIP_HALF, -CHIP_HALF), ...size),
      );
    };
    if (right) bridge(1, below && sibling(right, planes.v) ? 1 : 0);
    if (below) bridge(0, 1);
  }
}

/** Whether the links between consecutive replicas, which trace the ring, are worth showing. */
const showsRing = (pod) => pod.replicas > 1 && pod.coresPerReplica <= pod.coresPerChip;

function joinsConsecutive(pod, { source, target }) {
  const follows = (a, b) => a.replica !== null && (a.replica + 1) % pod.replicas === b.replica;
  return source.cores.some((a) => target.cores.some((b) => follows(a, b) || follows(b, a)));
}

function wirePaths(planes) {
  const { pod } = planes;
  const wires = planes.linksInPlane.filter((link) => link.speed > 0);
  const ring = showsRing(pod) ? wires.filter((link) => joinsConsecutive(pod, link)) : [];
  const outline = (links) =>
    links
      .map((link) => line(planes.linkPoint(link, CHIP_HALF), planes.linkPoint(link, 0.5)))
      .join("");
  return [
    svg("path", { class: "wire", d: outline(wires) }),
    svg("path", {
      class: "ring",
      d: outline(ring),
      "stroke-width": Math.max(2, planes.pitch / 20),
    }),
  ];
}

function replicaLabel(planes, core) {
  const box = coreBox(planes, core);
  const size = Math.min(
    14,
    box[3] * 0.6,
    (box[2] - 2) / (0.64 * `${planes.pod.replicas - 1}`.length),
  );
  const [x, y] = centreOf(box);
  return (
    size >= 8 &&
    svg("text", { class: "on-color", x, y, style: `font-size:${size}px` }, `${core.replica}`)
  );
}

function drawPlacement(planes, coloring) {
  const { pod } = planes;
  const colorOf = (core) =>
    core.replica === null ? "var(--idle)" : COLORINGS[coloring](core, pod);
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
  const layers = [
    wirePaths(planes),
    shapes.paths(),
    labels,
    svg("path", { class: "fault", d: faults }),
  ];
  return planes.draw("Replicas on the pod", layers, (place) => describeCore(planes, coreAt(place)));
}

function placementLegend(pod, coloring, hasLabels) {
  return legend(
    hasLabels && html("span", {}, "Numbers are replicas."),
    coloring === "order"
      ? ramp(
          range(9).map((i) => orderColor(i / 8)),
          "replica 0",
          count(pod.replicas - 1),
        )
      : html("span", {}, `A colour for each ${coloring}.`),
    showsRing(pod) && html("span", {}, "Bold links join consecutive replicas."),
    pod.placed.length < pod.cores.length && swatch("var(--idle)", "unused"),
    pod.cores.some(({ task }) => task < 0) && alarm("× missing"),
    pod.cores.some(isSlow) && alarm("□ slow"),
  );
}

/** `layOut(width)` gives the planes that the reader has chosen. */
function placementFigure(pod, layOut) {
  let coloring = defaultColoring(pod);
  const picture = drawing((width) => {
    const map = drawPlacement(layOut(width), coloring);
    return [map, placementLegend(pod, coloring, map.querySelector(".on-color") !== null)];
  });
  const names = Object.keys(COLORINGS).filter((name) => name !== "group" || hasGroups(pod));
  const control = choices("colour by", names, coloring, (name) => {
    coloring = name;
    picture.redraw();
  });
  const sizes =
    pod.groupSizes.length > 1 &&
    choices("groups of", pod.groupSizes.map(String), String(pod.groupSize), (size) => {
      pod.groupSize = Number(size);
      picture.redraw();
    });
  return html("figure", { id: "placement" }, titleBar("h3", "Placement", sizes, control), picture);
}
