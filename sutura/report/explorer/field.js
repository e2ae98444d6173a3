// A field beside its standard deviation, with any markings of the model's own drawn on it.

const LONG_SIDE_PIXELS = 460;
const LEAST_SIDE_PIXELS = 20;
const FIBRES_ACROSS = 9;
const MARK_RADIUS = { keyPoint: 3, peak: 8 }; // Pixels

/** Returns the function that draws a prediction, and any that the user has kept. */
function fieldView(parent, output, study) {
  const { viridis, magma } = study.colours;
  const markings = output.moves ? study.markings : null;
  const closing = markings?.displacement && addClosingBox(parent, markings.closedLabel);
  const panels = addElement(parent, "div", { className: "panels" });
  const label = output.components > 1 ? `size of ${output.label}` : output.label;
  const valuePanel = fieldPanel(panels, output, label, output.limits, viridis);
  const keptPanel = fieldPanel(panels, output, "the kept case", output.limits, viridis);
  const sdPanel = fieldPanel(panels, output, "its standard deviation", output.sdLimits, magma);
  keptPanel.figure.className = "kept";
  const caption = addNote(parent);
  const readout = addNote(parent, "Point at the picture to read a value.");
  const notes = [output.note, markings?.note, ...describeAxes(output)];
  addNote(parent, notes.filter(Boolean).join(" "));

  /** Where the nodes lie: they may move with the inputs, and again as the skin is closed. */
  function pointsOf(inputs) {
    const points = output.moves && study.points ? predict(study.points, inputs).value : output.points;
    if (!closing?.checked) return points;
    const moves = predict(markings.displacement, inputs).value;
    return points.map((x, i) => x + moves[i]);
  }

  function show(panel, { inputs, value }, points) {
    const values = perNode(value, output.components);
    const peak = indexOfGreatest(values);
    panel.paint(values, points);
    if (markings) drawMarkings(panel, markings, inputs.get(markings.fibreInput) ?? markings.fibreAngle);
    panel.ring(peak, MARK_RADIUS.peak, { strokeStyle: "#e0201b", lineWidth: 2 });
    return [values, peak];
  }

  function draw(now, kept) {
    const points = pointsOf(now.inputs);
    const sd = perNode(now.sd, output.components);
    const [values, peak] = show(valuePanel, now, points);
    sdPanel.paint(sd, points);
    keptPanel.figure.hidden = !kept;
    if (kept) show(keptPanel, kept, pointsOf(kept.inputs));
    if (closing) closing.onchange = () => draw(now, kept);

    const lowest = values.reduce((a, b) => Math.min(a, b));
    const texts = formatDistinct([lowest, medianByArea(values, output), values[peak]], 3);
    const place = describePlace(output, points[2 * peak], points[2 * peak + 1]);
    caption.textContent =
      `Lowest ${texts[0]}, median ${texts[1]} by area, highest ${texts[2]} at the red ring${place}.`;
    for (const panel of [valuePanel, sdPanel]) {
      panel.onPoint((at, x, y) => {
        const text = withInterval(at(values), Z_95 * at(sd));
        readout.textContent = `Here${describePlace(output, x, y)}: ${text} ${output.unit}`;
      });
    }
  }
  return draw;
}

function addClosingBox(parent, text) {
  const label = addElement(parent, "label", { className: "small", style: "justify-content: start" });
  const box = addElement(label, "input", { type: "checkbox", checked: true, autocomplete: "off" });
  label.append(text);
  return box;
}

/** The length of each node's vector, or its one value. */
function perNode(flat, components) {
  if (components === 1) return flat;
  const squares = new Float64Array(flat.length / components);
  for (let i = 0; i < flat.length; i++) squares[Math.floor(i / components)] += flat[i] * flat[i];
  return squares.map(Math.sqrt);
}

/** The value that half of the area lies under. Nodes crowd where a field is highest. */
function medianByArea(values, { areas }) {
  const rising = Uint32Array.from(values.keys()).sort((a, b) => values[a] - values[b]);
  let remaining = areas.reduce((a, b) => a + b) / 2;
  return values[rising.find((node) => (remaining -= areas[node]) <= 0)];
}

function describePlace({ axes, box, backdrop }, x, y) {
  if (!axes || backdrop) return "";
  const size = box[1] - box[0];
  return ` (${formatLike(x, size, 3)}, ${formatLike(y, size, 3)})`;
}

