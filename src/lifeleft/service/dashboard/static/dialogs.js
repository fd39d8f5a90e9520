// From a button to its dialog, and from there to an action and what came of it.
//
// A button's `data-act` names an action, { prepare, run }, and the <dialog> with that id if it needs one.
// `run(given, form)` gets the button's data as it was when pressed. It returns a sentence that says what was done, or
// nothing if the dialog is to stay, and throws a Refusal to have that shown.
import { Refusal, remembered, signature } from "./api.js";
import { keepingFocus, refresh } from "./live.js";
import { catchUp } from "./patch.js";
import { startTimes } from "./times.js";

const SAID_MS = 8000;
const PAGE_WAIT_MS = 1000;
const toSayNext = remembered("sessionStorage", "lifeleft-said");
const said = document.getElementById("said");
let saying;

const asSentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");

function say(text, bad = false) {
  clearTimeout(saying);
  said.textContent = text;
  said.classList.toggle("bad", bad);
  saying = setTimeout(() => (said.textContent = ""), bad ? 3 * SAID_MS : SAID_MS);
}

/** Go to another page, and say there what was done. With `isGone`, the Back button skips this one. */
export function leave(address, text, { isGone = false } = {}) {
  toSayNext.set(text);
  document.querySelector("dialog[open]")?.close();
  if (isGone) location.replace(address);
  else location.assign(address);
}

export function progress(form, text) {
  form.querySelector(".progress").textContent = text;
}

function show(dialog) {
  for (const field of dialog.querySelectorAll("[data-signature]")) field.value = signature.get();
  dialog.returnValue = "";
  dialog.showModal();
}

/** Ask before a step that cannot be taken back. Cancel has the focus, so a stray Enter does no harm. */
export function confirmed(question, detail, verb) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("h2").textContent = question;
  dialog.querySelector("p").textContent = detail;
  dialog.querySelector("[value=yes]").textContent = verb;
  show(dialog);
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }),
  );
}

export function reveal(field) {
  field.closest("details")?.setAttribute("open", "");
}

function showRefusal(form, text) {
  form.querySelector(".problem").textContent = asSentence(text);
  // The service begins with the field that it objects to: `the setting "rpm" ...`, `body.rpm: ...` or `silence: ...`.
  const name = text
    .match(/^the setting "([\w-]+)"|^(?:body\.)?([\w-]+):/)
    ?.slice(1)
    .join("");
  const field = name && form.querySelector(`[name="${name}"]`);
  if (!field) return;
  reveal(field);
  field.setAttribute("aria-invalid", "true");
  field.focus();
}

function clearMessages(form) {
  for (const each of form.querySelectorAll(".problem, .progress, .refused")) each.replaceChildren();
  for (const each of form.querySelectorAll("[aria-invalid]")) each.removeAttribute("aria-invalid");
}

/** `busy` is the form or the button, which does nothing more until this is over. */
async function carryOut(action, given, busy, form) {
  if (busy.isBusy) return;
  busy.isBusy = true;
  form?.setAttribute("aria-busy", "true");
  const dialog = form?.closest("dialog");
  let done;
  try {
    done = await action.run(given, form);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (dialog?.open) showRefusal(form, error.message);
    else say(asSentence(error.message), true);
    refresh();
  } finally {
    busy.isBusy = false;
    form?.removeAttribute("aria-busy");
    if (form) progress(form, "");
  }
  if (!done) return;
  dialog?.close();
  // It is said once the page shows it, unless that takes long.
  await Promise.race([refresh(), new Promise((resolve) => setTimeout(resolve, PAGE_WAIT_MS))]);
  say(done);
}

function open(dialog, action, button) {
  const [form, given] = [dialog.querySelector("form"), { ...button.dataset }];
  if (!form.isBusy) {
    catchUp(dialog);
    form.reset();
    clearMessages(form);
    startTimes(form);
    for (const each of form.querySelectorAll("[data-shows]")) each.textContent = given[each.dataset.shows];
    action.prepare?.(form);
    form.onsubmit = (event) => {
      event.preventDefault();
      if (!form.isBusy) clearMessages(form);
      carryOut(action, given, form, form);
    };
  }
  // The button may be gone by the time that the dialog closes.
  const part = button.closest("tr, li") ?? button.closest("main");
  dialog.onclose = () => keepingFocus(() => {}, button.isConnected ? button : part);
  show(dialog);
}

export function offer(actions) {
  document.addEventListener("click", (event) => {
    event.target.closest("[data-close]")?.closest("dialog").close();
    const button = event.target.closest("[data-act]");
    if (!button) return;
    const [action, dialog] = [actions[button.dataset.act], document.querySelector(`dialog#${button.dataset.act}`)];
    if (dialog) open(dialog, action, button);
    else carryOut(action, { ...button.dataset }, button);
  });
  document.addEventListener("input", ({ target }) => target.matches("[data-signature]") && signature.set(target.value));
  document.addEventListener("invalid", ({ target }) => reveal(target), true);
  say(toSayNext.get());
  toSayNext.set("");
}
