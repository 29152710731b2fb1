// Work started ahead of need, so that the first click and the first drag do not wait for it.

import { inProject, request } from "./api.js";
import { cancel, jobs, submit } from "./jobs.js";
import { options } from "./store.js";

const SETTLE = 500; // a mask that is still being corrected is not worth learning

let fit = {};
let adapting = {};
let embedded = null;

export function warmModel(photo) {
  if (fit.photo === photo.id) return;
  cancel(fit.job);
  fit = { photo: photo.id, job: submit("fit") };
}

export function warmMask(selection, maskOf) {
  if (adapting.selection === selection) return;
  cancel(adapting.job);
  clearTimeout(adapting.timer);
  const start = () =>
    (adapting.job = submit(
      "fit",
      { seed: options.seed, shadow: options.shadow },
      { mask: maskOf(selection) },
      selection.of,
    ));
  adapting = { selection, timer: selection && setTimeout(start, SETTLE) };
}

/** The job whose preview is the photo without this selection, ready before the object is dragged. */
export const backgroundJob = (selection) => (adapting.selection === selection ? jobs.get(adapting.job) : null);

export function warmSegmenter(picture) {
  if (!picture || embedded === picture.id) return;
  embedded = picture.id;
  request("POST", inProject(`/pictures/${picture.id}/embedding`)).catch(() => {}); // a click reports the same fault
}
