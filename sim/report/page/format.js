// Numbers as the command line prints them.

const digits = (value, count = 3) => (value === null ? "n/a" : String(+value.toPrecision(count)));
const count = (value) => Math.round(value).toLocaleString("en-US");
const percent = (part, places) => (part === null ? "n/a" : `${digits(100 * part, places)}%`);
const rate = (value, places = 3) =>
  value >= 10 ** (places - 1) ? count(value) : digits(value, places);

/** `units` starts with the unit of `value`, and each next one is `base` times as large. */
function scaled(value, base, units, places = 3) {
  let step = 0;
  for (; value >= base - 0.5 && step + 1 < units.length; step++) value /= base;
  return `${value >= 1000 ? Math.round(value) : digits(value, places)} ${units[step]}`;
}

const bytes = (value, places) =>
  scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"], places);
const seconds = (value, places) =>
  value ? scaled(value * 1e9, 1000, ["ns", "us", "ms", "s"], places) : "0 s";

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
