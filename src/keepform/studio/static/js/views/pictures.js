// Pictures to choose among: every result in a strip, and a tool's variations in a grid.

import { urlOf } from "../canvas/images.js";
import { stageSize } from "../canvas/stage.js";
import { isActive, jobs, results, shown } from "../state/jobs.js";
import { draft, photo, project, setOptions } from "../state/store.js";
import { h } from "./dom.js";

const GAP = 10;
const NAMES = {
  move: "Moved",
  remove: "Removed",
  reshape: "Reshaped",
  outpaint: "Extended",
  paint: "Painted",
  harmonize: "Harmonized",
  stylize: "Stylized",
  place: "Placed",
};

function nameOf({ operation, settings }) {
  if (operation === "generate") return settings.text ? "From text" : settings.tile ? "Tile" : "Variation";
  if (operation === "subject") return settings.edges_only ? "Edge map" : "Subject";
  return settings.objects?.[0].stay ? "Copied" : NAMES[operation];
}

const view = (picture) => setOptions({ viewing: picture, comparing: false });

export function strip() {
  const current = shown();
  const isCurrent = (picture, job) =>
    current?.job ? current.job === job : picture.id === (current?.picture ?? photo()).id;
  const frame = (picture, name, job) =>
    h(
      "button",
      { key: picture.id, title: picture.name, "aria-current": isCurrent(picture, job), onclick: () => view(picture) },
      h("img", { loading: "lazy", src: urlOf(picture, "small"), alt: "" }),
      h("span", {}, name),
    );
  return h(
    "nav",
    { class: "strip", "aria-label": "Results" },
    frame(project.original, "Original"),
    results()
      .reverse()
      .map((job) => frame(job.result, nameOf(job), job)),
    !results().length && h("p", {}, "Every result is kept here, the newest first."),
  );
}

/** The number of columns at which the cells come out largest, and their size. */
function layout(count, [width, height]) {
  const room = [stageSize()[0] - 40, stageSize()[1] - 96];
  const scaleAt = (columns) => {
    const rows = Math.ceil(count / columns);
    return Math.min((room[0] - GAP * (columns - 1)) / columns / width, (room[1] - GAP * (rows - 1)) / rows / height);
  };
  const columns = Array.from({ length: count }, (_, index) => index + 1).reduce((a, b) =>
    scaleAt(b) > scaleAt(a) ? b : a,
  );
  const scale = scaleAt(columns);
  return `grid-template-columns: repeat(${columns}, ${width * scale}px); grid-auto-rows: ${height * scale}px; padding-bottom: 36px`;
}

export function grid() {
  const cells = (draft().grid ?? []).map((id) => jobs.get(id)).filter((job) => job?.result || isActive(job));
  if (!cells.length) return null;
  return h(
    "div",
    {
      class: "grid",
      role: "group",
      "aria-label": "Variations",
      style: layout(cells.length, cells[0].settings.size ?? [photo().width, photo().height]),
    },
    cells.map((job, index) =>
      h(
        "button",
        {
          class: job.result ? "" : "pending",
          disabled: !job.result,
          "aria-label": `Variation ${index + 1}`,
          onclick: () => view(job.result),
        },
        job.result ? h("img", { src: urlOf(job.result, cells.length > 2 ? "small" : "screen"), alt: "" }) : index + 1,
      ),
    ),
  );
}
