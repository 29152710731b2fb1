// The tools, in the rail's order. To add one, write its file, give it an icon and list it here. A tool has:
//   id, label, shortcut, title, about   its names. `action` names its button, if it has one
//   defaults                            the settings of its edit. `preferences` are those that leave the edit alone
//   panel(), hint()                     its controls, and one line on what to do next
//   order(draft)                        the edit that a draft asks for (see state/history.js), or nothing if not ready
// and where it needs them:
//   slow                 it takes long, so only its button starts it, and only its Cancel button stops it
//   shows()              what it puts on the stage in place of the current picture (see showing.js)
//   draw(view)           handles and outlines over that
//   preview(view, edit)  its unfinished edit, drawn whichever tool is in use
//   extent()             the part of the plane to fit on the stage
//   press, key, cursor   see canvas/stage.js
//   overlay()            buttons over the stage
//   run(again), ready()  what its button does, if that is not to apply the draft
//   receive(picture)     takes a dropped picture
//   warm(), escape(), remove()

import { erase } from "./erase.js";
import { extend } from "./extend.js";
import { harmonize } from "./harmonize.js";
import { move } from "./move.js";
import { paint } from "./paint.js";
import { place } from "./place.js";
import { TOOLS } from "./registry.js";
import { stylize } from "./stylize.js";
import { subject } from "./subject.js";
import { text } from "./text.js";
import { tile } from "./tile.js";
import { vary } from "./vary.js";

TOOLS.push(erase, move, vary, extend, paint, place, harmonize, stylize, tile, text, subject);
