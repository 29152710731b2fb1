// A picture's colours, for painting with.

import { imageOf, surface } from "../canvas/images.js";

const SWATCHES = 12;

let sampled = null;
const hex = (colour) => `#${[...colour].map((value) => value.toString(16).padStart(2, "0")).join("")}`;

/** A small copy of the picture, whose pixels are the average colours that a brush should have. */
function samplesOf(picture) {
  const image = imageOf(picture);
  if (!image) return null;
  if (sampled?.id !== picture.id) {
    const context = Object.assign(surface(picture, 128), { imageSmoothingQuality: "high" });
    context.drawImage(image, 0, 0, picture.width, picture.height);
    const pixels = context.getImageData(0, 0, context.canvas.width, context.canvas.height);
    sampled = { id: picture.id, pixels, palette: medianCut(pixels.data) };
  }
  return sampled;
}

export const paletteOf = (picture) => samplesOf(picture)?.palette ?? [];

export function colourAt(picture, [x, y]) {
  if (!samplesOf(picture)) return null;
  const { width, height, data } = samplesOf(picture).pixels;
  const cell = (share, count) => Math.min(count - 1, Math.max(0, Math.floor(share * count)));
  const at = 4 * (cell(y / picture.height, height) * width + cell(x / picture.width, width));
  return hex(data.subarray(at, at + 3));
}

/** The widest group of colours is halved until there are enough, and each gives its middle one. */
function medianCut(data) {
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
