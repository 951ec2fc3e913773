// Building blocks of the page. Text only ever enters the document as text nodes.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}

/** Children that are null or false are left out. */
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const note = (text) => html("p", { class: "note" }, text);
const alarm = (text) => html("span", { class: "alert" }, text);
const factList = (facts) =>
  html(
    "dl",
    {},
    facts.filter(Boolean).map(([k, v]) => [html("dt", {}, k), html("dd", {}, `${v}`)]),
  );
const titleBar = (tag, title, ...controls) =>
  html("div", { class: "bar" }, html(tag, {}, title), controls);
const card = (id, title, controls, ...content) =>
  html("section", { id, class: "card" }, titleBar("h2", title, controls), content);

const swatch = (color, label) =>
  html("span", {}, html("i", { class: "swatch", style: `background:${color}` }), label);
const ramp = (colors, from, to) => {
  const style = `background:linear-gradient(90deg,${colors.join()})`;
  return html("span", {}, from, html("i", { class: "ramp", style }), to);
};
const legend = (...items) => html("div", { class: "legend" }, items);

/** Hues a golden angle apart, so that neighbouring indices differ clearly. */
const hue = (index) => (255 + (index % 55) * 137.508) % 360;

/** Buttons of which one is pressed. */
function choices(label, names, chosen, choose) {
  const buttons = names.map((name) => {
    const onclick = () => {
      for (const each of buttons) each.setAttribute("aria-pressed", each.textContent === name);
      choose(name);
    };
    return html("button", { "aria-pressed": name === chosen, onclick }, name);
  });
  return html("div", { class: "choices" }, html("span", { class: "note" }, label), buttons);
}

/** `columns` holds [title, class, row => content]. Rows past `limit` wait behind a button. */
function table(columns, rows, limit) {
  const line = (row, index) =>
    html(
      "tr",
      {},
      columns.map(([, kind, cell]) => html("td", { class: kind }, cell(row, index))),
    );
  const head = html(
    "tr",
    {},
    columns.map(([title, kind]) => html("th", { class: kind }, title)),
  );
  const body = html("tbody", {}, rows.slice(0, limit).map(line));
  const onclick = ({ target }) => {
    fill(
      body,
      {},
      rows.slice(limit).map((row, index) => line(row, limit + index)),
    );
    target.remove();
  };
  const more = rows.length > limit && html("button", { onclick }, `Show all ${count(rows.length)}`);
  return html("div", { class: "scroll" }, html("table", {}, html("thead", {}, head), body), more);
}

/** A box that `draw(width)` fills, again whenever its width changes or `redraw` is called. */
function drawing(draw) {
  const box = html("div", { class: "scroll drawing" });
  box.redraw = () => box.replaceChildren(...[draw(box.clientWidth)].flat());
  return box;
}

const tooltip = document.getElementById("tooltip");

/** `describe(x, y)` gives {title, facts} for a point of the element, or null. */
function onHover(element, describe, leave = () => {}) {
  const hide = () => {
    tooltip.hidden = true;
    leave();
  };
  const show = ({ clientX, clientY }) => {
    const box = element.getBoundingClientRect();
    const found = describe(clientX - box.left, clientY - box.top);
    if (!found) return hide();
    tooltip.replaceChildren(html("b", {}, found.title), factList(found.facts));
    tooltip.hidden = false;
    const beside = (at, size, room) =>
      Math.max(0, at + 16 + size > room ? at - 16 - size : at + 16);
    tooltip.style.left = `${beside(clientX, tooltip.offsetWidth, innerWidth)}px`;
    tooltip.style.top = `${beside(clientY, tooltip.offsetHeight, innerHeight)}px`;
  };
  return fill(element, { onmousemove: show, onmouseleave: hide }, []);
}

// Path data. One path for each colour keeps a pod of thousands of chips to a few dozen elements.

const points = (corners) => corners.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join(" ");
const line = (...corners) => `M${points(corners)}`;
const polygon = (...corners) => `${line(...corners)}Z`;
const rectangle = (x, y, w, h) => polygon([x, y], [x + w, y], [x + w, y + h], [x, y + h]);
const square = (x, y, half) => rectangle(x - half, y - half, 2 * half, 2 * half);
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
