// The editor's layout: tools at the left, the stage, and the current tool's panel.

import { runTool, switchTool } from "../actions.js";
import { viewer } from "../canvas/viewer.js";
import { currentJob, shown } from "../state/jobs.js";
import { options, setOptions } from "../state/store.js";
import { currentTool, TOOLS } from "../tools/index.js";
import { button, number, row } from "./controls.js";
import { dock } from "./dock.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { grid, strip } from "./pictures.js";
import { topbar } from "./topbar.js";

const STAGE_HELP = "The picture. Arrow keys aim and Enter clicks; with an object selected, arrow keys move it.";

/** What draws the stage and answers the pointer. */
export function actor() {
  const tool = currentTool();
  return shown() && (options.viewing || options.comparing || tool.handsOver) ? viewer : tool;
}

const rail = () =>
  h(
    "nav",
    { class: "rail", "aria-label": "Tools" },
    TOOLS.map((tool) =>
      h(
        "button",
        {
          title: `${tool.title} (${tool.shortcut.toUpperCase()})`,
          "aria-pressed": tool === currentTool(),
          onclick: () => switchTool(tool.id),
        },
        icon(tool.id),
        tool.label,
      ),
    ),
  );

function anotherSeed() {
  setOptions({ seed: options.seed + 1 });
  runTool();
}

const panel = (tool) =>
  h(
    "aside",
    { class: "panel", key: tool.id, "aria-label": tool.title },
    h("header", {}, h("h2", {}, tool.title), h("p", {}, tool.about)),
    h("div", {}, tool.panel()),
    h(
      "footer",
      {},
      row(
        number("Seed", options.seed, (seed) => setOptions({ seed })),
        button("Try another", anotherSeed, { symbol: "dice", disabled: !tool.ready() }),
      ),
      button(tool.action ?? "Render", runTool, {
        kind: currentJob()?.result ? "" : "primary",
        keys: "Ctrl+Enter",
        disabled: !tool.ready(),
      }),
    ),
  );

export function editor() {
  const tool = currentTool();
  const cells = actor() === tool && grid();
  return h(
    "div",
    { class: "editor" },
    topbar(),
    rail(),
    h(
      "main",
      { class: "stage" },
      h("canvas", { tabindex: cells ? -1 : 0, role: "application", "aria-label": STAGE_HELP }),
      cells,
      dock(tool),
    ),
    panel(tool),
    strip(),
  );
}
