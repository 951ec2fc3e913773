// The load on every directed link, as a heat map. A link in the plane is an arrow from its source
// to half way. The two links of one more axis are the halves of the chip itself.

const HEAT_LEVELS = 24;

function heatColor(part) {
  const place = (3 * Math.round(part * HEAT_LEVELS)) / HEAT_LEVELS;
  const stop = Math.min(Math.floor(place), 2);
  return `color-mix(in oklab,var(--heat-${stop}),var(--heat-${stop + 1}) ${100 * (place - stop)}%)`;
}

class TrafficMap {
  /** `only` is the one axis whose links to show, filling the plane; or null for all links. With
   * `fromLeast` the colours start at the least busy link in use, which shows small differences. */
  constructor(planes, { only, fromLeast }, stepSeconds) {
    const { pod } = planes;
    Object.assign(this, { pod, planes, only, stepSeconds, chipAxis: only ?? planes.w });
    this.half = only !== null ? 0.46 : pod.isFlat ? 0.13 : 0.22; // Of a chip, in pitches.
    this.links = pod.links.filter(
      ({ source, axis }) => planes.shows(source) && axis === (only ?? axis),
    );
    const used = pod.links.filter(({ load }) => load).sort((a, b) => a.busySeconds - b.busySeconds);
    [this.least, this.busiest] = [used[0], used.at(-1)];
    this.isEven = used.length > 0 && this.least.busySeconds > 0.999 * this.busiest.busySeconds;
    this.floorSeconds = fromLeast && !this.isEven ? (this.least?.busySeconds ?? 0) : 0;
  }

  #color({ load, busySeconds }) {
    if (!load) return "var(--idle)";
    const { floorSeconds, busiest } = this;
    return heatColor((busySeconds - floorSeconds) / (busiest.busySeconds - floorSeconds));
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

  #faultMark(link) {
    const { planes, half } = this;
    const offset = (link.sign * half) / 2;
    const centre =
      link.axis === this.chipAxis
        ? planes.point(link.source, offset, -offset)
        : planes.linkPoint(link, 0.5);
    return link.speed
      ? square(...centre, Math.max(5, planes.pitch / 4))
      : cross(...centre, Math.max(3, planes.pitch / 10));
  }

  /** Undefined where the chip has no link. */
  #linkAt({ chip, du, dv }) {
    const port = (axis, offset) => chip.ports[2 * axis + (offset < 0)];
    const onChip = this.only !== null || Math.max(Math.abs(du), Math.abs(dv)) < this.half;
    if (onChip) return port(this.chipAxis, du - dv);
    return Math.abs(du) > Math.abs(dv) ? port(this.planes.u, du) : port(this.planes.v, dv);
  }

  #chipOutline(chip, half = this.half) {
    return square(...this.planes.point(chip), half * this.planes.pitch);
  }

  #share(link) {
    return `${percent(link.busySeconds / this.stepSeconds)} of the step`;
  }

  #describeChip(chip) {
    const facts = chip.ports
      .filter(Boolean)
      .map((link) => [link.name, link.speed ? bytes(link.load) : "failed"]);
    return { title: `chip ${chip.name}`, facts, focus: this.#chipOutline(chip) };
  }

  #describeLink(link) {
    const { target } = link;
    const wraparound = link.twists ? "twisted wraparound" : "wraparound";
    const facts = [
      ["to chip", `${target.name}${link.wraps ? `, by ${wraparound}` : ""}`],
      link.speed !== 1 && ["speed", link.speed ? `${digits(link.speed)} of normal` : "failed"],
      ["carries", bytes(link.load)],
      link.load > 0 && ["busy for", `${seconds(link.busySeconds)}, ${this.#share(link)}`],
      ["the other way", bytes(target.ports[link.port ^ 1].load)],
    ];
    const kin = this.planes.shows(target) ? this.#chipOutline(target, 0.46) : "";
    return { title: `link ${link.name}`, facts, focus: this.#outline(link), kin };
  }

  draw() {
    const { pod, planes } = this;
    const shapes = new Shapes();
    if (pod.extent[this.chipAxis] === 1) {
      for (const chip of pod.chips.filter((each) => planes.shows(each))) {
        shapes.add("var(--wire)", this.#chipOutline(chip));
      }
    }
    for (const link of this.links.filter(({ speed }) => speed > 0)) {
      shapes.add(this.#color(link), this.#outline(link));
    }
    const faults = this.links
      .filter(({ speed }) => speed !== 1)
      .map((link) => this.#faultMark(link));
    const layers = [shapes.paths(), svg("path", { class: "fault", d: faults.join("") })];
    return planes.draw("Load on each link", layers, (place) => {
      const link = this.#linkAt(place);
      return link ? this.#describeLink(link) : this.#describeChip(place.chip);
    });
  }

  #scale() {
    const { busiest } = this;
    if (!busiest) return html("span", {}, "No link carries data.");
    const most = `${this.#share(busiest)} (${bytes(busiest.load)})`;
    if (this.isEven) return swatch(heatColor(1), `each link in use is busy for ${most}`);
    const colors = range(7).map((i) => heatColor(i / 6));
    return ramp(colors, `busy for ${percent(this.floorSeconds / this.stepSeconds)}`, most);
  }

  legend() {
    const { links } = this;
    const axis = AXES[this.chipAxis];
    return legend(
      this.#scale(),
      links.some(({ load, speed }) => speed && !load) && swatch("var(--idle)", "idle"),
      links.some((link) => link.axis === this.chipAxis) &&
        html("span", {}, `◥ +${axis}, ◣ −${axis}`),
      links.some(({ wraps }) => wraps) && html("span", {}, "╌╌ wraparound"),
      links.some(({ twists }) => twists) && html("span", {}, "Hover to see where a twist leads."),
      links.some(({ speed }) => speed === 0) && alarm("× failed"),
      links.some(isSlow) && alarm("□ slow"),
    );
  }
}

function trafficFigure(pod, layOut, stepSeconds) {
  const chosen = { only: null, fromLeast: false };
  const picture = drawing((width) => {
    const map = new TrafficMap(layOut(width), chosen, stepSeconds);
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
