// Controls for a model's parameters, from the server's description of each.

import { addBox, addMenu, addNote, formatNumber } from "./elements.js";

const PLAIN_NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const DECIMAL_COMMA = /^([-+]?\d+),(\d+)/;
const THOUSANDS = /^[-+]?[1-9]\d{0,2},\d{3}\b/; // 1,250 could mean either, and is refused.

/** What the server should read: a number, a text such as "50 kPa", or nothing for the default. */
export function typedValue(text) {
  const withPoint = THOUSANDS.test(text) ? text : text.replace(DECIMAL_COMMA, "$1.$2");
  return PLAIN_NUMBER.test(withPoint) ? Number(withPoint) : withPoint || undefined;
}

/** The control of the parameter `name`, if it acts in this plan. */
export function addParameter(parent, desk, name, text = name) {
  const parameter = desk.plan.sketch?.controls.find((each) => each.name === name);
  if (!parameter) return;
  const { unit, choices, value, meaning, assumed } = parameter;
  const set = (chosen, refuse) => desk.change({ [name]: chosen }, { refuse });
  const shown = typeof value === "number" ? formatNumber(value, 6) : (value ?? "");
  const control = choices.length
    ? addMenu(parent, text, value === null ? ["", ...choices] : choices, shown, (chosen, refuse) => set(chosen || undefined, refuse))
    : addBox(parent, unit ? `${text} (${unit})` : text, shown, (typed, refuse) => set(typedValue(typed), refuse));
  const isAssumed = assumed && !(name in desk.plan.parameters);
  addNote(control, isAssumed ? `${meaning}. Assumed.` : meaning);
  desk.shown.add(name);
  return control;
}
