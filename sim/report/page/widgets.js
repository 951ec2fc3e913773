// Building blocks of the page. Text only ever enters the document as text nodes.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}

/** Replaces a node's children. */
function refill(node, ...children) {
  node.replaceChildren();
  fill(node, {}, children);
}

/** Children that are null or false are left out. */
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const note = (...sentences) => html("p", { class: "note" }, sentences.filter(Boolean).join(" "));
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

/** A colour for each of a few dozen kinds: twelve hues, taken far apart, in three shades. */
function kindColor(index) {
  const shade = ["0.79 0.125", "0.66 0.15", "0.9 0.075"][Math.floor(index / 12) % 3];
  return `oklch(${shade} ${(255 + 150 * (index % 12)) % 360})`;
}

const button = (label, onclick, attributes = {}) =>
  html("button", { onclick, ...attributes }, label);

/** Controls in a row, after their label. */
const controlGroup = (label, ...controls) =>
  html("div", { class: "choices" }, html("span", { class: "note" }, label), controls);

const zoomControls = (zoomIn, zoomOut, ...more) =>
  controlGroup(
    "zoom",
    button("+", zoomIn, { class: "zoom-in", "aria-label": "zoom in" }),
    button("−", zoomOut, { class: "zoom-out", "aria-label": "zoom out" }),
    ...more,
  );

/** A list to pick from. `choose` gets the index. */
function menu(label, names, chosen, choose) {
  const onchange = ({ target }) => choose(target.selectedIndex);
  const options = names.map((name) => html("option", {}, name));
  const list = html("select", { "aria-label": label, onchange }, options);
  list.selectedIndex = chosen;
  return list;
}

/** A box to type in, and a line for the answer that `submit(text)` gives when Enter is pressed. */
function searchBox(id, label, placeholder, submit) {
  const answer = html("span", { class: "note", id, role: "status" });
  const onkeydown = ({ key, target }) => {
    if (key === "Enter") answer.textContent = submit(target.value.trim());
  };
  const size = placeholder.length;
  const box = html("input", {
    "aria-label": label,
    placeholder,
    size,
    onkeydown,
    enterkeyhint: "go",
  });
  return [controlGroup(label, box), answer];
}

/** `parts` holds [name, amount, colour]. The bar's whole width stands for `whole`. */
const stackedBar = (parts, whole) =>
  html(
    "div",
    { class: "stack" },
    parts.map(([, amount, color]) =>
      html("i", { style: `width:${(100 * amount) / whole}%;background:${color}` }),
    ),
  );

/** Buttons of which one is pressed. */
function choices(label, names, chosen, choose) {
  const buttons = names.map((name) => {
    const onclick = () => {
      for (const each of buttons) each.setAttribute("aria-pressed", each.textContent === name);
      choose(name);
    };
    return button(name, onclick, { "aria-pressed": name === chosen });
  });
  return controlGroup(label, ...buttons);
}

/** `wanted` holds [title, class, row => content] for each column, or false. Rows past `limit` wait
 * behind a button. `remarkOn(row)` gives a line to put under a row. */
function table(wanted, rows, limit = rows.length, remarkOn = null) {
  const columns = wanted.filter(Boolean);
  const cells = (index) =>
    columns.map(([title, kind, cell]) =>
      html("td", { class: kind, "data-title": title }, cell(rows[index], index)),
    );
  const lines = (index) => [
    html("tr", { class: remarkOn ? "remarked" : "" }, cells(index)),
    remarkOn &&
      html(
        "tr",
        {},
        html("td", { class: "remark", colspan: columns.length }, remarkOn(rows[index])),
      ),
  ];
  const head = html(
    "tr",
    {},
    columns.map(([title, kind]) => html("th", { class: kind }, title)),
  );
  const indices = range(rows.length);
  const body = html("tbody", {}, indices.slice(0, limit).map(lines));
  const showAll = ({ target }) => {
    fill(body, {}, indices.slice(limit).map(lines));
    target.remove();
  };
  const more = rows.length > limit && button(`Show all ${count(rows.length)}`, showAll);
  return html("div", { class: "scroll" }, html("table", {}, html("thead", {}, head), body), more);
}

/** A box that `draw(width)` fills, again whenever its width changes or `redraw` is called. */
function drawing(draw) {
  const box = html("div", { class: "drawing" });
  box.redraw = () => {
    const hadFocus = box.contains(document.activeElement);
    refill(box, draw(box.clientWidth));
    if (hadFocus) box.querySelector("[tabindex]")?.focus({ preventScroll: true });
  };
  return box;
}

function redraw(root) {
  if (root.isConnected) for (const box of root.querySelectorAll(".drawing")) box.redraw();
}

/** An array that the program packed, as `Type`; null if the page had no room for it. */
async function unpack(text, Type) {
  if (!text) return null;
  const packed = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  const stream = packed.stream().pipeThrough(new DecompressionStream("deflate"));
  return new Type(await new Response(stream).arrayBuffer());
}

/** The same for integers, each of which was stored less the one before. */
async function unpackRunning(text) {
  const values = await unpack(text, Int32Array);
  for (let i = 1; i < values?.length; i++) values[i] += values[i - 1];
  return values;
}

const tooLarge = (what, table) =>
  note(`This page has no room for ${what}. "podsim inspect --table ${table}" lists them.`);
