// Requests to the studio. Addresses are relative, so each carries the key in the page's own.

export const projectId = new URLSearchParams(location.search).get("photo");
export const inProject = (path = "", id = projectId) => `api/projects/${encodeURIComponent(id)}${path}`;
export const newId = (digits) => crypto.randomUUID().replaceAll("-", "").slice(-digits);

/** Something for the user to read, as opposed to a fault in this page. `setting` names the control concerned. */
export class Refusal extends Error {
  constructor(message, { setting = null, status = null } = {}) {
    super(message);
    Object.assign(this, { setting, status });
  }
}

/** No studio answers at this address: it has stopped, or started again with another key. */
export class Unreachable extends Refusal {}

async function send(method, url, body) {
  const raw = body === undefined || body instanceof Blob;
  const headers = raw ? {} : { "Content-Type": "application/json" };
  const response = await fetch(url, { method, headers, body: raw ? body : JSON.stringify(body) }).catch(() => {
    throw new Unreachable("The studio is not running. Start it again, and your work will be there.");
  });
  if (response.ok) return response;
  const { status } = response;
  const { error, setting } = await response.json().catch(() => ({}));
  const Kind = status === 403 ? Unreachable : Refusal;
  throw new Kind(error ?? `The studio failed (${status}). The terminal has details.`, { setting, status });
}

export const request = async (method, url, body) => (await send(method, url, body)).json();

export const studio = await request("GET", "api/studio");

async function sendFile(url, file) {
  if (file.size > studio.mostBytes) {
    throw new Refusal(`${file.name} is past the limit of ${studio.mostBytes / 2 ** 20} MB. Scale it down first.`);
  }
  // A dropped folder passes for a file until it is read, and sending it would look like a lost connection.
  const content = await file.arrayBuffer().catch(() => {
    throw new Refusal(`${file.name} is a folder, or cannot be read. Drop one picture.`);
  });
  return request("POST", `${url}?name=${encodeURIComponent(file.name)}`, new Blob([content]));
}

export const upload = (file) => sendFile(inProject("/pictures"), file);

export async function openPhoto(file) {
  location.search = `?photo=${(await sendFile("api/projects", file)).id}`;
}

/** Hands a picture to the browser's downloads. */
export async function saveAs(picture, format, name) {
  const content = await (await send("GET", inProject(`/pictures/${picture.id}?format=${format}`))).blob();
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
