// A control for each input. Each returns the function that makes it show a value.

const SLIDER_STEPS = 200;
const TYPED_NUMBER = /^([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(.*)$/i;
const THOUSANDS = /^[-+]?[1-9]\d{0,2},\d{3}$/; // 1,250 could mean either.

/** `onChange` is given each value that the user chooses. */
function addControl(parent, input, onChange) {
  const control = addElement(parent, "div");
  const show = (input.choices ? addMenu : addSlider)(control, input, onChange);
  addNote(control, input.meaning);
  return show;
}

function addMenu(parent, { name, choices }, onChange) {
  const label = addElement(parent, "label", { textContent: name });
  const menu = addElement(label, "select", { ariaLabel: name, autocomplete: "off" });
  for (const choice of choices) addElement(menu, "option", { textContent: choice });
  menu.oninput = () => onChange(menu.selectedIndex);
  return (index) => (menu.selectedIndex = index);
}

/** A slider, and a box in which to type an exact value. Both keep within the runs' range. */
function addSlider(parent, input, onChange) {
  const { name, unit, range } = input;
  const [low, high] = range;
  const text = unit ? `${name} (${unit})` : name;
  const scale = sliderScale(input);
  // Without this, a browser may put back old positions when the user returns to the page.
  const common = { autocomplete: "off", disabled: low === high };
  const label = addElement(parent, "label", { textContent: text });
  const box = addElement(label, "input", { type: "text", role: "spinbutton", ...common });
  const slider = addElement(parent, "input", { type: "range", max: scale.steps, ...common });
  slider.ariaLabel = text;
  const ends = addElement(parent, "div", { className: "ends" });
  const [lowText, highText] = formatDistinct(range, 6);
  for (const end of [lowText, "", highText]) addElement(ends, "span", { textContent: end });
  const refusal = addElement(parent, "p", { className: "warning", role: "alert" });
  let current;

  function show(value) {
    current = value;
    box.value = formatLike(value, high - low, 6);
    box.ariaValueNow = value;
    box.ariaInvalid = "false";
    refusal.textContent = "";
    slider.value = scale.positionOf(value);
    slider.ariaValueText = `${box.value} ${unit}`;
  }

  slider.oninput = () => onChange(scale.valueAt(slider.valueAsNumber));
  box.onchange = () => {
    const value = typedValue(box.value, unit);
    const isAnEnd = [lowText, highText].map(Number).includes(value); // They are shown rounded.
    if (isAnEnd || isAllowed(input, value)) return onChange(clamp(value, low, high));
    const kind = input.whole ? "a whole number" : "a number";
    box.ariaInvalid = "true";
    refusal.textContent =
      `Type ${kind} from ${lowText} to ${highText}${unit && `, in ${unit}`}. ` +
      `The results are still for ${formatLike(current, high - low, 6)}.`;
  };
  box.onkeydown = (event) => {
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    onChange(scale.valueAt(Math.round(scale.positionOf(current)) + step));
  };
  return show;
}

/** The number that a text spells, with a point or a comma and perhaps its unit, or else NaN. */
function typedValue(text, unit) {
  const match = TYPED_NUMBER.exec(text.trim().replace("−", "-"));
  if (!match) return NaN;
  const [, digits, typedUnit] = match;
  const ownUnits = unit === "degree" ? ["", unit, "degrees", "deg", "°"] : ["", unit];
  if (THOUSANDS.test(digits) || !ownUnits.includes(typedUnit)) return NaN;
  return Number(digits.replace(",", "."));
}

function isAllowed({ range: [low, high], whole }, value) {
  return low <= value && value <= high && (!whole || Number.isInteger(value));
}

/** The map between an input's values and its slider's positions, which run from 0 to `steps`. */
function sliderScale({ range: [low, high], whole, logarithmic }) {
  const steps = whole ? high - low : SLIDER_STEPS;
  const forward = logarithmic ? Math.log : (value) => value;
  const inverse = logarithmic ? Math.exp : (value) => value;
  const step = (forward(high) - forward(low)) / steps;
  return {
    steps,
    positionOf: (value) => (forward(value) - forward(low)) / step,
    valueAt: (position) => {
      const value = inverse(forward(low) + step * position);
      return clamp(Number(formatLike(value, high - low, 6)), low, high);
    },
  };
}
