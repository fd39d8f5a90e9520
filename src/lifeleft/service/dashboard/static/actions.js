// What each button does. dialogs.js describes the shape of an action.
import { assetPath, call, counted, modelPath, Refusal, someOf } from "./api.js";
import { confirmed, leave, progress } from "./dialogs.js";
import { endOf, inWords, secondsOf, wallClock, zone } from "./times.js";

const DAY_MS = 86_400_000;
const FOR_GOOD = "This cannot be taken back.";

const pageOf = (name) => `/assets/${encodeURIComponent(name)}`;
const text = (form, name) => form.elements.namedItem(name).value.trim();

function isChanged(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  return field.options ? !field.selectedOptions[0].defaultSelected : field.value !== field.defaultValue;
}

/** A setting as the API takes it, from its field or fields. Null removes it. */
function settingOf(fields) {
  const [{ name, type, value }] = fields;
  if (fields.length > 1) {
    const numbers = fields
      .filter((each) => each.type === "number")
      .map((each) => each.value)
      .join()
      .replace(/,+$/, "");
    return numbers ? numbers + (fields.some((each) => each.checked) ? ",rollers" : "") : null;
  }
  if (!value.trim()) return null;
  // A comma between two digits is a decimal comma.
  if (name === "limit")
    return value
      .split(/;|,(?!\d)|(?<!\d),/)
      .map((each) => each.trim())
      .filter(Boolean);
  return type === "number" ? Number(value) : value.trim();
}

/** Only those that were edited, so that what a colleague saves meanwhile is not overwritten. */
function changedSettings(form) {
  const fields = [...form.elements].filter((each) => each.name && each.name !== "name");
  const names = new Set(fields.filter(isChanged).map((each) => each.name));
  return Object.fromEntries([...names].map((name) => [name, settingOf(fields.filter((each) => each.name === name))]));
}

/** The recordings between a form's two times, in words. */
async function recordingsIn(asset, span) {
  if (span.from > span.to) throw new Refusal("“From” is after “To”.");
  const { count, first_s, last_s } = await call("GET", `${assetPath(asset)}/recordings`, { query: span });
  if (!count) throw new Refusal("It has no recording between those times.");
  const when = count === 1 ? `at ${inWords(first_s)}` : `from ${inWords(first_s)} to ${inWords(last_s)}`;
  return { many: counted(count, "recording"), when, from: first_s, to: last_s };
}

const spanOf = (form) => ({ from: secondsOf(form.elements.from), to: endOf(form.elements.to) });

async function mayStoreModel(name) {
  const stored = await call("GET", "/api/models");
  const detail = `The bearings that use it are forecast again by the new one. ${FOR_GOOD}`;
  const plain = name.normalize().replace(/\s+/g, " ");
  return !stored.some((each) => each.name === plain) || confirmed(`Replace the model ${name}?`, detail, "Replace");
}

