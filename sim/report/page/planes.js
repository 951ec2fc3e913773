// A pod, and its chips laid out on the page plane by plane.

const AXES = ["x", "y", "z"];

/** Of a core or a link. One that is missing or has failed has a speed of 0. */
const isSlow = ({ speed }) => speed > 0 && speed !== 1;

class Pod {
  constructor({ machine, cores_per_replica: coresPerReplica, group_sizes: sizes, replicas }) {
    const { extent, slices, cores_per_chip: coresPerChip } = machine;
    Object.assign(this, { extent, slices, coresPerChip, coresPerReplica, replicas });
    this.shownSlice = 0;
    this.sliceChips = extent[0] * extent[1] * extent[2];
    // Batch-norm layers may differ in the size of their groups. One size is shown at a time.
    this.groupSizes = sizes.filter((size) => size > 1 && size < replicas);
    this.groupSize = this.groupSizes[0] ?? replicas;
    this.chips = range(slices * this.sliceChips).map((id) => {
      const at = [
        id % extent[0],
        Math.floor(id / extent[0]) % extent[1],
        Math.floor(id / extent[0] / extent[1]) % extent[2],
      ];
      const slice = Math.floor(id / this.sliceChips);
      const suffix = slices > 1 ? `,${slice}` : ""; // Ends the names of it and of its cores.
      return { at, slice, suffix, name: `${at}${suffix}`, cores: [], ports: [] };
    });
    this.cores = machine.cores.map(([task, speed], id) => {
      const chip = this.chips[Math.floor(id / coresPerChip)];
      const core = { chip, index: id % coresPerChip, task, speed, replica: null };
      chip.cores.push(core);
      return core;
    });
    this.placed = machine.placed.map((id, place) => {
      const replica = Math.floor(place / coresPerReplica);
      return Object.assign(this.cores[id], { replica, logical: place % coresPerReplica });
    });
    this.links = machine.links.map((row) => this.#addLink(row, machine.link_bytes_per_second));
  }

  groupOf({ replica }) {
    return Math.floor(replica / this.groupSize);
  }

  #addLink([from, to, port, speed, load], bytesPerSecond) {
    const [source, target] = [this.chips[from], this.chips[to]];
    const [axis, sign] = [port >> 1, port & 1 ? -1 : 1];
    const wraps = source.at[axis] === (sign > 0 ? this.extent[axis] - 1 : 0);
    const twists = source.at.some((place, other) => other !== axis && place !== target.at[other]);
    const name = `${source.name}:${sign > 0 ? "+" : "-"}${AXES[axis]}`;
    const busySeconds = load ? load / (speed * bytesPerSecond) : 0;
    source.ports[port] = {
      name,
      source,
      target,
      port,
      axis,
      sign,
      wraps,
      twists,
      speed,
      load,
      busySeconds,
    };
    return source.ports[port];
  }

  get isFlat() {
    return this.extent.includes(1);
  }

  /** The cores of `length` replicas from `first` on. */
  coresOf(first, length = 1) {
    return this.placed.slice(first * this.coresPerReplica, (first + length) * this.coresPerReplica);
  }
}

/** Axis `u` runs right and `v` down, and each plane is one value of `w`. Lengths are in pixels. */
class Planes {
  static #GAP = 14;
  static #TITLE = 26;
  static #TICKS = 18;
  static #MARGIN = 0.4; // In pitches, on each side: room for the wraparound links.
  static #MIN_PITCH = 9;
  static #LOOP_PITCH = 36;
  static #MAX_PITCH = 120;

