// Path data. One path for each colour keeps a pod of thousands of chips to a few dozen elements.

const points = (corners) => corners.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join(" ");
const line = (...corners) => `M${points(corners)}`;
const polygon = (...corners) => `${line(...corners)}Z`;
const rectangle = (x, y, w, h) => polygon([x, y], [x + w, y], [x + w, y + h], [x, y + h]);
const square = (x, y, half) => rectangle(x - half, y - half, 2 * half, 2 * half);
const circle = (x, y, radius) =>
  `M${points([[x - radius, y]])}a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0`;
const cross = (x, y, half) =>
  line([x - half, y - half], [x + half, y + half]) +
  line([x - half, y + half], [x + half, y - half]);

class Shapes extends Map {
  add(color, outline) {
    this.set(color, (this.get(color) ?? "") + outline);
  }

  paths() {
    return [...this].map(([color, d]) => svg("path", { d, style: `fill:${color}` }));
  }
}
