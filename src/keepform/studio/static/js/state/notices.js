// Messages over the page. Errors stay until dismissed or until the next edit; remarks fade.

import { changed } from "./store.js";

export let notices = [];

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
