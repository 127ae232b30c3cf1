// Week: one printable page for a head nurse. What was not watched is a dash, never a zero.

import { linkTo, setQuery, withQuery } from "../address.js";
import { clock, counted, day, duration, formatTime, OUTCOMES, place, timeZone } from "../format.js";
import { RateChart } from "../parts/chart.js";
import { Loaded, useLoad } from "../parts/loading.js";
import { MisreadDates } from "../parts/misread-dates.js";
import { zoneTitle } from "../parts/trend.js";
import { DAY, isWallTime, later, midnightOf, readWallTime, wallTime } from "../parts/wall-time.js";
import { site } from "../state.js";
import { html } from "../ui.js";

/** So many rows fit on one sheet. The rest are folded away, and counted. */
const FALLS_SHOWN = 6, ROOMS_SHOWN = 8;
const KINDS = { fall: "Fall", floor: "On the floor", bed_exit: "Bed exit" };
const WELL_WATCHED = 0.95;

const known = (value, format = String) => (value === null ? "–" : format(value));
const rate = value => known(value, each => each.toFixed(2));
/** A share reads 100% only if nothing was missed, and 0% only if everything was. */
const share = value => known(value, each => (each > 0 && each < 0.001 ? "<0.1%" : `${Math.floor(1000 * each + 1e-6) / 10}%`));
const isPatchy = ({ watched }) => watched !== null && watched < WELL_WATCHED;

function Table({ title, columns, rows }) {
  return html`
    <div class="scroll" role="group" aria-label=${title} tabindex="0">
      <table>
        <thead><tr>${columns.map(column => html`<th scope="col">${column}</th>`)}</tr></thead>
        <tbody>${rows.map(([name, ...cells]) => html`<tr><th scope="row">${name}</th>${cells.map(cell => html`<td>${cell}</td>`)}</tr>`)}</tbody>
      </table>
    </div>`;
}

function FoldedTable({ shown, more, rows, ...table }) {
  return html`
    <${Table} ...${table} rows=${rows.slice(0, shown)} />
    ${rows.length > shown && html`<details><summary>${more}</summary><${Table} ...${table} rows=${rows.slice(shown)} /></details>`}`;
}

function Tiles({ week: { total, answers: { fall, floor, all } } }) {
  const both = name => fall[name] + floor[name], unknown = total.falls === null;
  const tile = (title, figure, detail, tone = "") => html`<div class="card"><dt>${title}</dt><dd class="figure-text ${tone}">${figure}</dd><dd class="faint">${detail}</dd></div>`;
  const answered = all.longest_seconds === null ? "None was answered" : `Median; the longest ${duration(all.longest_seconds)}`;
  return html`
    <dl class="tiles">
      ${tile("Fall and floor alerts", known(total.falls), unknown ? "Not watched" : `${both("hurt")} hurt, ${both("not_hurt")} not hurt, ${both("no_outcome")} with no outcome`, both("hurt") ? "bad" : "")}
      ${tile("Time to answer", known(all.median_seconds, duration), all.alerts ? `${answered}${all.unanswered ? `; ${all.unanswered} unanswered` : ""}` : "No alerts", all.unanswered ? "bad" : "")}
      ${tile("False alarms", known(total.false_alarms), unknown ? "Not watched" : `Of ${counted(total.falls, "fall or floor alert")}`)}
      ${tile("Coughs and sneezes", rate(total.rate), total.rate === null ? "Too few people seen" : `A person-hour; ${total.baseline === null ? "no baseline yet" : `baseline ${rate(total.baseline)}`}`)}
      ${tile("Time watched", share(total.watched), "Of all rooms' time", isPatchy(total) ? "warn" : "")}
    </dl>`;
}

function Falls({ week: { answers, falls, total } }) {
  const kinds = Object.entries(KINDS).map(([kind, name]) => {
    const it = answers[kind], count = value => (it.alerts || total.watched ? value : "–");
    return [name, ...[it.alerts, it.hurt, it.not_hurt, it.no_fall, it.no_outcome].map(count), known(it.median_seconds, duration), known(it.longest_seconds, duration)];
  });
  const row = alert => [
    `${day(alert.raised)}, ${clock(alert.raised)}`,
    `${place(alert.camera, alert.zone)}${alert.kind === "floor" ? " (on the floor)" : ""}`,
    alert.acknowledged ? `${alert.acknowledged_by}, ${duration(alert.answer_seconds)}` : html`<b class="bad">Unanswered</b>`,
    html`<span class=${alert.outcome === "hurt" ? "bad" : ""}>${OUTCOMES[alert.outcome] ?? "None given"}</span><p class="faint note">${alert.note}</p>`,
  ];
  const unlisted = total.falls > falls.length ? `, of which ${total.falls - falls.length} are only in History` : "";
  return html`
    <section id="outcomes" class="card">
      <h2>Alerts and their outcomes</h2>
      <${Table} title="Alerts by kind" columns=${["Kind", "Alerts", "Hurt", "Not hurt", "No fall", "No outcome", "Median answer", "Longest"]} rows=${kinds} />
    </section>
    ${falls.length > 0 && html`
      <section id="falls" class="card">
        <h2>Falls, the gravest first</h2>
        <${FoldedTable} title="Falls" shown=${FALLS_SHOWN} more="${total.falls - FALLS_SHOWN} more${unlisted}"
          columns=${["When", "Where", "Answered by", "Outcome"]} rows=${falls.map(row)} />
      </section>`}`;
}

