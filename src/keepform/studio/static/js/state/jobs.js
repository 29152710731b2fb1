// The project's jobs, from every tab, kept up to date by polling.

import { inProject, newId, request } from "./api.js";
import { dismiss, fail, notify } from "./notices.js";
import { changed, draft, edit, options, photo, progressed, tab } from "./store.js";

const BUSY_PAUSE = 100;
const IDLE_PAUSE = 1500;

export const jobs = new Map();
export const isActive = (job) => job?.state === "waiting" || job?.state === "running";
export const isLive = (job) => isActive(job) || job?.state === "done";
export const results = () => [...jobs.values()].filter((job) => job.result).sort((a, b) => a.created - b.created);
export const currentJob = () => jobs.get(draft().job);

let revision = 0;
let wake = () => {};

function learn(job) {
  const known = jobs.get(job.id);
  if (known?.revision >= job.revision) return;
  jobs.set(job.id, job);
  if (known && job.error && known.error !== job.error && (job.tab === tab || job.id === draft().job)) {
    fail(new Error(job.error));
  }
  if (known && job.remarks.length > (known.remarks?.length ?? 0) && job.tab === tab && job.operation !== "fit") {
    notify(job.remarks.at(-1));
  }
  if (known?.state === job.state && known.previewed === job.previewed) progressed();
  else changed();
}

export async function refresh() {
  for (const job of await request("GET", inProject(`/jobs?since=${revision}`))) {
    revision = Math.max(revision, job.revision);
    learn(job);
  }
}

export async function watch() {
  for (let lost = null; ;) {
    await new Promise((resolve) =>
      setTimeout((wake = resolve), [...jobs.values()].some(isActive) ? BUSY_PAUSE : IDLE_PAUSE),
    );
    try {
      await refresh();
      if (lost) dismiss((notice) => notice.text === lost.message);
      lost = null;
    } catch (error) {
      if (!lost) fail((lost = error));
    }
  }
}

/** Returns the job's id at once. `inputs` are pictures by role, or promises of them. */
export function submit(operation, settings = {}, inputs = {}, on = photo()) {
  const local = { id: newId(), operation, settings, tab, photo: on, state: "waiting", revision: 0 };
  jobs.set(local.id, local);
  (async () => {
    const pictures = await Promise.all(Object.values(inputs));
    const ids = Object.fromEntries(Object.keys(inputs).map((role, index) => [role, pictures[index].id]));
    if (local.state === "cancelled") return;
    learn(
      await request("POST", inProject("/jobs"), { id: local.id, tab, operation, photo: on.id, settings, inputs: ids }),
    );
    if (local.state === "cancelled") await cancel(local.id);
    wake();
  })().catch((error) => {
    local.state = "failed";
    fail(error);
  });
  changed();
  return local.id;
}

export async function cancel(id) {
  const job = jobs.get(id);
  if (!isActive(job)) return;
  if (job.revision) return request("POST", inProject(`/jobs/${id}/cancel`)).then(learn, fail);
  job.state = "cancelled"; // not sent yet: `submit` sees to it
  changed();
}

/** Starts the current tool's job, in place of its unfinished one, as one step along with `changes`. */
export function render(operation, settings, inputs, { changes = {}, on = photo(), replace = true } = {}) {
  if (replace) cancel(draft().job);
  dismiss((notice) => notice.error);
  edit({ ...changes, job: submit(operation, { seed: options.seed, ...settings }, inputs, on) });
}

/** The result on the stage, as its picture and its job. The original, when looked at, has no job. */
export function shown() {
  if (options.viewing)
    return { picture: options.viewing, job: results().findLast((job) => job.result.id === options.viewing.id) };
  const job = currentJob();
  return job?.result ? { picture: job.result, job } : null;
}
