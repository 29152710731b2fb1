import { canCompare, compare, copyCommand, download, FORMATS, step } from "../actions.js";
import { zoom, zoomBy, zoomToFit } from "../canvas/stage.js";
import { showing } from "../showing.js";
import { canTravel, original } from "../state/history.js";
import { makerOf } from "../state/jobs.js";
import { options, setOptions } from "../state/options.js";
import { button } from "./controls.js";
import { h } from "./dom.js";
import { brand } from "./welcome.js";

const formats = () =>
  h(
    "select",
    { "aria-label": "Format", onchange: ({ target }) => setOptions({ format: target.value }) },
    Object.entries(FORMATS).map(([value, [label]]) =>
      h("option", { value, selected: value === options.format ? "" : null }, label),
    ),
  );

export function topbar() {
  const { picture, unsaved } = showing();
  const job = !unsaved && makerOf(picture);
  const tool = (label, symbol, action, keys, disabled) =>
    button(label, action, { symbol, kind: "quiet square", keys, disabled });
  return h(
    "header",
    { class: "topbar" },
    brand(),
    h("h1", {}, original.name),
    h("span", { class: "size" }, picture && `${picture.width} × ${picture.height}`),
    tool("Undo", "undo", () => step(-1), "Ctrl+Z", !canTravel(-1)),
    tool("Redo", "redo", () => step(1), "Ctrl+Shift+Z", !canTravel(1)),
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
      disabled: !canCompare(),
    }),
    button("Copy as command", () => copyCommand(job), { symbol: "command", kind: "quiet", disabled: !job }),
    formats(),
    button("Download", download, {
      symbol: "download",
      kind: "primary",
      keys: "Ctrl+S",
      disabled: Boolean(unsaved),
      why: unsaved,
    }),
  );
}
