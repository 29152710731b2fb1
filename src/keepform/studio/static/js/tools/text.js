// Steering the picture with words, everywhere or in a region.

import { wet } from "../canvas/brush.js";
import { maskOf } from "../canvas/masks.js";
import { currentJob, render } from "../state/jobs.js";
import { draft, options, photo } from "../state/store.js";
import { warmSegmenter } from "../state/warming.js";
import { optionChoice, section, strength, typed, words } from "../views/controls.js";
import { drawAsking, drawSelection, isSelected, selecting } from "./selecting.js";

const inRegion = () => options.area === "region";

export const text = {
  id: "text",
  label: "Text",
  shortcut: "t",
  title: "Guide by text",
  about: "Steer the picture with a few words. Without a GPU this takes minutes.",
  defaults: { text: "", area: "all" },

  panel: () => [
    section(null, words("Words", "text", "a field of snow"), strength("Strength")),
    section(
      "Where",
      optionChoice("Where", "area", [
        ["all", "Everywhere"],
        ["auto", "Auto"],
        ["region", "Region"],
      ]),
      inRegion() && selecting.controls(),
    ),
  ],

  hint: () =>
    inRegion() && !isSelected()
      ? "Click or brush the region that should change."
      : "Describe what you want to see, then render.",
  ready: () => Boolean(typed("text")) && (!inRegion() || isSelected()),

  run() {
    const settings = {
      text: typed("text"),
      strength: options.strength,
      text_area: options.area === "auto" ? "auto" : "all",
    };
    // Minutes of work are not thrown away for a second try: that one queues.
    render("generate", settings, inRegion() ? { region: maskOf(draft().selection) } : {}, { replace: false });
  },

  warm: () => inRegion() && warmSegmenter(photo()),
  cursor: () => (inRegion() ? selecting.cursor() : "default"),
  press: (...pressed) => inRegion() && selecting.press(photo(), ...pressed),

  draw(view) {
    const result = !wet && currentJob()?.result;
    if (result && view.picture(result, this.extent())) return drawAsking(view);
    view.picture(photo());
    if (inRegion()) drawSelection(view, photo());
  },
};
