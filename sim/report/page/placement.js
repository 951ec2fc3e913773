// Which replica, or which position of the mesh, sits on which core.

const CHIP_HALF = 0.35; // In pitches.

const orderColor = (part) => `oklch(0.74 0.13 ${265 - 250 * part})`;

/** Past a few dozen, separate colours are noise, while their order has a shape. */
function coloring(name, valueOf, values, isOrdered = values > 36) {
  const color = (core) =>
    isOrdered
      ? orderColor(Math.round((64 * valueOf(core)) / values) / 64)
      : kindColor(valueOf(core));
  return { name, valueOf, values, isOrdered, color };
}

/** The ways to colour the cores. The first is the default. */
function coloringsOf(pod, selection) {
  const unitOf = (core) => pod.unitOf(core);
  const hosts = greatest(pod.tasks) + 1;
  // Users name the axes, and may take one of these words.
  const own = (word) => (pod.hasAxis(word) ? `pod's ${word}` : word);
  const byUnit = coloring(own(pod.unit), unitOf, pod.units, false);
  const byOrder = { ...coloring(own("order"), unitOf, pod.units, true), counts: pod.unit };
  return [
    selection?.groups &&
      coloring("its groups", (core) => selection.groups[core], selection.entry.groups, false),
    ...pod.axes
      .map(([name, size], axis) => coloring(name, (core) => pod.indexAlong(core, axis), size))
      .filter(({ values }) => values > 1)
      .reverse(),
    pod.groupSize &&
      coloring("group", (core) => pod.groupOf(core), pod.units / pod.groupSize, false),
    ...(pod.units > 32 && pod.unitCores <= pod.coresPerChip
      ? [byOrder, byUnit]
      : [byUnit, byOrder]),
    coloring(own("host"), (core) => pod.tasks[core], hosts, false),
  ].filter(Boolean);
}

class PlacementMap {
  constructor(planes, view, colors) {
    Object.assign(this, { planes, pod: planes.pod, view, colors });
    this.cores = planes.chips.flatMap((chip) => this.pod.coresOn(chip));
    this.columns = this.pod.coreColumns;
    this.rows = Math.ceil(this.pod.coresPerChip / this.columns);
  }

