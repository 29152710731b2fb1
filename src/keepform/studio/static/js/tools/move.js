// Moving, copying, deleting and reshaping an object. Its modes are "point", "brush" (the mask) and "reshape".

import { brush, wet } from "../canvas/brush.js";
import { applied, Arranging, Frame, isUnmoved, UNMOVED } from "../canvas/frame.js";
import { imageAt, imageOf, loaded } from "../canvas/images.js";
import { drawAround, maskOf, shapeOf } from "../canvas/masks.js";
import { inProject } from "../state/api.js";
import { cancel, currentJob, isActive, isLive, render } from "../state/jobs.js";
import { notify } from "../state/notices.js";
import { continueFrom, draft, edit, options, photo, setOptions } from "../state/store.js";
import { backgroundJob, warmMask, warmSegmenter } from "../state/warming.js";
import { brushControls, button, check, choice, note, number, row, section } from "../views/controls.js";
import { CLICK_HELP, correct, drawAsking, drawSelection, isSelected, pick, select, withStroke } from "./selecting.js";

const UNTOUCHED = { to: UNMOVED, copy: false, removed: false, outline: null };

const edits = () => ({ ...UNTOUCHED, ...draft() });
const arranging = new Arranging((to) => apply({ to, removed: false, outline: null }));

function frame() {
  const { selection, to, removed } = edits();
  const bounds = shapeOf(selection)?.bounds;
  return bounds && !removed && options.mode === "point" ? new Frame(bounds, arranging.to ?? to) : null;
}

function apply(changes = {}) {
  const { selection, to, copy, removed, outline } = { ...edits(), ...changes };
  const { shadow } = options;
  if (removed) render("remove", { shadow }, { mask: maskOf(selection) }, { changes });
  else if (outline) render("reshape", {}, { mask: maskOf(selection), outline: maskOf(outline) }, { changes });
  else if (!isUnmoved(to))
    render("move", { objects: [{ to: [to], stay: copy }], shadow }, { mask: maskOf(selection) }, { changes });
  else {
    cancel(draft().job);
    edit(changes);
  }
}

/** Whether the last edit is still rendering, so that nothing can build on it yet. */
function mustWait() {
  if (isActive(currentJob())) notify("This edit is still rendering. Wait for it, or cancel it.");
  return isActive(currentJob());
}

/** Another object is chosen in what is on the stage, so the last edit stays. */
function choose(prompt) {
  if (mustWait()) return;
  if (currentJob()?.result) continueFrom(currentJob().result);
  select(photo(), prompt, { changes: UNTOUCHED });
}

/** Makes the result the photo, with the object still selected where it now is. */
async function settle() {
  const { selection, outline, to, removed } = edits();
  const { result } = currentJob();
  if (removed) return continueFrom(result);
  const mask = await (outline ? maskOf(outline) : maskOf(selection, new Frame(shapeOf(selection).bounds, to).matrix));
  if (currentJob()?.result === result)
    continueFrom(result, { selection: { of: result, prompt: {}, mask, strokes: [] } });
}

async function setMode(mode) {
  const crossing = mode !== options.mode && [mode, options.mode].includes("reshape");
  if (crossing && mustWait()) return;
  if (crossing && currentJob()?.result) await settle();
  setOptions({ mode, viewing: null, comparing: false });
}

/** The copy starts beside the object, on the side with more room. */
async function duplicate() {
  if (mustWait()) return;
  if (currentJob()?.result) await settle();
  const { selection } = edits();
  if (selection.mask) await loaded(selection.mask);
  const { x, width } = shapeOf(selection).bounds;
  const room = [x, photo().width - x - width];
  const shift = Math.max(0.3 * width, Math.min(1.1 * width, Math.max(...room)));
  apply({ ...UNTOUCHED, copy: true, to: { ...UNMOVED, by: [Math.round(room[0] > room[1] ? -shift : shift), 0] } });
}

const previewOf = (job) => job?.previewed && imageAt(inProject(`/jobs/${job.id}/preview`));

function drawUnfinished(view, job) {
  const { selection, outline, copy, removed } = edits();
  const [shape, image, box] = [shapeOf(selection), imageOf(photo()), frame()];
  view.picture(photo());
  if (!shape || !image) return;
  const left = removed || (box && !copy && !isUnmoved(box.to));
  const preview = previewOf(job) || (left && previewOf(backgroundJob(selection)));
  if (preview) drawAround(view, preview, [shape, shapeOf(outline)].filter(Boolean));
  else if (left) shape.fill(view, "#111113", 0.65);
  if (!box) return;
  view.with({}, (context) => {
    context.clip(new Path2D(`M0 0h${photo().width}v${photo().height}H0z`));
    box.carry(view, () => shape.fill(view, image));
  });
  if (isUnmoved(box.to)) shape.outline(view);
}