function describeAxes({ axes = [], box }) {
  return axes.map((axis, i) => {
    const [low, high] = formatDistinct(box.slice(2 * i, 2 * i + 2), 3);
    return `${axis} runs from ${low} to ${high}.`;
  });
}

/** Fibres as short strokes, cuts as lines, and key points with their numbers. */
function drawMarkings({ context, pixelOf, ring }, { lines, keyNodes }, fibreAngle) {
  const { width, height } = context.canvas;
  if (fibreAngle !== null) {
    const pitch = width / FIBRES_ACROSS;
    const dx = (pitch / 5) * Math.cos((fibreAngle * Math.PI) / 180);
    const dy = (-pitch / 5) * Math.sin((fibreAngle * Math.PI) / 180);
    context.beginPath();
    for (let x = pitch / 2; x < width; x += pitch) {
      for (let y = pitch / 2; y < height; y += pitch) {
        context.moveTo(x - dx, y - dy);
        context.lineTo(x + dx, y + dy);
      }
    }
    Object.assign(context, { strokeStyle: "#fff9", lineWidth: 1 }).stroke();
  }
  for (const line of lines) {
    context.beginPath();
    for (const node of line) context.lineTo(...pixelOf(node));
    Object.assign(context, { strokeStyle: "white", lineWidth: 1.5 }).stroke();
  }
  keyNodes.forEach((node, index) => {
    const [x, y] = pixelOf(node);
    ring(node, MARK_RADIUS.keyPoint, { strokeStyle: "black", fillStyle: "white", lineWidth: 3 });
    context.fill();
    context.font = "600 16px system-ui, sans-serif";
    context.strokeText(index + 1, x + 6, y - 5);
    context.fillText(index + 1, x + 6, y - 5);
  });
}

/** A picture with its colour bar. */
function fieldPanel(parent, output, caption, limits, colours) {
  const { backdrop, triangles, box } = output;
  const [left, right, bottom, top] = box;
  const longest = Math.max(right - left, top - bottom);
  const pixelsFor = (length) =>
    Math.max(Math.round((LONG_SIDE_PIXELS * length) / longest), LEAST_SIDE_PIXELS);
  const width = pixelsFor(right - left);
  const height = pixelsFor(top - bottom);
  const figure = addElement(parent, "figure");
  const canvas = addElement(figure, "canvas", { width, height, role: "img", ariaLabel: caption });
  canvas.style = `max-width: ${(62 * width) / height}vh; margin: auto`;
  const context = canvas.getContext("2d");
  addColourBar(figure, caption, limits, colours);

  const shades = backdrop && shadesOf(backdrop, box, canvas);
  let lastPoints, onPage, raster;
  const pixelOf = (node) => [
    ((onPage[2 * node] - left) / (right - left)) * width,
    ((top - onPage[2 * node + 1]) / (top - bottom)) * height,
  ];
  return {
    figure,
    context,
    pixelOf,
    paint(values, points) {
      if (points !== lastPoints) {
        lastPoints = points;
        onPage = backdrop ? onBackdrop(points, backdrop) : points;
        raster = rasterise(onPage, triangles, box, canvas);
      }
      paint(canvas, raster, triangles, values, limits, colours, shades);
    },
    ring(node, radius, style) {
      context.beginPath();
      context.arc(...pixelOf(node), radius, 0, 2 * Math.PI);
      Object.assign(context, style).stroke();
    },
    /** `report` is given a function that reads nodal values under the pointer, and its place. */
    onPoint(report) {
      canvas.onpointermove = canvas.onpointerdown = ({ offsetX, offsetY }) => {
        const across = offsetX / canvas.clientWidth;
        const down = offsetY / canvas.clientHeight;
        const pixel = Math.floor(down * height) * width + Math.floor(across * width);
        if (!(raster.covering[pixel] >= 0)) return;
        const at = (values) => valueAt(pixel, raster, triangles, values);
        report(at, left + across * (right - left), top - down * (top - bottom));
      };
    },
  };
}

/** On a canvas, since browsers leave backgrounds out of what they print. */
function addColourBar(figure, caption, limits, colours) {
  const bar = addElement(figure, "canvas", { className: "bar", width: colours.length, height: 1 });
  const image = new ImageData(Uint8ClampedArray.from(colours.flat()), colours.length);
  bar.getContext("2d").putImageData(image, 0, 0);
  const labels = addElement(figure, "div", { className: "ends" });
  const [low, high] = formatDistinct(limits, 3);
  for (const text of [low, caption, high]) addElement(labels, "span", { textContent: text });
}
