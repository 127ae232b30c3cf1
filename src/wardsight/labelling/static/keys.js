// The keys. Each has a button too, which shows it.

import * as commands from "./commands.js";
import * as player from "./player.js";
import { overview, replay } from "./state.js";

export const LABEL_KEYS = [..."1234567890"];

export const togglePlay = () => (player.playing.value ? player.pause() : player.play());

export function step(seconds) {
  player.pause();
  player.seek(Math.round((player.now() + seconds) * 10) / 10 + 0.001); // just within that frame
}

/** These may be held down. */
const MOVES = {
  arrowleft: event => step(event.shiftKey ? -1 : -0.1),
  arrowright: event => step(event.shiftKey ? 1 : 0.1),
  arrowup: () => commands.chooseNext(-1),
  arrowdown: () => commands.chooseNext(1),
};
const KEYS = {
  " ": togglePlay, r: replay, enter: commands.confirm, x: commands.reject, delete: commands.remove, backspace: commands.remove,
  a: commands.add, i: () => commands.mark("start"), o: () => commands.mark("end"), w: commands.setPerson,
  e: commands.markEmpty, s: () => document.getElementById("subject").select(), l: () => document.getElementById("new-label").focus(),
  n: () => commands.openNext(1), p: () => commands.openNext(-1), u: commands.openUnfinished, z: commands.undo,
  escape: () => commands.choose(null),
};

export function onKey(event) {
  const key = event.key?.toLowerCase(), { target } = event;
  if (!overview.value || event.altKey || ((event.ctrlKey || event.metaKey) && (key !== "z" || event.shiftKey))) return;
  if (target.matches("input:not([type=range]), select")) return void (key === "escape" && target.blur());
  if (target.matches("button, summary") && (key === " " || key === "enter")) return;
  // By its place, since the top row gives digits only with Shift on some keyboards.
  const label = overview.value.labels[LABEL_KEYS.indexOf(event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1])];
  if (!(key in MOVES || key in KEYS || label)) return;
  event.preventDefault();
  if (key in MOVES) MOVES[key](event);
  else if (!event.repeat) label ? commands.giveLabel(label.name) : KEYS[key]();
}

/** A button that was clicked gives up the focus, or Enter and Space would press it again. */
export function onClick(event) {
  if (event.detail) event.target.closest("button")?.blur();
}
