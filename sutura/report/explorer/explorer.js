// The page: a control for each input, and a view of each output. Text goes in only as text.

const study = JSON.parse(document.getElementById("study").textContent, unpack);
const inputs = new Map(study.inputs.map(({ name, start }) => [name, start]));

function add(parent, tag, properties = {}) {
  return Object.assign(parent.appendChild(document.createElement(tag)), properties);
}

function short(value, digits = 4) {
  const rounded = Number(value.toPrecision(digits)), size = Math.abs(rounded);
  return size && (size < 1e-4 || size >= 1e6) ? rounded.toExponential() : String(rounded);
}

function addChoice(parent, { name, choices, start }) {
  const menu = add(add(parent, "label", { textContent: name }), "select", { ariaLabel: name });
  for (const choice of choices) add(menu, "option", { textContent: choice });
  menu.selectedIndex = start;
  menu.oninput = () => change(name, menu.selectedIndex);
}

/** A slider, and a box in which to type an exact value. Both keep within the study's range. */
function addSlider(parent, { name, unit, range: [low, high], start, whole }) {
  const label = unit ? `${name} (${unit})` : name, steps = whole ? high - low : 200;
  const box = add(add(parent, "label", { textContent: label }), "input", { type: "number", step: "any" });
  const slider = add(parent, "input", { type: "range", max: steps, ariaLabel: label });
  const [to, from] = !whole && low > 0 && high > 100 * low ? [Math.log, Math.exp] : [Number, Number];
  const step = (to(high) - to(low)) / steps;
  box.disabled = slider.disabled = low === high;
  const show = (value) => {
    box.value = short(value, 6);
    slider.value = (to(value) - to(low)) / step;
    slider.ariaValueText = `${short(value)} ${unit}`;
  };
  const set = (wanted) => {
    const value = Math.min(Math.max(whole ? Math.round(wanted) : wanted, low), high);
    show(value);
    change(name, value);
  };
  slider.oninput = () => set(from(to(low) + step * slider.valueAsNumber));
  box.onchange = () => set(box.value === "" ? inputs.get(name) : box.valueAsNumber);
  show(start);
}

/** Only the first field starts open, and an output costs nothing while it is closed. */
function addOutput(output, index) {
  const parent = document.getElementById("outputs"), open = output.kind !== "field" || index === 0;
  const section = add(parent, "details", { className: output.kind, open });
  add(section, "summary", { textContent: output.name });
  add(section, "p", { className: "small", textContent: output.meaning });
  const draw = { field: fieldView, chart: chartView, number: numberView }[output.kind](section, output, study);
  if (output.emulator.processes.some((process) => process.typicalVariance)) {
    const textContent = "With so many runs, the uncertainty shown is its average over the inputs.";
    add(section, "p", { className: "small", textContent });
  }
  const update = () => {
    if (!section.open) return;
    const prediction = predict(output.emulator, inputs), defined = prediction.value.every(Number.isFinite);
    section.classList.toggle("undefined", !defined);
    if (defined) draw(prediction, inputs);
  };
  section.ontoggle = update;
  return update;
}

function change(name, value) {
  inputs.set(name, value);
  for (const update of updates) update();
}

for (const input of study.inputs) {
  const control = add(document.getElementById("inputs"), "div", { title: input.meaning });
  (input.choices ? addChoice : addSlider)(control, input);
}
const updates = study.outputs.map(addOutput);
for (const update of updates) update();
