// Starts a page: its times, its updates, its buttons, and the fleet's filters.
import { actions } from "./actions.js";
import { offer } from "./dialogs.js";
import { keepCurrent, refresh } from "./live.js";
import { localise } from "./times.js";
import { acceptDrops, upload } from "./uploads.js";

const TYPING_PAUSE_MS = 150;

localise(document);
offer({ ...actions, upload });
acceptDrops();
keepCurrent();

// The filters go into the address, which is what the page asks for when it updates.
let typing;
function show(form) {
  const chosen = [...new FormData(form)].filter(
    ([name, value]) => value && value !== form.elements[name].options?.[0].value,
  );
  history.replaceState(null, "", chosen.length ? `/?${new URLSearchParams(chosen)}` : "/");
  refresh();
}

for (const kind of ["input", "submit"]) {
  document.addEventListener(kind, (event) => {
    const form = event.target.closest("#view");
    if (!form) return;
    event.preventDefault();
    clearTimeout(typing);
    typing = setTimeout(show, event.target.type === "search" ? TYPING_PAUSE_MS : 0, form);
  });
}

document.addEventListener("keydown", (event) => {
  const find = document.querySelector("#view [name=find]");
  if (event.key !== "/" || !find || event.ctrlKey || event.metaKey || event.target.closest("input, textarea, dialog"))
    return;
  event.preventDefault();
  find.focus();
});
