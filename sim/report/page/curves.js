// Line charts over the steps of a run.

const CHART = { height: 230, left: 52, right: 16, top: 10, bottom: 24 };

/** Maps values to heights. A linear axis starts at 0 unless some value is negative. */
function verticalAxis(values, isLog) {
  const warp = isLog ? Math.log10 : (value) => value;
  const low = isLog ? warp(least(values)) : Math.min(0, least(values));
  const top = warp(greatest(values));
  const high = top > low ? top + (top - low) * 0.04 : low + 1;
  const room = CHART.height - CHART.top - CHART.bottom;
  const powers = roundTicks(low, high, Math.min(5, high - low)).map((power) => 10 ** power);
  const linear = isLog ? roundTicks(10 ** low, 10 ** high, 5) : roundTicks(low, high, 5);
  return {
    ticks: isLog && powers.length > 1 ? powers : linear,
    y: (value) => CHART.top + (room * (high - warp(value))) / (high - low),
  };
}

function seriesPaths({ color, samples }, x, y) {
  const corners = (key) =>
    samples.map((sample) => [x(sample.step), y(sample[key] ?? sample.value)]);
  const band = line(...corners("high")) + `L${points(corners("low").reverse())}Z`;
  const dots = samples.length > 30 ? [] : corners("value");
  return [
    svg("path", { d: band, style: `fill:${color};opacity:0.18` }),
    svg("path", { class: "curve", d: line(...corners("value")), style: `stroke:${color}` }),
    ...dots.map(([cx, cy]) => svg("circle", { cx, cy, r: 2.5, style: `fill:${color}` })),
  ];
}

/** Each series is {color, samples: [{step, value, low?, high?}]}, and the first is not empty.
 * `describe(index)` gives the tooltip for that sample of the first. */
function drawCurves(width, { label, series, format, isLog, describe }) {
  const all = series.flatMap(({ samples }) => samples);
  const { ticks, y } = verticalAxis(
    all.flatMap(({ value, low, high }) => [low ?? value, high ?? value]),
    isLog,
  );
  const last = Math.max(1, greatest(all.map(({ step }) => step)));
  const [right, bottom] = [width - CHART.right, CHART.height - CHART.bottom];
  const x = (step) => CHART.left + ((right - CHART.left) * step) / last;
  const marker = svg("path", { class: "kin" });
  const chart = svg(
    "svg",
    { width, height: CHART.height, role: "img", "aria-label": label },
    svg("path", {
      class: "grid",
      d: ticks.map((tick) => line([CHART.left, y(tick)], [right, y(tick)])).join(""),
    }),
    ticks.map((tick) => svg("text", { class: "end", x: CHART.left - 8, y: y(tick) }, format(tick))),
    roundTicks(0, last, Math.min(last, width / 110)).map((step) =>
      svg("text", { class: "middle", x: x(step), y: bottom + 17 }, step ? count(step) : "step 0"),
    ),
    series.map((each) => seriesPaths(each, x, y)),
    marker,
  );
  const hover = (pointer) => {
    const places = series[0].samples.map(({ step }) => x(step));
    const distances = places.map((place) => Math.abs(place - pointer));
    const index = distances.indexOf(least(distances));
    marker.setAttribute("d", line([places[index], CHART.top], [places[index], bottom]));
    return describe(index);
  };
  return onHover(chart, hover, () => marker.setAttribute("d", ""));
}

function lossCard({ loss }) {
  if (loss.length === 0) return null;
  const samples = loss.map(([first, steps, low, value, high]) => ({
    step: first + (steps - 1) / 2,
    first,
    steps,
    low,
    value,
    high,
  }));
  const describe = (index) => {
    const { first, steps, low, value, high } = samples[index];
    if (steps === 1) return { title: `step ${count(first)}`, facts: [["loss", digits(value, 6)]] };
    const facts = [
      ["mean loss", digits(value, 6)],
      ["range", `${digits(low, 4)} to ${digits(high, 4)}`],
    ];
    return { title: `steps ${count(first)} to ${count(first + steps - 1)}`, facts };
  };
  const chart = {
    label: "Loss",
    series: [{ color: "var(--compute)", samples }],
    format: digits,
    describe,
  };
  const picture = drawing((width) => drawCurves(width, chart));
  const control = choices("scale", ["linear", "log"], "linear", (name) => {
    chart.isLog = name === "log";
    picture.redraw();
  });
  const isBucketed = samples.some(({ steps }) => steps > 1);
  const remark =
    isBucketed && note("The line is the mean of neighbouring steps, and the band is their range.");
  return card("loss", "Loss", samples.every(({ low }) => low > 0) && control, picture, remark);
}

function spreadCard({ batch_norm: rows = [] }) {
  const layers = new Map();
  for (const { layer, step, groups, mean_spread: value } of rows) {
    if (groups === 1 || value === null) continue;
    if (!layers.has(layer))
      layers.set(layer, { layer, color: `oklch(0.62 0.15 ${hue(layers.size + 1)})`, samples: [] });
    layers.get(layer).samples.push({ step, value });
  }
  const series = [...layers.values()];
  if (series.length === 0) return null;
  const describe = (index) => {
    const { step } = series[0].samples[index];
    const at = ({ samples }) => samples.find((sample) => sample.step === step)?.value ?? null;
    return {
      title: `step ${count(step)}`,
      facts: series.map((each) => [each.layer, percent(at(each))]),
    };
  };
  const title = "Batch-norm spread";
  return card(
    "spread",
    title,
    legend(...series.map(({ color, layer }) => swatch(color, layer))),
    drawing((width) => drawCurves(width, { label: title, series, format: percent, describe })),
    note("How far a group's mean lies from that of all groups, in standard deviations."),
  );
}
