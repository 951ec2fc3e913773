// The two maps of a pod, and what they share: the part that is shown, and the chosen collective.

class PodView {
  constructor(pod, data) {
    Object.assign(this, { pod, data, zoom: 0, found: new Set(), selection: null, onSelection: [] });
    this.w = pod.isFlat ? pod.extent.lastIndexOf(1) : 2;
    this.centre = this.cursor = 0; // Chips: the middle of what is shown, and the keyboard's.
    this.part = 0; // Counts through that chip's cores or links.
  }

  /** Arrows go from chip to chip, Page Up and Page Down through the planes, and Enter through the
   * items of a chip. A click makes a chip the one to zoom in on. */
  keyboard(planes, current, chipOf) {
    if (!planes.shows(this.cursor)) this.cursor = this.centre;
    const move = (right, down, through) => {
      this.cursor = planes.chipBeyond(this.cursor, right, down, through);
      if (!planes.shows(this.cursor)) this.show({ centre: this.cursor });
    };
    const choose = (item) => {
      this.part = chipOf(item) === this.cursor ? this.part + 1 : 0;
      this.cursor = chipOf(item);
    };
    return { current, move, choose };
  }

  /** As the maps now have them. */
  get planes() {
    return new Planes(this.pod, this, this.maps.firstChild.clientWidth);
  }

  show(changes) {
    Object.assign(this, changes);
    if (!this.maps.isConnected) return;
    const { pod } = this;
    this.maps.classList.toggle(
      "stacked",
      this.zoom === 0 && pod.sliceChips * pod.slices > (pod.isFlat ? 256 : 64),
    );
    redraw(this.maps);
    const { planes } = this;
    const isPartial = planes.shown.length < planes.planeCount;
    for (const [selector, isOfUse] of [
      [".pan", !planes.isWhole],
      [".through", isPartial],
      [".zoom-in", planes.canZoomIn],
      [".zoom-out", this.zoom > 0],
    ])
      for (const each of this.card.querySelectorAll(selector)) each.disabled = !isOfUse;
  }

  /** The least zoom that shows less than now. */
  #zoomIn() {
    return this.zoom === 0 && this.planes.shown.length === 1 ? 2 : this.zoom + 1;
  }

  /** Outlines the cores, and zooms in on the first until it has room for its number. */
  goTo(cores) {
    this.centre = this.cursor = this.pod.chipOf(cores[0]);
    this.part = cores[0] % this.pod.coresPerChip;
    const pitch = (16 + 6 * `${this.pod.units}`.length) * this.pod.coreColumns;
    this.show({ found: new Set(cores), zoom: 0 });
    while (this.planes.pitch < pitch && this.planes.canZoomIn) this.show({ zoom: this.#zoomIn() });
  }

  /** Takes a replica's or a device's number, or a chip as x,y,z and perhaps its slice. */
  find(text) {
    const { pod } = this;
    const numbers = (text.match(/\d+/g) ?? []).map(Number);
    const [x, y, z = 0, slice = 0] = numbers;
    const isChip = [x, y, z, slice].every(
      (place, axis) => place < [...pod.extent, pod.slices][axis],
    );
    if (numbers.length === 1 && x < pod.units) {
      const cores = pod.coresOfUnit(x);
      this.goTo(cores);
      return `${pod.unit} ${x} ${cores.length > 1 ? "starts" : "is"} on core ${pod.coreName(cores[0])}`;
    }
    if (!isChip)
      return `Give a ${pod.unit} from 0 to ${pod.units - 1}, or a chip of ${pod.extent.join("x")} as x,y,z.`;
    this.goTo(pod.coresOn(pod.chipAt([x, y, z, slice])));
    return `chip ${pod.chipName(this.centre)}`;
  }

  /** Shows one collective's groups and links; or with null, the whole step. */
  async select(entry) {
    const plan = entry?.op && this.data.plans[entry.plan];
    const loads = await unpack(plan?.loads, Float32Array);
    this.selection = plan && {
      entry,
      // A permute's pairs may share cores, so only its links can show them.
      groups: entry.op === "permute" ? null : await unpackRunning(plan.groups),
      traffic:
        loads &&
        new Traffic(this.pod, loads, entry.bytes * entry.repeat, entry.seconds, "its time"),
    };
    this.#describeSelection(entry, loads);
    for (const listener of this.onSelection) listener();
    this.show({});
  }

  #describeSelection(entry, loads) {
    const list = this.card.querySelector("select");
    if (list) list.selectedIndex = this.collectives.indexOf(entry) + 1;
    const remark = entry?.op
      ? "Its own links are not in this page, so the maps show the whole step."
      : "It is no collective, so the maps show the whole step.";
    const facts =
      entry && factList([["chosen", entry.name], ...entryFacts(entry, this.data.step_seconds)]);
    refill(this.chosen, facts, entry && !loads && note(remark));
  }

  #navigation() {
    const pan = (label, name, kind, right, down, through) => {
      const go = () => this.show({ centre: this.planes.panned(right, down, through) });
      return button(label, go, { class: kind, "aria-label": name, title: name });
    };
    const zoomTo = (zoom) => this.show({ zoom, centre: this.cursor });
    return zoomControls(
      () => zoomTo(this.#zoomIn()),
      () => zoomTo(this.zoom === 2 && this.planes.planeCount === 1 ? 0 : this.zoom - 1),
      pan("←", "left", "pan", -1, 0, 0),
      pan("→", "right", "pan", 1, 0, 0),
      pan("↑", "up", "pan", 0, -1, 0),
      pan("↓", "down", "pan", 0, 1, 0),
      pan("‹ planes", "earlier planes", "through", 0, 0, -1),
      pan("planes ›", "later planes", "through", 0, 0, 1),
    );
  }

  build(wholeStep) {
    const { pod, data } = this;
    this.collectives = data.entryList.filter(({ op }) => op);
    const names = ["the whole step", ...this.collectives.map(({ name }) => name)];
    const list = menu("Collective", names, 0, (index) =>
      this.select(this.collectives[index - 1] ?? null),
    );
    const search = searchBox("found", "find", `${pod.unit}, or x,y,z`, (text) => this.find(text));
    const cut = choices("cut along", AXES, AXES[this.w], (name) =>
      this.show({ w: AXES.indexOf(name) }),
    );
    this.chosen = html("div", { id: "chosen" });
    this.maps = html(
      "div",
      { class: "pair" },
      placementFigure(pod, this),
      trafficFigure(pod, this, wholeStep),
    );
    const [, description] = data.facts.find(([label]) => label === "pod");
    const tools = html(
      "div",
      { class: "bar tools" },
      this.#navigation(),
      !pod.isFlat && cut,
      search,
    );
    const keys = note(
      "In a map, Page Up and Page Down change the plane, and Enter goes through a chip's cores or links.",
    );
    this.card = card(
      "pod",
      description,
      names.length > 1 && list,
      this.chosen,
      tools,
      this.maps,
      keys,
    );
  }
}

/** Null if the page had no room for the pod. */
async function podView(data) {
  const pod = await Pod.unpack(data);
  if (!pod) return null;
  const loads = await unpack(data.machine.loads, Float32Array);
  const view = new PodView(pod, data);
  view.build(loads && new Traffic(pod, loads, 1, data.step_seconds, "the step"));
  return view;
}
