// The load on every directed link, as a heat map. A link in the plane is an arrow from its source
// to half way. The two links of one more axis are the halves of the chip itself.

const HEAT_LEVELS = 24;

function heatColor(part) {
  const place = (3 * Math.round(part * HEAT_LEVELS)) / HEAT_LEVELS;
  const stop = Math.min(Math.floor(place), 2);
  return `color-mix(in oklab,var(--heat-${stop}),var(--heat-${stop + 1}) ${100 * (place - stop)}%)`;
}

/** What a step, or one collective, puts on the links in `seconds`: `scale` times the `loads`. */
class Traffic {
  constructor(pod, loads, scale, seconds, period) {
    Object.assign(this, { pod, loads, scale, seconds, period, least: Infinity, busiest: null });
    for (let id = 0, most = 0; id < loads.length; id++) {
      if (!loads[id]) continue;
      const busy = this.busySeconds(id);
      this.least = Math.min(this.least, busy);
      if (busy > most) [most, this.busiest] = [busy, id];
    }
  }

  bytes(id) {
    return this.scale * this.loads[id];
  }

  busySeconds(id) {
    return (
      this.loads[id] && this.bytes(id) / (this.pod.linkSpeeds[id] * this.pod.linkBytesPerSecond)
    );
  }

  share(busySeconds) {
    return `${percent(busySeconds / this.seconds)} of ${this.period}`;
  }
}

class TrafficMap {
  /** `only` is the one axis whose links to show, filling the plane; or null for all links. With
   * `fromLeast` the colours start at the least busy link in use, which shows small differences. */
  constructor(planes, view, traffic, { only, fromLeast }) {
    const { pod } = planes;
    Object.assign(this, { pod, planes, view, traffic, only, chipAxis: only ?? planes.w });
    this.half = only !== null ? 0.46 : pod.isFlat ? 0.13 : 0.22; // Of a chip, in pitches.
    this.links = planes.chips.flatMap((chip) => this.#linksOf(chip));
    this.topSeconds = traffic.busiest === null ? 0 : traffic.busySeconds(traffic.busiest);
    this.isEven = traffic.least > 0.999 * this.topSeconds;
    this.floorSeconds = fromLeast && !this.isEven ? traffic.least : 0;
  }

  #linksOf(chip) {
    return this.pod.linksOf(chip).filter(({ axis }) => axis === (this.only ?? axis));
  }

