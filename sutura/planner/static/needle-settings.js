// The controls beside an ablation: its needles, its generator and its anatomy.

import { add, addBox, addButton, addHeading, addItem, addMenu, addNote, roundTo } from "./elements.js";
import { addParameter } from "./parameters.js";
import { minus, plus } from "./vectors.js";

const KINDS = { tumours: "Tumour", vessels: "Vessel", liver: "Liver", spare: "To spare" };
const NEXT_NEEDLE = [0, 10, 0]; // mm from the one that it copies

/** `state` has the index of the `chosen` needle, and the functions that `choose` and `move` it. */
export function addNeedleSettings(parent, desk, state) {
  addNeedles(parent, desk, state);
  addHeading(parent, "Heating");
  addParameter(parent, desk, "duration", "Duration");
  addParameter(parent, desk, "active_length", "Bare length");
  addParameter(parent, desk, "resolution", "Resolution");
  addAnatomy(parent, desk);
}

/** A change of one end of a needle. It builds on the plan, since the other end may have just been typed. */
function withEnd(needle, end, point) {
  return ({ sketch }) => {
    const electrodes = sketch.written.map(({ entry, tip }) => ({ entry, tip }));
    electrodes[needle][end] = point;
    return { electrodes };
  };
}

function addNeedles(parent, desk, state) {
  const { written, tumours } = desk.plan.sketch;
  const needles = written.map(({ entry, tip }) => ({ entry, tip }));
  const chosen = needles[state.chosen];
  const moved = (shift) => ({ entry: plus(chosen.entry, shift), tip: plus(chosen.tip, shift) });

  addHeading(parent, "Needles");
  const names = needles.map((_, index) => [String(index), `Needle ${index + 1}`]);
  addMenu(parent, "Shown", names, String(state.chosen), (index) => state.choose(Number(index)));
  for (const [end, text] of [["tip", "Tip"], ["entry", "Entry"]]) {
    const onTyped = (typed, refuse) => {
      const point = typed.replaceAll("−", "-").split(/\s*[,;]\s*|\s+/).map((x) => (x ? Number(x) : NaN));
      if (point.length === 3 && point.every(Number.isFinite)) desk.change(withEnd(state.chosen, end, point));
      else refuse("Type x, y and z in mm, with decimal points, as in 12.5, -30, 81.");
    };
    addBox(parent, text, chosen[end].map((x) => roundTo(x, 1)).join(", "), onTyped, { className: "point" });
  }
  const buttons = add(parent, "div", { className: "row" });
  addButton(buttons, "Add a needle", () => {
    state.chosen = needles.length;
    desk.change({ electrodes: [...needles, moved(NEXT_NEEDLE)] });
  });
  if (needles.length > 1) {
    addButton(buttons, "Remove it", () => desk.change({ electrodes: needles.filter((each) => each !== chosen) }));
  }
  tumours.slice(0, 6).forEach((centre, index) => {
    addButton(buttons, `Centre on tumour ${index + 1}`, () => state.move(moved(minus(centre, written[state.chosen].middle))));
  });
}

function addAnatomy(parent, desk) {
  const { regions } = desk.plan.sketch;
  addHeading(parent, "Anatomy");
  for (const [kind, text] of Object.entries(KINDS)) {
    for (const region of regions[kind]) {
      const withoutIt = ({ sketch }) => {
        const others = sketch.regions[kind].filter((other) => JSON.stringify(other) !== JSON.stringify(region));
        return { [kind]: others.length ? others : undefined };
      };
      addItem(parent, `${text}: ${describe(region)}`, () => desk.change(withoutIt));
    }
  }

  const { surfaces, images } = desk.files;
  if (!surfaces.length && !images.length) {
    return addNote(parent, "For a patient's anatomy, put its surfaces or segmentations in the planner's folder.");
  }
  const chosen = { kind: "tumours", file: [...images, ...surfaces][0], label: "" };
  addMenu(parent, "Add a", Object.entries(KINDS), chosen.kind, (kind) => (chosen.kind = kind));
  addMenu(parent, "From", [...images, ...surfaces], chosen.file, (file) => (chosen.file = file));
  addBox(parent, "Label, if it has several", "", (label) => (chosen.label = label));
  addButton(parent, "Add it", () => {
    const { kind, file, label } = chosen;
    const labelled = label ? { label: /^\d+$/.test(label) ? Number(label) : label } : {};
    const region = images.includes(file) ? { mask: file, ...labelled } : { surface: file };
    desk.change(({ sketch }) => ({ [kind]: [...sketch.regions[kind], region] }));
  });
}

function describe({ surface, mask, label, diameter, path }) {
  if (diameter) return `an invented ${path ? "tube" : "ball"} of ${diameter} mm`;
  return [surface ?? mask, label].filter((part) => part !== undefined).join(", ");
}
