/** The upload form: makes the scene and its bracket, sends the files one by one, and submits them. */
import { post, Refusal } from "../lib/api.ts";
import { announceChange } from "../lib/changes.ts";
import { ChosenFile } from "../lib/chosen_file.ts";
import { find, say } from "../lib/dom.ts";
import { acceptDrops } from "../lib/dropping.ts";

const form = find<HTMLFormElement>("#upload");
const controls = find<HTMLFieldSetElement>("#controls");
const picker = find<HTMLInputElement>("#files");
const { api, page, maxBytes } = form.dataset;
const chosen = new Set<ChosenFile>();

const complain = (message: string) => say(find("#trouble"), message);

function choose(files: Iterable<File>): void {
  complain("");
  for (const file of files) {
    if ([...chosen].some((other) => other.isSameAs(file))) continue;
    const added: ChosenFile = new ChosenFile(file, Number(maxBytes), () => {
      forget(added);
      picker.focus();
    });
    chosen.add(added);
    find("#chosen").append(added.row);
  }
}

function forget(file: ChosenFile): void {
  chosen.delete(file);
  file.row.remove();
}

/** Makes what does not exist yet. The address then names the bracket, so that a reload comes back to it. */
async function bracketUrl(fields: FormData): Promise<string> {
  if (!form.dataset.scene) {
    form.dataset.scene = String((await post(`${api}scenes/`, Object.fromEntries(fields))).id);
    find("#about").remove();
  }
  if (!form.dataset.bracket) {
    form.dataset.bracket = String((await post(`${api}brackets/`, { scene: form.dataset.scene })).id);
    history.replaceState(null, "", `${page}${form.dataset.bracket}/`);
    announceChange();
  }
  return `${api}brackets/${form.dataset.bracket}/`;
}

/** The earlier files that are ticked as clean, and whether the user changed those ticks. */
function earlierChoice(): { ids: number[]; changed: boolean } {
  const boxes = [...document.querySelectorAll<HTMLInputElement>("#received input")];
  return {
    ids: boxes.filter((box) => box.checked).map((box) => Number(box.value)),
    changed: boxes.some((box) => box.checked !== box.defaultChecked),
  };
}

async function upload(fields: FormData): Promise<void> {
  const earlier = earlierChoice(); // now, as each file that arrives redraws the ticks
  const bracket = await bracketUrl(fields);
  // A set's iterator also reaches files that are dropped while these are being sent.
  for (const file of chosen) {
    if (!file.isToSend) continue;
    await file.send(`${bracket}uploads/`);
    announceChange();
  }
  // The missing file may be the clean one, and the verdicts would mislead without it.
  if ([...chosen].some((file) => file.isToSend)) {
    return complain("Some files did not arrive, so the analysis has not begun. Upload again, or remove them first.");
  }
  const sent = [...chosen].filter((file) => file.state === "sent");
  const ticked = sent.filter((file) => file.isClean).map((file) => file.uploadId);
  // Naming one clean frame means naming them all. Naming none leaves the choice to the site.
  await post(`${bracket}submit/`, { clean: ticked.length || earlier.changed ? [...earlier.ids, ...ticked] : [] });
  sent.forEach(forget);
  announceChange();
  find("#outcome").scrollIntoView({ block: "nearest" });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!form.dataset.bracket && ![...chosen].some((file) => file.isToSend)) {
    return complain("Choose the scene's files first: a clean frame, and one noisy frame or more.");
  }
  const fields = new FormData(form); // before the fields are disabled, which would leave them out
  complain("");
  controls.disabled = true;
  try {
    await upload(fields);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    complain(error.status ? error.message : "The site did not answer. Nothing is lost, so try again.");
  } finally {
    controls.disabled = false;
  }
});

picker.addEventListener("change", () => {
  choose(picker.files ?? []);
  picker.value = ""; // so that a removed file can be chosen again
});
acceptDrops(choose, complain);
addEventListener("beforeunload", (event) => controls.disabled && event.preventDefault());
