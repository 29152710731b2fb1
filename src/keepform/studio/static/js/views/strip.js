// Under the stage: the edits that made the current picture, and then every other result.

import { urlOf } from "../canvas/images.js";
import { edits, original, picture } from "../state/history.js";
import { results } from "../state/jobs.js";
import { nameOf } from "../state/names.js";
import { options, setOptions } from "../state/options.js";
import { h } from "./dom.js";

const look = (at) => setOptions({ viewing: at.id === picture().id ? null : at, comparing: false });

/** An unfinished edit has no picture. */
const frame = (shown, name) =>
  h(
    "button",
    {
      key: shown?.id,
      title: shown?.name,
      disabled: !shown,
      "aria-current": shown?.id === (options.viewing ?? picture()).id,
      onclick: () => look(shown),
    },
    shown && h("img", { loading: "lazy", src: urlOf(shown, "small"), alt: "" }),
    h("span", {}, name),
  );

export function strip() {
  const others = results().filter((job) => !edits().some((edit) => edit.result?.id === job.result.id));
  const group = (label, ...children) => h("div", { role: "group", "aria-label": label }, children);
  return h(
    "nav",
    { class: "strip", "aria-label": "Results" },
    group(
      "History",
      frame(original, "Original"),
      edits().map((edit) => frame(edit.result, edit.name)),
    ),
    others.length > 0 &&
      group(
        "Other results",
        h("p", {}, "Other results"),
        others.reverse().map((job) => frame(job.result, nameOf(job))),
      ),
    !results().length && !edits().length && h("p", {}, "Each edit is added here."),
  );
}

let followed = null;

/** Keeps the picture on the stage in sight as the history grows. */
export function followStrip() {
  const current = document.querySelector(".strip [aria-current=true]");
  if (current !== followed) (followed = current)?.scrollIntoView({ block: "nearest", inline: "center" });
}
