// The editor of a flap: the plan beside the closed skin, both seen by one camera.

import { Camera, Painting } from "./camera.js";
import { add, addButton, byId, formatNumber, roundTo, setOptions } from "./elements.js";
import { SKIN, colourOf, drawClosing, drawPlan } from "./flap-pictures.js";
import { addFlapSettings } from "./flap-settings.js";
import { isDrawn, toolsFor } from "./flap-tools.js";
import { latestOnly } from "./server.js";
import { Stage } from "./stage.js";
import { cross, length, minus, plus, pointAt, times, unit } from "./vectors.js";

const FLAT_SKIN = {
  points: [-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0].map((x) => 2000 * x),
  triangles: [0, 1, 2, 0, 2, 3],
  unit: 1,
  front: [0, 0, 1],
  up: [0, 1, 0],
};
const CLOSE_REACH = 55; // mm to each side of the defect
const CLOSING_TIME = 350; // ms

export function flapEditor(desk) {
  const before = new Stage(byId("views"), "The plan");
  const after = new Stage(byId("views"), "Closed");
  const view = { skin: null, placeDefect, inFileUnit };
  const tools = toolsFor(desk, view);
  let scan, scanKey, camera;
  let toolName = "Defect";
  let unfinished = [];
  let share = 1;

  // Under the closed skin: its field, with a colour bar, and how far it has closed
  const legend = add(after.figure, "div", { className: "row small" });
  const fieldMenu = add(legend, "select", { ariaLabel: "Colours", onchange: paint });
  add(legend, "span", { textContent: "0" });
  const bar = add(legend, "canvas", { className: "bar", width: 64, height: 1 });
  const barPixels = Array.from({ length: 64 }, (_, i) => [...colourOf(i / 63), 255]).flat();
  bar.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(barPixels), 64), 0, 0);
  const highest = add(legend, "span");
  const closing = add(legend, "input", { type: "range", max: 1, step: 0.02, value: 1, ariaLabel: "Open to closed" });
  closing.oninput = () => showClosed(closing.valueAsNumber);

  const viewButtons = add(before.figure, "div", { className: "row small" });
  addButton(viewButtons, "Closer", () => look(camera.zoomed(0.75)));
  addButton(viewButtons, "Wider", () => look(camera.zoomed(1.33)));
  addButton(viewButtons, "Roll", () => look(camera.rolled()));
  addButton(viewButtons, "Face the defect", () => look(facingDefect() ?? wholeScan()));

  for (const stage of [before, after]) {
    stage.listen({
      onClick: stage === before ? click : null,
      onDrag: (move, event) => look(event.shiftKey || scan === FLAT_SKIN ? camera.shifted(move) : camera.turned(move)),
      onZoom: (factor) => look(camera.zoomed(factor)),
    });
  }

  // The view

  function wholeScan() {
    const corners = [Math.min, Math.max].map((extreme) =>
      [0, 1, 2].map((k) => scan.points.reduce((a, x, i) => (i % 3 === k ? extreme(a, x) : a), pointAt(scan.points, 0)[k])),
    );
    const reach = 0.55 * Math.max(...minus(corners[1], corners[0]));
    const up = length(cross(scan.up, scan.front)) > 0.2 ? scan.up : [0.6, 0.8, 0];
    return new Camera(times(plus(...corners), 0.5), scan.front, up, reach);
  }

  function facingDefect() {
    const { centre, axes } = desk.plan.sketch ?? {};
    return centre && new Camera(centre, unit(cross(...axes)), axes[1], CLOSE_REACH);
  }

  const repaint = latestOnly(async () => {
    await new Promise(requestAnimationFrame);
    paint();
  });

  function look(newCamera) {
    camera = newCamera;
    repaint();
  }

  /** Fetch the scan, if it is not the one that is shown. */
  async function loadScan() {
    const { surface, surface_unit } = desk.plan.parameters;
    const key = JSON.stringify([surface, surface_unit]);
    if (key === scanKey) return;
    scan = scanKey = view.skin = null;
    paint();
    scan = surface ? await desk.ask("flap/scan") : FLAT_SKIN;
    scanKey = key;
    camera = facingDefect() ?? wholeScan();
  }

  function paint() {
    if (!scan || !desk.plan.sketch) {
      for (const stage of [before, after]) stage.clear("white");
      return before.showHandles([]);
    }
    if (view.skin?.camera !== camera) view.skin = new Painting(camera, scan.points, scan.triangles, SKIN);
    drawPlan(before, view.skin, desk.plan.sketch, { unfinished, namesPoints: isDrawn(desk.plan) });
    before.showHandles(toolName === "Defect" ? handles() : []);
    showClosed(share);
  }

  function showClosed(newShare) {
    const { result, isSolved } = desk.plan;
    const field = result?.fields[Math.max(fieldMenu.selectedIndex, 0)];
    share = closing.value = newShare;
    legend.style.visibility = isSolved ? "" : "hidden";
    if (field) highest.textContent = `${formatNumber(field.highest, 2)} ${field.unit}`;
    after.figure.classList.toggle("stale", !isSolved);
    after.caption.textContent = isSolved ? "Closed" : "Not yet closed";
    if (view.skin) drawClosing(after, view.skin, isSolved ? result : null, field, share);
  }

  async function watchItClose() {
    const start = performance.now();
    do {
      await new Promise(requestAnimationFrame);
      showClosed(Math.min((performance.now() - start) / CLOSING_TIME, 1));
    } while (share < 1);
  }

  // Moving and turning the pattern

  function inFileUnit(point) {
    const decimals = 1 + Math.max(Math.ceil(Math.log10(scan.unit)), 0);
    return point.map((x) => roundTo(x / scan.unit, decimals));
  }

  async function placeDefect(point) {
    const { surface, up, defect } = desk.plan.parameters;
    if (!surface || defect || !point) return paint();
    const isFirst = !desk.plan.sketch.centre;
    const asSeen = camera.axes[1].map((x) => roundTo(x, 3));
    await desk.change({ centre: inFileUnit(point), up: surface === "example" || !isFirst ? up : (up ?? asSeen) });
    const hasMovedOn = toolName !== "Defect";
    if (isFirst && !hasMovedOn && facingDefect()) look(facingDefect());
  }

  /** The direction on the skin, in degrees, in which a pixel lies from the defect. */
  function directionTo(pixel) {
    const { centre, axes } = desk.plan.sketch;
    const origin = camera.onPage(centre);
    const [x, y] = axes.map((axis) => minus(camera.onPage(plus(centre, axis)), origin));
    const [dx, dy] = minus(pixel, origin);
    const determinant = x[0] * y[1] - x[1] * y[0];
    const angle = Math.atan2((x[0] * dy - x[1] * dx) / determinant, (dx * y[1] - dy * y[0]) / determinant);
    return Math.round((angle * 180) / Math.PI + 360) % 360;
  }

  let wantedDirection;
  const turn = latestOnly(() => desk.change({ direction: wantedDirection.angle }, wantedDirection));

  function handles() {
    const { sketch, parameters } = desk.plan;
    if (!sketch.arrow) return [];
    const all = [
      {
        label: "Turn the pattern",
        look: "second",
        pixel: camera.onPage(sketch.arrow).slice(0, 2),
        onMove(pixel, dragging) {
          wantedDirection = { angle: directionTo(pixel), dragging };
          turn();
        },
      },
    ];
    if (parameters.surface && !parameters.defect) {
      const onMove = (pixel, dragging) => dragging || placeDefect(view.skin.pick(pixel));
      all.push({ label: "Move the defect", pixel: view.skin.pixelOf(sketch.centre), onMove });
    }
    for (const [name, point] of isDrawn(desk.plan) ? Object.entries(sketch.points) : []) {
      const onMove = (pixel, dragging) => dragging || movePoint(name, view.skin.pick(pixel)).catch(desk.report);
      all.push({ label: `Move ${name}`, look: "minor", pixel: view.skin.pixelOf(point), onMove });
    }
    return all;
  }

  async function movePoint(name, point) {
    if (!point) return paint();
    await desk.change(async (plan) => {
      const { pattern } = plan.parameters;
      const [place] = (await desk.ask("flap/in-pattern", { points: [point] }, plan)).points;
      return { pattern: { ...pattern, points: { ...pattern.points, [name]: place } } };
    });
  }

  // The tools

  function click(pixel) {
    const point = view.skin?.pick(pixel);
    if (!point) return;
    unfinished.push(point);
    if (unfinished.length === tools[toolName].needs) finish();
    else chooseTool(toolName, unfinished);
  }

  async function finish() {
    const points = unfinished;
    chooseTool(toolName);
    try {
      await tools[toolName].finish(points);
    } catch (error) {
      desk.report(error);
    }
  }

  function chooseTool(name, points = []) {
    const offered = Object.keys(tools).filter((each) => isDrawn(desk.plan) || !tools[each].isForDrawn);
    toolName = offered.includes(name) ? name : "Defect";
    unfinished = points;
    const toolbar = byId("tools");
    toolbar.replaceChildren();
    for (const each of offered) {
      addButton(toolbar, each, () => chooseTool(each), { ariaPressed: String(each === toolName) });
    }
    if (points.length >= tools[toolName].fewest) addButton(toolbar, "Finish", finish, { className: "main" });
    if (points.length) addButton(toolbar, "Start again", () => chooseTool(toolName));
    byId("hint").textContent = tools[toolName].hint;
    before.frame.classList.toggle("drawing", toolName !== "Defect");
    paint();
  }

  return {
    solvesAtOnce: true,
    addSettings: (parent) => addFlapSettings(parent, desk, chooseTool),
    thumbnail: () => after.thumbnail(),
    takeBackClick() {
      if (!unfinished.length) return false;
      chooseTool(toolName, unfinished.slice(0, -1));
      return true;
    },
    async draw({ isNewResult } = {}) {
      await loadScan();
      const { result } = desk.plan;
      if (result) setOptions(fieldMenu, result.fields.map(({ label }) => label), fieldMenu.value);
      if (isNewResult) return watchItClose();
      share = 1;
      chooseTool(toolName, unfinished);
    },
  };
}
