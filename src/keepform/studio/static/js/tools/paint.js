// Painting rough colour on a clear layer, which `keepform paint` lays over the picture.

import { brush, paintStrokes, wet } from "../canvas/brush.js";
import { defaultsOf } from "../state/api.js";
import { draft, openEdit, picture, SO_FAR } from "../state/history.js";
import { options, setOptions } from "../state/options.js";
import { brushControls, button, row, section, strength } from "../views/controls.js";
import { h } from "../views/dom.js";
import { prepare, remember, settings } from "./editing.js";
import { colourAt, paletteOf } from "./palette.js";

/** The strokes that are not yet real. After a render, the next stroke starts another sketch. */
const sketch = () => (!openEdit() && draft().strokes) || [];
const colour = () => settings().colour ?? paletteOf(picture())[0] ?? "#808080";

function setColour(colour) {
  if (colour) remember({ colour });
  setOptions({ erase: false });
}

const drawStrokes = (view, strokes) =>
  strokes.length > 0 && view.within(picture(), () => view.layer((context) => paintStrokes(context, strokes)));

const swatch = (value) =>
  h("button", {
    style: `background: ${value}`,
    "aria-label": `Colour ${value}`,
    "aria-pressed": value === colour(),
    onclick: () => setColour(value),
  });

export const paint = {
  id: "paint",
  label: "Paint",
  shortcut: "p",
  title: "Paint",
  about: "Paint across the skyline: the land's colour raises a hill, and the sky's cuts a valley.",
  action: "Make it real",
  defaults: defaultsOf("paint", "strength"),
  preferences: { colour: null },

  order: ({ strokes, settings: { seed, strength } }) =>
    strokes?.length > 0 && {
      operation: "paint",
      settings: { seed, strength },
      inputs: { sketch: { kind: "sketch", on: SO_FAR, strokes } },
      local: true,
    },

  panel: () => [
    section(
      "Colour",
      h("div", { class: "swatches" }, paletteOf(picture()).map(swatch)),
      row(
        h("input", {
          type: "color",
          "aria-label": "Colour",
          value: colour(),
          oninput: ({ target }) => setColour(target.value),
        }),
        button("Pick", () => setOptions({ mode: options.mode === "pick" ? "point" : "pick" }), {
          symbol: "dropper",
          keys: "Alt-click",
          pressed: options.mode === "pick",
        }),
      ),
    ),
    section(
      null,
      brushControls("Paint"),
      strength("Follow the sketch"),
      button("Clear the sketch", () => prepare({}, { fresh: true }), { disabled: !sketch().length }),
    ),
  ],

  hint: () =>
    options.mode === "pick"
      ? "Click the photo to take its colour."
      : "Paint across the skyline. Alt-click takes a colour from the photo.",
  cursor: () => (options.mode === "pick" ? "crosshair" : settings().brush),
  shows: () => (wet || sketch().length > 0) && { unsaved: "Make the sketch real first, or clear it." },
  preview: (view, edit) => drawStrokes(view, edit.draft.strokes),
  draw: (view) => drawStrokes(view, wet ? [...sketch(), wet] : sketch()),

  press(start, event, view) {
    if (options.mode !== "pick" && !event.altKey) {
      const keep = (stroke) => prepare({ strokes: [...sketch(), stroke] }, { fresh: true });
      return brush(start, view, keep, { size: settings().brush, erase: options.erase, colour: colour() });
    }
    const move = (point) => setColour(colourAt(picture(), point));
    move(start);
    return { move, release: () => setOptions({ mode: "point" }) };
  },
};
