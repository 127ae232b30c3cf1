// One room: its camera's health, its live stick figures, when it was watched, and the advice for its zones.

import { linkTo } from "../address.js";
import { act, call } from "../api.js";
import { capital, counted } from "../format.js";
import { figuresOf, may } from "../state.js";
import { html, useRef } from "../ui.js";
import { DialogButton } from "./dialog.js";

const WIDTH = 1000, DAY = 86400e3;
const SOUND_IS_ON = "This camera's microphone is used to count coughs and sneezes. No sound is kept.";
const TONES = { online: "good", overloaded: "warn", starting: "warn", proceed: "good", defer: "warn", prioritise: "info" };

function Person({ person, readable, path, box: [x, y, right, bottom] }) {
  return html`
    ${readable ? html`<path class="figure" d=${path} />` : html`<rect class="figure" x=${x} y=${y} width=${right - x} height=${bottom - y} />`}
    <text x=${(x + right) / 2} y=${Math.max(y - 12, 30)}>${person}</text>`;
}

/** A camera's zones, doors and masks, with its people as they move. `layout` is one of the cameras of api/site. */
export function Stage({ layout }) {
  const view = figuresOf(layout.id).value, lastHeight = useRef(625);
  const height = (lastHeight.current = view?.height ?? lastHeight.current);
  const shape = (corners, kind) => html`<polygon class=${kind} points=${corners.map(([x, y]) => [x * WIDTH, y * height]).join(" ")} />`;
  const name = ({ name, polygon }) => html`
    <text x=${WIDTH * polygon.reduce((sum, [x]) => sum + x, 0) / polygon.length} y=${height * Math.min(...polygon.map(([, y]) => y)) + 50}>${name}</text>`;
  return html`
    <svg class="stage" viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label="Live stick figures in ${layout.name}">
      <rect class="frame" width=${WIDTH} height=${height} />
      ${layout.zones.map(zone => [shape(zone.polygon, zone.bed ? "bed" : ""), name(zone)])}
      ${layout.doors.map(door => shape(door, "door"))}
      ${layout.masks.map(mask => shape(mask, "mask"))}
      ${view ? view.people.map(Person) : html`<text class="state" x=${WIDTH / 2} y=${height / 2}>Not being watched</text>`}
    </svg>`;
}

function Watched({ spans, now }) {
  const place = time => 1 - (now - Date.parse(time)) / DAY;
  return html`
    <svg class="watched" viewBox="0 0 1 1" preserveAspectRatio="none" role="img">
      <title>When it was watched in the last 24 hours</title>
      <path d=${spans.map(([start, end]) => `M${place(start).toFixed(3)} 0H${place(end).toFixed(3)}V1H${place(start).toFixed(3)}z`).join("")} />
    </svg>`;
}

function Advice({ zones, room }) {
  return html`
    <ul class="advice">
      ${zones.map(({ id, zone, advice, reason, soiled }, index) => html`
        <li key=${id}>
          <div class="row">
            <span class="grow">${zone === room ? "Disinfection" : zone}</span>
            ${soiled && may("report") && html`<button aria-label="Cleaned: ${zone}" onClick=${() => act(`zones/${id}/cleaned`)}>Cleaned</button>`}
            <span class="pill ${TONES[advice]}">${advice}</span>
          </div>
          ${reason !== zones[index - 1]?.reason && html`<p class="faint">${capital(reason)}.</p>`}
        </li>`)}
    </ul>`;
}

export function Room({ camera, layout, zones, spans, now, alerting }) {
  const { id, name, state, cause, people, lost, needs_check, bed_exit_on, sound, frames, dropped } = camera;
  const facts = [
    cause ? capital(cause) : `${counted(people, "person", "people")} in view`,
    lost && `${lost} out of sight`,
    !cause && bed_exit_on.length && `Bed-exit alerts on: ${bed_exit_on.join(", ")}`,
    dropped && `${(100 * dropped / (frames + dropped)).toFixed(1)}% of frames dropped`,
  ];
  return html`
    <article class="card room ${alerting ? "alerting" : ""}">
      <div class="row">
        <h3 class="grow"><a href=${linkTo("history", { camera: name })}>${name}</a></h3>
        ${sound !== "off" && html`
          <span class="pill sound ${sound === "listening" ? "info" : "warn"}" title=${SOUND_IS_ON}>${sound === "listening" ? "Listening" : "No sound"}</span>`}
        <span class="pill state ${TONES[state] ?? "bad"}">${state}</span>
      </div>
      <${Stage} layout=${layout} />
      <${Watched} spans=${spans} now=${now} />
      <div class="row">
        <p class="grow faint">${facts.filter(Boolean).join(" · ")}</p>
        ${needs_check && may("respond") && html`
          <${DialogButton} label="Room checked" title="Has someone looked, and found nobody hidden at ${name}?" submit="Yes, nobody is hidden"
            onSubmit=${() => call(`cameras/${id}/checked`, "POST")} />`}
      </div>
      <${Advice} zones=${zones} room=${name} />
    </article>`;
}
