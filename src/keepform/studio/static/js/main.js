import { takeFile } from "./actions.js";
import { drawStage } from "./canvas/stage.js";
import { onKey } from "./shortcuts.js";
import { projectId, Refusal } from "./state/api.js";
import { refresh, watch } from "./state/jobs.js";
import { fail } from "./state/notices.js";
import { changed, load, onChange, photo, project } from "./state/store.js";
import { warmModel } from "./state/warming.js";
import { currentTool } from "./tools/index.js";
import { patch } from "./views/dom.js";
import { actor, editor } from "./views/editor.js";
import { noticeList } from "./views/notices.js";
import { welcome } from "./views/welcome.js";

addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal) event.preventDefault();
  fail(event.reason);
});

const editing =
  Boolean(projectId) &&
  (await load()
    .then(refresh)
    .then(() => true, fail));

function draw(stage) {
  patch(document.getElementById("page"), [editing ? editor() : welcome()]);
  patch(document.getElementById("notices"), noticeList());
  if (!editing || !stage) return;
  drawStage(document.querySelector("canvas"), actor());
  warmModel(photo());
  currentTool().warm?.();
}

const take = (files) => files[0] && takeFile(files[0], editing ? currentTool() : null);
const dropping = (on) => document.body.classList.toggle("dropping", on);

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  dropping(true);
});
addEventListener("dragleave", (event) => event.relatedTarget || dropping(false));
addEventListener("drop", (event) => {
  dropping(false);
  if (event.dataTransfer.files.length) event.preventDefault();
  take(event.dataTransfer.files);
});
addEventListener("paste", (event) => take(event.clipboardData.files));

if (editing) {
  document.title = `${project.original.name} · keepform studio`;
  addEventListener("keydown", onKey);
  watch();
}
onChange(draw);
changed();
