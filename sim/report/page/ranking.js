// The rows of a sweep.

const STEP_PARTS = [
  ["compute", "compute_seconds", "var(--compute)"],
  ["exposed communication", "communication_seconds", "var(--collective)"],
  ["waiting", "waiting_seconds", "var(--waiting)"],
];

const settingText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const settingColumns = ([{ settings }]) =>
  Object.keys(settings).map((key) => [key, "tight", (row) => settingText(row.settings[key])]);

function stepBar(row, longest) {
  const parts = STEP_PARTS.map(([, key, color]) =>
    html("i", { style: `width:${(100 * row[key]) / longest}%;background:${color}` }),
  );
  const facts = [
    ...STEP_PARTS.map(([name, key]) => [name, seconds(row[key])]),
    ["chips", count(row.chips)],
    ["replicas", count(row.replicas)],
    ["global batch", count(row.global_batch)],
    ["HBM a core", bytes(row.hbm_bytes)],
  ];
  const title = Object.values(row.settings).map(settingText).join(", ");
  return onHover(html("div", { class: "stack" }, parts), () => ({ title, facts }));
}

// A figure of a row, with its standard deviation if the row is a mean.
const withSpread = (key, format) => (row) =>
  format(row[key]) + (row[`${key}_std`] > 0 ? ` ± ${format(row[`${key}_std`])}` : "");

function rankingCard({ rows, ranked_by: rankedBy, mean_over: meanOver, pending }) {
  if (rows.length === 0) return null;
  const longest = greatest(rows.map((row) => row.step_seconds));
  const columns = [
    ["#", "number", (_, index) => `${index + 1}`],
    ...settingColumns(rows),
    ["step", "number", withSpread("step_seconds", seconds)],
    ["", "", (row) => stepBar(row, longest)],
    ["examples/s", "number", (row) => rate(row.examples_per_second)],
    ["a chip", "number", (row) => rate(row.examples_per_chip_second)],
    "loss" in rows[0] && ["loss", "number", withSpread("loss", (loss) => digits(loss, 4))],
    "loss" in rows[0] && ["accuracy", "number", withSpread("accuracy", percent)],
    rows[0].evaluated_on && ["on data for", "tight", (row) => row.evaluated_on],
    ["why", "note", (row) => row.reason],
  ];
  const rule = [
    rankedBy === "step_seconds"
      ? "Ranked by step time."
      : "Ranked by examples a second, since the global batch differs between rows.",
    meanOver && `Each row is the mean ± standard deviation over ${meanOver}.`,
    pending && `Not yet evaluated: ${count(pending)}.`,
  ]
    .filter(Boolean)
    .join(" ");
  const parts = STEP_PARTS.filter(([, key]) => rows.some((row) => row[key] > 0));
  const key = legend(...parts.map(([name, , color]) => swatch(color, name)));
  return card("ranking", "Ranking", key, note(rule), table(columns.filter(Boolean), rows, 40));
}

function infeasibleCard({ infeasible }) {
  if (infeasible.length === 0) return null;
  const columns = [...settingColumns(infeasible), ["cause", "note", (row) => row.cause]];
  return card("infeasible", "Infeasible", null, table(columns, infeasible, 10));
}
