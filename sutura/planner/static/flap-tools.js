// What clicks on the skin do. A tool gathers points, and is then finished: by itself, once it has
// as many as it needs, or else by the user.

import { roundTo } from "./elements.js";
import { length, minus } from "./vectors.js";

const SNAP = 14; // Pixels within which a click means one of the pattern's points
const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

export const isDrawn = (plan) => typeof plan.parameters.pattern === "object";

/** `view` has the scan's `unit` in mm, the `skin` as it is painted, and `placeDefect`. */
export function toolsFor(desk, view) {
  const isFlat = () => !desk.plan.parameters.surface;
  const asTyped = (point) => (isFlat() ? point.slice(0, 2).map((x) => roundTo(x, 1)) : view.inFileUnit(point));

  function addMark(kind, stem, value) {
    return desk.change(({ sketch }) => {
      const marks = sketch.marks[kind];
      let number = 1;
      while (`${stem}_${number}` in marks) number++;
      return { [kind]: { ...marks, [`${stem}_${number}`]: value } };
    });
  }

  function addTensionLine(points) {
    if (!isFlat()) return addMark("tension_lines", "stroke", points.map(asTyped));
    const [dx, dy] = minus(points.at(-1), points[0]);
    return desk.change({ theta: Math.round((Math.atan2(dy, dx) * 180) / Math.PI + 360) % 180 });
  }

  /** The name of the pattern's point that lies near a point, if any. */
  function nameNear(point) {
    const distanceTo = ([, other]) => length(minus(other, point)) * view.skin.camera.scale;
    const near = Object.entries(desk.plan.sketch.points ?? {}).filter((each) => distanceTo(each) < SNAP);
    return near.sort((a, b) => distanceTo(a) - distanceTo(b))[0]?.[0];
  }

  function addRoute(kind, points) {
    return desk.change(async (plan) => {
      const pattern = structuredClone(plan.parameters.pattern);
      const places = (await desk.ask("flap/in-pattern", { points }, plan)).points;
      const names = points.map((point, index) => {
        const name = nameNear(point) ?? unusedName(pattern.points);
        pattern.points[name] ??= places[index];
        return name;
      });
      pattern[kind] = [...(pattern[kind] ?? []), names.join(" ")];
      return { pattern };
    });
  }

  function addSeam(points) {
    return desk.change(async (plan) => {
      const [a, b, c, d] = points.map(nameNear);
      if (!(a && b && c && d)) throw new Error("A seam joins the pattern's own points. Click on those.");
      const drawn = plan.parameters.pattern;
      const pattern = { ...drawn, seams: [...(drawn.seams ?? []), { left: `${a} ${b}`, right: `${c} ${d}` }] };
      const parameters = { ...plan.parameters, pattern };
      const { seams } = await desk.ask("flap/sewn", {}, { model: "flap", parameters });
      return { pattern: { ...pattern, seams } };
    });
  }

  return {
    Defect: {
      hint: "Click on a scan to put the defect there, or drag the blue handle. The orange one turns the pattern. Drag the skin to turn the view, with Shift to slide it.",
      needs: 1,
      finish: ([point]) => view.placeDefect(point),
    },
    Margin: {
      hint: "Click along a free edge, such as an eyelid or a lip, from corner to corner. Then press Finish.",
      fewest: 2,
      finish: (points) => addMark("margins", "margin", points.map(asTyped)),
    },
    "Tension line": {
      hint: "Click along a crease or a tension line. Then press Finish.",
      fewest: 2,
      finish: addTensionLine,
    },
    Landmark: {
      hint: "Click on a place whose shift you want to know.",
      needs: 1,
      finish: ([point]) => addMark("landmarks", "landmark", asTyped(point)),
    },
    Excision: {
      isForDrawn: true,
      hint: "Click on each corner of the skin to remove. Then press Finish.",
      fewest: 3,
      finish: (points) => addRoute("excisions", points),
    },
    Cut: {
      isForDrawn: true,
      hint: "Click along the cut. It may start or end at a lettered point. Then press Finish.",
      fewest: 2,
      finish: (points) => addRoute("cuts", points),
    },
    Seam: {
      isForDrawn: true,
      hint: "Click on the two ends of one edge, and then on the two points that they are sewn to, in the same order.",
      needs: 4,
      finish: addSeam,
    },
  };
}

function unusedName(points) {
  for (let round = 0; ; round++) {
    const name = [...LETTERS].map((letter) => letter + (round || "")).find((each) => !(each in points));
    if (name) return name;
  }
}
