// The page: a control for each input, and a view of each output. A change to any input redraws
// every view that is open. The case is kept in the page's address, so a link or Back returns to it.

const VIEWS = { field: fieldView, chart: chartView, number: numberView };
const KEPT_PREFIX = "kept.";
const ADDRESS_DELAY = 250; // ms. Browsers refuse to change the address at every step of a drag.
const LIKELY_TO_FINISH = 0.5;

const study = JSON.parse(document.getElementById("study").textContent, unpack);
let inputs; // A Map from each input's name to its value
let kept = null; // The same, of a case to compare with
let addressTimer;

const byId = (id) => document.getElementById(id);
const shows = study.inputs.map((input) =>
  addControl(byId("inputs"), input, (value) => setInput(input.name, value)),
);
const redraws = study.outputs.map(addOutput);
byId("keep").onclick = () => {
  kept = kept ? null : new Map(inputs);
  update();
};
byId("save").onclick = () => savePicture(byId("outputs"), [document.title, describeCase(inputs)]);
window.onhashchange = readAddress;
// A browser may restore the controls after the script has run, so they are set again here.
window.onpageshow = () => setTimeout(update);
for (const event of ["change", "pointerup", "keyup"]) addEventListener(event, writeAddress);
readAddress();

function setInput(name, value) {
  inputs.set(name, value);
  update(name);
}

/** If one input has `changed`, the other controls are left as the user has them. */
function update(changed) {
  study.inputs.forEach(({ name }, index) => {
    if (!changed || name === changed) shows[index](inputs.get(name));
  });
  for (const redraw of redraws) redraw();
  byId("keep").textContent = kept ? "Stop comparing" : "Keep this case, to compare";
  byId("kept").textContent = kept ? `In orange, the case that you kept: ${describeCase(kept)}.` : "";
  const finishes = !study.finishes || predict(study.finishes, inputs).value[0] > LIKELY_TO_FINISH;
  byId("failing").textContent = finishes
    ? ""
    : "The study's runs failed at inputs like these, so what follows is a guess from runs elsewhere.";
  byId("link").href = addressOfCase();
  clearTimeout(addressTimer);
  addressTimer = setTimeout(writeAddress, ADDRESS_DELAY);
}

function describeCase(values) {
  const parts = study.inputs.map(({ name, unit, choices, range }) => {
    const value = values.get(name);
    const text = choices ? choices[value] : `${formatLike(value, range[1] - range[0], 4)} ${unit}`;
    return `${name} = ${text.trim()}`;
  });
  return parts.join(", ");
}

function addressOfCase() {
  const query = new URLSearchParams();
  for (const [prefix, values] of [["", inputs], [KEPT_PREFIX, kept]]) {
    if (!values) continue;
    for (const { name, choices } of study.inputs) {
      query.set(prefix + name, choices ? choices[values.get(name)] : values.get(name));
    }
  }
  return `#${query}`;
}

function writeAddress() {
  if (location.hash !== addressOfCase()) history.replaceState(null, "", addressOfCase());
}

/** An input that the address lacks, or has out of range, takes its usual value. */
function readAddress() {
  const query = new URLSearchParams(location.hash.slice(1));

  function valueOf(input, prefix) {
    const text = query.get(prefix + input.name) ?? "";
    const value = input.choices ? input.choices.indexOf(text) : typedValue(text, "");
    const isSound = input.choices ? value >= 0 : isAllowed(input, value);
    return isSound ? value : input.start;
  }

  const caseWith = (prefix) => new Map(study.inputs.map((each) => [each.name, valueOf(each, prefix)]));
  inputs = caseWith("");
  kept = study.inputs.some(({ name }) => query.has(KEPT_PREFIX + name)) ? caseWith(KEPT_PREFIX) : null;
  update();
}

/** Adds an output's section, and returns the function that redraws it. */
function addOutput(output, index) {
  // Only the first field starts open, and an output costs nothing while it is closed.
  const open = output.kind !== "field" || index === 0;
  const section = addElement(byId("outputs"), "details", { className: output.kind, open });
  addElement(section, "summary", { textContent: output.name });
  addNote(section, output.meaning);
  const draw = VIEWS[output.kind](section, output, study);
  const { text, isGood } = output.accuracy;
  addElement(section, "p", { className: isGood ? "small" : "warning", textContent: text });
  if (output.predictor.emulator.averageVariance) {
    addNote(section, "With so many runs, the uncertainty shown is its average over the inputs.");
  }
  let other = null;

  function redraw() {
    if (!section.open) return;
    const now = { inputs, ...predict(output.predictor, inputs) };
    if (other?.inputs !== kept) other = kept && { inputs: kept, ...predict(output.predictor, kept) };
    const defined = now.value.every(Number.isFinite);
    section.classList.toggle("undefined", !defined);
    if (defined) draw(now, other?.value.every(Number.isFinite) ? other : null);
  }

  section.ontoggle = redraw;
  return redraw;
}
