// The editor of an ablation: three slices through the bare part of one needle, as a radiologist
// sees them. A needle is moved within a slice by its tip, and aimed by a handle on its shaft.

import { add, addButton, byId, roundTo } from "./elements.js";
import { addNeedleSettings } from "./needle-settings.js";
import { latestOnly } from "./server.js";
import { SIZE, Stage } from "./stage.js";
import { length, minus, plus, pointAt, times } from "./vectors.js";

// The axes of RAS that run across each slice and up it. Both run against their axis across.
const SLICES = [
  { title: "Axial, from the feet", across: 0, up: 1, sides: ["R", "L", "A", "P"] },
  { title: "Coronal, from the front", across: 0, up: 2, sides: ["R", "L", "S", "I"] },
  { title: "Sagittal, from the left", across: 1, up: 2, sides: ["A", "P", "S", "I"] },
];
const REGIONS = {
  liver: ["Liver", "#e9d5c6"],
  spare: ["To spare", "#e69f00"],
  vessels: ["Vessel", "#56b4e9"],
  tumours: ["Tumour", "#009e73"],
};
const LESION = "#d55e00";
const PUNCTURE = "#e0201b";
const AIM_HANDLE_REACH = 0.75; // Of the way to the slice's edge, at most

export function needleEditor(desk) {
  const stages = SLICES.map(({ title }) => new Stage(byId("views"), title));
  const state = { chosen: 0, choose, move };
  let reach = 50; // mm to each side
  let shown = null; // The slices' outlines, their reach, and the point that they pass through

  const toolbar = byId("tools");
  addButton(toolbar, "Solve", desk.solve, { className: "main" });
  addButton(toolbar, "Closer", () => zoom(0.7));
  addButton(toolbar, "Wider", () => zoom(1 / 0.7));
  const clearance = add(toolbar, "strong", { id: "clearance" });
  byId("hint").textContent =
    "Drag the blue handle to move a needle, and the orange one to aim it. Its thick end is the bare part. " +
    "Each slice passes through the middle of that, and the rest of the needle is projected on to it.";
  for (const [text, colour] of [...Object.values(REGIONS), ["Lesion", LESION]]) {
    add(byId("hint"), "span", { className: "key" }).style.background = colour;
    byId("hint").append(text);
  }

  function zoom(factor) {
    reach = Math.min(Math.max(reach * factor, 15), 300);
    draw().catch(desk.report);
  }

  function choose(index) {
    state.chosen = index;
    desk.change({});
  }

  let wanted;
  const sendMove = latestOnly(() => desk.change({ electrodes: wanted.electrodes }, wanted));

  /** Give the chosen needle another entry and tip. */
  function move({ entry, tip }, dragging = false) {
    const electrodes = desk.plan.sketch.written.map((needle, index) => {
      const ends = index === state.chosen ? { entry, tip } : needle;
      return { entry: ends.entry.map((x) => roundTo(x, 1)), tip: ends.tip.map((x) => roundTo(x, 1)) };
    });
    wanted = { electrodes, dragging };
    sendMove();
  }

  async function draw() {
    const { sketch, parameters, isDragged } = desk.plan;
    state.chosen = Math.min(state.chosen, sketch.written.length - 1);
    const through = sketch.written[state.chosen].middle;
    const key = JSON.stringify([through, reach, sketch.regions, parameters.label_map]);
    if (!shown || (key !== shown.key && !isDragged)) {
      shown = { key, through, reach, ...(await desk.ask("ablation3d/slices", { through, reach })) };
    }
    SLICES.forEach((slice, index) => drawSlice(stages[index], slice, shown.slices[index]));

    const gap = Math.min(...sketch.placed.map((needle) => needle.clearance ?? Infinity));
    const verdict = gap < 0 ? `A needle punctures a structure, by ${(-gap).toFixed(1)} mm` : `Clearance ${gap.toFixed(1)} mm`;
    clearance.textContent = Number.isFinite(gap) ? verdict : "";
    clearance.className = gap < 0 ? "warning" : "";
  }

  function drawSlice(stage, { across, up, sides }, outlines) {
    const { sketch, result, isSolved } = desk.plan;
    const { through } = shown;
    const scale = SIZE / (2 * shown.reach);
    const inSlice = ([x, y]) => [SIZE / 2 - scale * (x - through[across]), SIZE / 2 - scale * (y - through[up])];
    const pixelOf = (point) => inSlice([point[across], point[up]]);

    stage.clear(outlines.liver ? "white" : REGIONS.liver[1]);
    for (const [kind, [, fill]] of Object.entries(REGIONS)) {
      stage.lines((outlines[kind] ?? []).map((line) => line.map(inSlice)), { fill });
    }
    if (isSolved) {
      const normal = 3 - across - up;
      const edge = crossings(result.lesion, normal, through[normal]);
      stage.lines(edge.map((segment) => segment.map(pixelOf)), { stroke: LESION, width: 4 });
    }
    for (const { line, clearance: gap, closestAt } of sketch.placed) {
      const pixels = line.map(pixelOf);
      stage.lines([pixels], { stroke: "#555", width: 3 });
      stage.lines([pixels.slice(1)], { stroke: "#111", width: 7 });
      if (!closestAt) continue;
      stage.ring(pixelOf(closestAt), 9, gap < 0 ? PUNCTURE : "#0072b2", 3);
      stage.text(pixelOf(closestAt), gap < 0 ? "puncture" : `${gap.toFixed(1)} mm`, gap < 0 ? PUNCTURE : "#222");
    }
    const edges = [[-2, SIZE / 2], [SIZE, SIZE / 2], [SIZE / 2, 28], [SIZE / 2, SIZE]];
    sides.forEach((side, index) => stage.text(edges[index], side, "#555"));
    stage.rule(scale);

    /** The move in space that takes a handle from one pixel to another. */
    function moveBetween(from, to) {
      const shift = [0, 0, 0];
      [shift[across], shift[up]] = times(minus(from, to), 1 / scale);
      return shift;
    }
    const { entry, tip } = sketch.written[state.chosen];
    const shaft = minus(entry, tip);
    const share = Math.min(1, (AIM_HANDLE_REACH * shown.reach) / length(shaft) + 0.1);
    const atTip = pixelOf(tip);
    const onShaft = pixelOf(plus(tip, times(shaft, share)));
    stage.showHandles([
      {
        label: "Aim the needle",
        look: "second",
        pixel: onShaft,
        onMove: (pixel, dragging) => move({ tip, entry: plus(entry, times(moveBetween(onShaft, pixel), 1 / share)) }, dragging),
      },
      {
        label: "Move the needle",
        pixel: atTip,
        onMove(pixel, dragging) {
          const shift = moveBetween(atTip, pixel);
          move({ tip: plus(tip, shift), entry: plus(entry, shift) }, dragging);
        },
      },
    ]);
  }

  return {
    solvesAtOnce: false,
    addSettings: (parent) => addNeedleSettings(parent, desk, state),
    thumbnail: () => stages[1].thumbnail(),
    draw,
  };
}

/** The segments in which triangles, each nine numbers, cross a plane square to an axis. */
function crossings(triangles, axis, level) {
  const segments = [];
  for (let first = 0; first < triangles.length / 3; first += 3) {
    const ends = [];
    for (let corner = 0; corner < 3; corner++) {
      const a = pointAt(triangles, first + corner);
      const b = pointAt(triangles, first + ((corner + 1) % 3));
      if (a[axis] < level === b[axis] < level) continue;
      ends.push(plus(a, times(minus(b, a), (level - a[axis]) / (b[axis] - a[axis]))));
    }
    if (ends.length) segments.push(ends);
  }
  return segments;
}
