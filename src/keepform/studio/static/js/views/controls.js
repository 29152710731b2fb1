// The parts that panels are made of.

import { urlOf } from "../canvas/images.js";
import { options, setOptions } from "../state/store.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

export const section = (title, ...children) => h("section", { key: title }, title && h("h3", {}, title), children);
export const row = (...children) => h("div", { class: "row" }, children);
export const note = (text) => h("p", {}, text);

/** A "square" button shows its icon alone, and is still named by its label. */
export function button(label, onclick, { symbol, kind = "", disabled = false, pressed, keys } = {}) {
  const square = kind.includes("square");
  const title = keys ? `${label} (${keys})` : square ? label : null;
  const props = { class: `button ${kind}`, onclick, disabled, title, "aria-label": label, "aria-pressed": pressed };
  return h("button", props, symbol && icon(symbol), !square && h("span", { class: "label" }, label));
}

/** `choices` are [value, label] pairs. */
export const choice = (name, choices, current, pick) =>
  h(
    "div",
    { class: "choice", role: "group", "aria-label": name },
    choices.map(([value, label]) =>
      h("button", { "aria-pressed": value === current, onclick: () => pick(value) }, label),
    ),
  );

export const optionChoice = (name, key, choices) =>
  choice(name, choices, options[key], (value) => setOptions({ [key]: value }));

export function number(label, value, set, unit = "") {
  const onchange = ({ target }) =>
    Number.isFinite(target.valueAsNumber) ? set(target.valueAsNumber) : (target.value = value);
  return h(
    "label",
    { class: "number" },
    label,
    h("input", { type: "number", step: "any", "aria-label": label, value, onchange }),
    unit,
  );
}

export const slider = (label, key, min, max, step, text) =>
  h(
    "label",
    { class: "slider" },
    label,
    h("output", { "aria-hidden": true }, text),
    h("input", {
      type: "range",
      "aria-label": label,
      min,
      max,
      step,
      value: options[key],
      oninput: ({ target }) => setOptions({ [key]: target.valueAsNumber }),
    }),
  );

export const strength = (label) => slider(label, "strength", 0, 1, 0.05, `${Math.round(100 * options.strength)}%`);

export const brushControls = (adds = "Add", key = "brush") => [
  optionChoice("Brush", "erase", [
    [false, adds],
    [true, "Erase"],
  ]),
  slider("Brush size", key, 2, 160, 1, `${options[key]} px`),
];

export const check = (label, checked, set) =>
  h(
    "label",
    { class: "check" },
    h("input", { type: "checkbox", checked, onchange: ({ target }) => set(target.checked) }),
    label,
  );

export const words = (label, key, placeholder) =>
  h("textarea", {
    rows: 3,
    "aria-label": label,
    placeholder,
    value: options[key],
    oninput: ({ target }) => setOptions({ [key]: target.value }),
  });

export const typed = (key) => options[key].replace(/\s+/g, " ").trim();

export function chooseFile(take) {
  const input = Object.assign(document.createElement("input"), {
    type: "file",
    accept: "image/*,.heic,.heif,.tif,.tiff,.avif",
  });
  input.onchange = () => input.files[0] && take(input.files[0]);
  input.click();
}

/** A second picture: click to choose one, or drop it anywhere. */
export const well = (label, picture, take) =>
  h(
    "button",
    { class: "well", "aria-label": label, onclick: () => chooseFile(take) },
    picture ? h("img", { src: urlOf(picture, "small"), alt: "" }) : icon("picture"),
    h("span", {}, picture?.name ?? label),
  );
