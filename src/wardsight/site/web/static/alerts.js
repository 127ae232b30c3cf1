// The alerts and faults that stay on top, and the sound for those that nobody has answered.

import { act, byId, make, redraw, when } from "./dom.js";

let audio = null;

export const URGENT = ["fall", "floor", "bed_exit"];
export const unanswered = alert => URGENT.includes(alert.kind) && !alert.acknowledged;

function delivery({ receiver, state, cause }) {
  const words = { arrived: "arrived", waiting: "on its way", failing: "not arrived", refused: "refused" }[state];
  return make("li", {}, `${receiver.replace(/^receiver /, "")}: `, make("b", {}, words), cause && ` — ${cause}`);
}

export function showAlerts({ alerts, faults, tests }, rights) {
  const isFault = alert => faults.includes(alert.text);
  const row = alert => make("div", { class: unanswered(alert) || isFault(alert) ? `alert urgent ${alert.kind}` : "alert" },
    make("b", {}, alert.text),
    make("span", {}, alert.acknowledged ? `Seen by ${alert.acknowledged_by}` : when(alert.raised)),
    unanswered(alert) && alert.told.length > 0 && make("span", { class: "told" }, `Calling ${alert.told.join(", ")}`),
    !alert.acknowledged && rights.includes("respond") &&
      make("button", { click: () => act(`alerts/${alert.id}/acknowledge`) }, "Acknowledge"),
    tests[alert.id] && make("ul", {}, tests[alert.id].length ? tests[alert.id].map(delivery) : make("li", {}, "No receiver is set up.")));
  redraw(byId("alerts"), [alerts.map(alert => [alert.id, alert.acknowledged, alert.told]), faults, tests], () => [
    alerts.filter(unanswered).map(row),
    faults.filter(fault => !alerts.some(alert => alert.text === fault))
      .map(fault => make("div", { class: "alert urgent" }, make("b", {}, fault))),
    alerts.filter(alert => !unanswered(alert)).map(row),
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