function placementControls() {
  const { to } = edits();
  const { by, scale, rotate, flip } = arranging.to ?? to;
  const set = (changes) => arranging.keep({ ...to, ...changes });
  return [
    section(
      "Position",
      row(
        number("Right", by[0], (x) => set({ by: [x, by[1]] }), "px"),
        number("Down", by[1], (y) => set({ by: [by[0], y] }), "px"),
      ),
      row(
        number("Scale", Math.round(100 * scale), (percent) => set(frame()?.scaled(percent / 100 / scale)), "%"),
        number("Turn", rotate, (rotate) => set({ rotate }), "°"),
      ),
      row(
        button("Copy", duplicate, { symbol: "copy" }),
        button("Flip", () => set({ flip: !flip }), { symbol: "flip", pressed: flip }),
        button("Delete", move.remove, { symbol: "trash", keys: "Del" }),
      ),
      check("Take its shadow along", options.shadow, (shadow) => {
        setOptions({ shadow });
        if (move.ready()) apply();
      }),
    ),
  ];
}

export const move = {
  id: "move",
  label: "Move",
  shortcut: "m",
  title: "Move an object",
  about: "Click it, then drag it. The place it leaves is filled from the photo.",

  panel: () => [
    section(
      null,
      choice(
        "Mode",
        [
          ["point", "Arrange"],
          ["brush", "Fix mask"],
          ["reshape", "Reshape"],
        ],
        options.mode,
        setMode,
      ),
      options.mode === "point" ? note(CLICK_HELP) : brushControls(),
      !isSelected() && button("Select the main subject", () => choose({})),
    ),
    frame() && placementControls(),
  ],

  hint() {
    if (options.mode === "brush") return "Brush over what the selection missed. Hold Alt to erase.";
    if (!isSelected()) return "Click an object to select it.";
    if (options.mode === "reshape") return "Brush a new outline, and the object grows or shrinks to fit it.";
    return "Drag to move. Corners scale, and the top handle turns.";
  },

  ready: () => isSelected() && (edits().removed || Boolean(edits().outline) || !isUnmoved(edits().to)),
  // After Copy the frame is on the copy, so that is what goes.
  remove: () => frame() && !options.viewing && apply({ ...UNTOUCHED, removed: !edits().copy }),

  run() {
    if (options.mode === "brush") setOptions({ mode: "point" });
    apply();
  },

  escape() {
    if (currentJob()?.result) continueFrom(currentJob().result);
    else if (draft().selection) edit({ selection: null, ...UNTOUCHED });
  },

  warm() {
    warmSegmenter(photo());
    warmMask(isSelected() && options.mode !== "brush" ? draft().selection : null, maskOf);
  },

  draw(view) {
    const job = !arranging.to && isLive(currentJob()) ? currentJob() : null;
    if (options.mode === "brush") {
      view.picture(photo());
      return drawSelection(view, photo());
    }
    if (!(job?.result && view.picture(job.result))) drawUnfinished(view, job);
    if (options.mode === "reshape") {
      const outline = draft().outline ?? draft().selection;
      if (wet) drawSelection(view, photo(), outline);
      else shapeOf(outline)?.outline(view);
    }
    frame()?.draw(view);
    drawAsking(view);
  },

  cursor(point, view) {
    if (options.mode === "brush" || (options.mode === "reshape" && isSelected())) return options.brush;
    return frame()?.cursor(point, view) ?? "crosshair";
  },

  press(start, event, view) {
    const { selection, outline } = edits();
    if (options.mode === "brush") return correct(photo(), start, event, view);
    if (options.mode === "reshape" && isSelected()) {
      const keep = (stroke) => apply({ ...UNTOUCHED, outline: withStroke(outline ?? selection, stroke) });
      return brush(start, view, keep, { erase: options.erase !== event.altKey });
    }
    const box = frame();
    const part = box?.partAt(start, view);
    if (!part) return pick(photo(), start, event, choose);
    // A click within the box but off the object, or with a modifier, is still a click.
    const origin = applied(box.matrix.inverse(), start);
    const onObject = part !== "by" || shapeOf(selection).contains(origin);
    const picking = pick(photo(), onObject ? origin : start, event, choose);
    return arranging.drag(box, part, start, () => (event.shiftKey || event.altKey || !onObject) && picking.release());
  },

  key: (event) => arranging.key(frame(), event),
};
