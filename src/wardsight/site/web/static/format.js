// Words for times and numbers. Times go by the site's clocks if its settings name a time zone, else by the browser's.

import { site } from "./state.js";

const OWN_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const timeZone = () => site.value?.timezone ?? OWN_ZONE;

const formats = new Map();

/** Format a time, given as the API gives it or in milliseconds, with the options of Intl.DateTimeFormat. */
export function formatTime(time, options, zone = timeZone()) {
  const key = JSON.stringify([options, zone]);
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat([], { hourCycle: "h23", timeZone: zone, ...options }));
  return formats.get(key).format(new Date(time));
}

export const clock = time => formatTime(time, { hour: "2-digit", minute: "2-digit" });
export const day = time => formatTime(time, { weekday: "short", day: "numeric", month: "short" });
export const when = time => day(time) === day(Date.now()) ? formatTime(time, { timeStyle: "medium" }) : `${day(time)}, ${clock(time)}`;

export function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 120) return `${Math.round(seconds)}\u00a0s`;
  return minutes < 120 ? `${minutes}\u00a0min` : `${Math.floor(minutes / 60)}\u00a0h${minutes % 60 ? ` ${minutes % 60}\u00a0min` : ""}`;
}

export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString()} ${count === 1 ? one : many}`;
export const percent = share => `${Math.round(100 * share)}%`;
export const capital = text => text[0].toUpperCase() + text.slice(1);

/** A room and a zone in it, such as "Room 1, Bed 2". */
export const place = (camera, zone) => [...new Set([camera, zone])].filter(Boolean).join(", ");

/** An alert's text, led by its room unless it names that already. */
export const headline = ({ camera, zone, text }) => (camera && zone && camera !== zone ? `${camera}: ${text}` : text);

export const OUTCOMES = { hurt: "A fall, hurt", "not hurt": "A fall, not hurt", "no fall": "No fall" };
