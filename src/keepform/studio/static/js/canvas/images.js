// Decoded pictures, for drawing.

import { inProject } from "../state/api.js";
import { changed } from "../state/redraw.js";

const SCREEN_SIDE = 2048;
const RETRY = 5000;
const KEPT = 24;
const cache = new Map();

export const urlOf = (picture, size = "screen") => inProject(`/pictures/${picture.id}/${size}`);
export const rectOf = ({ width, height }) => ({ x: 0, y: 0, width, height });

function entry(url) {
  let found = cache.get(url);
  if (!found) {
    const image = Object.assign(new Image(), { src: url });
    found = { image: null };
    found.loading = new Promise((resolve) => {
      image.onload = () => resolve((found.image = image));
      image.onerror = () => {
        setTimeout(() => cache.delete(url), RETRY);
        resolve(null);
      };
    });
    found.loading.then(changed);
  }
  cache.delete(url);
  cache.set(url, found);
  if (cache.size > KEPT) cache.delete(cache.keys().next().value);
  return found;
}

/** Null until it has loaded, which redraws the page. */
export const imageAt = (url) => entry(url).image;
export const imageOf = (picture, size) => imageAt(urlOf(picture, size));
export const loaded = (picture, size) => entry(urlOf(picture, size)).loading;

let magnified = false; // whether the stage last needed more than the screen's copy

/** The copy to draw at a length on screen, or the best that has loaded. */
export function imageFor(picture, length) {
  magnified = length > SCREEN_SIDE && Math.max(picture.width, picture.height) > SCREEN_SIDE;
  return (magnified && imageOf(picture, "full")) || imageOf(picture);
}

/** Resolves when a picture can take the place of the one on the stage, and be as sharp. */
export const readyToShow = (picture) => Promise.all([loaded(picture), magnified && loaded(picture, "full")]);

/** A blank canvas of a picture's shape, to be drawn on in that picture's own pixels. */
export function surface({ width, height }, side = SCREEN_SIDE) {
  const scale = Math.min(1, side / Math.max(width, height));
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [width, height].map((length) => Math.max(1, Math.round(length * scale)));
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.scale(canvas.width / width, canvas.height / height);
  return context;
}
