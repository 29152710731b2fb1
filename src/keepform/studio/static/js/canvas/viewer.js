// Takes a tool's place on the stage to show a result alone, repeated, or beside what it came from.

import { shown } from "../state/jobs.js";
import { options, setOptions } from "../state/store.js";
import { ARROWS } from "./frame.js";
import { rectOf } from "./images.js";

/** Copies on each side of the middle one, across and down. */
function repeats() {
  const tile = !options.comparing && shown().job?.settings.tile;
  return ["x", "y"].map((axis) => (tile === "both" || tile === axis ? 1 : 0));
}

function drawBefore(view, { picture, job }) {
  const before = job.inputs.content ?? job.inputs.composite ?? job.inputs.edges ?? job.photo;
  const scale =
    job.operation === "outpaint" ? 1 : Math.min(picture.width / before.width, picture.height / before.height);
  const [width, height] = [before.width * scale, before.height * scale];
  const [x, y] = (job.operation === "outpaint" && job.settings.at) || [
    (picture.width - width) / 2,
    (picture.height - height) / 2,
  ];
  view.checks(rectOf(picture));
  view.picture(before, { x, y, width, height });
}

const split = (share) => setOptions({ split: Math.min(1, Math.max(0, share)) });

export const viewer = {
  extent() {
    const [{ width, height }, [across, down]] = [shown().picture, repeats()];
    return { x: -across * width, y: -down * height, width: (2 * across + 1) * width, height: (2 * down + 1) * height };
  },

  draw(view) {
    const { picture } = shown();
    const { width, height } = picture;
    const [across, down] = repeats();
    // Added together, the part-covered screen pixels where two copies meet leave no false seam.
    view.with({ globalCompositeOperation: "lighter" }, () => {
      for (let row = -down; row <= down; row++) {
        for (let column = -across; column <= across; column++) {
          view.picture({ ...picture, alpha: false }, { x: column * width, y: row * height, width, height });
        }
      }
    });
    if (picture.alpha) view.with({ globalCompositeOperation: "destination-over" }, () => view.checks(this.extent()));
    if (!options.comparing) return;
    const x = options.split * width;
    view.with({}, (context) => {
      context.clip(new Path2D(`M0 0H${x}V${height}H0z`));
      drawBefore(view, shown());
    });
    view.stroke(new Path2D(`M${x} 0V${height}`));
    view.handle([x, height / 2], 10, 40, 5);
    view.label("Before", [x - 38 * view.pixel, 22 * view.pixel]);
    view.label("After", [x + 34 * view.pixel, 22 * view.pixel]);
  },

  cursor: () => (options.comparing ? "ew-resize" : "grab"),

  press(start) {
    if (!options.comparing) return null;
    const move = ([x]) => split(x / shown().picture.width);
    move(start);
    return { move };
  },

  key(event) {
    if (!options.comparing || !ARROWS[event.key]) return null;
    split(options.split + 0.05 * ARROWS[event.key][0]);
    return {};
  },
};
