// A picture that repeats without a seam.

import { openEdit } from "../state/history.js";
import { section, settingChoice } from "../views/controls.js";
import { chosenSize, sizeControls } from "./sizing.js";

/** The finished tile, and its copies on each side: across and down. */
function repeated() {
  const { result, settings } = openEdit() ?? {};
  return result && [result, ...["x", "y"].map((axis) => Number([axis, "both"].includes(settings.tile)))];
}

export const tile = {
  id: "tile",
  label: "Tile",
  shortcut: "i",
  title: "Seamless tile",
  about: "A picture whose edges meet. It is shown repeated, and downloads as one tile.",
  action: "Make a tile",
  slow: true,
  defaults: { tile: "both" },

  order: ({ settings }) => ({
    operation: "generate",
    settings: { seed: settings.seed, tile: settings.tile, size: chosenSize(settings, "tile") },
  }),

  panel: () => [
    section(
      "Repeats",
      settingChoice("Repeats", "tile", [
        ["both", "Both ways"],
        ["x", "Across"],
        ["y", "Down"],
      ]),
    ),
    sizeControls(),
  ],

  hint: () => (repeated() ? "The marked tile is what downloads." : "Textures tile best: grass, gravel, fabric."),

  extent() {
    if (!repeated()) return null;
    const [{ width, height }, across, down] = repeated();
    return { x: -across * width, y: -down * height, width: (2 * across + 1) * width, height: (2 * down + 1) * height };
  },

  draw(view) {
    if (!repeated()) return;
    const [picture, across, down] = repeated();
    const { width, height } = picture;
    // Added together, the part-covered screen pixels where two copies meet leave no false seam.
    view.with({ globalCompositeOperation: "lighter" }, () => {
      for (let row = -down; row <= down; row++) {
        for (let column = -across; column <= across; column++) {
          if (row || column) view.picture(picture, { x: column * width, y: row * height, width, height });
        }
      }
    });
    // Corners only: a whole outline would hide the seams.
    const arm = 10 * view.pixel;
    for (const x of [0, width]) {
      for (const y of [0, height]) view.stroke(new Path2D(`M${x} ${y + (y ? -arm : arm)}V${y}h${x ? -arm : arm}`));
    }
  },
};
