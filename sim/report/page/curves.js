// Curves over the steps of a run.

const STEP_AXIS = { title: "step", format: count, isWhole: true };
const LOSS_AXIS = { format: digits, fromZero: true };
const CURVE_COLORS = ["var(--compute)", "var(--collective)"];
const MOST_SAMPLES = 600; // About one a pixel.

/** A card with one chart against the steps of a run. */
function stepChartCard(id, key, spec, ...remarks) {
  const chart = chartBox(() => ({ across: STEP_AXIS, ...spec }));
  return card(id, spec.label, key, chart, remarks);
}

/** The losses of a run. `buckets` has the lowest, the mean and the highest of each share of its
 * steps, which is a single step unless the run is very long. */
class Losses {
  constructor(buckets, steps) {
    Object.assign(this, { buckets, steps, count: buckets.length / 3 });
  }

  #firstStep(bucket) {
    return bucket * Math.floor(this.steps / this.count) + Math.min(bucket, this.steps % this.count);
  }

  bucketOf(step) {
    let bucket = Math.min(Math.floor((step * this.count) / this.steps), this.count - 1);
    while (this.#firstStep(bucket) > step) bucket--;
    return bucket;
  }

  /** Null if none of those buckets has a finite loss. */
  sample(from, to) {
    const finite = range(to - from)
      .map((i) => 3 * (from + i))
      .filter((at) => Number.isFinite(this.buckets[at]));
    const column = (offset) => finite.map((at) => this.buckets[at + offset]);
    const [first, last] = [this.#firstStep(from), this.#firstStep(to) - 1];
    const y = column(1).reduce((sum, value) => sum + value / finite.length, 0);
    return finite.length
      ? { x: (first + last) / 2, y, low: least(column(0)), high: greatest(column(2)), first, last }
      : null;
  }

  samples(from = 0, to = this.count) {
    const shares = Math.min(to - from, MOST_SAMPLES);
    const edge = (i) => from + Math.floor((i * (to - from)) / shares);
    return range(shares)
      .map((i) => this.sample(edge(i), edge(i + 1)))
      .filter(Boolean);
  }
}

function describeLoss({ first, last, low, y, high }) {
  if (first === last) return { title: `step ${count(first)}`, facts: [["loss", digits(y, 6)]] };
  const facts = [
    ["mean loss", digits(y, 6)],
    ["range", `${digits(low, 4)} to ${digits(high, 4)}`],
  ];
  return { title: `steps ${count(first)} to ${count(last)}`, facts };
}

const evaluationSamples = (evaluations, key) =>
  (evaluations ?? [])
    .filter((point) => point[key] !== null)
    .map((point) => ({ ...point, x: point.step, y: point[key] }));

function lossCard({ losses, evaluations }) {
  if (!losses?.samples().length) return null;
  const [training, evaluation] = CURVE_COLORS.map((color) => ({ color }));
  const [up, cursor] = [{ ...LOSS_AXIS }, { index: 0 }];
  const series = [training, evaluation];
  const spec = { label: "Loss", series, across: STEP_AXIS, up, describe: describeLoss };
  const picture = chartBox(() => spec, cursor);
  const show = (from, to) => {
    const samples = losses.samples(from, to);
    if (samples.length === 0) return;
    training.samples = samples;
    evaluation.samples = evaluationSamples(evaluations, "loss").filter(
      ({ x }) => x >= samples[0].first && x <= samples.at(-1).last + 1,
    );
  };
  show();
  const search = searchBox("step-loss", "zoom to step", "number, or all", (text) => {
    const step = Number(text.replaceAll(",", "") || NaN);
    const bucket =
      Number.isInteger(step) && step >= 0 && step < losses.steps ? losses.bucketOf(step) : null;
    if (bucket === null) show();
    else show(Math.max(bucket - 50, 0), Math.min(bucket + 51, losses.count));
    cursor.index = Math.max(
      training.samples.findIndex(({ last }) => last >= step),
      0,
    );
    picture.redraw();
    const found = bucket !== null && losses.sample(bucket, bucket + 1);
    return found
      ? `${describeLoss(found).title}: ${digits(found.y, 6)}`
      : `steps 0 to ${count(losses.steps - 1)}`;
  });
  const scale = choices("scale", ["linear", "log"], "linear", (name) => {
    up.isLog = name === "log";
    picture.redraw();
  });
  const isPositive = [...training.samples, ...evaluation.samples].every(
    ({ y, low }) => (low ?? y) > 0,
  );
  const key =
    evaluation.samples.length > 0 &&
    legend(swatch(training.color, "training"), swatch(evaluation.color, "evaluation"));
  const remark =
    losses.count > MOST_SAMPLES &&
    note("The line is the mean of neighbouring steps, and the band is their range.");
  return card(
    "loss",
    "Loss",
    [key, isPositive && scale],
    picture,
    html("div", { class: "bar tools" }, search),
    remark,
  );
}

function accuracyCard({ evaluations }) {
  const samples = evaluationSamples(evaluations, "accuracy");
  if (samples.length === 0) return null;
  const describe = ({ step, loss, accuracy }) => ({
    title: `after ${count(step)} steps`,
    facts: [
      ["accuracy", percent(accuracy)],
      ["loss", digits(loss, 6)],
    ],
  });
  return stepChartCard("accuracy", null, {
    label: "Accuracy in evaluation",
    series: [{ color: CURVE_COLORS[1], samples }],
    up: { format: percent },
    describe,
  });
}

function spreadCard({ batch_norm: rows }) {
  const layers = new Map();
  for (const { layer, step, groups, mean_spread: y } of rows ?? []) {
    if (groups === 1 || y === null) continue;
    if (!layers.has(layer))
      layers.set(layer, { layer, color: kindColor(12 + layers.size), samples: [] });
    layers.get(layer).samples.push({ x: step, y });
  }
  const widest = ({ samples }) => greatest(samples.map(({ y }) => y));
  const series = [...layers.values()].sort((a, b) => widest(b) - widest(a)).slice(0, 8);
  if (series.length === 0) return null;
  const describe = ({ x: step }) => {
    const at = ({ samples }) => samples.find(({ x }) => x === step)?.y ?? null;
    return {
      title: `step ${count(step)}`,
      facts: series.map((each) => [each.layer, percent(at(each))]),
    };
  };
  return stepChartCard(
    "spread",
    legend(...series.map(({ color, layer }) => swatch(color, layer))),
    { label: "Batch-norm spread", series, up: { format: percent, fromZero: true }, describe },
    note(
      "How far a group's mean lies from that of all groups, in standard deviations.",
      series.length < layers.size &&
        `These are the ${series.length} widest of ${layers.size} layers.`,
    ),
  );
}
