// Calls to the service's HTTP API.

/** What the service or a form will not do, in a sentence to show. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** A text that outlasts the page, if the browser allows sites to store any. */
export function remembered(storage, key) {
  let texts = {};
  try {
    texts = window[storage];
  } catch {
    // then it lasts as long as the page
  }
  return { get: () => texts[key] ?? "", set: (text) => (texts[key] = text) };
}

/** The name that this browser's user gave, for the events and the journal. */
export const signature = remembered("localStorage", "lifeleft-name");

export const assetPath = (name) => `/api/assets/${encodeURIComponent(name)}`;
export const modelPath = (name) => `/api/models/${encodeURIComponent(name)}`;

/** Gives the reply's JSON, if it has any. Empty values of `query` are left out. */
export async function call(method, path, { query = {}, json, file, headers = {} } = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined && value !== ""));
  const kind = json ? "application/json" : "application/octet-stream";
  let reply;
  try {
    reply = await fetch(`${location.origin}${path}?${given}`, {
      method,
      body: json ? JSON.stringify(json) : file,
      headers: { "Content-Type": kind, "X-User": encodeURIComponent(signature.get().trim()), ...headers },
    });
  } catch {
    throw new Refusal("The service does not answer, so this may not have been done. Check once it is back.", 0);
  }
  const content = await reply.json().catch(() => null);
  if (!reply.ok)
    throw new Refusal(content?.detail ?? `The service answers with an error (${reply.status}).`, reply.status);
  return content;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const someOf = (names) =>
  names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");
