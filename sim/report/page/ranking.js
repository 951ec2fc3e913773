// The rows of a sweep.

/** What the step time can be plotted against, the most telling first. `axis` gets the values. */
const MEASURES = [
  { key: "accuracy", title: "accuracy", format: percent },
  { key: "cost", title: "cost", format: rate },
  { key: "unit_cost", title: "cost of a million", format: rate },
  { key: "hbm_bytes", title: "HBM a core", format: bytes, axis: byteAxis },
  { key: "chips", title: "chips", format: count, axis: () => ({ isWhole: true }) },
];

const rowName = ({ settings }) => Object.values(settings).join(", ");
const settingColumns = ([{ settings }]) =>
  Object.keys(settings).map((key) => [key, "setting", (row) => row.settings[key]]);

const rowFacts = (row) => [
  ...timeParts(row).map(([name, amount]) => [name, seconds(amount)]),
  row.pod ? ["pod", row.pod] : ["chips", count(row.chips)],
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

function rankingCard(data) {
  const { file, rows, row_count: total, mean_over: meanOver, pending } = data;
  if (!rows?.length) return null;
  const longest = greatest(rows.map((row) => row.step_seconds));
  const [headings = [], ...figures] = data.figures ?? [];
  const [step, ...others] = headings.map((title, i) => [
    title,
    "number",
    (_, index) => figures[index][i],
  ]);
  const bar = (row) =>
    explained(stackedBar(timeParts(row), longest), { title: rowName(row), facts: rowFacts(row) });
  const columns = [
    ["#", "number", (_, index) => `${index + 1}`],
    ...settingColumns(rows),
    step,
    ["", "parts", bar],
    ...others,
  ];
  const remarkOn = (row) => [note(row.reason), commandCell(rowCommand(file, row, meanOver))];
  const rule = note(
    `The rows are ranked by ${data.rule}.`,
    meanOver && `Each is the mean +/- standard deviation over ${meanOver}.`,
    data.evaluated_on && `Loss and accuracy are on the ${data.evaluated_on} data.`,
    data.other_release &&
      `podsim ${data.other_release} priced them, so a row's command may now give another time.`,
    pending && `Not yet evaluated: ${count(pending)}.`,
    rows.length < total && `These are the best ${count(rows.length)} of ${count(total)}.`,
  );
  const parts = new Map(rows.flatMap((row) => timeParts(row)).map(([name, , color]) => [name, color]));
  const key = legend(...[...parts].map(([name, color]) => swatch(color, name)));
  return card("ranking", "Ranking", key, rule, table(columns, rows, 10, remarkOn));
}

function tradeOffCard({ rows }) {
  const measures = MEASURES.filter(
    ({ key }) => rows?.length > 1 && rows.every((row) => Number.isFinite(row[key])),
  );
  if (measures.length === 0) return null;
  const varies = ({ key }) => rows.some((row) => row[key] !== rows[0][key]);
  let chosen = measures.find(varies) ?? measures[0];
  const picture = chartBox(() => {
    const { key, title, format, axis } = chosen;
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
    const up = { format, ...axis?.(samples.map(({ y }) => y)) };
    return { label: `Step time against ${title}`, series, across, up, describe };
  });
  const titles = measures.map(({ title }) => title);
  const control = choices("against", titles, chosen.title, (title) => {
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
