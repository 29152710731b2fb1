// What the user has done: a list of steps and a cursor. The current picture and every tool's draft follow from those.
//
// A step is { tool, draft, edit? }. The draft is all that the tool holds after it, such as a selection or a sketch.
// An edit is an order that waits for its picture, { work, name, operation, photo?, settings, inputs, local? }, or a
// picture chosen as it is, { name, picture }. `local` says that it leaves the rest of the picture in place.
// An order's `extras`, each { name, settings }, are further pictures from the same inputs, made once it has finished.
// Steps whose drafts share a `group` are versions of one edit: each replaces the last, and `edit: null` withdraws it.

import { cancelJobs, isDropped, jobs, onEnded, submit, workOf } from "./jobs.js";
import { setProblem } from "./notices.js";
import { options, PLAIN_VIEW, setOptions } from "./options.js";
import { version } from "./redraw.js";

/** In an order, stands for the picture that the edits before it have made. */
export const SO_FAR = "so far";
const EMPTY = {};

export let original = null;
export let steps = [];
export let cursor = 0; // the steps before it are in effect
let known = {};

function state() {
  if (known.version === version) return known;
  const [edits, drafts] = [[], {}];
  for (const { tool, draft, edit } of steps.slice(0, cursor)) {
    if (edit !== undefined) {
      const replaced = edits.at(-1)?.draft.group === draft.group ? edits.pop() : null;
      if (edit) edits.push({ ...edit, tool, draft, replaced });
      // Only a draft that is not yet part of the picture outlasts another tool's edit, and only a local one.
      for (const other in drafts) if (drafts[other].group || !(edit ?? replaced)?.local) delete drafts[other];
    }
    drafts[tool] = draft;
  }
  let [picture, next] = [original, original];
  for (const edit of edits) {
    edit.before = next;
    edit.job = edit.work && next && jobs.get(jobId(edit, next));
    next = edit.result = resultOf(edit, next);
    picture = next ?? picture;
  }
  return (known = { version, edits, drafts, picture });
}

// An edit's job is named after the picture that it starts from, so it can never stand for an edit of another.
const jobId = (edit, before) => edit.work + before.id.slice(0, 8);
const resultOf = (edit, before) => edit.picture ?? (before && jobs.get(jobId(edit, before))?.result);

/** Those in effect, oldest first, each with the picture `before` it, its `job` and its `result`, where these exist yet. */
export const edits = () => state().edits;
export const unfinished = () => edits().filter((edit) => !edit.result);
/** What the finished edits have made. */
export const picture = () => state().picture;
export const draft = (tool = options.tool) => state().drafts[tool] ?? EMPTY;

/** The tool's edit while it is the last one, and so can still be adjusted. */
export function openEdit(tool = options.tool) {
  const last = edits().at(-1);
  return last && last.draft.group === draft(tool).group ? last : null;
}

/** The picture that the tool's draft is about. */
export const photo = (tool = options.tool) => openEdit(tool)?.before ?? picture();

/** The result of the last finished version of an edit. */
export const lastResult = (edit, before = edit.before) =>
  edit && (resultOf(edit, before) ?? (edit.replaced && lastResult(edit.replaced, before)));

function set(nextSteps, nextCursor, view = {}) {
  [steps, cursor] = [nextSteps, nextCursor];
  setOptions(view);
  startNext();
}

/** Extras are work of their own, so cancelling them keeps the edit. Their ids begin and end as its job's, which names files. */
function extraId({ work, before }, index) {
  const last = (parseInt(work.at(-1), 16) ^ 1).toString(16);
  return work.slice(0, -1) + last + index.toString(16).padStart(2, "0") + before.id.slice(2, 8);
}

/** The job of each, where it has started. */
export const extrasOf = (edit) => (edit?.result ? (edit.extras ?? []) : []).map((_, at) => jobs.get(extraId(edit, at)));

/** Edits run in order, each on the result of the one before. */
function startNext() {
  for (const edit of edits())
    extrasOf(edit).forEach((job, at) => job || start({ ...edit, ...edit.extras[at] }, extraId(edit, at)));
  const edit = unfinished()[0];
  if (!edit) return;
  const id = jobId(edit, edit.before);
  if (isDropped(jobs.get(id))) return strike(edit.work);
  if (!jobs.has(id)) start(edit, id);
}

function start(edit, id) {
  const resolved = (input) =>
    input === SO_FAR ? edit.before.id : input.on === SO_FAR ? { ...input, on: edit.before.id } : input;
  const inputs = Object.fromEntries(Object.entries(edit.inputs ?? {}).map(([role, one]) => [role, resolved(one)]));
  const { name, operation, settings } = edit;
  submit({ id, name, operation, settings, inputs, photo: resolved(edit.photo ?? SO_FAR) }, edit.tool);
}

/** An edit that fails or is cancelled leaves the history, as if it had not been made. */
function strike(work) {
  const at = steps.findIndex((step) => step.edit?.work === work);
  if (at >= 0) set(steps.toSpliced(at, 1), cursor - (at < cursor));
}

export function cancel(work) {
  strike(work);
  cancelJobs(work);
}

export function push(step) {
  const undone = steps.slice(cursor);
  setProblem(null);
  set([...steps.slice(0, cursor), step], cursor + 1, PLAIN_VIEW);
  undone.forEach(({ edit }) => edit?.work && cancelJobs(edit.work));
}

export const canTravel = (by) => cursor + by >= 0 && cursor + by <= steps.length;

export function travel(by) {
  setProblem(null);
  if (canTravel(by)) set(steps, cursor + by, PLAIN_VIEW);
}

/** Edits that were unfinished when the studio stopped start again here. */
export function begin(photo, keptSteps, keptCursor) {
  original = photo;
  onEnded((job) => (isDropped(job) ? strike(workOf(job)) : startNext()));
  set(keptSteps, keptCursor);
}
