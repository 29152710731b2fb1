// What buttons and shortcuts both do.

import { inProject, openPhoto, upload } from "./state/api.js";
import { cancel, isActive, jobs, shown } from "./state/jobs.js";
import { notify } from "./state/notices.js";
import { continueFrom, options, photo, setOptions, tab } from "./state/store.js";
import { currentTool } from "./tools/index.js";

export function keepResult() {
  const { picture } = shown();
  if (picture.id === photo().id) setOptions({ viewing: null });
  else continueFrom(picture);
}

/** The next tool works on what is on the stage, so a result that is showing becomes the photo. */
export function switchTool(tool) {
  const result = tool !== options.tool && shown()?.picture;
  const isMap = shown()?.job?.settings.edges_only;
  setOptions({ tool, mode: "point", erase: false, viewing: null, comparing: false });
  if (result && !isMap && result.id !== photo().id) {
    continueFrom(result);
    notify("Continuing from the result. Undo goes back.");
  }
}

export function runTool() {
  if (currentTool().ready()) currentTool().run();
}

export function compare() {
  if (shown()?.job) setOptions({ comparing: !options.comparing });
}

/** This tab's unfinished jobs. With none, those of other tabs, or of this one before a reload. */
export function unfinished() {
  const active = [...jobs.values()].filter(isActive);
  const own = active.filter((job) => job.tab === tab);
  const older = active.filter((job) => job.tab !== tab);
  return own.some((job) => job.operation !== "fit" || job.state === "running") || !older.length ? own : older;
}

export const cancelAll = () =>
  unfinished()
    .reverse()
    .forEach((job) => cancel(job.id));

export function download() {
  const picture = shown()?.picture ?? photo();
  Object.assign(document.createElement("a"), { href: inProject(`/pictures/${picture.id}`), download: "" }).click();
}

export async function copyCommand(job) {
  const copied = await navigator.clipboard.writeText(job.command).then(
    () => true,
    () => false,
  );
  const which = job.settings.index ? " The last picture that it writes is this one." : "";
  notify(`${copied ? "Copied." : "Copy this command."}${which}`, { code: job.command });
}

/** A dropped or pasted picture goes to a tool that takes a second one, or else starts a new project. */
export async function takeFile(file, tool) {
  if (tool?.receive) await tool.receive(await upload(file));
  else await openPhoto(file);
}
