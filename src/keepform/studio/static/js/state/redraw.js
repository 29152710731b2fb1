// Tells the page that its state has changed.

/** Rises with every change, for whatever keeps a value worked out from the state. */
export let version = 0;

let frame = null;
let stale = false;
const listeners = [];

export const onRedraw = (listener) => listeners.push(listener);

/** Redraws the page, once a frame at most. Mere progress leaves the stage alone: drawing it would slow the work. */
export function progressed() {
  frame ??= requestAnimationFrame(() => {
    const stage = stale;
    [frame, stale] = [null, false];
    listeners.forEach((listener) => listener(stage));
  });
}

export function changed() {
  version++;
  stale = true;
  progressed();
}
