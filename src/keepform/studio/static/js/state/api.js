// Requests to the studio. Addresses are relative, so each carries the key in the page's own.

export const projectId = new URLSearchParams(location.search).get("photo");
export const inProject = (path = "", id = projectId) => `api/projects/${encodeURIComponent(id)}${path}`;
export const newId = () => crypto.randomUUID().replaceAll("-", "").slice(-16);

/** Something for the user to read, as opposed to a fault in this page. */
export class Refusal extends Error {}

/** Rejects with the server's own message. */
export async function request(method, url, body) {
  const raw = body === undefined || body instanceof Blob;
  const headers = raw ? {} : { "Content-Type": "application/json" };
  const response = await fetch(url, { method, headers, body: raw ? body : JSON.stringify(body) }).catch(() => {
    throw new Refusal("The studio is not running. Start it again with `keepform studio`; your results are kept.");
  });
  const reply = await response.json().catch(() => null);
  if (!response.ok)
    throw new Refusal(reply?.error ?? `The studio failed (${response.status}). The terminal has details.`);
  return reply;
}

export const studio = await request("GET", "api/studio");

async function send(url, file, name) {
  if (file.size > studio.mostBytes) {
    throw new Refusal(`${name} is past the limit of ${studio.mostBytes / 2 ** 20} MB. Scale it down first.`);
  }
  return request("POST", `${url}?name=${encodeURIComponent(name)}`, file);
}

export const upload = (file, name = file.name) => send(inProject("/pictures"), file, name);

export async function uploadCanvas(canvas, name) {
  const blob = await new Promise((resolve) => canvas.toBlob(resolve));
  if (!blob) throw new Refusal(`${name} is too large for this browser to draw. Scale the photo down first.`);
  return upload(blob, name);
}

export async function openPhoto(file) {
  location.search = `?photo=${(await send("api/projects", file, file.name)).id}`;
}
