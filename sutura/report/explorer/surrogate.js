// The surrogate of one output, as in sutura/surrogates: features, Gaussian processes, then modes.

const ARRAYS = { f8: Float64Array, f4: Float32Array, i4: Int32Array, i2: Int16Array };

/** For JSON.parse: restores the arrays that emulators.py packed. */
function unpack(key, value) {
  if (!value?.packed) return value;
  const text = atob(value.base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new ARRAYS[value.packed](bytes.buffer);
}

const OPERATIONS = {
  Add: (a, b) => a + b,
  Sub: (a, b) => a - b,
  Mult: (a, b) => a * b,
  Div: (a, b) => a / b,
  Pow: (a, b) => a ** b,
  USub: (a) => -a,
  UAdd: (a) => a,
  among: (a, ...allowed) => Number(allowed.includes(a)),
};

/** A tree is a number, ["name", an input], or [an operation or a function of Math, ...trees]. */
function evaluate(tree, inputs) {
  if (typeof tree === "number") return tree;
  const [head, ...rest] = tree;
  if (head === "name") return inputs.get(rest[0]);
  return (OPERATIONS[head] ?? Math[head])(...rest.map((branch) => evaluate(branch, inputs)));
}

const KERNELS = {
  rbf: (r) => Math.exp((-r * r) / 2),
  matern32: (r) => (1 + Math.sqrt(3) * r) * Math.exp(-Math.sqrt(3) * r),
  matern52: (r) => (1 + Math.sqrt(5) * r + (5 / 3) * r * r) * Math.exp(-Math.sqrt(5) * r),
};

function dot(a, b, count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}

/** Of a scaled point with the first `count` training points. */
function correlations({ kernel, points }, z, count) {
  const k = new Float64Array(count), correlation = KERNELS[kernel];
  for (let i = 0; i < count; i++) {
    let squared = 0;
    for (let d = 0; d < z.length; d++) squared += (z[d] - points[i * z.length + d]) ** 2;
    k[i] = correlation(Math.sqrt(squared));
  }
  return k;
}

/** Overwrites k with L⁻¹k. */
function whiten(L, k) {
  for (let i = 0; i < L.length; i++) k[i] = (k[i] - dot(L[i], k, i)) / L[i][i];
  return k;
}

/** The rows of L, where LLᵀ is the correlation matrix plus the nugget. */
function cholesky(process, rows, features) {
  const L = [];
  for (let i = 0; i < rows; i++) {
    const point = process.points.subarray(i * features, (i + 1) * features);
    const row = whiten(L, correlations(process, point, i + 1));
    row[i] = Math.sqrt(Math.max(1 - dot(row, row, i), 0) + process.nugget);
    L.push(row);
  }
  return L;
}

/** The mean and variance of each score that a process predicts. */
function scores(process, x) {
  const rows = process.points.length / x.length;
  const z = Float64Array.from(x, (value, d) => (value - process.centre[d]) / process.lengths[d]);
  const k = correlations(process, z, rows);
  const means = process.mean.map((m, j) => m + dot(k, process.weights.subarray(j * rows), rows));
  let variances = process.typicalVariance;
  if (!variances) {
    whiten((process.factor ??= cholesky(process, rows, x.length)), k);
    const unexplained = Math.max(1 - dot(k, k, rows), 0) + process.nugget;
    variances = process.variance.map((variance) => variance * unexplained);
  }
  return Array.from(means, (mean, j) => [mean, variances[j]]);
}

function interpolate(x, xs, ys) {
  let i = 1;
  while (i < xs.length - 1 && xs[i] < x) i++;
  return ys[i - 1] + ((ys[i] - ys[i - 1]) * (x - xs[i - 1])) / (xs[i] - xs[i - 1]);
}

/** Moves a curve from the common landmarks to those of these inputs, as frames.py does. */
function realign(curve, { own, common, abscissa }, inputs) {
  const start = abscissa[0], end = abscissa.at(-1);
  let latest = start;
  const marks = [start, ...own.map((tree) => evaluate(tree, inputs)), end].map((mark, i, all) => {
    latest = Math.min(Math.max(latest, mark), end);
    return 0.99 * latest + 0.01 * (start + ((end - start) * i) / (all.length - 1));
  });
  return abscissa.map((x) => interpolate(interpolate(x, marks, common), abscissa, curve));
}

/** The prediction and its standard deviation, as flat arrays. `inputs` is a Map. */
function predict(emulator, inputs) {
  const x = emulator.features.map((tree) => evaluate(tree, inputs));
  const value = emulator.mean.slice(), variance = emulator.truncation.slice(), size = value.length;
  emulator.processes.flatMap((process) => scores(process, x)).forEach(([score, spread], j) => {
    const mode = emulator.modes.subarray(j * size), step = emulator.steps[j];
    const a = score * step, b = spread * step * step;
    for (let i = 0; i < size; i++) {
      value[i] += a * mode[i];
      variance[i] += b * mode[i] * mode[i];
    }
  });
  if (emulator.link) {
    const [slope, intercept] = emulator.link;
    const p = 1 / (1 + Math.exp(-slope * value[0] - intercept));
    return { value: [p], sd: [Math.sqrt(p * (1 - p))] };
  }
  const scale = evaluate(emulator.scale, inputs);
  const restore = (common, factor) =>
    (emulator.alignment ? realign(common, emulator.alignment, inputs) : common).map((y) => y * factor);
  return { value: restore(value, scale), sd: restore(variance.map(Math.sqrt), Math.abs(scale)) };
}
