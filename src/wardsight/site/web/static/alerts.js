// The alerts and faults that stay on top, and the sound for those that nobody has answered.

import { act, byId, make, redraw, when } from "./dom.js";

let audio = null;

export const unanswered = alert => ["fall", "floor", "bed_exit"].includes(alert.kind) && !alert.acknowledged;

export function showAlerts({ alerts, faults }, rights) {
  const row = alert => make("div", { class: unanswered(alert) ? `alert urgent ${alert.kind}` : "alert" },
    make("b", {}, alert.text),
    make("span", {}, alert.acknowledged ? `Seen by ${alert.acknowledged_by}` : when(alert.raised)),
    !alert.acknowledged && rights.includes("respond") &&
      make("button", { click: () => act(`alerts/${alert.id}/acknowledge`) }, "Acknowledge"));
  redraw(byId("alerts"), [alerts.map(alert => [alert.id, alert.acknowledged]), faults], () => [
    alerts.filter(unanswered).map(row),
    faults.map(fault => make("div", { class: "alert urgent" }, make("b", {}, fault))),
    alerts.filter(alert => !unanswered(alert) && !(alert.kind === "storage" && faults.length)).map(row),
  ]);
}

/** A browser lets a page make sound only after a click. */
export function toggleSound() {
  audio?.close();
  audio = audio ? null : new AudioContext();
  Object.assign(byId("sound"), { textContent: audio ? "Sound on" : "Sound off", ariaPressed: String(Boolean(audio)) });
  beep();
}

export function beep() {
  if (!audio) return;
  const tone = new OscillatorNode(audio, { frequency: 880 });
  tone.connect(new GainNode(audio, { gain: 0.25 })).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 0.3);
}
