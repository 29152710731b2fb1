// Standing an object from another picture in the photo. The stage shows that picture while its object is chosen.

import { Arranging, Frame, UNMOVED } from "../canvas/frame.js";
import { imageOf, rectOf } from "../canvas/images.js";
import { maskOf, shapeOf } from "../canvas/masks.js";
import { upload } from "../state/api.js";
import { currentJob, render } from "../state/jobs.js";
import { draft, edit, options, photo, setOptions } from "../state/store.js";
import { warmSegmenter } from "../state/warming.js";
import { check, choice, section, strength, well } from "../views/controls.js";
import { drawSelection, isSelected, select, selecting } from "./selecting.js";

const STANDS_AT = [0.5, 0.85];
const FILLS = 0.45;

const isChoosing = () => Boolean(draft().subject) && (options.choosing || !isSelected());
const arranging = new Arranging(apply);

/** The draft's `stand` is { at, scale }, as the command takes them, so it outlasts a change of mask. */
function frame() {
  if (!draft().subject || isChoosing()) return null;
  const { bounds } = shapeOf(draft().selection);
  const { width, height } = photo();
  const scale = Math.min(
    8,
    Math.max(0.01, Math.round(100 * FILLS * Math.min(width / bounds.width, height / bounds.height)) / 100),
  );
  const stand = draft().stand ?? { at: [STANDS_AT[0] * width, STANDS_AT[1] * height], scale };
  const by = [
    stand.at[0] - bounds.x - bounds.width / 2,
    stand.at[1] - bounds.y - (bounds.height * (1 + stand.scale)) / 2,
  ];
  return new Frame(bounds, arranging.to ?? { ...UNMOVED, by, scale: stand.scale }, { turns: false, smallest: 0.01 });
}

function apply(to) {
  const { subject, selection } = draft();
  const { centre, bounds } = new Frame(shapeOf(selection).bounds, to);
  const stand = { at: [centre[0], centre[1] + (to.scale * bounds.height) / 2].map(Math.round), scale: to.scale };
  const settings = { ...stand, strength: options.strength, shadow: options.shadow };
  render("place", settings, { subject, mask: maskOf(selection) }, { changes: { stand } });
}

export const place = {
  id: "place",
  label: "Place",
  shortcut: "l",
  title: "Place an object",
  about: "Cut an object out of another picture and stand it in this one.",
  defaults: { choosing: false },

  receive(subject) {
    edit({ subject, selection: null, stand: null }, "place");
    setOptions({ choosing: false });
    return select(subject, {});
  },

  panel: () => [
    section(
      null,
      well("Choose the object's picture", draft().subject, (file) => upload(file).then(place.receive)),
      draft().subject &&
        choice(
          "Step",
          [
            [true, "Select it"],
            [false, "Position it"],
          ],
          isChoosing(),
          (choosing) => setOptions({ choosing, viewing: null, comparing: false }),
        ),
    ),
    isChoosing() && section(null, selecting.controls()),
    frame() &&
      section(
        null,
        strength("Match the light"),
        check("Add a contact shadow", options.shadow, (shadow) => setOptions({ shadow })),
      ),
  ],

  hint: () =>
    !draft().subject
      ? "Drop a picture of the object here."
      : isChoosing()
        ? "Click the object, then choose Position it."
        : "Drag it into place. Corners scale it.",
  ready: () => Boolean(frame()),
  run: () => apply(frame().to),
  warm: () => warmSegmenter(draft().subject),
  extent: () => rectOf(isChoosing() ? draft().subject : photo()),

  draw(view) {
    const { subject, selection } = draft();
    if (isChoosing()) return view.picture(subject) && drawSelection(view, subject);
    const [box, result] = [frame(), !arranging.to && currentJob()?.result];
    if (!(result && view.picture(result))) {
      view.picture(photo());
      if (box && imageOf(subject)) box.carry(view, () => shapeOf(selection).fill(view, imageOf(subject)));
    }
    box?.draw(view);
  },

  cursor: (point, view) => (isChoosing() ? selecting.cursor() : frame()?.cursor(point, view)),

  press(start, event, view) {
    if (isChoosing()) {
      setOptions({ choosing: true });
      return selecting.press(draft().subject, start, event, view);
    }
    const part = frame()?.partAt(start, view);
    return part && arranging.drag(frame(), part, start);
  },

  key: (event) => arranging.key(frame(), event),
};
