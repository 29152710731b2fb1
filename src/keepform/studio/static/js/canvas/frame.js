// The box with handles around an object. A placement means what it does in a recipe: flip, scale and turn about the
// centre of the object's bounds, then shift.

export const UNMOVED = { by: [0, 0], scale: 1, rotate: 0, flip: false };
export const isUnmoved = (to) => !to.by[0] && !to.by[1] && to.scale === 1 && !to.rotate && !to.flip;
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const GRIP = 11; // screen pixels within which a handle is caught
const STALK = 26;
const LEAST_SIDE = 56; // on screen: a smaller box would be all handles

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const applied = (matrix, [x, y]) => {
  const point = matrix.transformPoint({ x, y });
  return [point.x, point.y];
};

export class Frame {
  constructor(bounds, to, { turns = true, smallest = 0.05 } = {}) {
    const { x, y, width, height } = bounds;
    const middle = [x + width / 2, y + height / 2];
    Object.assign(this, { bounds, to, turns, smallest, centre: [middle[0] + to.by[0], middle[1] + to.by[1]] });
    this.matrix = new DOMMatrix()
      .translate(...this.centre)
      .rotate(to.rotate)
      .scale(to.flip ? -to.scale : to.scale, to.scale)
      .translate(-middle[0], -middle[1]);
  }

  /** The object's bounds, widened so that the handles stay clear of a small one. */
  box(view) {
    const { x, y, width, height } = this.bounds;
    const [across, down] = [width, height].map((side) => Math.max(side, (LEAST_SIDE * view.pixel) / this.to.scale));
    return { x: x + (width - across) / 2, y: y + (height - down) / 2, width: across, height: down };
  }

  corners(view) {
    const { x, y, width, height } = this.box(view);
    return [
      [x, y],
      [x + width, y],
      [x + width, y + height],
      [x, y + height],
    ].map((corner) => applied(this.matrix, corner));
  }

  /** Where the turning handle's stalk starts and ends. */
  stalk(view) {
    const { x, y, width } = this.box(view);
    return [0, (STALK * view.pixel) / this.to.scale].map((up) => applied(this.matrix, [x + width / 2, y - up]));
  }

  draw(view) {
    const corners = this.corners(view);
    view.stroke(new Path2D(`M${corners.join(" ")}z${this.turns ? `M${this.stalk(view).join(" ")}` : ""}`));
    for (const corner of corners) view.handle(corner);
    if (this.turns) view.handle(this.stalk(view)[1], 12, 12, 6);
  }

  /** Runs `draw` with the object's own coordinates carried to its new place. */
  carry(view, draw) {
    view.with({}, (context) => {
      context.setTransform(context.getTransform().multiply(this.matrix));
      draw();
    });
  }

  partAt(point, view) {
    if (this.turns && distance(point, this.stalk(view)[1]) < GRIP * view.pixel) return "rotate";
    if (this.corners(view).some((corner) => distance(point, corner) < GRIP * view.pixel)) return "scale";
    const [x, y] = applied(this.matrix.inverse(), point);
    const bounds = this.box(view);
    return x >= bounds.x && x <= bounds.x + bounds.width && y >= bounds.y && y <= bounds.y + bounds.height
      ? "by"
      : null;
  }

  cursor(point, view) {
    const falling = (point[0] - this.centre[0]) * (point[1] - this.centre[1]) > 0;
    return { by: "move", rotate: "grab", scale: falling ? "nwse-resize" : "nesw-resize" }[this.partAt(point, view)];
  }

  /** The placement after `part` is dragged from `start` to `point`. `snap` keeps to an axis, or to 15 degrees. */
  dragged(part, start, point, snap) {
    const { to, centre } = this;
    if (part === "scale") {
      const base = [centre[0], centre[1] + (to.scale * this.bounds.height) / 2];
      return this.scaled(distance(point, base) / Math.max(1, distance(start, base)));
    }
    if (part === "rotate") {
      const angle = ([x, y]) => (Math.atan2(y - centre[1], x - centre[0]) * 180) / Math.PI;
      const step = snap ? 15 : 1;
      return this.turned(Math.round((to.rotate + angle(point) - angle(start)) / step) * step - to.rotate);
    }
    const shift = [point[0] - start[0], point[1] - start[1]];
    if (snap) shift[Math.abs(shift[0]) < Math.abs(shift[1]) ? 0 : 1] = 0;
    return this.shifted(shift);
  }

  /** The placement after a key, or null if the key means nothing here. */
  nudged(event) {
    const arrow = ARROWS[event.key];
    if (arrow) return this.shifted(arrow.map((unit) => unit * (event.shiftKey ? 20 : 2)));
    if (event.key === "<" || event.key === ">") return this.scaled(event.key === ">" ? 1.1 : 1 / 1.1);
    if (this.turns && (event.key === "," || event.key === ".")) return this.turned(event.key === "." ? 5 : -5);
    return null;
  }

  shifted(shift) {
    return { ...this.to, by: this.to.by.map((value, axis) => Math.round(value + shift[axis])) };
  }

  /** The base stays in place, or the object would float or sink. */
  scaled(factor) {
    const scale = Math.min(8, Math.max(this.smallest, Math.round(100 * this.to.scale * factor) / 100));
    return { ...this.shifted([0, ((this.to.scale - scale) * this.bounds.height) / 2]), scale };
  }

  turned(degrees) {
    return { ...this.to, rotate: ((((this.to.rotate + degrees + 180) % 360) + 360) % 360) - 180 };
  }
}

/** A placement in the making: it follows the pointer or held keys, and goes to `keep` when they let go. */
export class Arranging {
  to = null;

  constructor(keep) {
    this.keep = keep;
  }

  /** `click` is called instead if the pointer never moves. */
  drag(frame, part, start, click = () => {}) {
    return {
      move: (point, event) => (this.to = frame.dragged(part, start, point, event.shiftKey)),
      release: () => (this.to ? this.keep(this.to) : click()),
      end: () => (this.to = null),
    };
  }

  key(frame, event) {
    const to = frame?.nudged(event);
    if (to) this.to = to;
    return to && { release: () => this.keep(this.to), end: () => (this.to = null) };
  }
}
