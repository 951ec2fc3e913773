// The rows of a sweep.

const ORDERS = {
  step_seconds: "step time",
  examples_per_second: "examples a second, since the global batch differs between rows",
  tokens_per_second: "tokens a second",
  cost: "the cost of the whole run",
  unit_cost: "the cost of a million tokens or examples",
};

/** What the step time can be plotted against: [key, title, format], the most telling first. */
const MEASURES = [
  ["accuracy", "accuracy", percent],
  ["cost", "cost", rate],
  ["unit_cost", "cost of a million", rate],
  ["hbm_bytes", "HBM a core", bytes],
  ["chips", "chips", count],
];

const rowName = ({ settings }) => Object.values(settings).join(", ");
const settingColumns = ([{ settings }]) =>
  Object.keys(settings).map((key) => [key, "setting", (row) => row.settings[key]]);

function rowParts(row) {
  const known = row.compute_seconds + row.communication_seconds + row.waiting_seconds;
  return [
    ["compute", row.compute_seconds, "var(--compute)"],
    ["exposed communication", row.communication_seconds, "var(--collective)"],
    ["pipeline bubble", row.step_seconds - known, "var(--bubble)"],
    ["waiting", row.waiting_seconds, "var(--waiting)"],
  ].filter(([, amount]) => amount > 1e-6 * row.step_seconds);
}

const rowFacts = (row) => [
  ...rowParts(row).map(([name, amount]) => [name, seconds(amount)]),
  ["chips", count(row.chips)],
  row.global_batch > 0 && ["global batch", count(row.global_batch)],
  ["HBM a core", bytes(row.hbm_bytes)],
];

/** One word for a shell, whatever the text. A terminal would act on a pasted control character,
 * between quotes too, so those are written as escapes. */
function shellWord(text) {
  if (/^(?!=)[\w@%+=:,./-]+$/.test(text)) return text;
  if (!/[\0-\x1f\x7f]/.test(text)) return `'${text.replaceAll("'", "'\\''")}'`;
  const escape = (letter) => `\\${letter.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `$'${text.replace(/[\0-\x1f\x7f'\\]/g, escape)}'`;
}

/** What --vary reads as the one value that --set reads from `text`. */
function onlyValue(text) {
  if (/^[\w.+-]+$/.test(text)) return text;
  return `[${/^[[{"']/.test(text) ? text : JSON.stringify(text)}]`;
}

/** Prices the row in full; or sweeps it alone, if it was trained or is a mean over `meanOver`. */
function rowCommand(file, row, meanOver) {
  const source = file.startsWith("-") ? `./${file}` : file;
  const isSweep = "loss" in row || meanOver;
  const settings = Object.entries(row.settings).flatMap(([key, value]) =>
    isSweep
      ? ["--vary", `${key}=${key === meanOver ? value : onlyValue(value)}`]
      : ["--set", `${key}=${value}`],
  );
  const words = [isSweep ? "sweep" : "predict", source, ...("loss" in row ? ["--train"] : [])];
  const keepNothing = isSweep ? ["--set", "sweep.keep=null"] : []; // The kept results exist.
  return ["podsim", ...words, ...settings, ...keepNothing].map(shellWord).join(" ");
}

function commandCell(command) {
  const code = html("code", { class: "command" }, command);
  const copy = ({ target }) => {
    getSelection().selectAllChildren(code);
    navigator.clipboard?.writeText(command).then(
      () => (target.textContent = "copied"),
      () => {},
    );
  };
  return html("div", { class: "copyable" }, button("copy", copy), code);
}

/** A figure of a row, with its standard deviation if the row is a mean. */
const withSpread = (key, format) => (row) =>
  format(row[key]) + (row[`${key}_std`] > 0 ? ` ± ${format(row[`${key}_std`])}` : "");

function rankingCard({
  file,
  rows,
  row_count: total,
  ranked_by: order,
  mean_over: meanOver,
  pending,
}) {
  if (!rows?.length) return null;
  const longest = greatest(rows.map((row) => row.step_seconds));
  const figure = (key, title, format) =>
    Number.isFinite(rows[0][key]) && [title, "number", withSpread(key, format)];
  const bar = (row) =>
    explained(stackedBar(rowParts(row), longest), { title: rowName(row), facts: rowFacts(row) });
  const columns = [
    ["#", "number", (_, index) => `${index + 1}`],
    ...settingColumns(rows),
    figure("step_seconds", "step", seconds),
    ["", "parts", bar],
    figure("tokens_per_second", "tokens/s", rate) ||
      figure("examples_per_second", "examples/s", rate),
    figure("mfu", "MFU", percent) || figure("examples_per_chip_second", "a chip", rate),
    figure("days", "days", digits),
    figure("cost", "cost", rate) || figure("unit_cost", "cost of a million", rate),
    figure("loss", "loss", (loss) => digits(loss, 4)),
    figure("accuracy", `accuracy on ${rows[0].evaluated_on} data`, percent),
  ];
  const remarkOn = (row) => [note(row.reason), commandCell(rowCommand(file, row, meanOver))];
  const rule = [
    `Ranked by ${ORDERS[order] ?? order}.`,
    meanOver && `Each row is the mean ± standard deviation over ${meanOver}.`,
    pending && `Not yet evaluated: ${count(pending)}.`,
    rows.length < total && `These are the best ${count(rows.length)} of ${count(total)}.`,
  ];
  const parts = new Map(rows.flatMap(rowParts).map(([name, , color]) => [name, color]));
  const key = legend(...[...parts].map(([name, color]) => swatch(color, name)));
  return card(
    "ranking",
    "Ranking",
    key,
    note(rule.filter(Boolean).join(" ")),
    table(columns, rows, 10, remarkOn),
  );
}

function tradeOffCard({ rows }) {
  const measures = MEASURES.filter(
    ([key]) => rows?.length > 1 && rows.every((row) => Number.isFinite(row[key])),
  );
  if (measures.length === 0) return null;
  const varies = ([key]) => rows.some((row) => row[key] !== rows[0][key]);
  let chosen = measures.find(varies) ?? measures[0];
  const cursor = { index: 0 };
  const picture = drawing((width) => {
    const [key, title, format] = chosen;
    const samples = rows.map((row, index) => ({ x: row.step_seconds, y: row[key], row, index }));
    const describe = ({ row, index }) => ({
      title: `${index + 1}. ${rowName(row)}`,
      facts: [
        ["step", seconds(row.step_seconds)],
        [title, format(row[key])],
      ],
    });
    const series = [
      { color: "var(--compute)", samples, isScattered: true },
      { color: "var(--alert)", samples: samples.slice(0, 1), isScattered: true },
    ];
    const across = { title: "step time", format: seconds };
    return drawChart(width, {
      label: `Step time against ${title}`,
      series,
      across,
      up: { format },
      describe,
      cursor,
    });
  });
  const titles = measures.map(([, title]) => title);
  const control = choices("against", titles, chosen[1], (title) => {
    chosen = measures[titles.indexOf(title)];
    picture.redraw();
  });
  return card(
    "trade-off",
    "Step time",
    [legend(swatch("var(--alert)", "the best")), control],
    picture,
  );
}

function infeasibleCard({ infeasible, infeasible_count: total }) {
  if (!infeasible?.length) return null;
  const columns = [...settingColumns(infeasible), ["cause", "note", (row) => row.cause]];
  const remark =
    infeasible.length < total &&
    note(`These are the first ${count(infeasible.length)} of ${count(total)}.`);
  return card("infeasible", "Infeasible", null, remark, table(columns, infeasible, 10));
}
