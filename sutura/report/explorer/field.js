// A field on triangles. The canvas cannot blend colours across a triangle, so pixels are set here.

const PIXELS = 460;

/** For each pixel, the triangle that covers it (or −1), and the weights of two of its corners. */
function rasterise(points, triangles, [left, right, bottom, top], { width, height }) {
  const covering = new Int32Array(width * height).fill(-1);
  const weights = new Float32Array(2 * covering.length);
  const X = (t) => ((points[2 * triangles[t]] - left) / (right - left)) * width - 0.5;
  const Y = (t) => ((top - points[2 * triangles[t] + 1]) / (top - bottom)) * height - 0.5;
  for (let t = 0; t < triangles.length; t += 3) {
    const ax = X(t), ay = Y(t), bx = X(t + 1), by = Y(t + 1), cx = X(t + 2), cy = Y(t + 2);
    const area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay);
    const x0 = Math.max(Math.ceil(Math.min(ax, bx, cx)), 0);
    const y0 = Math.max(Math.ceil(Math.min(ay, by, cy)), 0);
    const x1 = Math.min(Math.max(ax, bx, cx), width - 1), y1 = Math.min(Math.max(ay, by, cy), height - 1);
    for (let y = y0; y <= y1; y++) {
      for (let x = x0; x <= x1; x++) {
        const b = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area;
        const c = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area;
        if (!(b > -1e-6 && c > -1e-6 && b + c < 1 + 1e-6)) continue;
        const pixel = y * width + x;
        covering[pixel] = t;
        weights[2 * pixel] = b;
        weights[2 * pixel + 1] = c;
      }
    }
  }
  return { covering, weights };
}

function valueAt(pixel, { covering, weights }, triangles, values) {
  const t = covering[pixel], b = weights[2 * pixel], c = weights[2 * pixel + 1];
  return (1 - b - c) * values[triangles[t]] + b * values[triangles[t + 1]] + c * values[triangles[t + 2]];
}

function paint(canvas, raster, triangles, values, [low, high], colours) {
  const image = new ImageData(canvas.width, canvas.height), pixels = new Uint32Array(image.data.buffer);
  const palette = new Uint32Array(Uint8Array.from(colours.flat()).buffer);
  for (let pixel = 0; pixel < pixels.length; pixel++) {
    if (raster.covering[pixel] < 0) continue;
    const share = (valueAt(pixel, raster, triangles, values) - low) / (high - low);
    pixels[pixel] = palette[Math.round(255 * Math.min(Math.max(share, 0), 1))];
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

/** The length of each node's vector, or its one value. */
function perNode(flat, width) {
  if (width === 1) return flat;
  const lengths = new Float64Array(flat.length / width);
  flat.forEach((value, i) => (lengths[Math.floor(i / width)] += value * value));
  return lengths.map(Math.sqrt);
}

/** A picture with its colour bar. Returns the function that repaints it. */
function fieldPanel(parent, output, caption, limits, colours) {
  const [left, right, bottom, top] = output.box, longest = Math.max(right - left, top - bottom);
  const side = (length) => Math.max(Math.round((PIXELS * length) / longest), 20);
  const figure = add(parent, "figure");
  const canvas = add(figure, "canvas", { width: side(right - left), height: side(top - bottom) });
  Object.assign(canvas, { role: "img", ariaLabel: caption });
  const stops = colours.filter((_, i) => i % 15 === 0).map(([r, g, b]) => `rgb(${r} ${g} ${b})`);
  add(figure, "div", { className: "bar" }).style.background = `linear-gradient(to right, ${stops})`;
  const ends = add(figure, "div", { className: "ends" });
  for (const text of [short(limits[0]), caption, short(limits[1])]) add(ends, "span", { textContent: text });
  let raster;
  return (values, movedPoints) => {
    if (movedPoints || !raster) {
      raster = rasterise(movedPoints ?? output.points, output.triangles, output.box, canvas);
    }
    paint(canvas, raster, output.triangles, values, limits, colours);
  };
}

function fieldView(parent, output, study) {
  const row = add(parent, "div", { className: "pair" }), { viridis, magma } = study.colours;
  const label = output.width > 1 ? `size of ${output.label}` : output.label;
  const showValue = fieldPanel(row, output, label, output.limits, viridis);
  const showSd = fieldPanel(row, output, "its sd", output.sdLimits, magma);
  const extent = output.axes?.map(
    (axis, i) => `${axis} runs from ${short(output.box[2 * i])} to ${short(output.box[2 * i + 1])}.`);
  const caption = add(parent, "p", { className: "small" });
  return ({ value, sd }, inputs) => {
    const points = output.moves && study.points ? predict(study.points, inputs).value : null;
    const values = perNode(value, output.width), sorted = values.toSorted();
    showValue(values, points);
    showSd(perNode(sd, output.width), points);
    caption.textContent = [
      `Lowest ${short(sorted[0])}, median ${short(sorted[sorted.length >> 1])}, highest ${short(sorted.at(-1))}.`,
      output.note, ...(extent ?? []),
    ].join(" ");
  };
}
