// Blending a pasted object in. It is in a composite that the user drops, or else in the photo itself.

import { wet } from "../canvas/brush.js";
import { rectOf } from "../canvas/images.js";
import { maskOf } from "../canvas/masks.js";
import { upload } from "../state/api.js";
import { currentJob, render } from "../state/jobs.js";
import { draft, edit, options, photo } from "../state/store.js";
import { warmSegmenter } from "../state/warming.js";
import { section, strength, well } from "../views/controls.js";
import { drawAsking, drawSelection, isSelected, selecting } from "./selecting.js";

const composite = () => draft().composite ?? photo();

export const harmonize = {
  id: "harmonize",
  label: "Harmonize",
  shortcut: "h",
  title: "Harmonize",
  about: "Give a pasted object the photo's palette and grain.",

  receive: (picture) => edit({ composite: picture, selection: null }, "harmonize"),

  panel: () => [
    section(
      null,
      well("Choose a composite (optional)", draft().composite, (file) => upload(file).then(harmonize.receive)),
    ),
    section("The pasted object", selecting.controls()),
    section(null, strength("Blend in")),
  ],

  hint: () =>
    isSelected() ? "Render to blend it in." : "Click the pasted object, or drop a composite made from this photo.",
  ready: () => isSelected(),
  run: () =>
    render("harmonize", { strength: options.strength }, { composite: composite(), mask: maskOf(draft().selection) }),
  warm: () => warmSegmenter(composite()),
  extent: () => rectOf(composite()),
  cursor: selecting.cursor,
  press: (...pressed) => selecting.press(composite(), ...pressed),

  draw(view) {
    const result = !wet && currentJob()?.result;
    if (result && view.picture(result)) return drawAsking(view);
    view.picture(composite());
    drawSelection(view, composite());
  },
};
