// Curves, vectors and single numbers, each with its 95% interval.

const Z95 = 1.96;

/** Round numbers between two limits. */
function ticks(low, high) {
  const rough = (high - low) / 5 || 1, decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find((multiple) => multiple * decade >= rough);
  const first = Math.ceil(low / step), count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, i) => (first + i) * step);
}

function shape(parent, tag, attributes, text = "") {
  const node = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

function drawAxes(svg, output, xTicks, yTicks, X, Y) {
  for (const y of yTicks) {
    shape(svg, "path", { d: `M70 ${Y(y)}H450`, class: "grid" });
    shape(svg, "text", { x: 64, y: Y(y) + 4, "text-anchor": "end" }, short(y));
  }
  for (const x of xTicks) shape(svg, "text", { x: X(x), y: 238 }, short(x));
  shape(svg, "text", { x: 260, y: 260 }, output.xLabel);
  shape(svg, "text", { transform: "translate(13 115) rotate(-90)" }, output.label);
}

function chartView(parent, output) {
  const svg = shape(parent, "svg", { viewBox: "0 0 460 268", role: "img", "aria-label": output.label });
  const xs = Array.from(output.x), margin = output.dots ? 0.5 : 0, sorted = output.x.toSorted();
  const left = sorted[0] - margin, right = sorted.at(-1) + margin;
  let [low, high] = output.limits;
  return ({ value, sd }) => {
    const lower = xs.map((_, i) => value[i] - Z95 * sd[i]), upper = xs.map((_, i) => value[i] + Z95 * sd[i]);
    // The axis only ever widens, so that a change in the curve shows as one.
    low = lower.reduce((a, b) => Math.min(a, b), low);
    high = upper.reduce((a, b) => Math.max(a, b), high);
    const X = (x) => 70 + (380 * (x - left)) / (right - left), Y = (y) => 220 - (210 * (y - low)) / (high - low);
    const along = (ys) => xs.map((x, i) => `${X(x)} ${Y(ys[i])}`);
    svg.replaceChildren();
    drawAxes(svg, output, output.dots ? xs : ticks(left, right), ticks(low, high), X, Y);
    if (output.dots) {
      xs.forEach((x, i) => {
        shape(svg, "path", { d: `M${X(x)} ${Y(lower[i])}V${Y(upper[i])}`, class: "whisker" });
        const dot = shape(svg, "circle", { cx: X(x), cy: Y(value[i]), r: 3.5 });
        shape(dot, "title", {}, `${short(value[i])} ± ${short(Z95 * sd[i], 2)}`);
      });
    } else {
      shape(svg, "polygon", { points: [...along(lower), ...along(upper).reverse()].join(" ") });
      shape(svg, "polyline", { points: along(value).join(" ") });
    }
  };
}

function numberView(parent, output) {
  const text = add(parent, "output", { className: "number" }), [low, high] = output.limits;
  const mark = add(add(parent, "div", { className: "track" }), "div");
  const percent = (value) => 100 * Math.min(Math.max((value - low) / (high - low), 0), 1);
  return ({ value: [value], sd: [sd] }) => {
    const event = output.emulator.link, half = event ? 0 : Z95 * sd;
    text.value = event ? `${short(100 * value, 3)}% likely` : `${short(value)} ± ${short(half, 2)} ${output.unit}`;
    mark.style.left = `${percent(value - half)}%`;
    mark.style.width = `${percent(value + half) - percent(value - half)}%`;
  };
}
