// Live: each room as it is now, and beside them what has lately happened. The shell puts the alerts above.

import { linkTo } from "../address.js";
import { counted, duration, percent, place, when } from "../format.js";
import { EventList } from "../parts/events.js";
import { Loaded, useLoad } from "../parts/loading.js";
import { AlertRow } from "../parts/outcome.js";
import { Room } from "../parts/room.js";
import { Trend } from "../parts/trend.js";
import { isWatched, site, status, waiting } from "../state.js";
import { html } from "../ui.js";

const ANSWERED_SHOWN = 3, EVENTS_SHOWN = 5, MOST_SCREENED = 4, MANY_ROOMS = 9;

function Rooms() {
  const { cameras, zones, time } = status.value, watched = useLoad("watched").data ?? {};
  const people = cameras.reduce((sum, camera) => sum + camera.people, 0);
  const advice = new Map(zones.map(zone => [zone.zone, zone]));
  const room = layout => {
    const camera = cameras.find(({ id }) => id === layout.id), names = new Set([layout.name, ...layout.zones.map(zone => zone.name)]);
    return camera && html`
      <${Room} key=${layout.id} camera=${camera} layout=${layout} zones=${[...names].flatMap(name => advice.get(name) ?? [])}
        spans=${watched[layout.name] ?? []} now=${Date.parse(time)} alerting=${waiting.value.some(alert => alert.camera === layout.name)} />`;
  };
  return html`
    <section>
      <div class="heading">
        <h2>Rooms</h2>
        <p id="summary" class="faint">
          ${cameras.filter(isWatched).length} of ${cameras.length} watched · ${counted(people, "person", "people")} in view
        </p>
      </div>
      <div id="cameras" class="rooms ${cameras.length > MANY_ROOMS ? "many" : ""}">${site.value.cameras.map(room)}</div>
      <p class="faint caution">${cameras.length ? "Disinfection advice is no safety interlock." : "The site has no camera yet. An admin can add one in Set-up."}</p>
    </section>`;
}

function Answered() {
  return html`
    <section id="answered" class="card">
      <div class="heading"><h2>Answered alerts</h2><a href=${linkTo("week")}>This week</a></div>
      <${Loaded} from=${useLoad(`alerts?urgent=true&answered=true&limit=${ANSWERED_SHOWN}`)}>${alerts => alerts.length
        ? html`<ul class="list">${alerts.map(alert => html`<${AlertRow} key=${alert.id} alert=${alert} />`)}</ul>`
        : html`<p class="empty">None so far.</p>`}
      <//>
    </section>`;
}

function Screened({ camera, zone, person, last_seen, evidence, support }) {
  const { coughs, sneezes, microphone_seconds, microphone_coughs, fever, temperature, seconds } = evidence;
  const signs = [
    coughs && counted(coughs, "cough"), sneezes && counted(sneezes, "sneeze"),
    microphone_seconds && `${microphone_coughs} heard`, fever && "fever", temperature && `${temperature} °C`,
  ];
  return html`
    <li class="row">
      <div class="grow">
        <p>${place(camera, zone)}, person ${person}</p>
        <p class="faint">${signs.filter(Boolean).join(", ") || "No signs"} in ${duration(seconds)}; last seen ${when(last_seen)}</p>
      </div>
      <b>${percent(support.probability)}</b>
    </li>`;
}

function Flu() {
  return html`
    <section id="flu" class="card">
      <div class="heading"><h2>Flu support</h2><p class="faint">A screening aid, not a diagnosis</p></div>
      <${Loaded} from=${useLoad("flu")}>${people => people.length === 0 ? html`<p class="empty">Nobody has shown signs in the last 12 hours.</p>` : html`
        <ul class="list">${people.slice(0, MOST_SCREENED).map(Screened)}</ul>
        ${people.length > MOST_SCREENED && html`
          <details><summary>${people.length - MOST_SCREENED} more</summary><ul class="list">${people.slice(MOST_SCREENED).map(Screened)}</ul></details>`}`}
      <//>
    </section>`;
}

export function Live() {
  if (!status.value) return html`<p class="empty" aria-busy="true">Waiting for the site…</p>`;
  return html`
    <div class="columns live">
      <${Rooms} />
      <div class="stack">
        <${Answered} />
        <section class="card">
          <div class="heading"><h2>Latest events</h2><a href=${linkTo("history", { review: "none" })}>To review</a></div>
          <${EventList} page=${EVENTS_SHOWN} empty="None so far." />
        </section>
      </div>
      <div class="halves"><${Trend} /><${Flu} /></div>
    </div>`;
}
