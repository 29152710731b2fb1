// What the user has done. A step holds the photo being edited and each tool's draft on it. Steps never change, so
// undo is a cursor. Options, such as the brush's size, are outside the history.

import { inProject, newId, request } from "./api.js";

const FORMAT = 1;
const MOST_STEPS = 200;

export const tab = newId();
export const options = {
  tool: "move",
  mode: "point",
  viewing: null,
  comparing: false,
  split: 0.5,
  seed: 0,
  strength: 0.6,
  shadow: true,
  brush: 36,
  erase: false,
};
export const project = { original: null };

let steps = [];
let cursor = 0;
let saving = null;
let frame = null;
let stale = false;
const listeners = [];

export const onChange = (listener) => listeners.push(listener);

/** Redraws the page, once a frame at most. Mere progress leaves the stage alone: drawing it would slow the fit. */
export function progressed() {
  frame ??= requestAnimationFrame(() => {
    const stage = stale;
    [frame, stale] = [null, false];
    listeners.forEach((listener) => listener(stage));
  });
}

export function changed() {
  stale = true;
  progressed();
}

export const photo = () => steps[cursor].photo;
export const draft = (tool = options.tool) => steps[cursor].drafts[tool] ?? {};
export const canUndo = () => cursor > 0;
export const canRedo = () => cursor < steps.length - 1;

export function setOptions(changes) {
  Object.assign(options, changes);
  clearTimeout(saving);
  saving = setTimeout(save, 300);
  changed();
}

/** A new step in which a tool's draft has changed. Its old result no longer stands for it. */
export function edit(changes, tool = options.tool) {
  const drafts = { ...steps[cursor].drafts, [tool]: { ...draft(tool), job: null, ...changes } };
  push({ photo: photo(), tool, drafts });
}

/** A new step on another photo. `carried` is what the current tool takes along. */
export const continueFrom = (picture, carried = {}) =>
  push({ photo: picture, tool: options.tool, drafts: { [options.tool]: carried } });

function push(step) {
  steps = [...steps.slice(0, cursor + 1), step].slice(-MOST_STEPS);
  cursor = steps.length - 1;
  setOptions({ viewing: null, comparing: false });
}

export function travel(by) {
  if (!steps[cursor + by]) return;
  const { tool } = steps[(cursor += by)];
  setOptions({ tool, mode: tool === options.tool ? options.mode : "point", viewing: null, comparing: false });
}

// Each tab keeps its own history across reloads. The workspace keeps the latest, for new tabs and later days.
function save() {
  saving = null;
  const page = { format: FORMAT, options, cursor, ...packed(steps) };
  try {
    sessionStorage.setItem(inProject(), JSON.stringify(page));
  } catch {
    sessionStorage.removeItem(inProject()); // full: the workspace's copy must win over a stale one
  }
  request("PUT", inProject("/page"), page).catch(() => {}); // polling reports a studio that has stopped
}

export async function load() {
  const { photo, page } = await request("GET", inProject());
  const kept = JSON.parse(sessionStorage.getItem(inProject())) ?? page;
  if (kept?.format > FORMAT) throw new Error(`A newer keepform last edited ${photo.name}. Upgrade to open it.`);
  project.original = photo;
  steps = kept ? unpacked(kept) : [{ photo, tool: options.tool, drafts: {} }];
  cursor = kept?.cursor ?? 0;
  Object.assign(options, kept?.options);
  addEventListener("pagehide", () => saving && save());
  document.addEventListener("visibilitychange", () => saving && save());
}

// A stroke recurs in every later step, so it is stored once and referred to by number.
function packed(steps) {
  const numbers = new Map();
  const number = (stroke) => numbers.get(stroke) ?? numbers.set(stroke, numbers.size).size - 1;
  const text = JSON.stringify(steps, (key, value) => (key === "strokes" && value ? value.map(number) : value));
  return { steps: text, strokes: [...numbers.keys()] };
}

const unpacked = ({ steps, strokes }) =>
  JSON.parse(steps, (key, value) => (key === "strokes" && value ? value.map((number) => strokes[number]) : value));
