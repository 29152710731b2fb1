// Choosing an object by click, box, brush and file, for every tool that needs one.
//
// A selection is { of: picture, mask, strokes: corrections, depth: how often it was narrowed to a part }.

import { brush, wet } from "../canvas/brush.js";
import { shapeOf } from "../canvas/masks.js";
import { ACCENT } from "../canvas/view.js";
import { saveAs, upload } from "../state/api.js";
import { draft, openEdit } from "../state/history.js";
import { options } from "../state/options.js";
import { brushControls, button, chooseFile, note, optionChoice, problemAt, row } from "../views/controls.js";
import { changedMask, inTurn, questions, segment, thingsIn } from "./asking.js";
import { mustWait, settings, update } from "./editing.js";

const DEEPEST = 2;
const GROWTH = 1 / 400; // of the picture's longer side, a click
export const CLICK_HELP = "Click again for a part. Shift-click adds, Alt-click takes away, and dragging draws a box.";

let box = null;

export const isSelected = (selection = draft().selection) => Boolean(shapeOf(selection)?.bounds);
export const withStroke = (selection, stroke) => ({ ...selection, strokes: [...selection.strokes, stroke] });
export const nothingOf = (picture) => ({ of: picture, mask: null, strokes: [] });
export const isInside = (picture, [x, y]) => x >= 0 && y >= 0 && x < picture.width && y < picture.height;

/** The selection in one tool's draft. */
export class Selecting {
  /**
   * `picture()` is where another object is chosen. `keep(selection, another)` takes each change: by default, another
   * object starts another edit, and a correction adjusts the open one.
   */
  constructor(tool, picture, keep = null) {
    Object.assign(this, { tool, picture });
    this.keep = keep ?? ((selection, another) => update({ selection }, { tool, fresh: another && this.isApplied() }));
  }

  get selection() {
    return draft(this.tool).selection;
  }

  isApplied() {
    return Boolean(openEdit(this.tool));
  }

  /** Keeps what `answer(work)` gives, unless the user has changed the draft meanwhile. */
  ask(answer, another, point = null) {
    if (mustWait({ tool: this.tool, fresh: another })) return;
    inTurn(async (work) => {
      const before = draft(this.tool);
      const selection = await answer(work);
      const { width, height } = this.picture();
      const fits = !another || (selection?.of.width === width && selection.of.height === height);
      if (selection && fits && draft(this.tool) === before) this.keep(selection, another);
    }, point);
  }

  /** `prompt` is a point, a box, or empty for the main subject. */
  choose(prompt) {
    this.ask((work) => segment(work, this.tool, this.picture(), prompt), true, prompt.point);
  }

  /** Adds or subtracts the thing at a point, or narrows the selection to the part there. */
  refine(action, point) {
    const answer = async (work) => {
      const from = this.selection;
      if (!from) return null;
      const depth = action === "narrow" ? ((from.depth ?? 0) + 1) % (DEEPEST + 1) : 0;
      const prompt = { point, action: action === "narrow" && !depth ? "new" : action };
      const selection = await segment(work, this.tool, from.of, prompt, from);
      return selection && { ...selection, depth };
    };
    this.ask(answer, false, point);
  }

  click(point, event) {
    if (!isInside(this.picture(), point)) return;
    const isThere = this.selection || questions.length;
    if (isThere && (event.shiftKey || event.altKey)) this.refine(event.altKey ? "subtract" : "add", point);
    else if (!this.isApplied() && shapeOf(this.selection)?.contains(point)) this.refine("narrow", point);
    else this.choose({ point });
  }

  pick(start, event) {
    return {
      move: (point) =>
        (box = [Math.min, Math.max].flatMap((end) => [end(start[0], point[0]), end(start[1], point[1])])),
      release: () => (box ? this.choose({ box }) : this.click(start, event)),
      end: () => (box = null),
    };
  }

  correct(start, event, view) {
    const keep = (stroke) =>
      this.keep(withStroke(this.selection ?? nothingOf(this.picture()), stroke), !this.selection);
    return brush(start, view, keep, { size: settings().brush, erase: options.erase !== event.altKey });
  }

  press(start, event, view) {
    return options.mode === "brush" ? this.correct(start, event, view) : this.pick(start, event);
  }

  cursor() {
    return options.mode === "brush" ? settings().brush : "crosshair";
  }

  controls() {
    return [
      optionChoice("Select by", "mode", [
        ["point", "Click"],
        ["brush", "Brush"],
      ]),
      options.mode === "brush" ? brushControls() : note(CLICK_HELP),
      this.maskControls(),
    ];
  }

  maskControls() {
    const change = (how) => this.ask(() => this.selection && changedMask(this.selection, how), false);
    const grow = (sign) => {
      const { width, height } = this.selection.of;
      change({ grow: sign * Math.max(2, Math.round(GROWTH * Math.max(width, height))) });
    };
    const load = (file) =>
      this.ask(
        async () => changedMask({ ...nothingOf(this.picture()), mask: await upload(file) }, { from_file: true }),
        true,
      );
    const save = async () => saveAs((await changedMask(this.selection, {})).mask, "PNG", "mask.png");
    const disabled = !this.selection;
    return [
      row(
        button("Grow", () => grow(1), { disabled }),
        button("Shrink", () => grow(-1), { disabled }),
        button("Invert", () => change({ invert: true }), { disabled }),
      ),
      row(
        button("Load mask", () => chooseFile(load)),
        button("Save mask", save, { disabled }),
      ),
      problemAt("mask"),
    ];
  }
}

export function drawQuestions(view) {
  if (box) view.box({ x: box[0], y: box[1], width: box[2] - box[0], height: box[3] - box[1] }, "#fff", [5, 4]);
  for (const { point } of questions) if (point) view.handle(point, 10, 10, 5);
}

const pathOf = (outline) => new Path2D(outline.map((ring) => `M${ring.join(" ")}z`).join(""));

/** Lights up the found thing that a click at `point` would select. Within the selection, it would select a part. */
export function drawThingAt(view, picture, point) {
  const { selection } = draft();
  if (selection && selection.of.id === picture?.id && shapeOf(selection)?.contains(point)) return;
  const path = thingsIn(picture)
    .map(pathOf)
    .find((each) => view.holds(each, point));
  if (!path) return;
  view.with({ fillStyle: "#ffffff38" }, (context) => context.fill(path, "evenodd"));
  view.stroke(path);
}

/** Tinted, with the stroke under the pointer. */
export function drawSelection(view, picture, selection) {
  view.tint(picture, ACCENT, (context) => shapeOf(selection)?.paint(context), wet ? [wet] : []);
  if (!wet) shapeOf(selection)?.outline(view);
  drawQuestions(view);
}
