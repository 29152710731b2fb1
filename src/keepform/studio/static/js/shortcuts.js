// Keys that work anywhere in the editor. The stage has its own.

import { cancelAll, compare, download, runTool, switchTool, unfinished } from "./actions.js";
import { resizeBrush } from "./canvas/brush.js";
import { zoomBy, zoomToFit } from "./canvas/stage.js";
import { options, setOptions, tab, travel } from "./state/store.js";
import { currentTool, TOOLS } from "./tools/index.js";

function escape() {
  if (options.comparing) setOptions({ comparing: false });
  else if (options.viewing) setOptions({ viewing: null });
  else if (unfinished().some((job) => job.operation !== "fit" && job.tab === tab)) cancelAll();
  else currentTool().escape?.();
}

const PLAIN = {
  ...Object.fromEntries(TOOLS.map((tool) => [tool.shortcut, () => switchTool(tool.id)])),
  escape,
  delete: () => currentTool().remove?.(),
  backspace: () => currentTool().remove?.(),
  b: compare,
  0: zoomToFit,
  "+": () => zoomBy(1.25),
  "=": () => zoomBy(1.25),
  "-": () => zoomBy(0.8),
  "[": () => resizeBrush(0.8, currentTool().brushOption),
  "]": () => resizeBrush(1.25, currentTool().brushOption),
};
const WITH_CONTROL = { z: (event) => travel(event.shiftKey ? 1 : -1), y: () => travel(1), s: download, enter: runTool };

export function onKey(event) {
  const key = event.key.toLowerCase();
  const control = event.ctrlKey || event.metaKey;
  const typing = event.target.matches("textarea, input[type=number]");
  const action = (control ? WITH_CONTROL : PLAIN)[key];
  if (!action || (typing && !(control && key === "enter"))) return;
  event.preventDefault();
  action(event);
}
