// Keys that work anywhere in the editor. The stage has its own.

import { compare, download, runTool, step, switchTool } from "./actions.js";
import { zoomBy, zoomToFit } from "./canvas/stage.js";
import { cancel, unfinished } from "./state/history.js";
import { options, setOptions } from "./state/options.js";
import { stopAsking } from "./tools/asking.js";
import { remember, settings } from "./tools/editing.js";
import { toolNamed, TOOLS } from "./tools/registry.js";

/** Esc is pressed lightly, so it cancels one edit at most: the last, if it is a quick one of the tool in use. */
function escape() {
  const last = unfinished().at(-1);
  if (options.comparing) setOptions({ comparing: false });
  else if (options.viewing) setOptions({ viewing: null });
  else if (stopAsking()) return;
  else if (last?.tool === options.tool && !toolNamed().slow) cancel(last.work);
  else toolNamed().escape?.();
}

const resizeBrush = (factor) =>
  remember({ brush: Math.min(160, Math.max(2, Math[factor > 1 ? "ceil" : "floor"](settings().brush * factor))) });

const PLAIN = {
  escape,
  delete: () => toolNamed().remove?.(),
  backspace: () => toolNamed().remove?.(),
  b: compare,
  0: zoomToFit,
  "+": () => zoomBy(1.25),
  "=": () => zoomBy(1.25),
  "-": () => zoomBy(0.8),
  "[": () => resizeBrush(0.8),
  "]": () => resizeBrush(1.25),
};
const WITH_CONTROL = {
  z: (event) => step(event.shiftKey ? 1 : -1),
  y: () => step(1),
  s: download,
  enter: () => runTool(),
};

export function onKey(event) {
  const [key, control] = [event.key.toLowerCase(), event.ctrlKey || event.metaKey];
  const tool = TOOLS.find((each) => each.shortcut === key);
  const action = control ? WITH_CONTROL[key] : tool ? () => switchTool(tool.id) : PLAIN[key];
  if (!action) return;
  if (event.target.matches("textarea, select, input[type=number]")) {
    if (!control || !["enter", "s"].includes(key)) return;
    event.target.blur(); // which commits what is being typed
    event.target.focus();
  }
  event.preventDefault();
  action(event);
}
