// One zone's coughs and sneezes over the last week, against its baseline.

import { day, formatTime } from "../format.js";
import { site, status } from "../state.js";
import { html, useState } from "../ui.js";
import { RateChart } from "./chart.js";
import { Loaded, useLoad } from "./loading.js";

const HOURS_A_BAR = 6, HOUR = 3600;
const LEAST_PERSON_HOURS = 0.1; // below which a rate is only noise

function inWords({ trend: { state, baseline, rate, days }, listened_hours }) {
  const listening = listened_hours.slice(-24).some(Boolean);
  if (state === "learning") return `Learning the baseline${listening ? " with sound" : ""}: ${days} of 7 days or more`;
  const now = rate === null ? "too few people today" : `${rate.toFixed(2)} today`;
  return `${state === "rising" ? "Rising" : "Steady"}: ${now}, usually ${baseline.toFixed(2)}`;
}

function chartOf({ first_hour, watched, person_hours, symptoms, trend }) {
  const bins = Array.from({ length: watched.length / HOURS_A_BAR }, (_, bin) => bin);
  const sum = (hours, bin) => hours.slice(bin * HOURS_A_BAR, (bin + 1) * HOURS_A_BAR).reduce((total, each) => total + each, 0);
  const hours = watched.map((_, hour) => first_hour + hour * HOUR);
  return {
    edges: [...bins, bins.length].map(bin => first_hour + bin * HOURS_A_BAR * HOUR),
    ticks: hours.filter(hour => parseInt(formatTime(1000 * hour, { hour: "numeric" })) === 12),
    rates: bins.map(bin => (sum(watched, bin) ? sum(symptoms, bin) / Math.max(sum(person_hours, bin), LEAST_PERSON_HOURS) : null)),
    watched: bins.map(bin => sum(watched, bin) > 0),
    baseline: trend.baseline,
  };
}

function ZoneTrend({ id }) {
  return html`
    <${Loaded} from=${useLoad(`zones/${id}/trend`)}>${week => html`
      <p class=${week.trend.state === "rising" ? "bad" : "faint"}>${inWords(week)}</p>
      <${RateChart} label="The rate in ${week.zone} since ${day(1000 * week.first_hour)}" ...${chartOf(week)} />`}
    <//>`;
}

/** A zone's name, led by those of the rooms that it lies in. */
export function zoneTitle(zone) {
  const cameras = site.value.cameras;
  if (cameras.some(camera => camera.name === zone)) return zone;
  const rooms = cameras.filter(camera => camera.zones.some(each => each.name === zone)).map(camera => camera.name);
  return rooms.length ? `${rooms.join(", ")}: ${zone}` : zone;
}

export function Trend() {
  const [chosen, choose] = useState(null), { zones, alerts } = status.value;
  const rising = zones.find(({ zone }) => alerts.some(alert => alert.kind === "trend" && alert.zone === zone));
  const id = (zones.find(zone => zone.id === chosen) ?? rising ?? zones[0])?.id;
  return id && html`
    <section id="trend" class="card">
      <div class="heading">
        <h2>Coughs and sneezes</h2>
        <select aria-label="Zone" value=${id} onChange=${event => choose(event.target.value)}>
          ${zones.map(zone => html`<option value=${zone.id}>${zoneTitle(zone.zone)}</option>`)}
        </select>
      </div>
      <${ZoneTrend} id=${id} />
    </section>`;
}
