// The chips round one of them, laid out on the page plane by plane.

/** Axis `u` runs right and `v` down. A plane is one value of `w` in one slice. Lengths are in
 * pixels. */
class Planes {
  static #GAP = 14;
  static #TITLE = 26;
  static #LETTER = 5.5; // The mean width of one in a title.
  static #TICKS = 24;
  static #MARGIN = 0.4; // In pitches, on each side: room for the wraparound links.
  static #MIN_PITCH = 8;
  static #LOOP_PITCH = 36;
  static #MAX_PITCH = 120;
  static #MOST_CHIPS = 4096;
  static #MOST_PLANES = 32;

  /** `view` has the axis `w`, the chip at the `centre`, and a `zoom`: 0 for all the planes that there
   * is room for, and then for one plane, of which each further step shows half as much each way. */
  constructor(pod, { w, centre, zoom }, width) {
    const [u, v] = [0, 1, 2].filter((axis) => axis !== w);
    Object.assign(this, { pod, u, v, w });
    const at = pod.at(centre);
    const across = Math.floor((width - Planes.#TICKS) / Planes.#MIN_PITCH - 2 * Planes.#MARGIN);
    const longest = Math.min(Math.max(pod.extent[u], pod.extent[v]), across, 64);
    const side = Math.max(Math.ceil(longest / 2 ** Math.max(zoom - 1, 0)), 2);
    this.size = [u, v].map((axis) => Math.min(pod.extent[axis], side));
    this.first = [u, v].map((axis, i) =>
      clamp(at[axis] - (this.size[i] >> 1), 0, pod.extent[axis] - this.size[i]),
    );
    this.planeCount = pod.extent[w] * pod.slices;
    const room = Math.min(Planes.#MOST_CHIPS / this.size[0] / this.size[1], Planes.#MOST_PLANES);
    const shown = zoom > 0 ? 1 : clamp(Math.floor(room), 1, this.planeCount);
    const first = Math.min(
      Math.floor(this.#planeOf(centre) / shown) * shown,
      this.planeCount - shown,
    );
    this.shown = range(shown).map((i) => first + i);
    this.#arrange(width);
  }

  #arrange(width) {
    const chips = this.shown.length * this.size[0] * this.size[1];
    const height = Math.min(1400, (chips > 32 ? 540 : 380) + chips / 4);
    const [spanU, spanV] = this.size.map((side) => side + 2 * Planes.#MARGIN);
    const title = Planes.#LETTER * greatest(this.shown.map((plane) => this.#title(plane).length));
    const room = (columns) => (width + Planes.#GAP) / columns - Planes.#TICKS - Planes.#GAP;
    const options = this.shown.flatMap((_, i) => {
      const [columns, rows] = [i + 1, Math.ceil(this.shown.length / (i + 1))];
      if (columns > 1 && room(columns) < title) return [];
      const across = room(columns) / spanU;
      const down = (height / rows - Planes.#TITLE - Planes.#TICKS) / spanV;
      // On a narrow screen the planes go on downward, and are not squeezed.
      const leastPitch = width < 500 ? 14 : Planes.#MIN_PITCH;
      return {
        columns,
        rows,
        pitch: Math.min(across, Math.max(down, leastPitch), Planes.#MAX_PITCH),
      };
    });
    const best = options.reduce((a, b) => (b.pitch >= a.pitch ? b : a));
    Object.assign(this, best, { pitch: Math.floor(best.pitch) });
    this.box = [spanU * this.pitch, spanV * this.pitch];
    this.stride = [
      Math.max(this.box[0], title) + Planes.#TICKS + Planes.#GAP,
      this.box[1] + Planes.#TITLE + Planes.#TICKS,
    ];
  }

  get isWhole() {
    return this.size[0] === this.pod.extent[this.u] && this.size[1] === this.pod.extent[this.v];
  }

  get canZoomIn() {
    return this.shown.length > 1 || Math.max(...this.size) > 2;
  }

  #planeOf(chip) {
    const at = this.pod.at(chip);
    return at[3] * this.pod.extent[this.w] + at[this.w];
  }

  #chipAt(plane, placeU, placeV) {
    const at = [0, 0, 0, Math.floor(plane / this.pod.extent[this.w])];
    [at[this.u], at[this.v], at[this.w]] = [placeU, placeV, plane % this.pod.extent[this.w]];
    return this.pod.chipAt(at);
  }

  /** The chip so far right, down and through the planes from another, within the pod. */
  chipBeyond(chip, right, down, through) {
    const { extent } = this.pod;
    const at = this.pod.at(chip);
    return this.#chipAt(
      clamp(this.#planeOf(chip) + through, 0, this.planeCount - 1),
      clamp(at[this.u] + right, 0, extent[this.u] - 1),
      clamp(at[this.v] + down, 0, extent[this.v] - 1),
    );
  }

  /** The centre of a view that lies half of this one further right or down, or all its planes on. */
  panned(right, down, through) {
    const half = this.size.map((side) => side >> 1);
    const middle = this.#chipAt(this.shown[0], this.first[0] + half[0], this.first[1] + half[1]);
    return this.chipBeyond(middle, right * half[0], down * half[1], through * this.shown.length);
  }

  get chips() {
    return this.shown.flatMap((plane) =>
      range(this.size[0] * this.size[1]).map((i) =>
        this.#chipAt(
          plane,
          this.first[0] + (i % this.size[0]),
          this.first[1] + Math.floor(i / this.size[0]),
        ),
      ),
    );
  }

  get linksInPlane() {
    return this.chips
      .flatMap((chip) => this.pod.linksOf(chip))
      .filter(({ axis }) => axis !== this.w);
  }

  shows(chip) {
    const at = this.pod.at(chip);
    const isInside = (axis, i) =>
      at[axis] >= this.first[i] && at[axis] < this.first[i] + this.size[i];
    return this.#planeOf(chip) - this.shown[0] in this.shown && [this.u, this.v].every(isInside);
  }

  #corner(slot) {
    const [column, row] = [slot % this.columns, Math.floor(slot / this.columns)];
    return [column * this.stride[0] + Planes.#TICKS, row * this.stride[1] + Planes.#TITLE];
  }

  /** The point that lies `du` and `dv` pitches from a chip's centre. */
  point(chip, du = 0, dv = 0) {
    const [x, y] = this.#corner(this.#planeOf(chip) - this.shown[0]);
    const at = this.pod.at(chip);
    const inset = Planes.#MARGIN + 0.5;
    return [
      x + (at[this.u] - this.first[0] + inset + du) * this.pitch,
      y + (at[this.v] - this.first[1] + inset + dv) * this.pitch,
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
    const places = [x, y].map(
      (at, i) => (at - this.#corner(slot)[i]) / this.pitch - Planes.#MARGIN - 0.5,
    );
    const nearest = places.map((place, i) => clamp(Math.round(place), 0, this.size[i] - 1));
    const [du, dv] = places.map((place, i) => place - nearest[i]);
    if (Math.max(Math.abs(du), Math.abs(dv)) > 0.5 + Planes.#MARGIN) return null;
    const chip = this.#chipAt(
      this.shown[slot],
      ...nearest.map((place, i) => place + this.first[i]),
    );
    return { chip, du, dv };
  }

  #title(plane) {
    const { extent, slices } = this.pod;
    const parts = [
      slices > 1 && `slice ${Math.floor(plane / extent[this.w])}`,
      extent[this.w] > 1 && `${AXES[this.w]} = ${plane % extent[this.w]}`,
    ];
    return parts.filter(Boolean).join(", ");
  }

  #frame(plane, slot) {
    const [x, y] = this.#corner(slot);
    const every = 2 ** Math.max(0, Math.ceil(Math.log2(30 / this.pitch)));
    const ticks = (i) => range(this.size[i]).filter((place) => place % every === 0);
    const along = (place) => (place + Planes.#MARGIN + 0.5) * this.pitch;
    const [below, right] = [y + this.box[1] + 12, x + this.box[0]];
    return [
      svg("rect", { class: "well", x, y, width: this.box[0], height: this.box[1], rx: 6 }),
      svg("text", { class: "plane", x, y: y - 5 }, this.#title(plane)),
      svg("text", { class: "axis end", x: right, y: below + 7 }, `${AXES[this.u]} →`),
      svg("text", { class: "axis end", x: x - 3, y: y - 4 }, `${AXES[this.v]}↓`),
      ...ticks(0).map((i) =>
        svg("text", { class: "middle", x: x + along(i), y: below }, `${this.first[0] + i}`),
      ),
      ...ticks(1).map((i) =>
        svg("text", { class: "end", x: x - 3, y: y + along(i) }, `${this.first[1] + i}`),
      ),
    ];
  }

  /** A loop back to the far side where there is room and the link stays in line; else a tail. */
  #wraparound(link) {
    const at = (along, aside) => points([this.linkPoint(link, along, aside)]);
    if (this.pitch < Planes.#LOOP_PITCH || link.twists || !this.isWhole)
      return `M${at(0.5)} ${at(0.88)}`;
    if (link.sign < 0) return "";
    const far = 1 - this.pod.extent[link.axis];
    const lane = -0.43;
    return (
      `M${at(0.5)}C${at(0.82)} ${at(0.82, lane)} ${at(0.5, lane)}L${at(far - 0.5, lane)}` +
      `C${at(far - 0.82, lane)} ${at(far - 0.82)} ${at(far - 0.5)}`
    );
  }

  /** The frames and wraparound links, then `layers`. `items` is as `explorable` takes it, but `at`
   * gets what `locate` gives, and `describe` adds two outlines to draw: `focus` and `kin`. */
  draw(label, layers, items) {
    const wraps = this.linksInPlane
      .filter((link) => link.wraps)
      .map((link) => this.#wraparound(link));
    const outlines = ["kin", "focus"].map((name) => svg("path", { class: name }));
    const picture = svg(
      "svg",
      { width: this.columns * this.stride[0] - Planes.#GAP, height: this.rows * this.stride[1] },
      this.shown.map((plane, slot) => this.#frame(plane, slot)),
      svg("path", {
        class: this.pitch < Planes.#LOOP_PITCH ? "wrap small" : "wrap",
        d: wraps.join(""),
      }),
      ...layers,
      outlines,
    );
    const at = (x, y) => {
      const place = this.locate(x, y);
      return place && items.at(place);
    };
    const mark = (item) => {
      const found = item === null ? {} : items.describe(item);
      for (const path of outlines) path.setAttribute("d", found[path.classList[0]] ?? "");
    };
    return explorable(picture, label, { ...items, at, mark });
  }
}
