// Messages. A tool's error stands in its panel until the next step; others float over the page, and remarks fade.

import { changed } from "./redraw.js";

export let notices = [];
/** { tool, setting, text } */
export let problem = null;

export function dismiss(test) {
  notices = notices.filter((notice) => !test(notice));
  changed();
}

export function notify(text, { error = false, code = null } = {}) {
  const notice = { text, error, code };
  dismiss((other) => other.text === text || !other.error);
  notices = [...notices.slice(-2), notice];
  if (!error) setTimeout(() => dismiss((other) => other === notice), code ? 15000 : 5000);
}

export const fail = (error) => notify(error.message, { error: true });

export function setProblem(next) {
  problem = next;
  changed();
}
