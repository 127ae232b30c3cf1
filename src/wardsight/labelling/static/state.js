// What the page shows. The server's table is the truth: all of this but `draft` comes back after a reload.

import { call } from "../static/api.js";
import { batch, computed, signal } from "../static/ui.js";
import * as player from "./player.js";

const CONTEXT = 0.5, POLL_MS = 400, POLLS_TO_AN_OVERVIEW = 5;

export const overview = signal(null), clip = signal(null), people = signal(null);
/** The event that is being added: its `start`, and perhaps its `end` and its `person`. */
export const draft = signal(null);
/** What the user was last told: `text`, and whether it is `bad`. */
export const message = signal(null);
/** How many of the user's commands are still to be done. */
export const pending = signal(0);
/** Why the server could not be asked for news. */
export const outage = signal(null);
const selectedId = signal(null);

const proposalId = ({ label, span, box }) => `${label} ${span} ${box}`;

/** The clip's rows and open proposals, in order of time. */
export const items = computed(() => {
  const { rows = [], proposals = [] } = clip.value ?? {};
  const all = [...rows, ...proposals.map(each => ({ ...each, id: proposalId(each), proposed: true }))];
  return all.sort((a, b) => (a.span?.[0] ?? -1) - (b.span?.[0] ?? -1));
});
export const selected = computed(() => (draft.value ? null : items.value.find(item => item.id === selectedId.value)));

export function select(item, { play = true } = {}) {
  batch(() => { draft.value = null; selectedId.value = item?.id; });
  if (play && item) replay();
}

/** Play the selected event with a moment on either side, or else the whole clip. */
export function replay() {
  const [start, end] = selected.value?.span ?? [0, Infinity];
  player.seek(start - CONTEXT);
  player.play(end + CONTEXT);
}

const reason = error => (error.status ? error.message : "wardsight does not answer; is `wardsight label` still running?");

let queue = Promise.resolve();

/** Do one thing after all that was asked for before, so that quick keys act on what the earlier ones left. */
export function inTurn(work) {
  pending.value++;
  queue = queue.then(work).catch(error => {
    message.value = { text: `Not done: ${error instanceof Refusal ? error.message : reason(error)}`, bad: true };
    if (error.status) return refresh(true);
  }).finally(() => pending.value--);
}

/** A Refusal tells the user why a command does nothing. */
export class Refusal extends Error {}

/** Take the server's view of a clip, which may be another than the one shown. */
export async function show(view) {
  const isNew = view.number !== clip.value?.number;
  batch(() => {
    clip.value = view;
    if (isNew) {
      people.value = draft.value = selectedId.value = null;
      player.load(null);
      history.replaceState(null, "", `#${view.number + 1}`);
    }
  });
  // Proposals that come later do not move a playhead that the user has taken over.
  const isUntouched = !selectedId.value && !draft.value;
  if (isUntouched) select(items.value.find(item => item.proposed), { play: !player.now() });
  if (!people.value && view.watching.done && !view.watching.error) {
    people.value = await call(`clips/${view.number}/people`, "GET", undefined, 120);
    if (!view.is_video) start(null, people.value.seconds);
  }
}

/** Begin to play a clip that has become ready. */
export function start(video, seconds) {
  player.load(video, seconds);
  replay();
}

export async function refreshOverview() {
  overview.value = await call("clips");
}

async function refresh(all) {
  try {
    if (all) await refreshOverview();
    const asked = Math.min(Math.max(parseInt(location.hash.slice(1)) || 1, 1), overview.value.clips.length) - 1;
    await show(await call(`clips/${clip.value?.number ?? asked}`));
    outage.value = null;
  } catch (error) {
    outage.value = reason(error);
  }
}

/** Follow the background work: often while this clip waits for it, and now and then otherwise. */
export function poll(turn = 0) {
  const waits = !(clip.value?.watching.done && clip.value.converting.done);
  const all = !overview.value || turn % POLLS_TO_AN_OVERVIEW === 0;
  const isDue = !overview.value || !document.hidden && (waits || all);
  queue = queue.then(() => isDue && refresh(all));
  queue.then(() => setTimeout(poll, POLL_MS, turn + 1));
}
