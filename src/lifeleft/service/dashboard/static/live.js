// Keeps the page current, and says so plainly when it cannot.
import { patch } from "./patch.js";
import { inWords, localise } from "./times.js";

const EVERY_MS = 3000;
const PATIENCE_MS = 5000; // a paused service accepts the connection and never answers
const GIVE_UP_MS = 60_000;
const REST_PER_WORK = 4; // a page that is costly to make asks less often

const main = document.querySelector("main");
const warning = document.getElementById("stale");
let heardS = Date.now() / 1000;
let shownQuery = location.search;
let nextTurn;
let running;

function warn(cause) {
  const text = cause ? `${cause} What you see is from ${inWords(heardS)}.` : "";
  if (warning.textContent !== text) warning.textContent = text;
  warning.hidden = !cause;
}

/** Call `change`, and if that removes what had the focus, give it to the nearest part that is left. */
export function keepingFocus(change, focused = document.activeElement) {
  const around = [];
  for (let each = focused; each; each = each.parentElement) around.push(each);
  change();
  if (document.activeElement !== document.body || focused === document.body) return;
  const nearest = around.find((each) => each.isConnected);
  if (nearest.tabIndex < 0) nearest.tabIndex = -1;
  nearest.focus({ preventScroll: true });
}

const chartData = () => [...main.querySelectorAll("script")].map((each) => each.textContent).join();

function take(html) {
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const [charts, before] = [[...main.querySelectorAll(".chart")], chartData()];
  localise(fresh);
  document.title = fresh.title;
  keepingFocus(() => patch(main, fresh.querySelector("main")));
  if (typeof lifeleft === "undefined" || chartData() === before) return;
  for (const chart of charts.filter((each) => each.data)) {
    if (chart.isConnected) lifeleft.update(chart, JSON.parse(chart.nextElementSibling.textContent));
    else Plotly.purge(chart);
  }
  lifeleft.watch(main);
}

async function ask(signal) {
  // Built from its parts, since fetch refuses an address that holds a password.
  const [url, query] = [new URL(location.origin + location.pathname + location.search), location.search];
  if (query === shownQuery) url.searchParams.set("unless", main.dataset.revision);
  const reply = await fetch(url, { signal });
  if (reply.status === 404) return "This is gone: it has been renamed, deleted or withdrawn.";
  if (reply.status === 401) return "The service no longer accepts your token. Reload the page to sign in.";
  if (!reply.ok) return `The service answers with an error (${reply.status}).`;
  if (reply.status === 200) take(await reply.text());
  [heardS, shownQuery] = [Date.now() / 1000, query];
  return "";
}

/** Bring the page up to date now. An earlier request that is still out is dropped, since its reply would be older. */
export async function refresh() {
  running?.abort();
  clearTimeout(nextTurn);
  const own = (running = new AbortController());
  const began = performance.now();
  const silence = "The service does not answer.";
  const timers = [setTimeout(warn, PATIENCE_MS, silence), setTimeout(() => own.abort(), GIVE_UP_MS)];
  const cause = await ask(own.signal).catch((error) => {
    if (!(error instanceof TypeError || error.name === "AbortError")) reportError(error);
    return silence;
  });
  timers.forEach(clearTimeout);
  if (own !== running) return;
  warn(cause);
  const workMs = Math.min(performance.now() - began, PATIENCE_MS);
  if (!document.hidden) nextTurn = setTimeout(refresh, Math.max(EVERY_MS, cause ? 0 : REST_PER_WORK * workMs));
}

export function keepCurrent() {
  if (!main.dataset.revision) return;
  nextTurn = setTimeout(refresh, EVERY_MS);
  // A tab that is out of sight, or a phone that is asleep, asks nothing until it is looked at again.
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
}
