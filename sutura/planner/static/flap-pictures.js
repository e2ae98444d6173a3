// The two pictures of a flap: its plan on the skin, and the skin as it closes.

import { Painting } from "./camera.js";
import { pointAt } from "./vectors.js";

export const SKIN = [241, 211, 188, 255];
const COLOURS = { flap: "#d99a6c99", wound: "#8c2f39", marker: "#4b2a85", margin: "#0072b2", fault: "#e0201b" };
const PALETTE = [[255, 250, 225], [161, 218, 180], [65, 182, 196], [34, 94, 168], [8, 29, 88]];

/** The colour of a share of a field's highest value. */
export function colourOf(share) {
  const place = Math.min(Math.max(share, 0), 1) * (PALETTE.length - 1);
  const below = Math.min(Math.floor(place), PALETTE.length - 2);
  return PALETTE[below].map((x, k) => x + (place - below) * (PALETTE[below + 1][k] - x));
}

function drawSkin(stage, skin) {
  stage.clear("white");
  stage.context.drawImage(skin.canvas, 0, 0);
}

/** `unfinished` holds the points of whatever the user is drawing. */
export function drawPlan(stage, skin, sketch, { unfinished, namesPoints }) {
  const onPage = (lines = []) => lines.map((line) => line.map((point) => skin.pixelOf(point)));
  drawSkin(stage, skin);
  stage.lines(onPage(sketch.tensionLines), { stroke: "#0005", width: 1 });
  for (const flap of onPage(sketch.flaps)) stage.lines([flap], { fill: COLOURS.flap });
  stage.lines(onPage(sketch.excisions), { fill: COLOURS.wound, stroke: COLOURS.marker });
  stage.lines(onPage(sketch.cuts), { stroke: COLOURS.marker, width: 2.5 });
  stage.lines(onPage(sketch.margins), { stroke: COLOURS.margin, width: 2.5 });
  if (sketch.arrow) stage.lines(onPage([[sketch.centre, sketch.arrow]]), { stroke: "#e69f00", dashes: [4, 5] });
  const named = { ...sketch.landmarks, ...(namesPoints ? sketch.points : {}) };
  for (const [name, point] of Object.entries(named)) {
    stage.ring(skin.pixelOf(point), 2, "#222", 4);
    stage.text(skin.pixelOf(point), name);
  }
  if (sketch.fault) {
    const [fault] = onPage([sketch.fault]);
    stage.lines([fault], { stroke: COLOURS.fault, width: 4 });
    stage.ring(fault[Math.floor(fault.length / 2)], 12, COLOURS.fault, 3);
  }
  const [pixels] = onPage([unfinished]);
  stage.lines([pixels], { stroke: "#009e73", dashes: [5, 5] });
  for (const pixel of pixels) stage.ring(pixel, 5, "#009e73", 3);
  stage.rule(skin.camera.scale);
}

/** `share` runs from 0, when the skin is open, to 1. It moves in a straight line between them. */
export function drawClosing(stage, skin, result, field, share) {
  drawSkin(stage, skin);
  if (!result) return;
  const points = result.open.map((x, i) => x + share * (result.closed[i] - x));
  const onPage = (lines, places = points) =>
    lines.map((line) => line.map((node) => skin.pixelOf(pointAt(places, node))));
  const colours = new Float32Array(4 * field.values.length);
  field.values.forEach((value, node) => {
    colours.set([...colourOf((share * value) / field.highest || 0), 255 * result.opacity[node]], 4 * node);
  });

  for (const wound of onPage(result.wounds)) stage.lines([wound], { fill: COLOURS.wound });
  stage.context.drawImage(new Painting(skin.camera, points, result.triangles, colours, skin).canvas, 0, 0);
  stage.lines(onPage(result.lips), { stroke: COLOURS.wound });
  stage.lines(onPage(result.margins, result.open), { stroke: "#222", width: 1.5, dashes: [2, 4] });
  stage.lines(onPage(result.margins), { stroke: COLOURS.margin });
  for (const pixel of onPage([result.stitches])[0]) stage.ring(pixel, 1.5, "#222", 3);
  if (result.dogEar !== null && share === 1) {
    const pixel = skin.pixelOf(pointAt(points, result.dogEar));
    stage.ring(pixel, 10, "#d55e00", 3);
    stage.text(pixel, "dog-ear", "#a84300");
  }
  stage.rule(skin.camera.scale);
}