  #isUsed(core) {
    return this.pod.positions[core] >= 0 && this.colors.valueOf(core) >= 0;
  }

  #color(core) {
    return this.#isUsed(core) ? this.colors.color(core) : "var(--idle)";
  }

  /** Whether one replica has all these cores, and they have one colour. */
  #areAlike(cores) {
    const { pod, colors } = this;
    const isLikeFirst = (core) =>
      pod.unitOf(core) === pod.unitOf(cores[0]) &&
      colors.valueOf(core) === colors.valueOf(cores[0]);
    return this.#isUsed(cores[0]) && cores.every(isLikeFirst);
  }

  /** [x, y, width, height]. A chip's cores lie in a grid, unless they are alike. */
  #box(core) {
    const { planes, pod } = this;
    const chip = pod.chipOf(core);
    const [columns, rows] = this.#areAlike(pod.coresOn(chip)) ? [1, 1] : [this.columns, this.rows];
    const cell = (core % pod.coresPerChip) % (columns * rows);
    const [x, y] = planes.point(chip, -CHIP_HALF, -CHIP_HALF);
    const seam = planes.pitch > 24 ? 1.5 : 0;
    const side = 2 * CHIP_HALF * planes.pitch + seam;
    const [stepX, stepY] = [side / columns, side / rows];
    return [
      x + (cell % columns) * stepX,
      y + Math.floor(cell / columns) * stepY,
      stepX - seam,
      stepY - seam,
    ];
  }

  #centre(core) {
    const [x, y, width, height] = this.#box(core);
    return [x + width / 2, y + height / 2];
  }

  #coreAt({ chip, du, dv }) {
    const cell = (offset, cells) =>
      clamp(Math.floor(((offset / CHIP_HALF + 1) * cells) / 2), 0, cells - 1);
    return (
      this.pod.coresOn(chip)[cell(dv, this.rows) * this.columns + cell(du, this.columns)] ?? null
    );
  }

  #outline(isWanted) {
    return this.cores
      .filter(isWanted)
      .map((core) => rectangle(...this.#box(core)))
      .join("");
  }

  #facts(core) {
    const { pod, view } = this;
    const unit = pod.unitOf(core);
    if (unit < 0)
      return [["holds", pod.tasks[core] < 0 ? "nothing: it is missing" : `no ${pod.unit}`]];
    const logical = pod.positions[core] % pod.unitCores;
    const next = pod.coresOfUnit((unit + 1) % pod.units)[logical];
    const group = view.selection?.groups?.[core] ?? -1;
    return [
      [pod.unit, unit],
      pod.unitCores > 1 && ["logical core", logical],
      pod.groupSize && ["group", pod.groupOf(core)],
      ...pod.axes.map(([name], axis) => [name, pod.indexAlong(core, axis)]),
      group >= 0 && [`group of this ${view.selection.entry.op}`, group],
      ["host task", pod.tasks[core]],
      pod.coreSpeeds[core] !== 1 && ["speed", `${digits(pod.coreSpeeds[core])} of normal`],
      pod.units > 1 && [`next ${pod.unit}`, `on chip ${pod.chipName(pod.chipOf(next))}`],
    ];
  }

  #describe(core) {
    const { pod, colors } = this;
    const isUsed = this.#isUsed(core);
    return {
      title: `core ${pod.coreName(core)}`,
      facts: this.#facts(core),
      point: this.#centre(core),
      focus: this.#outline((other) =>
        isUsed ? pod.unitOf(other) === pod.unitOf(core) : other === core,
      ),
      kin: this.#outline((other) => isUsed && colors.valueOf(other) === colors.valueOf(core)),
    };
  }

  /** Fills the gaps between the chips of one replica, so that its block reads as one shape. */
  #addBridges(shapes) {
    const { planes, pod } = this;
    const sibling = (chip, axis) => {
      const link = chip === null ? null : pod.link(chip, 2 * axis);
      const joins = link && !link.wraps && planes.shows(link.target);
      return joins && this.#areAlike([...pod.coresOn(chip), ...pod.coresOn(link.target)])
        ? link.target
        : null;
    };
    for (const chip of planes.chips) {
      const [right, below] = [sibling(chip, planes.u), sibling(chip, planes.v)];
      const bridge = (across, down) => {
        const size = [across, down].map((gap) => (gap + 2 * CHIP_HALF) * planes.pitch);
        const corner = planes.point(chip, -CHIP_HALF, -CHIP_HALF);
        shapes.add(this.#color(pod.coresOn(chip)[0]), rectangle(...corner, ...size));
      };
      if (right !== null) bridge(1, below !== null && sibling(right, planes.v) !== null ? 1 : 0);
      if (below !== null) bridge(0, 1);
    }
  }

  /** Whether the links between consecutive replicas, which trace the ring, are worth showing. */
  get #showsRing() {
    const { pod } = this;
    return pod.axes.length === 0 && pod.units > 1 && pod.unitCores <= pod.coresPerChip;
  }

  #wires() {
    const { planes, pod } = this;
    const follows = (a, b) =>
      pod.unitOf(a) >= 0 && (pod.unitOf(a) + 1) % pod.units === pod.unitOf(b);
    const joinsConsecutive = ({ source, target }) =>
      pod
        .coresOn(source)
        .some((a) => pod.coresOn(target).some((b) => follows(a, b) || follows(b, a)));
    const wires = planes.linksInPlane.filter((link) => link.speed > 0);
    const outline = (links) =>
      links
        .map((link) => line(planes.linkPoint(link, CHIP_HALF), planes.linkPoint(link, 0.5)))
        .join("");
    const ring = outline(this.#showsRing ? wires.filter(joinsConsecutive) : []);
    return [
      svg("path", { class: "wire", d: outline(wires) }),
      svg("path", { class: "ring", d: ring, "stroke-width": Math.max(2, planes.pitch / 20) }),
    ];
  }

  /** A core shows its index along the axis that colours it, or else its replica or device. */
  get #numbers() {
    const { name, valueOf, values } = this.colors;
    return this.pod.hasAxis(name)
      ? { meaning: `indices along ${name}`, valueOf, values }
      : {
          meaning: `${this.pod.unit}s`,
          valueOf: (core) => this.pod.unitOf(core),
          values: this.pod.units,
        };
  }

  #label(core, box) {
    const { valueOf, values } = this.#numbers;
    const size = Math.min(14, box[3] * 0.7, (box[2] - 2) / (0.64 * `${values - 1}`.length));
    const [x, y] = this.#centre(core);
    return (
      size >= 8 &&
      svg("text", { class: "on-color", x, y, style: `font-size:${size}px` }, `${valueOf(core)}`)
    );
  }

  draw() {
    const { planes, pod, view } = this;
    const [shapes, labels] = [new Shapes(), []];
    let faults = "";
    this.#addBridges(shapes);
    for (const core of this.cores) {
      const box = this.#box(core);
      if (pod.tasks[core] < 0) faults += cross(...this.#centre(core), Math.min(box[2], box[3]) / 3);
      else if (pod.coreSpeeds[core] !== 1)
        faults +=
          rectangle(...box) + circle(...this.#centre(core), Math.max(14, planes.pitch * 0.6));
      if (core % pod.coresPerChip > 0 && this.#areAlike(pod.coresOn(pod.chipOf(core)))) continue;
      shapes.add(this.#color(core), rectangle(...box));
      if (pod.positions[core] >= 0) labels.push(this.#label(core, box));
    }
    this.hasLabels = labels.some(Boolean);
    const found = this.#outline((core) => view.found.has(core));
    const layers = [
      this.#wires(),
      shapes.paths(),
      labels,
      svg("path", { class: "fault", d: faults }),
      svg("path", { class: "found", d: found }),
    ];
    const current = () => pod.coresOn(view.cursor)[view.part % pod.coresPerChip];
    return planes.draw("Placement on the pod", layers, {
      at: (place) => this.#coreAt(place),
      describe: (core) => this.#describe(core),
      ...view.keyboard(planes, current, (core) => pod.chipOf(core)),
    });
  }

  legend() {
    const { pod, colors } = this;
    const ends = [`${colors.counts ?? colors.name} 0`, count(colors.values - 1)];
    const meaning = colors.name === "its groups" ? "group of the chosen collective" : colors.name;
    const isAxis = pod.hasAxis(colors.name);
    return legend(
      html(
        "span",
        {},
        this.hasLabels ? `Numbers are ${this.#numbers.meaning}.` : "Zoom in for numbers.",
      ),
      colors.isOrdered
        ? ramp(
            range(9).map((i) => orderColor(i / 8)),
            ...ends,
          )
        : html("span", {}, `A colour for each ${isAxis ? `index along ${meaning}` : meaning}.`),
      this.#showsRing && html("span", {}, "Bold links join consecutive replicas."),
      this.cores.some((core) => !this.#isUsed(core)) && swatch("var(--idle)", "unused"),
      this.cores.some((core) => pod.tasks[core] < 0) && alarm("× missing"),
      this.cores.some((core) => pod.tasks[core] >= 0 && pod.coreSpeeds[core] !== 1) &&
        alarm("○ slow"),
    );
  }
}

function placementFigure(pod, view) {
  const controls = html("div", { class: "bar" });
  let [colorings, chosen] = [[], null];
  const picture = drawing((width) => {
    const map = new PlacementMap(new Planes(pod, view, width), view, chosen);
    return [map.draw(), map.legend()];
  });
  const offerColorings = () => {
    colorings = coloringsOf(pod, view.selection);
    [chosen] = colorings;
    const names = colorings.map(({ name }) => name);
    const colors = choices("colour by", names, chosen.name, (name) => {
      chosen = colorings[names.indexOf(name)];
      picture.redraw();
    });
    const sizes =
      pod.groupSizes.length > 1 &&
      choices("groups of", pod.groupSizes.map(String), String(pod.groupSize), (size) => {
        pod.groupSize = Number(size);
        offerColorings();
        picture.redraw();
      });
    refill(controls, html("h3", {}, "Placement"), sizes, colors);
  };
  offerColorings();
  view.onSelection.push(offerColorings);
  return html("figure", { id: "placement" }, controls, picture);
}
