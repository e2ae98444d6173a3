// The planner's page. It keeps some plans, of which one is on the desk.
//
// A plan has a `name`, a `model` and the `parameters` of its case file. After each change the
// server checks and sketches it, and then solves it. Each procedure has an editor, which draws it.

import { showPlans } from "./comparison.js";
import { add, byId, rebuild, setOptions } from "./elements.js";
import { flapEditor } from "./flap.js";
import { needleEditor } from "./needles.js";
import { addParameter } from "./parameters.js";
import { ask, askToWrite, latestOnly } from "./server.js";
import { studyPanel } from "./study.js";

const EDITORS = { flap: flapEditor, ablation3d: needleEditor };
const NEW_PLANS = {
  flap: { surface: "example", pattern: "o-to-z", defect_diameter: 12, direction: 10, resolution: "coarse" },
  ablation3d: {
    resolution: "coarse",
    tumours: [{ centre: [0, 0, 0], diameter: 12, electrical_conductivity: 0.4 }],
    vessels: [{ path: [[14, -60, 0], [14, 60, 0]], diameter: 6 }],
    electrodes: [{ entry: [-30, 20, 85], tip: [5, -3.3, -14] }],
  },
};
const STORE = `sutura ${location.search}`;

let plans = [];
let editor;

/** What an editor works with. */
const desk = {
  plan: null,
  files: {},
  shown: new Set(), // The parameters that have a control of the editor's own
  change,
  report,
  solve: latestOnly(solve),
  ask: (request, given = {}, plan = desk.plan) => ask(request, { plan: caseOf(plan), ...given }),
};
const study = studyPanel(desk, caseOf);

function caseOf({ model, parameters }) {
  return { model, parameters };
}

function report(error) {
  byId("problem").textContent = error?.message ?? error ?? "";
}

// Changing a plan

let changes = Promise.resolve();

/**
 * Set some parameters; `undefined` restores a default. Changes are made in turn, and one that the
 * server refuses is not made. While the user is still `dragging`, the plan is only sketched.
 *
 * Settings that build on the plan, as when one mark is removed from the rest, are given as a
 * function of it. That is called in its turn, so it sees every change that was asked for before.
 */
function change(settings, { refuse = report, dragging = false, undoable = true } = {}) {
  const { plan } = desk;
  showBusy("Working…");
  changes = changes.then(async () => {
    let sketch;
    try {
      const wanted = typeof settings === "function" ? await settings(plan) : settings;
      const parameters = JSON.parse(JSON.stringify({ ...plan.parameters, ...wanted }));
      const changed = { model: plan.model, parameters };
      if (editor.solvesAtOnce && !dragging) await ask("forewarn", { plan: changed });
      sketch = await ask(`${plan.model}/sketch`, { plan: changed });
    } catch (error) {
      showResults();
      return refuse(error.message);
    }
    if (JSON.stringify(sketch.parameters) !== JSON.stringify(plan.parameters)) {
      if (undoable && !plan.isDragged) plan.history.push(plan.parameters);
      plan.parameters = sketch.parameters;
      plan.isSolved = false;
      plan.isDragged = dragging;
    }
    plan.isDragged &&= dragging;
    plan.sketch = sketch;
    if (plan !== desk.plan) return;
    try {
      await editor.draw();
      report(sketch.problem);
    } catch (error) {
      report(error);
    }
    if (dragging) return;
    showSettings();
    showResults();
    if (editor.solvesAtOnce) desk.solve();
  });
  return changes;
}

async function solve() {
  const { plan } = desk;
  const { parameters } = plan;
  if (plan.isSolved || !plan.sketch || plan.sketch.problem) return;
  showBusy("Solving… ");
  add(byId("status"), "button", { textContent: "Stop", onclick: () => ask("interrupt") });
  try {
    const result = await desk.ask("solve");
    if (plan.parameters !== parameters) return;
    Object.assign(plan, { result, isSolved: true });
    if (plan !== desk.plan) return;
    report("");
    await editor.draw({ isNewResult: true });
    plan.thumbnail = editor.thumbnail();
  } catch (error) {
    if (plan === desk.plan && plan.parameters === parameters) report(`This plan was not solved: ${error.message}`);
  } finally {
    showResults();
  }
}

