// The photo's subject in a described scene: predict an edge map, correct it, render it.

import { brush, paintStrokes, wet } from "../canvas/brush.js";
import { loaded, rectOf, surface } from "../canvas/images.js";
import { studio, uploadCanvas } from "../state/api.js";
import { currentJob, isActive, jobs, render, submit } from "../state/jobs.js";
import { draft, edit, options, photo } from "../state/store.js";
import { brushControls, button, note, section, typed, words } from "../views/controls.js";
import { h } from "../views/dom.js";

const map = () => jobs.get(draft().edges)?.result;
const strokes = () => draft().strokes ?? [];
const result = () => !wet && currentJob()?.result;

/** The eraser is a black pen: a map has no transparency. */
const inked = (list) => list.map((stroke) => ({ ...stroke, erase: false, colour: stroke.erase ? "#000" : "#fff" }));

async function editedMap(edges, painted) {
  if (!painted.length) return edges;
  const context = surface(edges, Infinity);
  context.drawImage(await loaded(edges, "full"), 0, 0);
  paintStrokes(context, inked(painted));
  return uploadCanvas(context.canvas, "edges.png");
}

const predict = () =>
  edit({ edges: submit("subject", { prompt: typed("prompt"), seed: options.seed, edges_only: true }), strokes: [] });

const whatIsNeeded = () =>
  section(
    "What it needs",
    note("A FLUX backbone and a GPU: about 11 GiB of its memory for FLUX.2 klein. In a clone of keepform, run:"),
    h("pre", {}, 'pip install ".[subject]"'),
    note("Then start the studio again with:"),
    h("pre", {}, "keepform studio --backbone black-forest-labs/FLUX.2-klein-4B"),
    note("The first render downloads the model. Add --adapters DIR if you have trained them."),
  );

const steps = () => [
  section(
    "1. Describe the scene",
    words("Prompt", "prompt", "this cup on a mossy rock"),
    button("Predict the edge map", predict, { disabled: !typed("prompt") || isActive(jobs.get(draft().edges)) }),
    !studio.adapters && note("Without --adapters, the map is traced from a first rendering."),
  ),
  section(
    "2. Correct the map",
    map()
      ? [brushControls("Draw", "pen"), currentJob()?.result && button("Back to the map", () => edit({}))]
      : note("Move a line or mend a letter before it is rendered."),
  ),
];

export const subject = {
  id: "subject",
  label: "Subject",
  shortcut: "u",
  title: "Subject in a new scene",
  about: "Render this photo's object in a scene that you describe.",
  defaults: { prompt: "", pen: 4 },
  brushOption: "pen",

  panel: () => (studio.backbone ? steps() : whatIsNeeded()),
  hint: () =>
    !studio.backbone
      ? "This view needs a backbone. The panel says how to add one."
      : map()
        ? "Draw or erase lines, then render."
        : "Describe a scene, then predict its edge map.",
  ready: () => studio.backbone && Boolean(map() && typed("prompt")),
  run: () => render("subject", { prompt: typed("prompt") }, { edges: editedMap(map(), strokes()) }, { replace: false }),
  extent: () => rectOf(map() ?? photo()),
  cursor: () => (map() && !result() ? options.pen : "default"),

  press(start, event, view) {
    const keep = (stroke) => edit({ strokes: [...strokes(), stroke] });
    return map() && !result() && brush(start, view, keep, { size: options.pen, erase: options.erase !== event.altKey });
  },

  draw(view) {
    if (result() && view.picture(result())) return;
    view.picture(map() ?? photo());
    if (!map()) return;
    view.with({}, (context) => {
      context.clip(new Path2D(`M0 0h${map().width}v${map().height}H0z`));
      paintStrokes(context, inked(wet ? [...strokes(), wet] : strokes()));
    });
    view.box(rectOf(map()), "#34343a");
  },
};
