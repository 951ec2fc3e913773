// A pod, its mesh and its links. Chips and cores are ids, since there may be a million.

const AXES = ["x", "y", "z"];
const PORTS = 6;

class Pod {
  /** Null if the page had no room for it. */
  static async unpack(data) {
    const { machine } = data;
    const arrays = {
      linkSteps: await unpack(machine.link_steps, Int32Array),
      linkSpeeds: await unpack(machine.link_speeds, Float32Array),
      tasks: await unpackRunning(machine.tasks),
      coreSpeeds: await unpack(machine.core_speeds, Float32Array),
      placed: await unpackRunning(machine.cores), // The core at each position of the mesh.
    };
    return Object.values(arrays).includes(null) ? null : new Pod(data, arrays);
  }

  constructor({ machine, pod, group_sizes: sizes }, arrays) {
    Object.assign(this, arrays);
    this.extent = pod.shape;
    this.slices = pod.slices;
    this.coresPerChip = pod.cores_per_chip;
    this.coreColumns = Math.ceil(Math.sqrt(this.coresPerChip)); // A chip's cores are drawn as a grid.
    this.sliceChips = pod.chips / pod.slices;
    this.linkBytesPerSecond = machine.link_bytes_per_second;
    this.positions = new Int32Array(this.tasks.length).fill(-1);
    this.placed.forEach((core, position) => (this.positions[core] = position));

    // What the map numbers: the devices of a named mesh, or else replicas.
    this.axes = machine.has_named_mesh ? machine.axes : [];
    this.unit = machine.has_named_mesh ? "device" : "replica";
    this.unitCores = machine.has_named_mesh ? 1 : machine.axes[1][1];
    this.units = this.placed.length / this.unitCores;
    // Batch-norm layers may differ in the size of their groups. One size is shown at a time.
    this.groupSizes = sizes.filter((size) => size > 1 && size < this.units && !this.axes.length);
    this.groupSize = this.groupSizes[0];
  }

  get isFlat() {
    return this.extent.includes(1);
  }

  /** [x, y, z, slice] */
  at(chip) {
    const [sideX, sideY, sideZ] = this.extent;
    const plane = Math.floor(chip / sideX / sideY);
    return [
      chip % sideX,
      Math.floor(chip / sideX) % sideY,
      plane % sideZ,
      Math.floor(plane / sideZ),
    ];
  }

  chipAt([x, y, z, slice = 0]) {
    return x + this.extent[0] * (y + this.extent[1] * z) + slice * this.sliceChips;
  }

  chipOf(core) {
    return Math.floor(core / this.coresPerChip);
  }

  coresOn(chip) {
    return range(this.coresPerChip).map((index) => chip * this.coresPerChip + index);
  }

  chipName(chip) {
    return `${this.at(chip).slice(0, this.slices > 1 ? 4 : 3)}`;
  }

  coreName(core) {
    const [x, y, z, slice] = this.at(this.chipOf(core));
    return `${[x, y, z, core % this.coresPerChip]}${this.slices > 1 ? `,${slice}` : ""}`;
  }

  /** The replica or the device on a core; -1 if it is unused. */
  unitOf(core) {
    return Math.floor(this.positions[core] / this.unitCores);
  }

  coresOfUnit(unit) {
    return [...this.placed.subarray(unit * this.unitCores, (unit + 1) * this.unitCores)];
  }

  groupOf(core) {
    return Math.floor(this.unitOf(core) / this.groupSize);
  }

  hasAxis(name) {
    return this.axes.some(([own]) => own === name);
  }

  /** A core's index along one axis of a named mesh. */
  indexAlong(core, axis) {
    const stride = this.axes.slice(axis + 1).reduce((product, [, size]) => product * size, 1);
    return Math.floor(this.positions[core] / stride) % this.axes[axis][1];
  }

  /** The link that leaves a chip by a port; null if there is none. */
  link(source, port) {
    const id = source * PORTS + port;
    if (!this.linkSteps[id]) return null;
    const [axis, sign, target] = [port >> 1, port & 1 ? -1 : 1, source + this.linkSteps[id]];
    const [from, to] = [this.at(source), this.at(target)];
    const wraps = from[axis] === (sign > 0 ? this.extent[axis] - 1 : 0);
    const twists = from.some((place, other) => other !== axis && place !== to[other]);
    return { id, source, target, port, axis, sign, wraps, twists, speed: this.linkSpeeds[id] };
  }

  linksOf(chip) {
    return range(PORTS)
      .map((port) => this.link(chip, port))
      .filter(Boolean);
  }

  linkName({ source, axis, sign }) {
    return `${this.chipName(source)}:${sign > 0 ? "+" : "-"}${AXES[axis]}`;
  }
}
