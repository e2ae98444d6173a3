// Building the page. A user's text goes in only as text, never as markup.

export const byId = (id) => document.getElementById(id);

/** A new element, at the end of its parent. */
export function add(parent, tag, properties = {}) {
  return Object.assign(parent.appendChild(document.createElement(tag)), properties);
}

export const addButton = (parent, textContent, onclick, properties = {}) =>
  add(parent, "button", { textContent, onclick, ...properties });

export const addNote = (parent, textContent = "") => add(parent, "p", { className: "small", textContent });

export const addHeading = (parent, textContent) => add(parent, "h2", { textContent });

/** `options` are texts, or pairs of a value and its text. */
export function setOptions(menu, options, chosen) {
  menu.replaceChildren();
  for (const option of options) {
    const [value, textContent] = Array.isArray(option) ? option : [option, option];
    add(menu, "option", { value, textContent, selected: value === chosen });
  }
}

/** A menu under a label. `onChoice` is given the value, and a function that shows a refusal. */
export function addMenu(parent, text, options, chosen, onChoice) {
  const { control, label, refuse } = addLabelled(parent, text);
  const menu = add(label, "select", { ariaLabel: text });
  setOptions(menu, options, chosen);
  menu.onchange = () => onChoice(menu.value, refuse);
  return control;
}

/** A box to type in. The server reads what is typed, so a number may have a unit. */
export function addBox(parent, text, value, onTyped, properties = {}) {
  const { control, label, refuse } = addLabelled(parent, text);
  const box = add(label, "input", { type: "text", value, ariaLabel: text, autocomplete: "off", ...properties });
  box.sent = box.value;
  box.onblur = () => {
    if (box.value === box.sent) return;
    box.sent = box.value;
    onTyped(box.value.trim(), refuse);
  };
  box.onkeydown = ({ key }) => {
    if (key === "Enter") box.onblur();
  };
  return control;
}

function addLabelled(parent, textContent) {
  const control = add(parent, "div", { className: "control" });
  const label = add(control, "label", { textContent });
  const warning = add(control, "p", { className: "warning", role: "alert" });
  return { control, label, refuse: (message) => (warning.textContent = message) };
}

/** A line in a list, with a button that removes what it stands for. */
export function addItem(parent, text, onRemove) {
  const item = add(parent, "div", { className: "item" });
  add(item, "span", { textContent: text });
  addButton(item, "×", onRemove, { ariaLabel: `Remove ${text}` });
  return item;
}

/** Build a part of the page afresh, without disturbing what the user is typing in it. */
export function rebuild(parent, build) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  if (focused) focused.onblur = null;
  parent.replaceChildren();
  build(parent);
  const same = [...parent.querySelectorAll("[aria-label]")].find((each) => each.ariaLabel === focused?.ariaLabel);
  same?.focus();
  if (same && focused.matches("input") && focused.value !== focused.sent) same.value = focused.value;
}

export const formatNumber = (value, digits = 3) => String(Number(value.toPrecision(digits)));

export const roundTo = (value, decimals) => Number(value.toFixed(decimals));
