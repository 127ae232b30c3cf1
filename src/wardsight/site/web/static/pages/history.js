// History: any day or night, as timelines and as lists. The filters live in the address, and the exports follow them.

import { setQuery, withQuery } from "../address.js";
import { download } from "../api.js";
import { capital, clock, day, duration, timeZone, when } from "../format.js";
import { EventList } from "../parts/events.js";
import { Loaded, useLoad } from "../parts/loading.js";
import { MisreadDates } from "../parts/misread-dates.js";
import { AlertRow } from "../parts/outcome.js";
import { Timelines } from "../parts/timeline.js";
import { between, DAY, HOUR, isWallTime, later, midnightOf, readWallTime, wallTime } from "../parts/wall-time.js";
import { may, site } from "../state.js";
import { html, useMemo, useState } from "../ui.js";

const PAGE = 12, MOST = 1000, NIGHT_BEGINS = 20 * HOUR, NIGHT_LASTS = 12 * HOUR;
const REVIEWS = { none: "To review", confirmed: "Confirmed", dismissed: "Dismissed", relabelled: "Relabelled", "cannot tell": "Cannot tell" };

const lasting = (start, length) => ({ start, end: later(start, length) });
const dayOf = wall => lasting(midnightOf(wall), DAY);
const nightOf = wall => lasting(later(midnightOf(wall), NIGHT_BEGINS), NIGHT_LASTS);

function periodOf(query) {
  const [start, end] = [query.get("start"), query.get("end")].map(readWallTime);
  if (!start) return dayOf(wallTime());
  return end ? { start, end } : lasting(start, DAY);
}

function Choice({ title, name, value, options }) {
  const known = { "": "All", ...(value && { [value]: value }), ...options };
  return html`
    <label>${title}
      <select value=${value ?? ""} onChange=${event => setQuery({ [name]: event.target.value })}>
        ${["", ...Object.keys(known).filter(Boolean)].map(each => html`<option value=${each}>${known[each]}</option>`)}
      </select>
    </label>`;
}

function Filters({ period, filters }) {
  const { start, end } = period, length = between(start, end), now = wallTime();
  const step = length === NIGHT_LASTS ? DAY : length;
  const presets = {
    Today: dayOf(now),
    [between(midnightOf(now), now) < NIGHT_BEGINS ? "Last night" : "Tonight"]: nightOf(later(now, -NIGHT_BEGINS)),
    "7 days": lasting(later(midnightOf(now), -6 * DAY), 7 * DAY),
  };
  const typed = change => event => isWallTime(event.target.value) && setQuery(change(event.target.value));
  const named = names => Object.fromEntries(names.map(name => [name, capital(name)]));
  return html`
    <section class="filters" aria-label="Filters">
      <div class="buttons">
        <button aria-label="Earlier" onClick=${() => setQuery(lasting(later(start, -step), length))}>‹</button>
        ${Object.entries(presets).map(([name, preset]) => html`
          <button aria-pressed=${preset.start === start && preset.end === end} onClick=${() => setQuery(preset)}>${name}</button>`)}
        <button aria-label="Later" onClick=${() => setQuery(lasting(later(start, step), length))}>›</button>
      </div>
      <label class="time">From <input type="datetime-local" value=${start} onChange=${typed(value => lasting(value, length))} /></label>
      <label class="time">To <input type="datetime-local" value=${end} onChange=${typed(value => ({ start, end: value }))} /></label>
      <${Choice} title="Room" name="camera" value=${filters.camera} options=${Object.fromEntries(site.value.cameras.map(({ name }) => [name, name]))} />
      <${Choice} title="Label" name="label" value=${filters.label} options=${named(site.value.model.classes)} />
      <${Choice} title="Review" name="review" value=${filters.review} options=${REVIEWS} />
    </section>`;
}