const watchedCell = figures => html`<span class=${isPatchy(figures) ? "warn" : ""}>${share(figures.watched)}</span>`;

function Days({ week: { edges, days, total, rising } }) {
  const seconds = edges.map(edge => Date.parse(edge) / 1000), starts = edges.slice(0, -1);
  const link = edge => html`<a href=${linkTo("history", { start: midnightOf(wallTime(edge)) })}>${formatTime(edge, { weekday: "short" })}</a>`;
  const rows = [
    ["Fall alerts", ...days.map(each => known(each.falls))],
    ["Cough rate", ...days.map(each => rate(each.rate))],
    ["Watched", ...days.map(watchedCell)],
  ];
  return html`
    <section id="days" class="card">
      <h2>Day by day</h2>
      ${rising.length > 0 && html`<p class="bad">Coughs and sneezes rose in ${rising.map(zoneTitle).join("; ")}.</p>`}
      <${RateChart} label="Coughs and sneezes on each day, as in the table below" edges=${seconds} ticks=${starts.map((_, each) => (seconds[each] + seconds[each + 1]) / 2)}
        rates=${days.map(each => each.rate)} watched=${days.map(each => each.watched !== 0)} baseline=${total.baseline} />
      <${Table} title="Days" columns=${["Day", ...starts.map(link)]} rows=${rows} />
    </section>`;
}

function Rooms({ week: { rooms }, start }) {
  const all = Object.entries(rooms), concern = each => [each.falls - each.false_alarms, isPatchy(each), each.baseline === null ? 0 : each.rate - each.baseline];
  const folded = all.length > ROOMS_SHOWN;
  if (folded) all.sort(([, one], [, other]) => concern(other).map((value, rank) => value - concern(one)[rank]).find(Boolean) ?? 0);
  const row = ([camera, each]) => [
    html`<a href=${linkTo("history", { camera, start, end: later(start, 7 * DAY) })}>${camera}</a>`,
    watchedCell(each), known(each.falls), known(each.false_alarms), known(each.bed_exits), rate(each.rate), rate(each.baseline),
  ];
  return html`
    <section id="rooms" class="card">
      <h2>${folded ? "Rooms, by falls, gaps and rise in coughs" : "Rooms"}</h2>
      <${FoldedTable} title="Rooms" shown=${ROOMS_SHOWN} more=${counted(all.length - ROOMS_SHOWN, "more room")} rows=${all.map(row)}
        columns=${["Room", "Watched", "Fall alerts", "False alarms", "Bed exits", "Cough rate", "Baseline"]} />
    </section>`;
}

export function Week({ query }) {
  const latest = later(midnightOf(wallTime()), -6 * DAY), asked = readWallTime(query.get("first"));
  const start = midnightOf(asked ?? latest), move = days => () => setQuery({ first: later(start, days * DAY).slice(0, 10) });
  const date = (days, year) => formatTime(`${later(start, days * DAY)}Z`, { weekday: "short", day: "numeric", month: "long", year }, "UTC");
  return html`
    <div class="week">
      <${MisreadDates} query=${query} names=${["first"]} />
      <div class="heading">
        <h2>${site.value.name}: ${date(0)} to ${date(6, "numeric")}</h2>
        <div class="buttons screen-only">
          <button aria-label="The week before" onClick=${move(-7)}>‹</button>
          <input type="date" aria-label="First day" value=${start.slice(0, 10)}
            onChange=${({ target }) => isWallTime(`${target.value}T00:00`) && setQuery({ first: target.value })} />
          <button aria-label="The week after" onClick=${move(7)}>›</button>
          <button class="primary" onClick=${() => print()}>Print</button>
        </div>
      </div>
      <${Loaded} from=${useLoad(withQuery("week", { first: start.slice(0, 10), timezone: timeZone() }))}>${week => html`
        ${week.expired && html`<p class="problem">This is older than the site keeps events and alerts, so some may have been erased.</p>`}
        <${Tiles} week=${week} />
        <div class="halves">
          <div class="stack"><${Falls} week=${week} /></div>
          <div class="stack"><${Days} week=${week} /><${Rooms} week=${week} start=${start} /></div>
        </div>
        <p class="faint caution">
          A dash is time not watched, or too little to tell. One fall may raise both a fall and a floor alert. The cough rate is coughs and
          sneezes a person-hour, and its baseline is from the 28 days before. Times are those of ${timeZone()}.
        </p>`}
      <//>
    </div>`;
}