  /** `only` is the one plane to show, or null for all. */
  constructor(pod, w, only, width) {
    const [u, v] = [0, 1, 2].filter((axis) => axis !== w);
    Object.assign(this, { pod, u, v, w, shown: only === null ? range(pod.extent[w]) : [only] });
    const chips = this.shown.length * pod.extent[u] * pod.extent[v];
    const height = Math.min(1400, (chips > 32 ? 540 : 380) + chips / 4);
    const options = this.shown.map((_, i) => this.#fit(i + 1, width, height));
    Object.assign(
      this,
      options.reduce((a, b) => (b.pitch > a.pitch ? b : a)),
    );
    this.pitch = Math.max(Planes.#MIN_PITCH, Math.floor(this.pitch));
    this.box = [u, v].map((axis) => (pod.extent[axis] + 2 * Planes.#MARGIN) * this.pitch);
    this.stride = [
      this.box[0] + Planes.#TICKS + Planes.#GAP,
      this.box[1] + Planes.#TITLE + Planes.#TICKS,
    ];
  }

  #fit(columns, width, height) {
    const rows = Math.ceil(this.shown.length / columns);
    const span = (axis) => this.pod.extent[axis] + 2 * Planes.#MARGIN;
    const across = (width / columns - Planes.#TICKS - Planes.#GAP) / span(this.u);
    const down = (height / rows - Planes.#TITLE - Planes.#TICKS) / span(this.v);
    return { columns, rows, pitch: Math.min(across, down, Planes.#MAX_PITCH) };
  }

  #corner(slot) {
    const [column, row] = [slot % this.columns, Math.floor(slot / this.columns)];
    return [column * this.stride[0] + Planes.#TICKS, row * this.stride[1] + Planes.#TITLE];
  }

  #slot(chip) {
    return chip.at[this.w] - this.shown[0];
  }

  shows(chip) {
    return chip.slice === this.pod.shownSlice && this.#slot(chip) in this.shown;
  }

  /** The point that lies `du` and `dv` pitches from a chip's centre. */
  point(chip, du = 0, dv = 0) {
    const [x, y] = this.#corner(this.#slot(chip));
    const inset = Planes.#MARGIN + 0.5;
    return [
      x + (chip.at[this.u] + inset + du) * this.pitch,
      y + (chip.at[this.v] + inset + dv) * this.pitch,
    ];
  }

  /** The point `along` a link of the plane from its source, and `aside` from its line. */
  linkPoint({ source, axis, sign }, along, aside = 0) {
    return axis === this.u
      ? this.point(source, sign * along, aside)
      : this.point(source, aside, sign * along);
  }

  /** The chip nearest a point of a plane, and the point's offset from it in pitches; or null. */
  locate(x, y) {
    const column = Math.floor(x / this.stride[0]);
    const slot = Math.floor(y / this.stride[1]) * this.columns + column;
    if (column >= this.columns || !(slot in this.shown)) return null;
    const at = [];
    at[this.w] = this.shown[slot];
    const [du, dv] = [this.u, this.v].map((axis, i) => {
      const place = ([x, y][i] - this.#corner(slot)[i]) / this.pitch - Planes.#MARGIN - 0.5;
      at[axis] = Math.min(Math.max(Math.round(place), 0), this.pod.extent[axis] - 1);
      return place - at[axis];
    });
    if (Math.max(Math.abs(du), Math.abs(dv)) > 0.5 + Planes.#MARGIN) return null;
    const [sideX, sideY] = this.pod.extent;
    const first = this.pod.shownSlice * this.pod.sliceChips;
    return { chip: this.pod.chips[first + at[0] + sideX * (at[1] + sideY * at[2])], du, dv };
  }

  get linksInPlane() {
    return this.pod.links.filter((link) => link.axis !== this.w && this.shows(link.source));
  }

  #frame(plane, slot) {
    const [x, y] = this.#corner(slot);
    const every = 2 ** Math.max(0, Math.ceil(Math.log2(36 / this.pitch)));
    const ticks = (axis) => range(this.pod.extent[axis]).filter((i) => i % every === 0);
    const along = (i) => (i + Planes.#MARGIN + 0.5) * this.pitch;
    const title = this.pod.isFlat
      ? `${AXES[this.u]} across, ${AXES[this.v]} down`
      : `${AXES[this.w]} = ${plane}`;
    return [
      svg("rect", { class: "well", x, y, width: this.box[0], height: this.box[1], rx: 6 }),
      svg("text", { x, y: y - 5 }, title),
      ...ticks(this.u).map((i) =>
        svg("text", { class: "middle", x: x + along(i), y: y + this.box[1] + 12 }, `${i}`),
      ),
      ...ticks(this.v).map((i) => svg("text", { class: "end", x: x - 3, y: y + along(i) }, `${i}`)),
    ];
  }

  /** A loop back to the far side where there is room and the link stays in line; else a tail. */
  #wraparound(link) {
    const at = (along, aside) => points([this.linkPoint(link, along, aside)]);
    if (this.pitch < Planes.#LOOP_PITCH || link.twists) return `M${at(0.5)} ${at(0.88)}`;
    if (link.sign < 0) return "";
    const far = 1 - this.pod.extent[link.axis];
    const lane = -0.43;
    return (
      `M${at(0.5)}C${at(0.82)} ${at(0.82, lane)} ${at(0.5, lane)}L${at(far - 0.5, lane)}` +
      `C${at(far - 0.82, lane)} ${at(far - 0.82)} ${at(far - 0.5)}`
    );
  }

  /** The frames and wraparound links, then `layers`. `describe` turns what `locate` gives into
   * {title, facts, focus, kin}, whose last two are outlines to draw; or null. */
  draw(label, layers, describe) {
    const wraps = this.linksInPlane
      .filter((link) => link.wraps)
      .map((link) => this.#wraparound(link));
    const outlines = ["kin", "focus"].map((name) => svg("path", { class: name }));
    const outline = (found) =>
      outlines.forEach((path) => path.setAttribute("d", found?.[path.classList[0]] ?? ""));
    const size = {
      width: this.columns * this.stride[0] - Planes.#GAP,
      height: this.rows * this.stride[1],
    };
    const picture = svg(
      "svg",
      { ...size, role: "img", "aria-label": label },
      this.shown.map((plane, slot) => this.#frame(plane, slot)),
      svg("path", {
        class: this.pitch < Planes.#LOOP_PITCH ? "wrap small" : "wrap",
        d: wraps.join(""),
      }),
      ...layers,
      outlines,
    );
    const hover = (x, y) => {
      const place = this.locate(x, y);
      const found = place && describe(place);
      outline(found);
      return found;
    };
    return onHover(picture, hover, outline);
  }
}
