// Times as the site's clocks show them, such as "2027-01-05T20:00". They have no offset, so a day is always 24 hours.

import { timeZone } from "../format.js";

export const HOUR = 3600e3, DAY = 24 * HOUR;

export const wallTime = (time = Date.now()) => new Date(time).toLocaleString("sv", { timeZone: timeZone() }).replace(" ", "T").slice(0, 16);
export const midnightOf = wall => `${wall.slice(0, 10)}T00:00`;
export const between = (start, end) => Date.parse(`${end}Z`) - Date.parse(`${start}Z`);
export const later = (wall, by) => new Date(Date.parse(`${wall}Z`) + by).toISOString().slice(0, 16);
export const isWallTime = text => /^2\d{3}-\d\d-\d\dT\d\d:\d\d$/.test(text) && !isNaN(Date.parse(`${text}Z`)) && later(text, 0) === text;

/** Return the time that someone has written in an address, or null if there is none such. A date is its first moment. */
export function readWallTime(text) {
  const wall = `${text}T00:00`.replace(" ", "T").slice(0, 16);
  return isWallTime(wall) ? wall : null;
}
