// Building the page. A user's text goes in only as text, never as markup.

/** A new HTML element, at the end of its parent. */
function addElement(parent, tag, properties = {}) {
  const element = parent.appendChild(document.createElement(tag));
  return Object.assign(element, properties);
}

/** A new SVG element, at the end of its parent. */
function addShape(parent, tag, attributes, text = "") {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return shape;
}

/** A paragraph of small print. */
function addNote(parent, text = "") {
  return addElement(parent, "p", { className: "small", textContent: text });
}

/** To some significant digits, with an exponent if it is very small or very large. */
function formatNumber(value, digits = 4) {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  const needsExponent = size > 0 && (size < 1e-4 || size >= 1e6);
  return needsExponent ? rounded.toExponential() : String(rounded);
}

const MOST_DIGITS = 15;
const magnitude = (value) => Math.floor(Math.log10(Math.abs(value)));

/** With the digits that show a difference of `size` to some significant digits. */
function formatLike(value, size, digits) {
  if (!value || !size) return formatNumber(value, digits);
  const needed = digits + Math.max(magnitude(value) - magnitude(size), 0);
  return formatNumber(value, Math.min(needed, MOST_DIGITS));
}

/** Rising numbers, with digits enough to tell them apart. */
function formatDistinct(values, digits = 4) {
  return values.map((value) => formatLike(value, values.at(-1) - values[0], digits));
}

/** Rounded to its uncertainty, of which two digits are shown: "310.1660 ± 0.0012". */
function withInterval(value, halfWidth) {
  const finest = magnitude(value || halfWidth || 1) - 8; // A surrogate is never surer than this.
  const last = Math.max(magnitude(halfWidth) - 1, finest); // The power of ten of the last digit
  const digits = magnitude(value) - last + 1;
  const shown = digits < 1 ? "0" : formatNumber(value, digits);
  // Noughts at the end are significant too.
  const padded = shown.includes("e") || last < -9 ? shown : Number(shown).toFixed(Math.max(-last, 0));
  return `${padded} ± ${formatNumber(halfWidth && Math.max(halfWidth, 10 ** finest), 2)}`;
}
