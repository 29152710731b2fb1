// Painting rough colour on a clear layer, which `keepform paint` lays over the photo.

import { brush, paintStrokes, wet } from "../canvas/brush.js";
import { imageOf, loaded, surface } from "../canvas/images.js";
import { uploadCanvas } from "../state/api.js";
import { currentJob, render } from "../state/jobs.js";
import { draft, edit, options, photo, setOptions } from "../state/store.js";
import { brushControls, button, row, section, strength } from "../views/controls.js";
import { h } from "../views/dom.js";

const SWATCHES = 12;

let sampled = null;
const strokes = () => draft().strokes ?? [];
const hex = (colour) => `#${[...colour].map((value) => value.toString(16).padStart(2, "0")).join("")}`;
const colour = () => options.colour ?? samples()?.palette[0] ?? "#808080";

/** A small copy of the photo, whose pixels are the average colours that a brush should have. */
function samples() {
  const image = imageOf(photo());
  if (!image) return null;
  if (sampled?.id !== photo().id) {
    const context = Object.assign(surface(photo(), 128), { imageSmoothingQuality: "high" });
    context.drawImage(image, 0, 0, photo().width, photo().height);
    const pixels = context.getImageData(0, 0, context.canvas.width, context.canvas.height);
    sampled = { id: photo().id, pixels, palette: paletteOf(pixels.data) };
  }
  return sampled;
}

/** Median cut: the widest group of colours is halved until there are enough, and each gives its middle one. */
function paletteOf(data) {
  const colours = Array.from({ length: data.length / 4 }, (_, at) => data.subarray(4 * at, 4 * at + 3));
  const sorted = (group) => {
    const ranges = [0, 1, 2].map(
      (channel) => Math.max(...group.map((c) => c[channel])) - Math.min(...group.map((c) => c[channel])),
    );
    const channel = ranges.indexOf(Math.max(...ranges));
    return { range: ranges[channel], group: group.sort((a, b) => a[channel] - b[channel]) };
  };
  const groups = [sorted(colours)];
  while (groups.length < SWATCHES && groups[0].range > 0) {
    const { group } = groups.shift();
    groups.push(sorted(group.splice(0, group.length >> 1)), sorted(group));
    groups.sort((a, b) => b.range - a.range);
  }
  const lightness = ([red, green, blue]) => 3 * red + 6 * green + blue;
  return [
    ...new Set(
      groups
        .map(({ group }) => group[group.length >> 1])
        .sort((a, b) => lightness(b) - lightness(a))
        .map(hex),
    ),
  ];
}

function pickColour([x, y]) {
  if (!samples()) return;
  const { width, height, data } = samples().pixels;
  const cell = (share, count) => Math.min(count - 1, Math.max(0, Math.floor(share * count)));
  const at = 4 * (cell(y / photo().height, height) * width + cell(x / photo().width, width));
  setOptions({ colour: hex(data.subarray(at, at + 3)), erase: false });
}

async function sketch(on, painted) {
  const context = surface(on, Infinity);
  paintStrokes(context, painted);
  if (on.alpha) {
    // For such a photo, a clear layer would mean "make this transparent".
    context.globalCompositeOperation = "destination-over";
    context.drawImage(await loaded(on, "full"), 0, 0, on.width, on.height);
  }
  return uploadCanvas(context.canvas, "sketch.png");
}

export const paint = {
  id: "paint",
  label: "Paint",
  shortcut: "p",
  title: "Paint",
  about: "Rough in shapes with the photo's colours, and they take on its textures.",
  action: "Make it real",
  defaults: { colour: null },

  panel: () => [
    section(
      "Colour",
      h(
        "div",
        { class: "swatches" },
        samples()?.palette.map((swatch) =>
          h("button", {
            style: `background: ${swatch}`,
            "aria-label": `Colour ${swatch}`,
            "aria-pressed": swatch === colour(),
            onclick: () => setOptions({ colour: swatch, erase: false, mode: "point" }),
          }),
        ),
      ),
      row(
        h("input", {
          type: "color",
          "aria-label": "Colour",
          value: colour(),
          oninput: ({ target }) => setOptions({ colour: target.value }),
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
      button("Clear the sketch", () => edit({ strokes: [] }), { disabled: !strokes().length }),
    ),
  ],

  hint: () =>
    options.mode === "pick"
      ? "Click the photo to take its colour."
      : "Paint on the photo. Alt-click takes a colour from it.",
  ready: () => strokes().length > 0,
  run: () => render("paint", { strength: options.strength }, { sketch: sketch(photo(), strokes()) }),
  cursor: () => (options.mode === "pick" ? "crosshair" : options.brush),

  draw(view) {
    const result = !wet && currentJob()?.result;
    if (result && view.picture(result)) return;
    view.picture(photo());
    view.layer((context) => {
      context.clip(new Path2D(`M0 0h${photo().width}v${photo().height}H0z`));
      paintStrokes(context, wet ? [...strokes(), wet] : strokes());
    });
  },

  press(start, event, view) {
    if (options.mode !== "pick" && !event.altKey) {
      return brush(start, view, (stroke) => edit({ strokes: [...strokes(), stroke] }), { colour: colour() });
    }
    pickColour(start);
    return { move: pickColour, release: () => setOptions({ mode: "point" }) };
  },
};
