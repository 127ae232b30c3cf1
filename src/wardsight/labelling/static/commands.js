// What the keys and the buttons do. Each change is saved before the next command begins.

import { call } from "../static/api.js";
import { boxesIn, personOf } from "./people.js";
import * as player from "./player.js";
import { Refusal, clip, draft, inTurn, items, message, overview, refreshOverview, select, selected, show } from "./state.js";

export const OTHER = "other";
const SHORTEST = 0.3, USUAL = 2;

const tenths = second => Math.round(second * 10) / 10;

/** Make a command that waits its turn. Its work gets the playhead as it was when it was asked for. */
const command = work => (...values) => {
  const playhead = tenths(player.now());
  inTurn(() => work(playhead, ...values));
};

/** A draft ends at the playhead unless it was given an end. One that the playhead has not left gets a usual length. */
export function spanOfDraft(playhead) {
  const { start, end = playhead } = draft.value;
  if (Math.abs(end - start) >= SHORTEST) return [Math.min(start, end), Math.max(start, end)];
  const last = Math.min(start + USUAL, tenths(player.length.value));
  return [Math.max(Math.min(start, last - SHORTEST), 0), last];
}

function current() {
  if (!selected.value) throw new Refusal("select an event first, or press A to add one.");
  return selected.value;
}

async function send(path, method, body, told) {
  await show(await call(`clips/${clip.value.number}/${path}`, method, body));
  message.value = { text: told };
  await refreshOverview();
}

/** Save an item with some changes, and keep it selected; or with `advance`, go on to the next proposal. */
async function save(item, changes, advance) {
  const { label, span, box } = { ...item, ...changes }, isRow = item.id && !item.proposed;
  const known = new Set(clip.value.rows.map(row => row.id));
  const told = `Saved: ${label === OTHER ? "no event" : label}${span ? ` at ${player.clock(span[0])}` : ""}.`;
  await send(isRow ? `labels/${item.id}` : "labels", isRow ? "PUT" : "POST", { label, span, box }, told);
  const open = advance && item.proposed ? items.value.filter(each => each.proposed) : [];
  const next = open.find(each => each.span[0] >= span[0]) ?? open[0];
  const saved = clip.value.rows.find(row => !known.has(row.id) && row.label === label.trim().toLowerCase());
  select(next ?? saved ?? item, { play: Boolean(next) });
}

/** Give the draft or the selected event a label. */
export const giveLabel = command((playhead, label) => {
  if (!draft.value) return save(current(), { label }, true);
  const span = spanOfDraft(playhead), boxes = boxesIn(span);
  const box = boxes.size === 1 ? [...boxes.values()][0] : boxes.get(draft.value.person);
  return save({ span, box }, { label });
});

export const confirm = command(() => {
  if (draft.value) throw new Refusal("give the new event its label.");
  return current().proposed && save(current(), {}, true);
});

export const reject = command(() => (draft.value ? select(null) : save(current(), { label: OTHER }, true)));

export const remove = command(() => {
  if (draft.value) return select(null);
  if (current().proposed) throw new Refusal("a proposal is no label yet; X rejects it.");
  return send(`labels/${current().id}`, "DELETE", undefined, "Deleted.");
});

export const add = command(playhead => {
  if (!player.length.value) throw new Refusal("this clip cannot be played yet.");
  draft.value = { start: playhead };
  if (player.playing.value) player.play(); // and not only to the end of the event that was selected
});

/** Move an event's "start" or "end" to the playhead. */
export const mark = command((playhead, side) => {
  if (draft.value) return void (draft.value = { ...draft.value, [side]: playhead });
  const item = current(), [start, end] = item.span ?? [0, tenths(player.length.value)];
  const span = side === "start" ? [playhead, end] : [start, playhead];
  if (span[1] <= span[0]) throw new Refusal("the end must come after the start.");
  return save(item, { span, box: boxesIn(span).get(personOf(item)) ?? item.box });
});

/** Say who acted: this person, or else the next of those in view. */
export const setPerson = command((playhead, asked) => {
  const span = draft.value ? spanOfDraft(playhead) : current().span;
  if (!span) throw new Refusal("give it a start and an end first.");
  const boxes = boxesIn(span), numbers = [...boxes.keys()];
  const person = asked ?? numbers[(numbers.indexOf(draft.value ? draft.value.person : personOf(current())) + 1) % numbers.length];
  if (!boxes.has(person)) throw new Refusal(asked ? `person ${asked} is not in view during it.` : "nobody has been found during it.");
  if (draft.value) return void (draft.value = { ...draft.value, person });
  return save(current(), { box: boxes.get(person) });
});

export const markEmpty = command(() => send("empty", "POST", undefined, "Saved: nothing happens in this clip."));

export const setSubject = command((_, subject) => send("subject", "PUT", { subject }, `Saved: ${subject.trim() || "nobody named"} is in this clip.`));

export const undo = command(async () => {
  await show(await call("undo", "POST"));
  if (!selected.value) select(items.value.find(item => item.proposed));
  message.value = { text: "Undone." };
  await refreshOverview();
});

export const choose = command((_, item) => select(item));

export const chooseNext = command((_, step) => {
  const all = items.value, place = all.indexOf(selected.value);
  select(all.at(place < 0 ? Math.min(step, 0) : (place + step) % all.length));
});

async function open(number) {
  if (draft.value) throw new Refusal("give the new event its label, or press Esc.");
  if (!overview.value.clips[number]) throw new Refusal(`this is the ${number < 0 ? "first" : "last"} clip.`);
  message.value = null;
  await show(await call(`clips/${number}`));
}

export const openClip = command((_, number) => open(number));
export const openNext = command((_, step) => open(clip.value.number + step));

export const openUnfinished = command(() => {
  const { clips } = overview.value, order = clips.map((_, later) => (clip.value.number + 1 + later) % clips.length);
  const number = order.find(each => !clips[each].labelled || clips[each].open);
  if (number === undefined) throw new Refusal("every clip is labelled.");
  return open(number);
});
