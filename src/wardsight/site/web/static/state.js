// How the site stands now, as signals: a component that reads one's `value` is drawn again when that changes.

import { call } from "./api.js";
import { batch, computed, effect, signal } from "./ui.js";

const SILENCE = 5000, RETRY = 2000;

/** The answer of api/site. No page is drawn before it has come. */
export const site = signal(null);
/** The answer of api/status, or null until it has come. */
export const status = signal(null);
/** "starting", "live", "cut" or "signed out". */
export const connection = signal("starting");
/** It rises whenever something stored, or a setting, has changed. */
export const revision = signal(0);
/** It changes about once a second, even in a hidden tab, whose own timers the browser slows down. */
export const tick = signal(0);

export const may = right => Boolean(site.value?.rights.includes(right));

export const URGENT = ["fall", "floor", "bed_exit"];
export const isWatched = camera => ["online", "overloaded"].includes(camera.state);
export const isWaiting = alert => URGENT.includes(alert.kind) && !alert.acknowledged;
/** The urgent alerts that nobody has answered, the oldest first. */
export const waiting = computed(() => (status.value?.alerts ?? []).filter(isWaiting).sort((one, other) => one.id - other.id));

const figures = new Map();

/** Return the signal of a camera's stick figures, whose value is null while it is not being watched. */
export function figuresOf(id) {
  if (!figures.has(id)) figures.set(id, signal(null));
  return figures.get(id);
}

let heard = Date.now(), workerHeard = Date.now(), siteRetry, siteAsked = 0;

async function loadSite() {
  clearTimeout(siteRetry);
  const asked = ++siteAsked;
  try {
    const about = await call("site");
    if (asked === siteAsked && JSON.stringify(about) !== JSON.stringify(site.peek())) site.value = about;
  } catch {
    if (asked === siteAsked) siteRetry = setTimeout(loadSite, RETRY);
  }
}

const HANDLERS = {
  status(body) {
    heard = Date.now();
    status.value = body;
    connection.value = "live";
  },
  figures(views) {
    if (document.hidden) return;
    for (const [id, view] of Object.entries(views)) {
      if (JSON.stringify(view) !== JSON.stringify(figuresOf(id).peek())) figuresOf(id).value = view;
    }
  },
  changed({ settings }) {
    revision.value++;
    if (settings) loadSite();
  },
  signedOut: () => (connection.value = "signed out"),
  tick() {
    workerHeard = Date.now();
    tick.value++;
  },
};

/** One worker holds the stream for all tabs, since a browser allows only six connections to a site. */
function startWorker() {
  return new (globalThis.SharedWorker ?? Worker)("static/stream-worker.js");
}

let worker = startWorker();
const channel = new BroadcastChannel(new URL("static/stream-worker.js", document.baseURI).href);
channel.onmessage = ({ data: { kind, body } }) => batch(() => HANDLERS[kind]?.(body));
channel.postMessage({ kind: "hello" });
loadSite();

setInterval(() => {
  if (Date.now() - workerHeard < 2000) return;
  tick.value++;
  if (Date.now() - workerHeard < SILENCE) return;
  worker.terminate?.();
  [worker, workerHeard] = [startWorker(), Date.now()];
}, 1000);

effect(() => {
  tick.value;
  if (Date.now() - heard > SILENCE && connection.peek() !== "signed out") connection.value = "cut";
});
