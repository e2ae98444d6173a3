// Starting a study of the plan on the desk, and following it to its report.

import { byId, setOptions } from "./elements.js";
import { ask, askToWrite, studyAddress } from "./server.js";

const POLL_INTERVAL = 500; // ms
const FROM_THE_FILE = "The study in its file";

export function studyPanel(desk, caseOf) {
  const question = byId("question");
  const sections = byId("sections");
  const showError = (error) => (byId("study-error").textContent = error?.message ?? error ?? "");
  let texts = {};

  /** The questions depend on the plan, which remembers the chosen one and any edits to each. */
  async function offer() {
    const { plan } = desk;
    const own = plan.study ? { [FROM_THE_FILE]: plan.study } : {};
    const usual = await desk.ask("questions");
    if (plan !== desk.plan) return;
    texts = { ...own, ...usual };
    setOptions(question, Object.keys(texts), plan.question);
    showSections();
  }

  function showSections() {
    desk.plan.question = question.value;
    sections.value = desk.plan.edits?.[question.value] ?? texts[question.value];
  }

  async function start() {
    await offer();
    const { plan } = desk;
    const name = question.value === FROM_THE_FILE ? plan.name : `${plan.name}-study`;
    showError("");
    if (await askToWrite("study/start", { plan: caseOf(plan), name, sections: sections.value })) watch();
  }

  async function watch() {
    const { running, progress, error, report } = await ask("study/state");
    byId("start-study").hidden = running;
    byId("stop-study").hidden = byId("progress").hidden = !running;
    byId("report").hidden = !report;
    if (report) byId("report").href = studyAddress(report);
    showError(error);
    let state = running ? "Starting…" : "";
    if (running && progress) {
      const { title, done, total } = progress;
      Object.assign(byId("progress"), { max: total, value: done });
      state = done === total ? "Analysing…" : `${title}: ${done} of ${total}`;
    }
    byId("study-state").textContent = state;
    if (running) setTimeout(() => watch().catch(showError), POLL_INTERVAL);
  }

  question.onchange = showSections;
  sections.oninput = () => {
    desk.plan.edits = { ...desk.plan.edits, [question.value]: sections.value };
  };
  byId("start-study").onclick = () => start().catch(showError);
  byId("stop-study").onclick = () => ask("study/stop").catch(showError);
  return { offer, watch };
}
