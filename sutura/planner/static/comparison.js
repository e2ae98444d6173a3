// The table of plans: a column for each, and a row for each figure.

import { add, addButton, addNote, formatNumber } from "./elements.js";

export function showPlans(table, plans, current, select, remove) {
  table.replaceChildren();
  const numbersOf = (plan) => (plan.isSolved ? plan.result.numbers : []);
  const addCell = (row, tag, plan) => add(row, tag, { className: plan === current ? "current" : "" });

  const head = add(table, "tr");
  add(head, "td");
  for (const plan of plans) {
    const cell = addCell(head, "td", plan);
    addButton(cell, plan.name, () => select(plan), { ariaPressed: String(plan === current) });
    if (plans.length > 1) addButton(cell, "×", () => remove(plan), { ariaLabel: `Close ${plan.name}` });
    if (plan.isSolved && plan.thumbnail) add(cell, "img", { src: plan.thumbnail, alt: "" });
    else addNote(cell, plan.isSolved ? "" : "Not solved");
  }

  const rows = new Map([current, ...plans].flatMap(numbersOf).map((number) => [number.name, number]));
  for (const { name, label, meaning } of rows.values()) {
    const row = add(table, "tr");
    row.dataset.output = name;
    addNote(add(row, "th", { scope: "row", textContent: label }), meaning);
    for (const plan of plans) {
      const number = numbersOf(plan).find((each) => each.name === name);
      addCell(row, "td", plan).textContent = number ? describe(number) : "–";
    }
  }

  const frame = table.parentElement;
  frame.scrollLeft += head.querySelector(".current").getBoundingClientRect().right - frame.getBoundingClientRect().right;
}

function describe({ value, unit, isEvent }) {
  if (isEvent) return value ? "yes" : "no";
  if (!unit) return `${Math.floor(1000 * value + 1e-9) / 10}%`; // A share is never rounded up to all.
  return unit === "mm" ? `${value.toFixed(1)} mm` : `${formatNumber(value)} ${unit}`;
}
