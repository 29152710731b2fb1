// Choosing an object by click, box and brush, for every tool that needs one. It lives in the draft's `selection`.

import { brush, wet } from "../canvas/brush.js";
import { loaded } from "../canvas/images.js";
import { shapeOf } from "../canvas/masks.js";
import { ACCENT } from "../canvas/view.js";
import { inProject, request } from "../state/api.js";
import { dismiss } from "../state/notices.js";
import { changed, draft, edit, options, photo } from "../state/store.js";
import { brushControls, note, optionChoice } from "../views/controls.js";

/** The prompt that the segmenter is working on. */
export let asking = null;
let box = null;
let blank = null;

export const isSelected = (selection = draft().selection) => Boolean(shapeOf(selection)?.bounds);
export const withStroke = (selection, stroke) => ({ ...selection, strokes: [...selection.strokes, stroke] });
const nothingOf = (picture) =>
  (blank = blank?.of.id === picture.id ? blank : { of: picture, prompt: {}, mask: null, strokes: [] });

/** Asks the segmenter, and keeps its answer with `changes` unless the user has moved on. */
export async function select(picture, prompt, { strokes = [], changes = {} } = {}) {
  const [tool, on] = [options.tool, photo()];
  asking = prompt;
  changed();
  dismiss((notice) => notice.error);
  try {
    const mask = await request("POST", inProject(`/pictures/${picture.id}/selection`), prompt);
    await loaded(mask);
    if (asking === prompt && photo().id === on.id)
      edit({ selection: { of: picture, prompt, mask, strokes }, ...changes }, tool);
  } finally {
    if (asking === prompt) asking = null;
    changed();
  }
}

/** A click selects, and a drag selects within a box. `choose(prompt)` starts a new selection. */
export function pick(picture, start, event, choose = (prompt) => select(picture, prompt)) {
  const { selection } = draft();
  const prompt = asking ?? selection?.prompt;
  const inside = start[0] >= 0 && start[1] >= 0 && start[0] < picture.width && start[1] < picture.height;
  return {
    move: (point) => (box = [Math.min, Math.max].flatMap((end) => [end(start[0], point[0]), end(start[1], point[1])])),
    release() {
      if (box) return choose({ box });
      if (!inside) return;
      if (!prompt || !(event.shiftKey || event.altKey)) return choose({ points: [start] });
      const kind = event.altKey ? "exclude" : "points";
      select(picture, { ...prompt, [kind]: [...(prompt[kind] ?? []), start] }, { strokes: selection?.strokes });
    },
    end: () => (box = null),
  };
}

export function correct(picture, start, event, view) {
  const keep = (stroke) =>
    edit({ selection: withStroke(draft().selection ?? nothingOf(picture), stroke), outline: null, removed: false });
  return brush(start, view, keep, { erase: options.erase !== event.altKey });
}

export function drawAsking(view) {
  if (box) view.box({ x: box[0], y: box[1], width: box[2] - box[0], height: box[3] - box[1] }, "#fff", [5, 4]);
  for (const point of asking?.points ?? []) view.handle(point, 10, 10, 5);
}

export function drawSelection(view, picture, selection = draft().selection) {
  const shape = shapeOf(selection ?? nothingOf(picture));
  shape?.fill(view, ACCENT, 0.45, wet);
  if (!wet) shape?.outline(view);
  drawAsking(view);
}

export const CLICK_HELP = "Shift-click adds a part, Alt-click takes one away, and dragging draws a box.";

/** For tools that select and no more. */
export const selecting = {
  press: (picture, start, event, view) =>
    options.mode === "brush" ? correct(picture, start, event, view) : pick(picture, start, event),
  cursor: () => (options.mode === "brush" ? options.brush : "crosshair"),
  controls: () => [
    optionChoice("Select by", "mode", [
      ["point", "Click"],
      ["brush", "Brush"],
    ]),
    options.mode === "brush" ? brushControls() : note(CLICK_HELP),
  ],
};
