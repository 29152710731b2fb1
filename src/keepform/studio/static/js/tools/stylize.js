// One picture repainted in another's strokes. The command's PHOTO is the style, so either picture can be it.

import { upload } from "../state/api.js";
import { render } from "../state/jobs.js";
import { draft, edit, options, photo } from "../state/store.js";
import { optionChoice, section, strength, well } from "../views/controls.js";

export const stylize = {
  id: "stylize",
  label: "Stylize",
  shortcut: "s",
  title: "Stylize",
  about: "Repaint one picture in the strokes and colours of another.",
  defaults: { styleFrom: "other" },
  handsOver: true,

  receive: (other) => edit({ other }, "stylize"),

  panel: () => [
    section(
      null,
      well("Choose a second picture", draft().other, (file) => upload(file).then(stylize.receive)),
    ),
    section(
      "Take the style from",
      optionChoice("Take the style from", "styleFrom", [
        ["other", "That picture"],
        ["photo", "This photo"],
      ]),
    ),
    section(null, strength("Strength of the style")),
  ],

  hint: () => (draft().other ? "Render to repaint it." : "Drop a painting or a texture here."),
  ready: () => Boolean(draft().other),

  run() {
    const [on, content] = options.styleFrom === "other" ? [draft().other, photo()] : [photo(), draft().other];
    render("stylize", { strength: options.strength }, { content }, { on });
  },
};