function undo() {
  if (editor.takeBackClick?.()) return;
  const earlierSettings = (plan) => {
    const cleared = Object.fromEntries(Object.keys(plan.parameters).map((name) => [name, undefined]));
    return plan.history.length ? { ...cleared, ...plan.history.pop() } : {};
  };
  change(earlierSettings, { undoable: false });
}

// Showing it

function showSettings() {
  desk.shown.clear();
  rebuild(byId("settings"), editor.addSettings);
  rebuild(byId("others"), (parent) => {
    for (const { name } of desk.plan.sketch.controls) {
      if (!desk.shown.has(name)) addParameter(parent, desk, name);
    }
  });
}

/** The figures on the page are out of date until the results are next shown. */
function showBusy(text) {
  byId("status").textContent = text;
  byId("plans").ariaBusy = "true";
}

function showResults() {
  const { plan } = desk;
  byId("plans").ariaBusy = "false";
  byId("status").textContent = plan.isSolved ? `Solved in ${plan.result.seconds.toFixed(1)} s.` : "Not solved.";
  byId("standing").textContent = plan.isSolved ? plan.result.standing : "";
  showPlans(byId("plans"), plans, plan, select, remove);
  // A reload, or Back, finds the plans as they were.
  const stored = plans.map(({ name, model, parameters, study }) => ({ name, model, parameters, study }));
  sessionStorage.setItem(STORE, JSON.stringify({ plans: stored, current: plans.indexOf(plan) }));
}

// Several plans

function select(plan) {
  const isSameKind = desk.plan?.model === plan.model;
  desk.plan = plan;
  byId("name").value = plan.name;
  for (const id of ["settings", "others"]) byId(id).replaceChildren();
  if (!isSameKind) {
    for (const id of ["tools", "hint", "views"]) byId(id).replaceChildren();
    editor = EDITORS[plan.model](desk);
  }
  study.offer().catch(() => {}); // What is wrong with the plan is reported next.
  showResults();
  return change({});
}

function addPlan({ name, model, parameters, study }) {
  let unused = name;
  for (let number = 2; plans.some((plan) => plan.name === unused); number++) {
    unused = `${name.replace(/-\d+$/, "")}-${number}`;
  }
  plans.push({ name: unused, model, parameters, study, history: [] });
  return plans.at(-1);
}

function remove(plan) {
  const isUnsaved = plan.history.length && plan.saved !== plan.parameters;
  if (isUnsaved && !confirm(`${plan.name} has changes that are not saved. Close it?`)) return;
  plans = plans.filter((other) => other !== plan);
  if (plan === desk.plan) select(plans.at(-1));
  else showResults();
}

// Files

async function listFiles() {
  const files = await ask("files");
  if (JSON.stringify(files) === JSON.stringify(desk.files)) return;
  desk.files = files;
  byId("folder").textContent = files.folder;
  setOptions(byId("open"), [["", "Open…"], ...files.toml, ...files.surfaces], "");
}

async function openChosenFile() {
  const name = byId("open").value;
  byId("open").value = "";
  if (!name) return;
  showBusy(`Opening ${name}…`);
  await select(addPlan(await ask("open", { name }).finally(showResults)));
}

async function save() {
  const { plan } = desk;
  await changes;
  const { parameters } = plan;
  const saved = await askToWrite("save", { plan: caseOf(plan), name: plan.name });
  if (!saved) return;
  plan.saved = parameters;
  byId("status").textContent = `Saved as ${saved.file}.`;
  await listFiles();
}

async function start() {
  const { opened } = await ask("start");
  await listFiles();
  const stored = JSON.parse(sessionStorage.getItem(STORE));
  const first = opened ?? { name: "flap", model: "flap", parameters: NEW_PLANS.flap };
  (stored?.plans ?? [first]).forEach(addPlan);
  await select(plans[stored?.current ?? 0]);
  study.watch();
}

for (const [model, parameters] of Object.entries(NEW_PLANS)) {
  const name = model.replace("3d", "");
  byId(`new-${model}`).onclick = () => select(addPlan({ name, model, parameters }));
}
byId("copy").onclick = () => select(addPlan(desk.plan));
byId("undo").onclick = undo;
byId("open").onchange = () => openChosenFile().catch(report);
byId("save").onclick = () => save().catch(report);
byId("name").oninput = () => {
  desk.plan.name = byId("name").value.trim();
  showResults();
};
window.onfocus = () => listFiles().catch(() => {});
start().catch(report);
