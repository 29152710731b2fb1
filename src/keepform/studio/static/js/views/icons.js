import { h } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const box = (x, y, w, t) => `M${x + 2} ${y}h${w - 4}q2 0 2 2v${t - 4}q0 2-2 2h${4 - w}q-2 0-2-2v${4 - t}q0-2 2-2z`;

const PATHS = {
  erase: "M9 20l-5.5-5.5q-1-1 0-2L12.5 3.5q1-1 2 0l6 6q1 1 0 2L12 20zM8 8l8 8M12 20h9",
  move: "M12 3v18M3 12h18M9 6l3-3 3 3M9 18l3 3 3-3M6 9l-3 3 3 3M18 9l3 3-3 3",
  vary: box(3, 3, 7, 7) + ring(17.5, 6.5, 3.5) + box(14, 14, 7, 7) + "M3 21l3.5-7 3.5 7z",
  extend: box(8, 8, 8, 8) + "M3 8V3h5M16 3h5v5M21 16v5h-5M8 21H3v-5",
  cutout: ring(6, 18, 3) + ring(18, 18, 3) + "M8 15.5L18 3M16 15.5L6 3",
  reframe: "M7 2v13q0 2 2 2h13M2 7h13q2 0 2 2v13",
  restore: "M3 17L8 4l5 13M5 13h6M13 18l3 3 6-7",
  paint: "M21 3c-4 2-9 6.5-11 10l2 2c3.5-2 7.5-8 9-12zM8 15c-3 0-3 3.5-5 5 4 1.5 7.5 0 7.5-2.5z",
  place: ring(12, 9, 5) + "M12 7v4M10 9h4M6 16l-3 4h18l-3-4",
  harmonize: ring(9, 12, 6) + ring(15, 12, 6),
  stylize: "M3 7c3-4 6 3 9 0s6-2 9-1M3 13c3-4 6 3 9 0s6-2 9-1M3 19c3-4 6 3 9 0s6-2 9-1",
  tile: box(3, 3, 18, 18) + "M9 3v18M15 3v18M3 9h18M3 15h18",
  text: "M5 7V4h14v3M12 4v16M9 20h6",
  subject: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  undo: "M8 5L4 9l4 4M4 9h11a5 5 0 0 1 0 10h-4",
  redo: "M16 5l4 4-4 4M20 9H9a5 5 0 0 0 0 10h4",
  plus: "M12 6v12M6 12h12",
  minus: "M6 12h12",
  compare: box(3, 5, 18, 14) + "M12 2v20",
  command: "M4 7l5 5-5 5M12 18h8",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  close: "M7 7l10 10M17 7L7 17",
  back: "M14 6l-6 6 6 6",
  copy: box(9, 9, 12, 12) + "M5 15q-2 0-2-2V5q0-2 2-2h8q2 0 2 2",
  flip: "M12 3v18M8 7l-5 10h5zM16 7l5 10h-5z",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  dice: box(4, 4, 16, 16) + ring(8.5, 8.5, 0.4) + ring(12, 12, 0.4) + ring(15.5, 15.5, 0.4),
  dropper: "M13 6l5 5M15 8l3-4q3-1 2 2l-4 3M14 7L5 16l-1 4 4-1 9-9",
  picture: box(3, 4, 18, 16) + ring(16, 9, 1.5) + "M3 16l6-6 9 10",
  alert: ring(12, 12, 9) + "M12 7v6M12 16.5v.1",
};

export const icon = (name) => h("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: PATHS[name] }));
