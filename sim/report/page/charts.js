// Charts of points against two axes.

const CHART = { height: 230, left: 62, right: 26, top: 10, bottom: 38 };

/** Maps values to the pixels from `near` to `far`. The ticks are round in `unit`s. */
function axisOf(values, near, far, { isLog, fromZero, isWhole, unit = 1, tickCount = 5 }) {
  const warp = isLog ? Math.log10 : (value) => value / unit;
  const [first, last] = [warp(least(values)), warp(greatest(values))];
  const isLevel = last - first <= 1e-9 * Math.abs(last); // But for rounding.
  const low = (fromZero || isLevel) && !isLog ? Math.min(0, first) : first;
  const high = last > low ? last : low + 1;
  const powers = roundTicks(low, high, Math.min(tickCount, high - low)).map((power) => 10 ** power);
  const linear = isLog
    ? roundTicks(10 ** low, 10 ** high, tickCount)
    : roundTicks(low, high, tickCount).map((tick) => tick * unit);
  const ticks = isLog && powers.length > 1 ? powers : linear;
  const gaps = Math.abs(ticks.at(-1) / (ticks.at(-1) - ticks.at(-2))) || 1;
  return {
    ticks: ticks.filter((tick) => !isWhole || Number.isInteger(tick)),
    places: clamp(Math.floor(Math.log10(gaps)) + 2, 3, 12), // Digits that tell the ticks apart.
    place: (value) => near + ((far - near) * (warp(value) - low)) / (high - low),
  };
}

/** All its ticks have one unit, since a round number of GiB is none of MiB. */
function byteAxis(values) {
  const unit = byteUnit(greatest(values));
  return { unit: unit.size, format: (value, places) => inUnit(value, unit, places) };
}

function seriesPaths({ color, samples, isScattered }, x, y) {
  const corners = (key) => samples.map((sample) => [x(sample.x), y(sample[key] ?? sample.y)]);
  const band = `${line(...corners("high"))}L${points(corners("low").reverse())}Z`;
  const dots = corners("y").map((corner) => circle(...corner, isScattered ? 4 : 2.5));
  return [
    !isScattered && svg("path", { d: band, style: `fill:${color};opacity:0.18` }),
    !isScattered &&
      svg("path", { class: "curve", d: line(...corners("y")), style: `stroke:${color}` }),
    (isScattered || dots.length <= 30) && svg("path", { d: dots.join(""), style: `fill:${color}` }),
  ];
}

/** Each series is {color, samples: [{x, y, low?, high?}], isScattered?}, and the first is not empty.
 * `across` and `up` are {title?, format, isLog?, fromZero?, isWhole?, unit?}. `describe(sample)` gives the
 * figures of a sample of the first series, and `cursor.index` is the keyboard's. */
function drawChart(width, { label, series, across, up, describe, cursor }) {
  const drawn = series.filter(({ samples }) => samples.length > 0);
  const all = drawn.flatMap(({ samples }) => samples);
  const [right, bottom] = [width - CHART.right, CHART.height - CHART.bottom];
  const horizontal = axisOf(
    all.map(({ x }) => x),
    CHART.left + 6,
    right,
    { tickCount: Math.max(width / 130, 2), ...across },
  );
  const vertical = axisOf(
    all.flatMap(({ y, low, high }) => [low ?? y, high ?? y]),
    bottom - 6,
    CHART.top,
    up,
  );
  const [x, y] = [horizontal.place, vertical.place];
  const marker = svg("path", { class: "focus" });
  const chart = svg(
    "svg",
    { width, height: CHART.height },
    svg("path", {
      class: "grid",
      d: vertical.ticks.map((tick) => line([CHART.left, y(tick)], [right, y(tick)])).join(""),
    }),
    vertical.ticks.map((tick) =>
      svg(
        "text",
        { class: "end", x: CHART.left - 8, y: y(tick) },
        up.format(tick, vertical.places),
      ),
    ),
    horizontal.ticks.map((tick) =>
      svg(
        "text",
        { class: "middle", x: x(tick), y: bottom + 15 },
        across.format(tick, horizontal.places),
      ),
    ),
    svg("text", { class: "axis end", x: right, y: bottom + 29 }, across.title),
    drawn.map((each) => seriesPaths(each, x, y)),
    marker,
  );
  const [{ samples, isScattered }] = series;
  const pointOf = (sample) => [x(sample.x), y(sample.y)];
  const at = (left, top) => {
    const distance = (sample) =>
      Math.hypot(x(sample.x) - left, isScattered ? y(sample.y) - top : 0);
    return nearestOf(samples, distance);
  };
  const move = (step, _, page) => {
    cursor.index = clamp(
      cursor.index + step - page * Math.ceil(samples.length / 10),
      0,
      samples.length - 1,
    );
  };
  return explorable(chart, label, {
    at,
    move,
    current: () => samples[Math.min(cursor.index, samples.length - 1)],
    describe: (sample) => ({ ...describe(sample), point: pointOf(sample) }),
    mark: (sample) => marker.setAttribute("d", sample ? circle(...pointOf(sample), 6) : ""),
  });
}

/** `specOf()` gives what `drawChart` takes, but for the cursor, each time that it is drawn. */
const chartBox = (specOf, cursor = { index: 0 }) =>
  drawing((width) => drawChart(width, { ...specOf(), cursor }));
