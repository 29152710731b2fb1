// The size of a generated picture. It is forgotten when the photo's own size changes.

import { photo } from "../state/history.js";
import { button, note, number, problemAt, row, section } from "../views/controls.js";
import { remember, settings } from "./editing.js";

const sidesOf = ({ width, height }) => [width, height];

export const chosenSize = ({ size, sizeOf }, tool) => (sizeOf === String(sidesOf(photo(tool))) ? size : null);

export function sizeControls() {
  const sides = () => chosenSize(settings()) ?? sidesOf(photo());
  const set = (axis) => (value) =>
    remember({ size: sides().with(axis, Math.round(value)), sizeOf: String(sidesOf(photo())) });
  return section(
    "Size",
    row(number("Width", sides()[0], set(0)), number("Height", sides()[1], set(1))),
    problemAt("size"),
    chosenSize(settings())
      ? button("Use the photo's size", () => remember({ sizeOf: null }))
      : note("On another canvas, things keep their size."),
  );
}
