// A page that cannot read a date in its address shows another period, and must say so.

import { html } from "../ui.js";
import { readWallTime } from "./wall-time.js";

export function MisreadDates({ query, names }) {
  return names.map(name => query.get(name)).filter(text => text && !readWallTime(text)).map(text => html`
    <p class="problem" role="status">The address has “${text}”, which is not a date such as 2027-01-31, so it is left out.</p>`);
}
