// The load on every directed link, as a heat map. A link is an arrow from its source to half way.
// The two links that leave a plane are the halves of the chip itself.

const HEAT_LEVELS = 24;

function heatColor(part) {
  const place = (3 * Math.round(part * HEAT_LEVELS)) / HEAT_LEVELS;
  const stop = Math.min(Math.floor(place), 2);
  return `color-mix(in oklab,var(--heat-${stop}),var(--heat-${stop + 1}) ${100 * (place - stop)}%)`;
}

const nodeHalf = (planes) => (planes.pod.isFlat ? 0.13 : 0.24); // In pitches.

function linkOutline(planes, link) {
  const half = nodeHalf(planes);
  const seam = planes.pitch > 24 ? 1 / planes.pitch : 0;
  if (link.axis === planes.w) {
    const corners = [[seam - half, -half], [half, -half], [half, half - seam]];
    return polygon(...corners.map(([du, dv]) => planes.point(link.source, link.sign * du, link.sign * dv)));
  }
  const [start, side] = [half + seam, 0.1];
  const shoulder = seam ? 0.41 : 0.5;
  const corners = [[start, -side], [shoulder, -side], [0.5, 0], [shoulder, side], [start, side]];
  return polygon(...corners.map(([along, aside]) => planes.linkPoint(link, along, aside)));
}

/** The link under the pointer; undefined where the chip has none. */
function linkAt(planes, { chip, du, dv }) {
  const port = (axis, offset) => chip.ports[2 * axis + (offset < 0)];
  if (Math.max(Math.abs(du), Math.abs(dv)) < nodeHalf(planes)) return port(planes.w, du - dv);
  return Math.abs(du) > Math.abs(dv) ? port(planes.u, du) : port(planes.v, dv);
}

function describeChipLinks(planes, chip) {
  const facts = chip.ports.filter(Boolean).map((link) => [link.name, link.speed ? bytes(link.load) : "failed"]);
  return { title: `chip ${chip.at}`, facts, focus: square(...planes.point(chip), nodeHalf(planes) * planes.pitch) };
}

function describeLink(planes, link, stepSeconds) {
  const { target } = link;
  const facts = [
    ["to chip", `${target.at}${link.wraps ? ", by wraparound" : ""}`],
    link.speed !== 1 && ["speed", link.speed ? `${digits(link.speed)} of normal` : "failed"],
    ["carries", bytes(link.load)],
    link.load > 0 && ["busy for", `${seconds(link.busySeconds)}, ${percent(link.busySeconds / stepSeconds)} of the step`],
    ["the other way", bytes(target.ports[link.port ^ 1].load)],
  ];
  const kin = planes.shows(target) ? square(...planes.point(target), 0.36 * planes.pitch) : "";
  return { title: `link ${link.name}`, facts, focus: linkOutline(planes, link), kin };
}

function drawTraffic(planes, busiest, stepSeconds) {
  const { pod } = planes;
  const shapes = new Shapes();
  let faults = "";
  for (const chip of pod.chips.filter((each) => planes.shows(each))) {
    const color = pod.isFlat ? "var(--wire)" : "var(--well)";
    shapes.add(color, square(...planes.point(chip), nodeHalf(planes) * planes.pitch));
  }
  for (const link of pod.links.filter(({ source }) => planes.shows(source))) {
    const outline = linkOutline(planes, link);
    if (link.speed > 0) shapes.add(link.load ? heatColor(link.busySeconds / busiest) : "var(--idle)", outline);
    if (link.speed > 0 && link.speed !== 1) faults += outline;
    if (link.speed > 0) continue;
    const centre = link.axis === planes.w ? planes.point(link.source, link.sign / 8, -link.sign / 8) : planes.linkPoint(link, 0.5);
    faults += cross(...centre, Math.max(2.5, planes.pitch / 12));
  }
  return planes.draw("Load on each link", [shapes.paths(), svg("path", { class: "cross", d: faults })], (place) => {
    const link = linkAt(planes, place);
    return link ? describeLink(planes, link, stepSeconds) : describeChipLinks(planes, place.chip);
  });
}

function trafficLegend({ pod, w }, busiest, stepSeconds) {
  const top = busiest?.load && `${percent(busiest.busySeconds / stepSeconds)} of the step (${bytes(busiest.load)})`;
  return legend(
    top ? ramp(range(7).map((i) => heatColor(i / 6)), "busy for 0", top) : html("span", {}, "No data leaves a chip."),
    pod.links.some(({ load }) => !load) && swatch("var(--idle)", "idle"),
    !pod.isFlat && html("span", {}, `◥ +${AXES[w]}  ◣ −${AXES[w]}`),
    pod.links.some(({ wraps }) => wraps) && html("span", {}, "╌ wraparound"),
    pod.links.some(({ speed }) => speed !== 1) && html("span", { class: "alert" }, "× failed, □ slow"),
  );
}

function trafficFigure(pod, layOut, stepSeconds) {
  const busiest = pod.links.reduce((a, b) => (b.busySeconds > a.busySeconds ? b : a), pod.links[0]);
  const picture = drawing((width) => {
    const planes = layOut(width);
    return [drawTraffic(planes, busiest?.busySeconds, stepSeconds), trafficLegend(planes, busiest, stepSeconds)];
  });
  return html("figure", { id: "traffic" }, titleBar("h3", "Link load in one step"), picture);
}
