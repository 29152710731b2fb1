import { compare, copyCommand, download } from "../actions.js";
import { zoom, zoomBy, zoomToFit } from "../canvas/stage.js";
import { results, shown } from "../state/jobs.js";
import { canRedo, canUndo, options, photo, project, travel } from "../state/store.js";
import { button } from "./controls.js";
import { h } from "./dom.js";
import { brand } from "./welcome.js";

export function topbar() {
  const picture = shown()?.picture ?? photo();
  const job = shown()?.job ?? results().findLast((job) => job.result.id === picture.id);
  const tool = (label, symbol, action, keys, disabled) =>
    button(label, action, { symbol, kind: "quiet square", keys, disabled });
  return h(
    "header",
    { class: "topbar" },
    brand(),
    h("h1", {}, project.original.name),
    h("span", { class: "size" }, `${picture.width} × ${picture.height}`),
    tool("Undo", "undo", () => travel(-1), "Ctrl+Z", !canUndo()),
    tool("Redo", "redo", () => travel(1), "Ctrl+Shift+Z", !canRedo()),
    h("hr"),
    tool("Zoom out", "minus", () => zoomBy(0.8), "-"),
    h(
      "button",
      { class: "button quiet zoom", title: "Zoom to fit (0)", "aria-label": "Zoom to fit", onclick: zoomToFit },
      `${Math.round(100 * zoom())}%`,
    ),
    tool("Zoom in", "plus", () => zoomBy(1.25), "+"),
    h("hr"),
    button("Before and after", compare, {
      symbol: "compare",
      kind: "quiet",
      keys: "B",
      pressed: options.comparing,
      disabled: !shown()?.job,
    }),
    button("Copy as command", () => copyCommand(job), { symbol: "command", kind: "quiet", disabled: !job }),
    button("Download", download, { symbol: "download", kind: "primary", keys: "Ctrl+S", disabled: !job }),
  );
}
