// The controls beside a flap: its skin, its defect, its pattern and its marks.

import { add, addHeading, addItem, addMenu, addNote } from "./elements.js";
import { isDrawn } from "./flap-tools.js";
import { addParameter } from "./parameters.js";

const FLAT = "";
const DRAWN = "Draw my own";
const OF_A_SCAN = ["surface_unit", "centre", "up", "defect", "tension_lines", "thickness_regions", "patch_radius"];
const MARKS = { margins: "Margin", tension_lines: "Tension line", landmarks: "Landmark" };
const USUAL_DEFECT = 12; // mm
const BLANK_DRAWING = { defect: [0, 0], points: {} };

const cleared = (names) => Object.fromEntries(names.map((name) => [name, undefined]));
const withCurrent = (options, current) => [...new Set([...options, ...(current ? [current] : [])])];

// What a plan once had comes back when it is wanted again.
const pastOf = (plan) => [...plan.history, plan.parameters];
const lastDefect = (plan) => pastOf(plan).findLast((past) => past.defect_diameter)?.defect_diameter ?? USUAL_DEFECT;
const lastDrawing = (plan) => pastOf(plan).findLast((parameters) => isDrawn({ parameters }))?.pattern ?? BLANK_DRAWING;

export function addFlapSettings(parent, desk, chooseTool) {
  addSkin(parent, desk);
  addPattern(parent, desk, chooseTool);
  addHeading(parent, "Closure");
  addParameter(parent, desk, "suturing", "Sutures");
  addParameter(parent, desk, "undermining", "Undermining");
  addParameter(parent, desk, "resolution", "Resolution");
  addMarks(parent, desk);
}

function addSkin(parent, desk) {
  const { surface = FLAT, defect = "" } = desk.plan.parameters;
  addHeading(parent, "Skin");
  const scans = withCurrent(desk.files.surfaces, surface !== "example" && surface);
  addMenu(parent, "Surface", [[FLAT, "Flat skin"], ["example", "The example face"], ...scans], surface, (chosen, refuse) => {
    const { defect_diameter = defect ? lastDefect(desk.plan) : undefined } = desk.plan.parameters;
    const settings = { ...cleared([...OF_A_SCAN, "margins", "landmarks"]), defect_diameter, surface: chosen || undefined };
    desk.change(settings, { refuse });
  });
  if (surface && surface !== "example") addParameter(parent, desk, "surface_unit", "Unit of the scan");
  addParameter(parent, desk, "skin", "Kind of skin");
  if (!surface) {
    addParameter(parent, desk, "theta", "Tension lines");
    for (const name of OF_A_SCAN) desk.shown.add(name);
  }
  if (surface && (defect || desk.files.outlines.length)) {
    const outlines = [["", "Round"], ...withCurrent(desk.files.outlines, defect)];
    addMenu(parent, "Shape of the defect", outlines, defect, (chosen, refuse) => {
      const settings = { defect: chosen || undefined, centre: undefined, defect_diameter: chosen ? undefined : lastDefect(desk.plan) };
      desk.change(settings, { refuse });
    });
  }
  if (!defect && !isDrawn(desk.plan)) addParameter(parent, desk, "defect_diameter", "Defect");
}

function addPattern(parent, desk, chooseTool) {
  const { parameters, sketch } = desk.plan;
  const current = isDrawn(desk.plan) ? DRAWN : (parameters.pattern ?? sketch.patterns[0]);
  addHeading(parent, "Pattern");
  addMenu(parent, "Pattern", withCurrent([...sketch.patterns, DRAWN], current), current, async (chosen, refuse) => {
    const settings = { ...cleared(sketch.sizes), pattern: chosen };
    if (chosen === DRAWN) {
      Object.assign(settings, cleared(["defect_diameter", "direction", "mirror"]));
      settings.pattern = lastDrawing(desk.plan);
    } else if (current === DRAWN && !parameters.defect) {
      settings.defect_diameter = lastDefect(desk.plan);
    }
    if (chosen === "z-plasty") settings.defect_diameter = undefined; // It removes no skin.
    await desk.change(settings, { refuse });
    chooseTool(chosen === DRAWN ? "Excision" : "Defect");
  });
  addParameter(parent, desk, "direction", "Direction");
  addParameter(parent, desk, "mirror", "Mirrored");
  for (const name of sketch.sizes) addParameter(parent, desk, name, name.replaceAll("_", " "));
  if (isDrawn(desk.plan)) addDrawnParts(parent, desk);
}

/** Each excision, cut and seam of a pattern that the user draws. */
function addDrawnParts(parent, desk) {
  const { pattern } = desk.plan.parameters;
  const describe = {
    excisions: (route) => `Excision ${route}`,
    cuts: (route) => `Cut ${route}`,
    seams: ({ left, right }) => `Seam ${left} to ${right}`,
  };
  for (const [kind, textOf] of Object.entries(describe)) {
    for (const part of pattern[kind] ?? []) {
      const withoutIt = ({ parameters: { pattern } }) => ({
        pattern: { ...pattern, [kind]: pattern[kind].filter((other) => textOf(other) !== textOf(part)) },
      });
      addItem(parent, textOf(part), () => desk.change(withoutIt));
    }
  }
}

function addMarks(parent, desk) {
  addHeading(parent, "Marks");
  const list = add(parent, "div");
  for (const [kind, label] of Object.entries(MARKS)) {
    for (const name of Object.keys(desk.plan.sketch.marks[kind])) {
      const withoutIt = ({ sketch }) => ({ [kind]: { ...sketch.marks[kind], [name]: undefined } });
      addItem(list, `${label}: ${name}`, () => desk.change(withoutIt));
    }
  }
  if (!list.children.length) addNote(list, "None yet. Mark each eyelid, lip or nostril near the defect, so that it can move.");
}
