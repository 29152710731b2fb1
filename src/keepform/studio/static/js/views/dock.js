// The foot of the stage: progress while something runs, else what to do with a result, else a hint.

import { cancelAll, keepResult, unfinished } from "../actions.js";
import { inProject } from "../state/api.js";
import { currentJob, shown } from "../state/jobs.js";
import { options, photo, setOptions, tab } from "../state/store.js";
import { asking } from "../tools/selecting.js";
import { button } from "./controls.js";
import { h } from "./dom.js";

function meter(job) {
  const share = job?.total > 1 ? Math.round((100 * job.done) / job.total) : null;
  return h(
    "div",
    {
      class: `meter ${share === null ? "unknown" : ""}`,
      role: "progressbar",
      "aria-label": "Progress",
      "aria-valuenow": share,
    },
    h("div", { style: share === null ? null : `width: ${share}%` }),
  );
}

const card = (text, detail, ...children) =>
  h(
    "div",
    { class: "card" },
    h("span", { class: "what", role: "status" }, text, detail && h("small", {}, detail)),
    children,
  );

function content(tool, active, running) {
  if (asking) return card("Finding the object", "The first click on a photo takes longest", meter(), h("span"));
  const edits = active.filter((job) => job.operation !== "fit");
  const result = shown();
  if (result && (options.viewing || !edits.length)) {
    const current = result.picture.id === photo().id;
    return card(
      current ? "The photo being edited" : result.job ? "Result" : "Original",
      null,
      options.viewing &&
        button("Back", () => setOptions({ viewing: null, comparing: false }), {
          symbol: "back",
          kind: "quiet",
          keys: "Esc",
        }),
      !current && button("Continue from this", keepResult),
    );
  }
  if (!active.length) return h("p", { class: "hint" }, tool.hint());
  const text =
    currentJob()?.previewed && running === currentJob()
      ? "Preview. Rendering at full size"
      : running?.task || (running ? "Starting" : "Waiting");
  const detail = edits.length > 1 ? `${edits.length} to go` : !edits.length && "You can start editing";
  const label = unfinished().every((job) => job.tab === tab) ? "Cancel" : "Cancel (other tab, or before reload)";
  return card(text, detail, meter(running), button(label, cancelAll, { kind: "quiet" }));
}

export function dock(tool) {
  const active = unfinished();
  const running = active.find((job) => job.state === "running");
  return [
    running?.drafts > 0 &&
      h(
        "figure",
        { class: "draft" },
        h("img", { src: inProject(`/jobs/${running.id}/draft?n=${running.drafts}`), alt: "Live preview" }),
        running.operation === "subject" ? "Taking shape" : "What it has learned so far",
      ),
    h("div", { class: "dock" }, content(tool, active, running)),
  ];
}