function Gaps({ rooms }) {
  const gaps = rooms.flatMap(({ camera, gaps }) => gaps.map(([start, end]) => ({ camera, start, end }))), [open, setOpen] = useState(false);
  const row = ({ camera, start, end }) => html`
    <li>${camera}: ${when(start)} to ${when(end)} <span class="faint">${duration((Date.parse(end) - Date.parse(start)) / 1000)}</span></li>`;
  return gaps.length > 0 && html`
    <details onToggle=${event => setOpen(event.target.open)}>
      <summary>Times not watched (${gaps.length})</summary>
      ${open && html`<ul class="list">${gaps.slice(0, MOST).map(row)}</ul>`}
      ${gaps.length > MOST && html`<p class="empty">These are the first ${MOST}. Choose a room to see others.</p>`}
    </details>`;
}

function AlertList({ filters, empty }) {
  const [limit, setLimit] = useState(PAGE / 2);
  const alerts = useLoad(withQuery("alerts", { ...filters, limit: Math.min(limit + 1, MOST) }), withQuery("", filters));
  return html`
    <${Loaded} from=${alerts}>${all => all.length === 0 ? html`<p class="empty">${empty}</p>` : html`
      <ul class="list">${all.slice(0, limit).map(alert => html`<${AlertRow} key=${alert.id} alert=${alert} />`)}</ul>
      ${all.length > limit && html`<button class="more" onClick=${() => setLimit(limit + 2 * PAGE)}>Older alerts</button>`}`}
    <//>`;
}

function Lists({ history: { since, until, rooms }, filters }) {
  const events = { ...filters, since, until }, alerts = { camera: filters.camera, since, until };
  const empty = rooms.some(room => room.watched) ? "None in the time that was watched." : "Nothing was watched in this time.";
  const csv = (name, query) => may("respond") && html`<a href=${withQuery(`api/${name}.csv`, { ...query, bom: true })}>${capital(name)} as CSV</a>`;
  return html`
    <div class="stack">
      <section id="past-alerts" class="card">
        <div class="heading"><h2>Alerts</h2>${csv("alerts", alerts)}</div>
        <${AlertList} filters=${alerts} empty=${empty} />
      </section>
      <section class="card">
        <div class="heading"><h2>Events</h2>${csv("events", events)}</div>
        <${EventList} filters=${events} page=${PAGE} empty=${empty} />
      </section>
      ${may("respond") && html`<p><button onClick=${() => download("reviews.zip")}>Reviews as a data set</button></p>`}
    </div>`;
}

function Rooms({ history, period }) {
  // A room's name picks the room. A place on its timeline picks the hour too, or the day if several are shown.
  function pick(camera, time) {
    const wall = time && wallTime(time), closer = between(period.start, period.end) > DAY ? dayOf : each => lasting(`${each.slice(0, 13)}:00`, HOUR);
    setQuery({ camera, ...(time && closer(wall)) });
  }
  return html`
    <section class="card">
      <div class="heading">
        <h2>${day(history.since)}, ${clock(history.since)} to ${day(history.until)}, ${clock(history.until)}</h2>
        <p class="faint">${timeZone()}</p>
      </div>
      ${history.expired && html`<p class="problem">This is older than the site keeps events and alerts, so some may have been erased.</p>`}
      ${useMemo(() => html`<${Timelines} history=${history} onPick=${pick} />`, [history])}
      <${Gaps} rooms=${history.rooms} />
    </section>`;
}

export function History({ query }) {
  const period = periodOf(query), filters = Object.fromEntries(["camera", "label", "review"].map(name => [name, query.get(name)]));
  return html`
    <${MisreadDates} query=${query} names=${["start", "end"]} />
    <${Filters} period=${period} filters=${filters} />
    <${Loaded} from=${useLoad(withQuery("history", { ...period, ...filters, timezone: timeZone() }))}>${history => html`
      <div class="columns"><${Rooms} history=${history} period=${period} /><${Lists} history=${history} filters=${filters} /></div>`}
    <//>`;
}
