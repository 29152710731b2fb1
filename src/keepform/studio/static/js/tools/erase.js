// Brush over a thing or click it, and it goes. Each stroke and each click is an edit of its own.

import { brush, wet } from "../canvas/brush.js";
import { shapeOf } from "../canvas/masks.js";
import { ACCENT } from "../canvas/view.js";
import { draft, edits, picture } from "../state/history.js";
import { brushSize, note, section, settingCheck, settingChoice } from "../views/controls.js";
import { drawingOf, inTurn, lookAt, segment } from "./asking.js";
import { apply, settings } from "./editing.js";
import { drawQuestions, isInside, nothingOf, Selecting } from "./selecting.js";

const keep = (selection, another) => apply({ selection, exact: true }, { tool: "erase", fresh: another });
const selecting = new Selecting("erase", picture, keep);
const layout = () => edits().findLast((edit) => !edit.local)?.draft;

/** Unlike a selection, a click is not dropped when more is erased meanwhile. */
function eraseAt(point) {
  const [on, before] = [picture(), layout()];
  if (!isInside(on, point)) return;
  inTurn(async (work) => {
    const selection = await segment(work, "erase", on, { point });
    if (selection && layout() === before) apply({ selection }, { tool: "erase", fresh: true });
  }, point);
}

/** `exact` keeps to the mask, where the segmenter's is completed with the thin parts that it missed. */
export const removal = (selection, { seed, shadow }, exact = false) => ({
  name: "Erase",
  operation: "remove",
  settings: { seed, shadow, complete: !exact },
  inputs: { mask: drawingOf(selection) },
  local: true,
});

export function drawErasing(view, selection) {
  if (selection.mask) view.tint(selection.of, ACCENT, (context) => shapeOf(selection)?.paint(context));
  else view.tint(selection.of, ACCENT, () => {}, selection.strokes);
}

export const erase = {
  id: "erase",
  label: "Erase",
  shortcut: "x",
  title: "Erase",
  about: "Brush over a thing or click it, and it goes.",
  defaults: { shadow: true },
  preferences: { click: "thing" },

  order: ({ selection, settings, exact }) => selection && removal(selection, settings, exact),

  panel: () => [
    section(null, brushSize(), settingCheck("Erase its shadow too", "shadow")),
    section(
      "A click erases",
      settingChoice("A click erases", "click", [
        ["thing", "The whole thing"],
        ["spot", "A spot"],
      ]),
    ),
    section(
      "Mask",
      note(draft().selection ? "Grow the last mask if it left a rim." : "Or erase what a mask file selects."),
      selecting.maskControls(),
    ),
  ],

  hint: () => (settings().click === "thing" ? "Brush over a thing, or click it." : "Click or brush over a blemish."),
  // Someone who is brushing should have the processor for that.
  warm: () => lookAt(settings().click === "thing" && !draft().exact ? picture() : null),
  cursor: () => settings().brush,
  shows: () => wet && { unsaved: "A stroke is being drawn." },
  preview: (view, { draft: { selection } }) => drawErasing(view, selection),

  draw(view) {
    if (wet) view.tint(picture(), ACCENT, () => {}, [wet]);
    drawQuestions(view);
  },

  press(start, event, view) {
    const on = picture();
    const release = (stroke) => {
      if (stroke.points.length === 1 && settings().click === "thing") eraseAt(start);
      else if (stroke.points.some((point) => isInside(on, point))) keep({ ...nothingOf(on), strokes: [stroke] }, true);
    };
    return brush(start, view, release, { size: settings().brush });
  },
};