export const actions = {
  add: {
    prepare(form) {
      const field = form.elements.timezone;
      if (!field.placeholder) field.value = zone;
    },
    async run(_, form) {
      const name = text(form, "name");
      await call("PUT", assetPath(name), { json: changedSettings(form), headers: { "If-None-Match": "*" } });
      leave(pageOf(name), `${name} is added.`);
    },
  },

  settings: {
    async run({ asset }, form) {
      const json = changedSettings(form);
      if (!Object.keys(json).length) return "Nothing was changed.";
      await call("GET", `${assetPath(asset)}/events`); // or saving would bring back one that has just been deleted
      await call("PUT", assetPath(asset), { json });
      return "The settings are saved.";
    },
  },

  event: {
    async run({ asset }, form) {
      const json = { event: text(form, "event"), time: secondsOf(form.elements.time), note: text(form, "note") };
      await call("POST", `${assetPath(asset)}/events`, { json });
      return "The event is recorded.";
    },
  },

  withdrawEvent: {
    async run({ asset, event, time, label }) {
      const detail = `“${label}” at ${inWords(Number(time))} goes, with its note, and ${asset} is forecast as if it had not happened.`;
      if (!(await confirmed("Withdraw this event?", detail, "Withdraw"))) return;
      await call("DELETE", `${assetPath(asset)}/events`, { query: { event, time } });
      return "The event is withdrawn.";
    },
  },

  acknowledge: {
    async run({ asset, action }, form) {
      await call("PUT", `${assetPath(asset)}/acknowledgement`, { json: { action, note: text(form, "note") } });
      return `The alarm of ${asset} is acknowledged.`;
    },
  },

  unacknowledge: {
    async run({ asset }) {
      await call("DELETE", `${assetPath(asset)}/acknowledgement`);
      return "The acknowledgement is taken back.";
    },
  },

  shelve: {
    prepare(form) {
      const dayIn = (days) => wallClock(new Date(Date.now() + days * DAY_MS)).slice(0, 10);
      Object.assign(form.elements.until, { min: dayIn(1), max: dayIn(365) });
    },
    async run({ asset, action }, form) {
      const json = { action, until: secondsOf(form.elements.until), note: text(form, "note") };
      await call("PUT", `${assetPath(asset)}/shelf`, { json });
      return "The alarm is shelved.";
    },
  },

  unshelve: {
    async run({ asset }) {
      await call("DELETE", `${assetPath(asset)}/shelf`);
      return "The alarm is off the shelf.";
    },
  },

  withdraw: {
    async run({ asset }, form) {
      const { many, when, from, to } = await recordingsIn(asset, spanOf(form));
      const detail = `What ${asset} recorded ${when} is deleted. Only sending it again brings it back.`;
      if (!(await confirmed(`Withdraw ${many}?`, detail, "Withdraw"))) return;
      const { withdrawn } = await call("DELETE", `${assetPath(asset)}/recordings`, { query: { from, to } });
      return `${counted(withdrawn, "recording")} withdrawn.`;
    },
  },

  correct: {
    async run({ asset }, form) {
      const [rate, unit, was] = [
        Number(text(form, "rate")) || undefined,
        text(form, "unit") || undefined,
        text(form, "was"),
      ];
      if (!rate && !unit) throw new Refusal("Give the true sample rate, the true unit, or both.");
      const span = spanOf(form);
      const { many, when } = await recordingsIn(asset, span);
      const changes = [rate && `sampled at ${rate} Hz`, unit && `in ${unit}, not ${was}`].filter(Boolean).join(" and ");
      const later = span.to === undefined ? " So are files still to come." : "";
      if (
        !(await confirmed(
          `Correct ${many}?`,
          `What ${asset} recorded ${when} is taken as ${changes}.${later}`,
          "Correct",
        ))
      )
        return;
      const { corrected } = await call("POST", `${assetPath(asset)}/corrections`, {
        json: { rate, unit, was, ...span },
      });
      return `${counted(corrected, "recording")} corrected.`;
    },
  },

  rename: {
    async run({ asset }, form) {
      if (text(form, "name") === asset) return "Nothing was changed.";
      const { name } = await call("PUT", `${assetPath(asset)}/name`, { json: { name: text(form, "name") } });
      leave(pageOf(name), `${asset} is now ${name}.`, { isGone: true });
    },
  },

  remove: {
    async run({ asset }) {
      const { count } = await call("GET", `${assetPath(asset)}/recordings`);
      const detail =
        `Its ${counted(count, "recording")}, its events and its earlier lives go with it. ${FOR_GOOD} ` +
        "If the bearing was only replaced, record an event instead.";
      if (!(await confirmed(`Delete ${asset}?`, detail, "Delete"))) return;
      await call("DELETE", assetPath(asset));
      leave("/", `${asset} is deleted.`, { isGone: true });
    },
  },

  train: {
    async run(_, form) {
      if (!(await mayStoreModel(text(form, "name")))) return;
      progress(form, "Training. With many lives this takes minutes.");
      const { name, outcomes, left_out } = await call("POST", `${modelPath(text(form, "name"))}/training`);
      return `${name} is trained on ${outcomes}.${left_out.length ? ` Too short to learn from: ${left_out.length}.` : ""}`;
    },
  },

  putModel: {
    async run(_, form) {
      if (!(await mayStoreModel(text(form, "name")))) return;
      const { name } = await call("PUT", modelPath(text(form, "name")), { file: form.elements.file.files[0] });
      return `${name} is stored.`;
    },
  },

  useModel: {
    async run({ model, label }, form) {
      const found = await call("GET", "/api/assets", { query: { find: text(form, "find"), sort: "name" } });
      const names = found.filter((each) => (each.settings.model ?? "") !== model).map((each) => each.name);
      if (!names.length) throw new Refusal(found.length ? "They all use it already." : "No bearing matches.");
      const detail = `${someOf(names)} will be forecast again by “${label}”, which may change the action.`;
      if (!(await confirmed(`Switch ${counted(names.length, "bearing")}?`, detail, "Switch"))) return;
      let done = 0;
      for (const name of names) {
        if (!form.closest("dialog").open) break;
        progress(form, `Switching ${done + 1} of ${names.length}.`);
        await call("PUT", assetPath(name), { json: { model: model || null } });
        done += 1;
      }
      return `${counted(done, "bearing")} switched.`;
    },
  },

  removeModel: {
    async run({ model }) {
      if (!(await confirmed(`Delete the model ${model}?`, FOR_GOOD, "Delete"))) return;
      await call("DELETE", modelPath(model));
      return `${model} is deleted.`;
    },
  },
};
