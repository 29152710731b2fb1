// The first screen: somewhere to drop a photo, and the photos worked on before.

import { inProject, openPhoto, request, studio } from "../state/api.js";
import { changed } from "../state/redraw.js";
import { button, chooseFile } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

export const brand = () =>
  h("a", { class: "brand", href: "./", title: "All photos" }, h("img", { src: "mark.svg", alt: "" }), "keepform");

async function forget(photo) {
  if (!confirm(`Delete ${photo.name} and all its results from the studio? Your own files stay.`)) return;
  await request("DELETE", inProject("", photo.id));
  sessionStorage.removeItem(inProject("", photo.id));
  studio.photos = studio.photos.filter((other) => other !== photo);
  changed();
}

const recent = (photo) =>
  h(
    "li",
    { key: photo.id },
    h(
      "a",
      { href: `?photo=${photo.id}`, title: photo.name },
      h("img", { loading: "lazy", src: inProject(`/pictures/${photo.id}/small`, photo.id), alt: "" }),
      photo.name,
    ),
    button(`Delete ${photo.name}`, () => forget(photo), { symbol: "trash", kind: "square" }),
  );

export const welcome = () =>
  h(
    "main",
    { class: "welcome" },
    brand(),
    h(
      "div",
      {},
      h("h1", {}, "Rearrange a photo"),
      h("p", {}, "Erase or move its objects, extend its edges, paint into it or make variations."),
    ),
    h(
      "button",
      { class: "drop", onclick: () => chooseFile(openPhoto) },
      icon("picture"),
      h("strong", {}, "Drop a photo here"),
      "or click to choose one. It stays on this computer.",
    ),
    studio.photos.length > 0 &&
      h("section", {}, h("h2", {}, "Recent"), h("ul", { class: "recent" }, studio.photos.map(recent))),
  );
