// Sending files, chosen or dropped: to one bearing, or as tables of many.
import { assetPath, call, counted, Refusal, someOf } from "./api.js";
import { progress, reveal } from "./dialogs.js";
import { secondsOf } from "./times.js";

const UNTIMED = 428; // the service's reply to a file that does not say when it was recorded
const byName = new Intl.Collator("en", { numeric: true });

/** The files that the service has said have no time, in order. Only these are given one: a table has its own. */
let untimed = [];
/** The service's reply for each file that it has taken, so that another try sends only the rest. */
const taken = new Map();

function askForTimes(form, files) {
  untimed = files;
  const question = form.querySelector("#untimed");
  if (question) question.hidden = question.disabled = !files.length;
}

function startAfresh(form) {
  taken.clear();
  askForTimes(form, []);
}

function outcome() {
  const [stored, repeats] = ["stored", "duplicates"].map((key) =>
    [...taken.values()].reduce((sum, reply) => sum + reply[key], 0),
  );
  return `${counted(stored, "recording")} stored${repeats ? `, and ${repeats.toLocaleString("en")} there already` : ""}.`;
}

/** The time of each file that has none. */
function givenTimes(form) {
  if (!untimed.length) return [];
  const { timing, first, step, step_unit } = form.elements;
  if (timing.value === "saved") return untimed.map((file) => file.lastModified / 1000);
  if (!first.value) throw new Refusal("Say when the first was recorded.");
  if (untimed.length > 1 && !(step.value > 0)) throw new Refusal("Say how far apart they were recorded.");
  const times = untimed.map((_, place) => secondsOf(first) + place * step.value * step_unit.value);
  if (first.type !== "number" && times.at(-1) > Date.now() / 1000)
    throw new Refusal("That puts the last one in the future.");
  return times;
}

/** A line for each cause, with the files that share it. */
function listRefused(form, refused) {
  const namesByCause = new Map();
  for (const { file, cause } of refused) {
    const shared = cause.replace(/^[\w.+-]+: /, ""); // the service begins with its own spelling of the file's name
    namesByCause.set(shared, [...(namesByCause.get(shared) ?? []), file.name]);
  }
  const lines = [...namesByCause].map(([cause, names]) => {
    const line = document.createElement("li");
    line.textContent = `${someOf(names)}: ${cause}`;
    return line;
  });
  form.querySelector(".refused").replaceChildren(...lines);
}

async function send(form, asset, file, time) {
  const { files, rate, unit, rpm } = form.elements;
  const mostBytes = Number(files.dataset.mostBytes);
  if (file.size > mostBytes) throw new Refusal(`it is over the limit of ${mostBytes / 2 ** 20} MB; split it`);
  const content = await file.arrayBuffer().catch(() => {
    throw new Refusal("it cannot be read; if it is a folder, drop the files that are in it");
  });
  const query = {
    file: file.name,
    time,
    untimed: "refuse",
    rate: rate?.value,
    unit: unit.value.trim(),
    rpm: rpm?.value,
  };
  return call("POST", asset ? `${assetPath(asset)}/recordings` : "/api/recordings", { query, file: content });
}

export const upload = {
  prepare(form) {
    form.elements.files.onchange = () => startAfresh(form);
    startAfresh(form);
  },

  async run({ asset }, form) {
    const files = [...form.elements.files.files].sort((one, other) => byName.compare(one.name, other.name));
    const times = new Map(givenTimes(form).map((time, place) => [untimed[place], time]));
    const [refused, waiting] = [[], []];
    for (const [place, file] of files.entries()) {
      if (!form.closest("dialog").open) return `Stopped after ${place} of ${files.length} files. ${outcome()}`;
      if (taken.has(file)) continue;
      progress(form, `Sending ${place + 1} of ${files.length}: ${file.name}`);
      try {
        taken.set(file, await send(form, asset, file, times.get(file)));
      } catch (error) {
        if (!(error instanceof Refusal) || error.status === 0) throw error;
        if (error.status === UNTIMED && asset) waiting.push(file);
        else refused.push({ file, cause: error.message });
      }
    }
    if (!refused.length && !waiting.length) return outcome();

    listRefused(form, refused);
    const lacking = ["rate", "unit", "rpm"].find((name) =>
      refused.some(({ cause }) => cause.includes(`setting "${name}"`)),
    );
    if (form.elements[lacking]) {
      reveal(form.elements[lacking]);
      form.elements[lacking].focus();
    }
    if (waiting.length) {
      askForTimes(
        form,
        files.filter((file) => times.has(file) || waiting.includes(file)),
      );
      form.elements.first.focus();
    }
    throw new Refusal(
      [
        waiting.length && `${counted(waiting.length, "file")} with no time: say when, and upload again.`,
        refused.length && `${counted(refused.length, "file")} refused.`,
        taken.size && outcome(),
      ]
        .filter(Boolean)
        .join(" "),
    );
  },
};

/** Files dropped anywhere on the page go into the upload form, which still waits for its button. */
export function acceptDrops() {
  const opener = () => !document.querySelector("dialog[open]:not(#upload)") && document.getElementById("do-upload");
  const hasFiles = (event) => event.dataTransfer.types.includes("Files") && event.target.type !== "file";
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault(); // or the browser would leave the page to show the file
    event.dataTransfer.dropEffect = opener() ? "copy" : "none";
    document.body.classList.toggle("dropping", Boolean(opener()));
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    document.body.classList.remove("dropping");
    if (!hasFiles(event)) return;
    event.preventDefault();
    const form = document.querySelector("#upload form");
    if (!opener() || form.isBusy) return;
    if (!form.closest("dialog").open) opener().click();
    form.elements.files.files = event.dataTransfer.files;
    startAfresh(form);
    form.querySelector("button").focus();
  });
}
