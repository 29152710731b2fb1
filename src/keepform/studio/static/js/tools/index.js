// The tools, in the rail's order. Each is an object with:
//   id, label, shortcut, title, about, action   its names
//   defaults                                    options of its own
//   panel(), hint()                             its controls, and one line on what to do next
//   ready(), run()                              whether it can render, and doing so
//   extent(), draw(view)                        the part of the plane to fit on the stage, and its drawing
// and where it needs them: press, key and cursor (see canvas/stage.js), receive (a second picture), warm, escape,
// remove, brushOption, and handsOver (the viewer shows its result).

import { rectOf } from "../canvas/images.js";
import { options, photo } from "../state/store.js";
import { extend } from "./extend.js";
import { harmonize } from "./harmonize.js";
import { move } from "./move.js";
import { paint } from "./paint.js";
import { place } from "./place.js";
import { stylize } from "./stylize.js";
import { subject } from "./subject.js";
import { text } from "./text.js";
import { tile, vary } from "./variations.js";

const PLAIN = { ready: () => true, extent: () => rectOf(photo()), draw: (view) => view.picture(photo()) };

export const TOOLS = [move, vary, extend, paint, place, harmonize, stylize, tile, text, subject].map((tool) => ({
  ...PLAIN,
  ...tool,
}));
export const currentTool = () => TOOLS.find((tool) => tool.id === options.tool);

Object.assign(options, ...TOOLS.map((tool) => tool.defaults));
