// The alarm sounds while an alert is unanswered or alerts cannot be shown. It rests on no timer of the tab's own.

import { connection, status, tick, waiting } from "../state.js";
import { computed, effect, signal } from "../ui.js";

const MUTED = "wardsight muted", NOTES = [880, 660], NOTE_SECONDS = 0.18, TICKS_A_CHIME = 2;

const audio = new AudioContext();

/** Someone has turned the sound off in this browser, which is remembered. */
export const muted = signal(localStorage.getItem(MUTED) === "true");
/** The browser keeps the page quiet until someone touches it. */
export const blocked = signal(false);

const checkBlocked = () => (blocked.value = audio.state !== "running");
audio.onstatechange = checkBlocked;
setTimeout(checkBlocked, 500);
for (const kind of ["click", "keydown"]) addEventListener(kind, () => audio.resume(), true);
addEventListener("storage", () => (muted.value = localStorage.getItem(MUTED) === "true"));

function chime() {
  if (muted.peek() || audio.state !== "running") return;
  NOTES.forEach((frequency, place) => {
    const tone = new OscillatorNode(audio, { frequency }), start = audio.currentTime + place * NOTE_SECONDS;
    tone.connect(new GainNode(audio, { gain: 0.25 })).connect(audio.destination);
    tone.start(start);
    tone.stop(start + NOTE_SECONDS);
  });
}

export function setMuted(value) {
  localStorage.setItem(MUTED, (muted.value = value));
  audio.resume().then(chime);
}

/** It is empty while all is well, and changes with each new cause for alarm. */
const cause = computed(() => {
  if (["cut", "signed out"].includes(connection.value)) return connection.value;
  const tests = status.value?.alerts.filter(alert => alert.kind === "test") ?? [];
  return String([...waiting.value, ...tests].map(alert => alert.id));
});

effect(() => void (cause.value && chime()));
effect(() => void (tick.value % TICKS_A_CHIME === 0 && cause.peek() && chime()));
