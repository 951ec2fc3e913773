// Two results side by side.

/** `rows` holds [name, value of A, value of B, format]; a value is null if that result has none. */
function pairTable(title, rows, limit) {
  const cell = (side) => (row) => (row[side] === null ? "" : row[3](row[side]));
  const columns = [
    [title, "", ([name]) => name],
    ["A", "number", cell(1)],
    ["B", "number", cell(2)],
    ["change", "number", ([, a, b]) => change(a, b)],
  ];
  return table(
    columns,
    rows.filter(([, a, b]) => a !== null || b !== null),
    limit,
  );
}

/** Rows for the names of either list of [name, seconds], with the largest difference first. */
function pairUp(lists) {
  const sums = new Map();
  lists.forEach((list, side) => {
    for (const [name, amount] of list) {
      if (!sums.has(name)) sums.set(name, [name, null, null, seconds]);
      sums.get(name)[1 + side] += amount;
    }
  });
  const difference = ([, a, b]) => Math.abs(a - b);
  return [...sums.values()].sort((a, b) => difference(b) - difference(a));
}

function figuresCard(results) {
  const row = (name, valueOf, format) => [
    name,
    ...results.map((each) => valueOf(each) ?? null),
    format,
  ];
  const rows = [
    row("step time", (each) => each.step_seconds, seconds),
    row("chips", (each) => each.pod.chips, count),
    row("global batch", (each) => each.examples || null, count),
    row("examples a second", (each) => each.examples / each.step_seconds || null, rate),
    row("MFU", (each) => each.mfu, percent),
    row("tokens a second", (each) => each.tokens_per_second, rate),
    row("cost", (each) => each.cost, rate),
    row("HBM a core", (each) => each.memory.total || null, bytes),
    row(
      "last loss",
      (each) => each.last_loss,
      (loss) => digits(loss, 4),
    ),
    row("accuracy", (each) => each.eval_accuracy, percent),
  ];
  const bounds = results.map(
    (each, i) => each.is_lower_bound && note(`The step time of ${"AB"[i]} is a lower bound.`),
  );
  return card("figures", "Figures", null, pairTable("figure", rows), bounds);
}

function partsCard(results) {
  const longest = greatest(results.map((each) => each.step_seconds));
  const parts = results.map((each) => timeParts(each, results));
  const bars = parts.map((own, i) =>
    html("div", { class: "labelled" }, html("b", {}, "AB"[i]), stackedBar(own, longest)),
  );
  const colors = new Map(parts.flat().map(([name, , color]) => [name, color]));
  const rows = pairUp(parts).map(([name, ...rest]) => [swatch(colors.get(name), name), ...rest]);
  return card("parts", "Where the time goes", null, bars, pairTable("part", rows));
}

function lossesCard(results) {
  const series = results.map(({ losses }, i) => ({
    color: CURVE_COLORS[i],
    samples: losses?.samples() ?? [],
  }));
  if (series.some(({ samples }) => samples.length === 0)) return null;
  const describe = (sample) => {
    const other = series[1].samples.find(({ last }) => last >= sample.x);
    const { title } = describeLoss(sample);
    const otherTitle = other && describeLoss(other).title; // Runs may differ in length.
    const otherName = otherTitle === title ? "B" : `B, ${otherTitle}`;
    return { title, facts: [["A", digits(sample.y, 6)], other && [otherName, digits(other.y, 6)]] };
  };
  const key = legend(...series.map(({ color }, i) => swatch(color, "AB"[i])));
  return stepChartCard("losses", key, { label: "Loss of both", series, up: LOSS_AXIS, describe });
}

function comparisonSections(results, changes) {
  const added = (data) => leafEntries(data).map((entry) => [entry.name, addedSeconds(entry)]);
  const columns = ["setting", "A", "B"].map((title, i) => [title, "setting", (row) => row[i]]);
  const settings = changes?.length
    ? table(columns, changes, 10)
    : note(changes ? "None differs." : 'Too many differ; "podsim diff" lists them.');
  return html(
    "div",
    { class: "pair cards" },
    figuresCard(results),
    card("changes", "Settings that differ", null, settings),
    partsCard(results),
    card(
      "added",
      "What each entry adds to the step",
      null,
      pairTable("entry", pairUp(results.map(added)), 6),
    ),
    lossesCard(results),
  );
}
