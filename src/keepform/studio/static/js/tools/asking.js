// Questions to the segmenter, and changes to a mask. They are answered in order, since each may build on the last.

import { loaded } from "../canvas/images.js";
import { inProject, request } from "../state/api.js";
import { unfinished } from "../state/history.js";
import { cancelJobs, isDropped, jobs, newWork, soleJob, submit, workOf } from "../state/jobs.js";
import { setProblem } from "../state/notices.js";
import { changed } from "../state/redraw.js";

const SETTLE = 700; // a picture that is edited again at once is not worth looking at

/** Each is { work, point? }. */
export let questions = [];
let line = Promise.resolve();
let looking = {};
let declined = false; // the download was cancelled or failed, so only a click starts it again

export const isAsking = () => questions.length > 0;

/** Runs `answer(work)` after the earlier questions, unless it was withdrawn meanwhile. */
export function inTurn(answer, point = null) {
  const question = { work: newWork(), point };
  questions = [...questions, question];
  setProblem(null);
  const answered = line
    .then(() => questions.includes(question) && answer(question.work))
    .finally(() => {
      questions = questions.filter((other) => other !== question);
      changed();
    });
  line = answered.catch(() => {});
  answered.then(() => {}); // a refusal goes to the page's handler of unhandled ones
}

/** False if there was nothing to stop. */
export function stopAsking() {
  const stopped = questions;
  questions = [];
  stopped.forEach(({ work }) => cancelJobs(work));
  changed();
  return stopped.length > 0;
}

/** A selection as the server takes it. */
export const drawingOf = ({ of, mask, strokes }) => ({ kind: "mask", on: of.id, mask: mask?.id, strokes });

/** The segmenter's selection, or nothing if it failed or was cancelled. `from` is the one that an action changes. */
export async function segment(work, tool, picture, settings, from = null) {
  const inputs = from ? { mask: drawingOf(from) } : {};
  const order = { id: soleJob(work), name: "Select", operation: "select", photo: picture.id, settings, inputs };
  const mask = await submit(order, tool);
  return mask && { of: picture, mask, strokes: [] };
}

/** `change` holds any of grow, invert, to (a placement) and from_file. */
export async function changedMask(selection, change) {
  const mask = await request("POST", inProject("/masks"), { drawing: drawingOf(selection), ...change });
  await loaded(mask);
  return { of: selection.of, mask, strokes: [] };
}

/** The outlines of what was found in a picture, while a tool takes clicks on it. */
export function thingsIn(picture) {
  if (!picture || looking.id !== picture.id) return [];
  return [...jobs.values()].find((job) => job.things && job.photo.id === picture.id)?.things ?? [];
}

/** Has the segmenter look at a picture before the first click on it. */
export function lookAt(picture) {
  const id = unfinished().length ? null : (picture?.id ?? null);
  if (looking.id === id || declined) return;
  clearTimeout(looking.timer);
  const [earlier, order] = [jobs.get(looking.job), { id: soleJob(), operation: "look", photo: id }];
  if (earlier?.state === "waiting") cancelJobs(workOf(earlier));
  async function look() {
    await submit(order);
    declined ||= isDropped(jobs.get(order.id)) && jobs.get(order.id).task?.startsWith("Downloading");
  }
  looking = { id, job: order.id, timer: id && setTimeout(look, SETTLE) };
}
