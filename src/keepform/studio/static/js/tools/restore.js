// A product's true lettering, carried into a generated picture. The draft's `other` picture is the true photo, or with
// `isGenerated` the picture to mend. The selection is in the true photo.

import { draft, openEdit, photo, SO_FAR } from "../state/history.js";
import { options } from "../state/options.js";
import { brushControls, button, choice, problemAt, report, section, well } from "../views/controls.js";
import { drawingOf } from "./asking.js";
import { Choosing, setChoosing } from "./choosing.js";
import { apply, isApplied, prepare, settings, update } from "./editing.js";

/** Print is no object for the segmenter to find, so it is only brushed. */
class Brushing extends Choosing {
  isOn() {
    return options.choosing && Boolean(draft(this.tool).other);
  }

  press(...pressed) {
    return this.correct(...pressed);
  }

  cursor() {
    return settings().brush;
  }
}

const truePhoto = ({ other, isGenerated } = draft("restore")) => (!isGenerated && other) || photo("restore");
const choosing = new Brushing("restore", truePhoto);

const printControls = () =>
  section(
    "Which print",
    choosing.steps("Brush over it", draft().selection ? "What is brushed" : "All that is found"),
    choosing.isOn() ? [brushControls(), choosing.maskControls()] : problemAt("mask"),
    draft().selection && button("Deselect", () => update({ selection: null })),
  );

export const restore = {
  id: "restore",
  label: "Restore",
  shortcut: "o",
  title: "Restore lettering",
  about: "Carry a product's true lettering and logos into a generated picture of it.",
  action: "Restore it",
  seedless: true,

  order({ other, isGenerated, selection }) {
    if (!other) return null;
    const [photo, picture] = isGenerated ? [SO_FAR, other.id] : [other.id, SO_FAR];
    const inputs = { picture, ...(selection && { mask: drawingOf(selection) }) };
    return { operation: "restore", photo, settings: {}, inputs, local: !isGenerated };
  },

  ready: () => draft().other && (options.choosing || !isApplied()),

  run() {
    setChoosing(false);
    apply();
  },

  receive(other) {
    prepare({ other }, { tool: "restore", fresh: true });
    setChoosing(false);
  },

  panel: () => [
    section(null, well("Choose a second picture", draft().other, restore.receive)),
    draft().other && [
      section(
        "That picture is",
        choice(
          "That picture is",
          [
            [false, "The true photo"],
            [true, "The one to mend"],
          ],
          Boolean(draft().isGenerated),
          (isGenerated) => isGenerated !== Boolean(draft().isGenerated) && update({ isGenerated, selection: null }),
        ),
      ),
      printControls(),
    ],
    report(openEdit()),
  ],

  hint() {
    if (!draft().other) return "Drop the product's true photo here, or a generated picture of this one.";
    if (choosing.isOn()) return "Brush tightly over the print to carry over.";
    return openEdit() ? "Press B to compare." : "Now restore it.";
  },

  ...choosing.hooks(),
  warm: null,
};
