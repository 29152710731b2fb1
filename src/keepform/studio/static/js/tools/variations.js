// New arrangements of the photo: a grid of them, or one that repeats without a seam.

import { dismiss } from "../state/notices.js";
import { isLive, jobs, render, submit } from "../state/jobs.js";
import { draft, edit, options, photo, setOptions } from "../state/store.js";
import { button, number, optionChoice, row, section, note } from "../views/controls.js";

const size = () => (options.canvas?.of === photo().id ? options.canvas.size : null);

function sizeControls() {
  const [width, height] = size() ?? [photo().width, photo().height];
  const set = (...sides) => setOptions({ canvas: { of: photo().id, size: sides.map(Math.round) } });
  return section(
    "Size",
    row(
      number("Width", width, (value) => set(value, height)),
      number("Height", height, (value) => set(width, value)),
    ),
    size()
      ? button("Use the photo's size", () => setOptions({ canvas: null }))
      : note("On another canvas, things keep their size."),
  );
}

export const vary = {
  id: "vary",
  label: "Vary",
  shortcut: "v",
  title: "Variations",
  about: "The same scene, arranged in other ways.",
  action: "Make variations",
  defaults: { count: 4, canvas: null },

  panel: () => [
    section(
      "How many",
      optionChoice(
        "How many",
        "count",
        [2, 4, 6, 9].map((n) => [n, String(n)]),
      ),
    ),
    sizeControls(),
  ],
  hint: () => (draft().grid ? "Click a variation to look closer." : "Make variations to see a grid of them."),

  run() {
    // Asking again means wanting others.
    if (
      draft()
        .grid?.map((id) => jobs.get(id))
        .some((job) => isLive(job) && job.settings.seed === options.seed)
    ) {
      setOptions({ seed: options.seed + 1 });
    }
    dismiss((notice) => notice.error);
    edit({
      grid: Array.from({ length: options.count }, (_, index) =>
        submit("generate", { seed: options.seed, index, size: size() }),
      ),
    });
  },
};

export const tile = {
  id: "tile",
  label: "Tile",
  shortcut: "i",
  title: "Seamless tile",
  about: "A picture whose edges meet. It is shown repeated, and downloads as one tile.",
  action: "Make a tile",
  defaults: { tile: "both" },
  handsOver: true,

  panel: () => [
    section(
      "Repeats",
      optionChoice("Repeats", "tile", [
        ["both", "Both ways"],
        ["x", "Across"],
        ["y", "Down"],
      ]),
    ),
    sizeControls(),
  ],
  hint: () => "Textures tile best: grass, gravel, fabric.",
  run: () => render("generate", { tile: options.tile, size: size() }, {}),
};
