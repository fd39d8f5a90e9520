// Times in the reader's own zone, which is always named.
const CALENDAR_S = 6e8; // as in lifeleft.data.times: a smaller time is seconds on an asset's own clock
const zoneNames = new Intl.DateTimeFormat(undefined, { timeZoneName: "short" });

export const zone = zoneNames.resolvedOptions().timeZone;

/** As a datetime-local field holds it: 2024-01-31T15:00:00. */
export function wallClock(date) {
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

function dateInWords(date, withSeconds) {
  const name = zoneNames.formatToParts(date).find((part) => part.type === "timeZoneName").value;
  return `${wallClock(date)
    .replace("T", " ")
    .slice(0, withSeconds ? 19 : 16)} ${name}`;
}

export function inWords(seconds) {
  return seconds > CALENDAR_S ? dateInWords(new Date(seconds * 1000), true) : `${seconds} s`;
}

export function localise(root) {
  for (const each of root.querySelectorAll("time[datetime]")) each.textContent = dateInWords(new Date(each.dateTime));
  for (const each of root.querySelectorAll("[data-zone]")) each.textContent = `In your time zone, ${zone}.`;
}

/** What a time field holds, in seconds; undefined if it is empty. */
export function secondsOf(field) {
  if (!field.value) return undefined;
  if (field.type === "number") return field.valueAsNumber;
  // In the hour that the clocks repeat, the text has two meanings; an unchanged field keeps the one that it was given.
  if (field.value === field.startedAs?.text) return field.startedAs.seconds;
  return new Date(field.type === "date" ? `${field.value}T00:00` : field.value) / 1000;
}

/** The same for the end of a span. A date field shows whole seconds, and all of its last one is meant. */
export function endOf(field) {
  return field.value && field.type !== "number" ? secondsOf(field) + 0.998 : secondsOf(field);
}

/** Fill the fields that start at a given time, or at "now". */
export function startTimes(form) {
  for (const field of form.querySelectorAll("[data-start]:not([data-start=''])")) {
    const seconds = Math.floor(field.dataset.start === "now" ? Date.now() / 1000 : field.dataset.start);
    field.value = wallClock(new Date(seconds * 1000));
    field.startedAs = { text: field.value, seconds };
  }
}
