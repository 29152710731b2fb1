// Strokes are kept as points, which makes them cheap to undo and to store, and sharp at any size.

/** The stroke under the pointer, until it is released. */
export let wet = null;

export function paintStrokes(context, strokes, colour) {
  context.save();
  context.lineCap = context.lineJoin = "round";
  for (const stroke of strokes) {
    context.globalCompositeOperation = stroke.erase ? "destination-out" : "source-over";
    Object.assign(context, { strokeStyle: stroke.colour ?? colour, lineWidth: stroke.size });
    // A canvas drops lines of no length, so a click would paint nothing.
    const [x, y] = stroke.points[0];
    context.stroke(new Path2D(`M${x - 0.05},${y}L${stroke.points.join(" ")}`));
  }
  context.restore();
}

/** A gesture that hands its stroke to `keep`. The brush's size is on screen, so zooming in makes it finer. */
export function brush(start, view, keep, { size, erase = false, colour }) {
  const rounded = (point) => point.map((value) => Math.round(value * 10) / 10);
  const stroke = (wet = { points: [rounded(start)], size: size * view.pixel, erase, colour });
  return {
    move: (point) => stroke.points.push(rounded(point)),
    release: () => keep(stroke),
    end: () => (wet = null),
  };
}
