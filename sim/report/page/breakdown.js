// Why a step takes as long as it does: its parts, its memory, and what faults and placement cost.

const TRANSFER_COLORS = [
  "var(--collective)",
  "#e8a33d",
  "#b8452a",
  "#c9789c",
  "#8a5a2b",
  "#f0c674",
];

const transfersOf = (data) =>
  new Map(data.transfers ?? [["communication", data.communication_seconds]]);

/** [name, seconds, colour] for each. They add up to the step. A part has one colour in all the
 * results that are `shown` together. */
function timeParts(data, shown = [data]) {
  const names = [...new Set(shown.flatMap((each) => [...transfersOf(each).keys()]))].sort();
  const transfers = names.map((name, i) => [
    name,
    transfersOf(data).get(name),
    TRANSFER_COLORS[i % TRANSFER_COLORS.length],
  ]);
  return [
    ["compute", data.compute_seconds, "var(--compute)"],
    ...transfers,
    ["pipeline bubble", data.bubble_seconds, "var(--bubble)"],
    [
      `waiting for ${data.slowest_core ? `core ${data.slowest_core}` : "a slow core"}`,
      data.waiting_seconds,
      "var(--waiting)",
    ],
  ].filter(([, amount]) => amount > 0);
}

const partsTable = (parts, format, whole, ofWhat) =>
  table(
    [
      ["part", "", ([name, , color]) => swatch(color, name)],
      ["amount", "number", ([, amount]) => format(amount)],
      [ofWhat, "number", ([, amount]) => percent(amount / whole)],
    ],
    parts,
    8,
  );

function timeCard(data) {
  const parts = timeParts(data);
  const hidden = `Compute hides another ${seconds(data.hidden_seconds)} of communication.`;
  return card(
    "time",
    "Where the time goes",
    null,
    html("p", {}, `Limited by ${data.limit}.`),
    stackedBar(parts, data.step_seconds),
    partsTable(parts, seconds, data.step_seconds, "of the step"),
    data.hidden_seconds > 0 && note(hidden),
  );
}

function memoryCard({ memory }) {
  if (!memory.total) return null;
  const parts = ["variables", "gradients", "optimizer", "activations"]
    .map((name, i) => [name, memory[name], kindColor(12 + i)])
    .filter(([, amount]) => amount > 0);
  const verdict = `A core needs ${bytes(memory.total)} at the peak, and has ${bytes(memory.capacity)}`;
  return card(
    "memory",
    "Where the HBM goes",
    null,
    html(
      "p",
      {},
      memory.fits
        ? `${verdict}.`
        : alarm(`${verdict}: ${bytes(memory.total - memory.capacity)} too little.`),
    ),
    stackedBar(parts, Math.max(memory.total, memory.capacity)),
    partsTable(parts, bytes, memory.capacity, "of the HBM"),
  );
}

/** Each has a name, and its cost if the result has that. */
function faultsOf({ pod, fault_cost: cost }) {
  if (cost?.faults.length) return [...cost.faults].sort((a, b) => b.slowdown - a.slowdown);
  const named = (key) =>
    (pod[key] ?? ["(too many to list)"]).map((fault) => {
      const place =
        typeof fault === "object" && !Array.isArray(fault)
          ? Object.values(fault).join(" at ")
          : fault;
      return { fault: `${key.slice(0, -1).replace("_", " ")} ${place}` };
    });
  return ["failed_chips", "missing_cores", "slow_cores", "failed_links", "slow_links"].flatMap(
    named,
  );
}

/** `view` is the pod's, or null. */
function faultsCard(data, view) {
  const [faults, cost] = [faultsOf(data), data.fault_cost];
  if (faults.length === 0) return null;
  const show = ({ fault }) => {
    const place = fault.match(/\d+(,\d+)+/)[0].split(",");
    if (fault.includes("core")) place.splice(Math.min(place.length - 1, 3), 1); // Leaves its chip.
    view.find(`${place}`);
    view.card.scrollIntoView();
  };
  // The step's own time, less what it would take at the other pace for each example.
  const lost = ({ slowdown }) =>
    `${slowdown < 1 ? "−" : ""}${seconds(Math.abs(data.step_seconds * (1 - 1 / slowdown)))}`;
  const atBatch = (time, examples) =>
    seconds(time) +
    (examples > 0 && examples !== data.examples ? ` at a batch of ${count(examples)}` : "");
  const without = (row) => atBatch(row.seconds_without, row.examples_without);
  const columns = [
    [
      "fault",
      "",
      (row) =>
        view && /\d,\d/.test(row.fault)
          ? button(row.fault, () => show(row), { class: "link" })
          : row.fault,
    ],
    "slowdown" in faults[0] && ["step without it", "number", without],
    "slowdown" in faults[0] && ["costs", "number", lost],
  ];
  const total =
    cost &&
    `Faults cost ${lost(cost)} of this step of ${seconds(data.step_seconds)}. ` +
      `On the healthy pod it takes ${atBatch(cost.healthy_seconds, cost.healthy_examples)}.`;
  const remark =
    cost?.healthy_examples > 0 &&
    cost.healthy_examples !== data.examples &&
    note(`Costs compare the time for each example, since this batch is ${count(data.examples)}.`);
  return card(
    "faults",
    "Faults",
    null,
    total && html("p", {}, total),
    table(columns, faults, 10),
    remark,
  );
}
