// A timeline for each room. Its marks are a few paths, so that 64 rooms and a month of events draw at once.

import { clock, counted, duration, formatTime } from "../format.js";
import { html } from "../ui.js";
import { labelClass } from "./events.js";
import { DAY, HOUR, wallTime } from "./wall-time.js";

const WIDTH = 960, MOST_TICKS = 7, QUARTER = HOUR / 4;
const STEPS = [QUARTER, 2 * QUARTER, HOUR, 2 * HOUR, 4 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY];
/** Each kind of event has a row of its own, so that colour is not the only sign. */
const ROWS = { fall: "Fall", cough: "Cough", sneeze: "Sneeze", other: "Other" };

/** Return round times on the site's clocks, which are not evenly spaced when the clocks change. */
function ticksOf(since, until) {
  const step = STEPS.find(each => Math.round((until - since) / each) <= MOST_TICKS) ?? STEPS.at(-1), ticks = [];
  const stride = since % HOUR === 0 && step >= HOUR ? HOUR : QUARTER;
  for (let time = Math.ceil(since / stride) * stride; time < until; time += stride) {
    const wall = Date.parse(`${wallTime(time)}Z`);
    if (wall % step === 0) ticks.push({ time, text: step >= DAY || wall % DAY === 0 ? formatTime(time, { day: "numeric", month: "short" }) : clock(time) });
  }
  return ticks;
}

function marksOf(bins, row, binWidth) {
  const totals = new Map();
  for (const [label, counts] of Object.entries(bins)) {
    if (labelClass(label) === row) for (const [bin, count] of counts) totals.set(bin, (totals.get(bin) ?? 0) + count);
  }
  const bottom = 10 * Object.keys(ROWS).indexOf(row) + 10, height = count => (row === "fall" ? 9 : Math.min(5 + 1.3 * Math.log2(count), 9).toFixed(1));
  return [...totals].map(([bin, count]) => `M${(bin * binWidth + 1).toFixed(1)} ${bottom}v-${height(count)}h${(binWidth - 2).toFixed(1)}V${bottom}z`).join("");
}

function inWords({ watched, events, alerts }, known) {
  const missed = known - watched;
  if (!known) return { counts: "Yet to come" };
  const counts = [events !== null && counted(events, "event"), alerts.length && counted(alerts.length, "alert")].filter(Boolean).join(" · ");
  return { counts, gap: !watched ? "Not watched" : missed >= 1 && `${duration(missed)} not watched` };
}

/** `onPick` gets a room's name, and the time that was pointed at if any. */
export function Timelines({ history, onPick }) {
  const [since, until, known] = [history.since, history.until, history.known_until].map(Date.parse);
  const share = time => (time - since) / (until - since), binWidth = WIDTH * share(since + 1000 * history.bin_seconds);
  const span = (start, end) => `M${(WIDTH * share(start)).toFixed(1)} 0h${Math.max(WIDTH * (share(end) - share(start)), 1.5).toFixed(1)}v41H${(WIDTH * share(start)).toFixed(1)}z`;
  const ticks = ticksOf(since, until), grid = ticks.map(({ time }) => `M${(WIDTH * share(time)).toFixed(1)} 0v41`).join("");
  const pick = room => event => {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    onPick(room.camera, since + (until - since) * (event.clientX - left) / width);
  };
  const lane = room => {
    const { counts, gap } = inWords(room, (known - since) / 1000);
    return html`
      <li class="timeline" key=${room.camera}>
        <div class="about">
          <button class="link" onClick=${() => onPick(room.camera)}>${room.camera}</button>
          <span class="faint">${counts}</span>
          ${gap && html`<span class="faint warn">${gap}</span>`}
        </div>
        <div class="lane" onClick=${pick(room)} aria-hidden="true">
          <svg viewBox="0 0 ${WIDTH} 41" preserveAspectRatio="none">
            ${known > since && html`<path class="past" d=${span(since, known)} />`}
            <path class="gap" d=${room.gaps.map(([start, end]) => span(Date.parse(start), Date.parse(end))).join("")} />
            <path class="grid" d=${grid} />
            ${Object.keys(ROWS).map(row => html`<path class="mark ${row}" d=${marksOf(room.bins, row, binWidth)} />`)}
          </svg>
          ${room.alerts.map(time => html`<i class="flag" style="left: ${100 * share(Date.parse(time))}%" />`)}
        </div>
      </li>`;
  };
  const axis = html`
    <div class="timeline" aria-hidden="true">
      <span />
      <div class="axis">${ticks.map(({ time, text }) => html`<span style="left: ${100 * share(time)}%">${text}</span>`)}</div>
    </div>`;
  return html`
    <p class="key">
      <span><i class="flag" /> Alert</span>
      ${Object.entries(ROWS).map(([row, name]) => html`<span><i class=${row} /> ${name}</span>`)}
      <span><i class="gap" /> Not watched</span>
    </p>
    <div class="sticky-axis">${axis}</div>
    <ul id="timelines" class="timelines">${history.rooms.map(lane)}</ul>`;
}
