// Numbers as the command line prints them.

const digits = (value, places = 3) => (value === null ? "n/a" : String(+value.toPrecision(places)));
const count = (value) => Math.round(value).toLocaleString("en-US");
const percent = (part, places) => (part === null ? "n/a" : `${digits(100 * part, places)}%`);
const rate = (value, places = 3) =>
  value >= 10 ** (places - 1) ? count(value) : digits(value, places);

/** The unit that suits a value, as {size, name}. `names` starts with the unit of size 1, and each
 * next one is `base` times as large. */
function unitFor(value, base, names) {
  let step = 0;
  while (value / base ** step >= base - 0.5 && step + 1 < names.length) step++;
  return { size: base ** step, name: names[step] };
}

const inUnit = (value, { size, name }, places) =>
  `${value / size >= 1000 ? Math.round(value / size) : digits(value / size, places)} ${name}`;
const byteUnit = (value) => unitFor(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
const bytes = (value) => inUnit(value, byteUnit(value));
const seconds = (value, places) =>
  value ? inUnit(value * 1e9, unitFor(value * 1e9, 1000, ["ns", "us", "ms", "s"]), places) : "0 s";

/** About `wanted` round values from `low` to `high`. */
function roundTicks(low, high, wanted) {
  const rough = (high - low) / wanted;
  if (!(rough > 0)) return [low];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(low / step);
  return range(Math.floor(high / step + 1e-9) - first + 1).map((i) => (first + i) * step);
}

/** "+12%" from `before` to `after`; empty if there is nothing to compare. */
function change(before, after) {
  if (!before || after === null || before === after) return "";
  return `${after > before ? "+" : "−"}${percent(Math.abs(after / before - 1))}`;
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const range = (length) => Array.from({ length }, (_, i) => i);
const greatest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const nearestOf = (items, distance) => items.reduce((a, b) => (distance(b) < distance(a) ? b : a));