  #color({ id }) {
    const { traffic, floorSeconds, topSeconds } = this;
    if (!traffic.loads[id]) return "var(--idle)";
    return heatColor((traffic.busySeconds(id) - floorSeconds) / (topSeconds - floorSeconds));
  }

  #outline(link) {
    const { planes, half } = this;
    const seam = planes.pitch > 24 ? 1 / planes.pitch : 0;
    if (link.axis === this.chipAxis) {
      const corner = (du, dv) => planes.point(link.source, link.sign * du, link.sign * dv);
      return polygon(corner(seam - half, -half), corner(half, -half), corner(half, half - seam));
    }
    const at = (along, side) => planes.linkPoint(link, along, side * 0.1);
    const [start, shoulder] = [half + seam, seam ? 0.41 : 0.5];
    return polygon(at(start, -1), at(shoulder, -1), at(0.5, 0), at(shoulder, 1), at(start, 1));
  }

  #centre(link) {
    const offset = (link.sign * this.half) / 2;
    return link.axis === this.chipAxis
      ? this.planes.point(link.source, offset, -offset)
      : this.planes.linkPoint(link, 0.5);
  }

  /** A ring that is easy to see at any scale, and beside it what is wrong. */
  #faultMarks(link) {
    const [x, y] = this.#centre(link);
    const radius = Math.max(14, this.planes.pitch * 0.45);
    const ring = link.speed
      ? circle(x, y, radius)
      : cross(x, y, Math.max(4, this.planes.pitch / 8));
    const label = link.speed > 0 && link.sign > 0 && `${digits(link.speed)}×`;
    return [
      svg("path", { class: "fault", d: ring }),
      label && svg("text", { class: "middle fault-label", x, y: y - radius - 3 }, label),
    ];
  }

  /** The link there, or else the chip as {source}. */
  #itemAt({ chip, du, dv }) {
    const onChip = this.only !== null || Math.max(Math.abs(du), Math.abs(dv)) < this.half;
    const inPlane = Math.abs(du) > Math.abs(dv) ? [this.planes.u, du] : [this.planes.v, dv];
    const [axis, offset] = onChip ? [this.chipAxis, du - dv] : inPlane;
    return this.pod.link(chip, 2 * axis + (offset < 0)) ?? { source: chip };
  }

  #chipOutline(chip, half = this.half) {
    return square(...this.planes.point(chip), half * this.planes.pitch);
  }

  #describeChip(chip) {
    const { pod, traffic } = this;
    const facts = pod
      .linksOf(chip)
      .map((link) => [pod.linkName(link), link.speed ? bytes(traffic.bytes(link.id)) : "failed"]);
    const point = this.planes.point(chip);
    return { title: `chip ${pod.chipName(chip)}`, facts, point, focus: this.#chipOutline(chip) };
  }

  #describeLink(link) {
    const { pod, traffic } = this;
    const wraparound = link.twists ? "twisted wraparound" : "wraparound";
    const busy = traffic.busySeconds(link.id);
    const facts = [
      ["to chip", `${pod.chipName(link.target)}${link.wraps ? `, by ${wraparound}` : ""}`],
      link.speed !== 1 && ["speed", link.speed ? `${digits(link.speed)} of normal` : "failed"],
      ["carries", bytes(traffic.bytes(link.id))],
      busy > 0 && ["busy for", `${seconds(busy)}, ${traffic.share(busy)}`],
      ["the other way", bytes(traffic.bytes(link.target * PORTS + (link.port ^ 1)))],
    ];
    const kin = this.planes.shows(link.target) ? this.#chipOutline(link.target, 0.46) : "";
    const title = `link ${pod.linkName(link)}`;
    return { title, facts, point: this.#centre(link), focus: this.#outline(link), kin };
  }

  draw() {
    const { pod, planes, view } = this;
    const shapes = new Shapes();
    if (pod.extent[this.chipAxis] === 1)
      for (const chip of planes.chips) shapes.add("var(--wire)", this.#chipOutline(chip));
    for (const link of this.links.filter(({ speed }) => speed > 0))
      shapes.add(this.#color(link), this.#outline(link));
    const faults = this.links
      .filter(({ speed }) => speed !== 1)
      .flatMap((link) => this.#faultMarks(link));
    const current = () => {
      const items = [{ source: view.cursor }, ...this.#linksOf(view.cursor)];
      return items[view.part % items.length];
    };
    return planes.draw("Load on each link", [shapes.paths(), faults], {
      at: (place) => this.#itemAt(place),
      describe: (item) =>
        "id" in item ? this.#describeLink(item) : this.#describeChip(item.source),
      ...view.keyboard(planes, current, ({ source }) => source),
    });
  }

  #scale() {
    const { traffic } = this;
    if (traffic.busiest === null) return html("span", {}, "No data crosses a link within a slice.");
    const most = `${traffic.share(this.topSeconds)} (${bytes(traffic.bytes(traffic.busiest))})`;
    if (this.isEven) return swatch(heatColor(1), `each link in use is busy for ${most}`);
    const colors = range(7).map((i) => heatColor(i / 6));
    return ramp(colors, `busy for ${percent(this.floorSeconds / traffic.seconds)}`, most);
  }

  legend() {
    const { links, traffic } = this;
    const axis = AXES[this.chipAxis];
    return legend(
      this.#scale(),
      links.some(({ id, speed }) => speed && !traffic.loads[id]) && swatch("var(--idle)", "idle"),
      links.some((link) => link.axis === this.chipAxis) &&
        html("span", {}, `◥ +${axis}, ◣ −${axis}`),
      links.some(({ wraps }) => wraps) && html("span", {}, "╌╌ wraparound"),
      links.some(({ twists }) => twists) &&
        html("span", {}, "Point at a twist to see where it leads."),
      links.some(({ speed }) => speed === 0) && alarm("× failed"),
      links.some(({ speed }) => speed > 0 && speed !== 1) && alarm("○ slow"),
    );
  }
}

/** `wholeStep` is null if the page had no room for it. */
function trafficFigure(pod, view, wholeStep) {
  const chosen = { only: null, fromLeast: false };
  const picture = drawing((width) => {
    const traffic = view.selection?.traffic ?? wholeStep;
    if (!traffic) return tooLarge("the loads of so many links", "links");
    const map = new TrafficMap(new Planes(pod, view, width), view, traffic, chosen);
    return [map.draw(), map.legend()];
  });
  const axes = AXES.filter((_, axis) => pod.extent[axis] > 1);
  const links = choices("links", ["all", ...axes], "all", (name) => {
    chosen.only = name === "all" ? null : AXES.indexOf(name);
    picture.redraw();
  });
  const scale = choices("scale from", ["0", "least"], "0", (name) => {
    chosen.fromLeast = name === "least";
    picture.redraw();
  });
  const title = titleBar("h3", "Link load", scale, axes.length > 1 && links);
  return html("figure", { id: "traffic" }, title, picture);
}
