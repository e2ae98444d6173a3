// Curves, vectors and single numbers, each with its 95% interval.
// A view adds its elements to the page, and returns the function that draws a prediction in them,
// beside any that the user has kept.

const Z_95 = 1.96;
const TICKS = 5; // At most about this many steps along an axis
const BLUE = "#0072b2";
const ORANGE = "#d55e00";

// In the SVG's own units, in which y runs downwards
const CHART = { width: 420, height: 268 };
const PLOT = { left: 88, right: 405, top: 10, bottom: 220 };
const LABELS = { yTitle: 14, yTicks: 82, xTicks: 238, xTitle: 260, halfTextHeight: 4 };
const DOT_RADIUS = 3.5;

/** A curve with its band, or a vector's entries with their whiskers. */
function chartView(parent, output) {
  const svg = addShape(parent, "svg", {
    viewBox: `0 0 ${CHART.width} ${CHART.height}`,
    role: "img",
    "aria-label": output.label,
    style: "font: 14px system-ui, sans-serif; text-anchor: middle",
  });
  const readout = addNote(parent);
  const xs = Array.from(output.x);
  const sorted = output.x.toSorted();
  const margin = output.dots ? 0.5 : 0;
  const left = sorted[0] - margin;
  const right = sorted.at(-1) + margin;
  const xTicks = output.dots ? xs : ticks(left, right);
  const toPageX = (x) => PLOT.left + ((PLOT.right - PLOT.left) * (x - left)) / (right - left);
  let [low, high] = output.limits;

  function describeEntry({ value, sd }, i) {
    const place = `${output.xLabel} ${formatLike(xs[i], right - left, 4)}`;
    return `${withInterval(value[i], Z_95 * sd[i])} at ${place}`;
  }

  return (now, kept) => {
    const series = [[kept, ORANGE], [now, BLUE]]
      .filter(([prediction]) => prediction)
      .map(([{ value, sd }, colour]) => ({
        xs,
        value,
        colour,
        lower: xs.map((_, i) => value[i] - Z_95 * sd[i]),
        upper: xs.map((_, i) => value[i] + Z_95 * sd[i]),
      }));
    // The axis only ever widens, so that a change in the curve shows as one.
    low = series.flatMap(({ lower }) => lower).reduce((a, b) => Math.min(a, b), low);
    high = series.flatMap(({ upper }) => upper).reduce((a, b) => Math.max(a, b), high);
    const toPage = {
      x: toPageX,
      y: (y) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * (y - low)) / (high - low),
    };
    svg.replaceChildren();
    drawAxes(svg, toPage, output, xTicks, ticks(low, high));
    for (const each of series) (output.dots ? drawDots : drawCurve)(svg, toPage, each);

    const peak = `Highest: ${describeEntry(now, indexOfGreatest(now.value))}.`;
    readout.textContent = peak;
    svg.onpointermove = svg.onpointerdown = ({ clientX }) => {
      const box = svg.getBoundingClientRect();
      const pointed = ((clientX - box.left) * CHART.width) / box.width;
      const nearest = indexOfGreatest(xs.map((x) => -Math.abs(toPageX(x) - pointed)));
      readout.textContent = `${peak} Here: ${describeEntry(now, nearest)}.`;
    };
  };
}

function indexOfGreatest(values) {
  return values.reduce((best, value, index) => (value > values[best] ? index : best), 0);
}

/** Round numbers between two limits. */
function ticks(low, high) {
  const roughStep = (high - low) / TICKS || 1;
  const decade = 10 ** Math.floor(Math.log10(roughStep));
  const step = decade * [1, 2, 5, 10].find((multiple) => multiple * decade >= roughStep);
  const first = Math.ceil(low / step);
  const last = Math.floor(high / step);
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

function drawAxes(svg, toPage, output, xTicks, yTicks) {
  formatDistinct(yTicks).forEach((text, i) => {
    const y = toPage.y(yTicks[i]);
    addShape(svg, "path", { d: `M${PLOT.left} ${y}H${PLOT.right}`, stroke: "#ddd" });
    const place = { x: LABELS.yTicks, y: y + LABELS.halfTextHeight, style: "text-anchor: end" };
    addShape(svg, "text", place, text);
  });
  formatDistinct(xTicks).forEach((text, i) => {
    addShape(svg, "text", { x: toPage.x(xTicks[i]), y: LABELS.xTicks }, text);
  });
  addShape(svg, "text", { x: (PLOT.left + PLOT.right) / 2, y: LABELS.xTitle }, output.xLabel);
  const transform = `translate(${LABELS.yTitle} ${(PLOT.top + PLOT.bottom) / 2}) rotate(-90)`;
  addShape(svg, "text", { transform }, output.label);
}

function drawDots(svg, toPage, { xs, value, lower, upper, colour }) {
  xs.forEach((x, i) => {
    const whisker = `M${toPage.x(x)} ${toPage.y(lower[i])}V${toPage.y(upper[i])}`;
    addShape(svg, "path", { d: whisker, stroke: colour, "stroke-width": 8, opacity: 0.4 });
    addShape(svg, "circle", { cx: toPage.x(x), cy: toPage.y(value[i]), r: DOT_RADIUS, fill: colour });
  });
}

function drawCurve(svg, toPage, { xs, value, lower, upper, colour }) {
  const pointsOf = (ys) => xs.map((x, i) => `${toPage.x(x)} ${toPage.y(ys[i])}`);
  const band = [...pointsOf(lower), ...pointsOf(upper).reverse()];
  addShape(svg, "polygon", { points: band.join(" "), fill: colour, opacity: 0.25 });
  const line = { points: pointsOf(value).join(" "), fill: "none", stroke: colour, "stroke-width": 2 };
  addShape(svg, "polyline", line);
}

/** A number in words, over a track that shows where its interval lies in the output's range. */
function numberView(parent, output) {
  const texts = ["number", "number kept"].map((className) => addElement(parent, "output", { className }));
  const track = addElement(parent, "div", { className: "track" });
  const marks = ["", "kept"].map((className) => addElement(track, "div", { className }));
  const isEvent = Boolean(output.predictor.link);
  const [low, high] = output.limits;
  const percentAlong = (value) => 100 * clamp((value - low) / (high - low), 0, 1);

  function show({ value: [value], sd: [sd] }, text, mark) {
    const halfWidth = isEvent ? 0 : Z_95 * sd;
    text.value = isEvent
      ? `${formatNumber(100 * value, 3)}% likely`
      : `${withInterval(value, halfWidth)} ${output.unit}`;
    const start = percentAlong(value - halfWidth);
    const end = percentAlong(value + halfWidth);
    mark.style.left = `${start}%`;
    mark.style.width = `${end - start}%`;
  }

  return (...predictions) => {
    predictions.forEach((prediction, i) => {
      texts[i].hidden = marks[i].hidden = !prediction;
      if (prediction) show(prediction, texts[i], marks[i]);
    });
  };
}
