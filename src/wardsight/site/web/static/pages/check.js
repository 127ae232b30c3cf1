// Camera check: someone walks through a room, and the page says what is wrong with its camera.

import { linkTo, setQuery } from "../address.js";
import { act, call } from "../api.js";
import { counted } from "../format.js";
import { Stage } from "../parts/room.js";
import { Field } from "../setup/forms.js";
import { site, tick } from "../state.js";
import { html, useEffect, useState } from "../ui.js";

const VERDICTS = { wrong: ["Wrong", "bad"], unknown: ["Not known", "warn"], good: ["Good", "good"] };

function conclusion({ seconds_left, findings }) {
  if (seconds_left) return "Keep walking.";
  const count = verdict => findings.filter(finding => finding.verdict === verdict).length;
  if (count("wrong")) return `Finished: ${counted(count("wrong"), "thing")} to put right.`;
  return count("unknown") ? "Finished, but not everything could be judged. Walk through the room, and check again." : "Finished: this camera is well placed.";
}

function Report({ report }) {
  const { seconds, seconds_left, findings } = report;
  return html`
    ${seconds_left > 0 && html`<div class="row"><progress class="grow" max=${seconds} value=${seconds - seconds_left} aria-label="Time" /> ${Math.ceil(seconds_left)} s left</div>`}
    <ul class="list findings">
      ${findings.map(({ topic, verdict, text, remedy }) => html`
        <li key=${topic} data-topic=${topic}>
          <span class="pill ${VERDICTS[verdict][1]}">${VERDICTS[verdict][0]}</span>
          <p>${remedy ? html`<b>${text}</b> ${remedy}` : text}</p>
        </li>`)}
    </ul>`;
}

function OneCheck({ layout }) {
  const [report, setReport] = useState(null), [problem, setProblem] = useState("");
  const path = `setup/cameras/${layout.id}/check`, running = report?.seconds_left > 0;
  function show(latest) {
    setReport(latest);
    setProblem("");
  }
  useEffect(() => {
    if (running) call(path).then(show, error => {
      if (error.status === 404) setReport(null);
      setProblem(error.status === 404 ? "The camera's settings have changed. Start the check again." : `Out of date: ${error.message}.`);
    });
  }, [tick.value]);
  return html`
    <div><button class="primary" onClick=${() => act(path).then(started => started && show(started))}>${report ? "Start again" : "Start the check"}</button></div>
    <p role="status"><b>${report && conclusion(report)}</b></p>
    ${problem && html`<p class="problem" role="alert">${problem}</p>`}
    ${report && html`<${Report} report=${report} />`}`;
}

export function CameraCheck({ query }) {
  const { cameras } = site.value, layout = cameras.find(({ id }) => id === query.get("camera")) ?? cameras[0];
  if (!layout) return html`<p class="empty">The site has no camera yet.</p>`;
  return html`
    <div class="setup check">
      <section class="card fields">
        <h2>Camera check</h2>
        <${Field} label="Camera" value=${layout.id} onChange=${({ target }) => setQuery({ camera: target.value })}>
          ${cameras.map(({ id, name }) => html`<option value=${id}>${name}</option>`)}
        <//>
        <p>Start the check, then walk slowly from the door to each bed, into the far corners, and back. Do it by day, and again with the night's lighting.</p>
        <${OneCheck} key=${layout.id} layout=${layout} />
      </section>
      <section class="card fields">
        <div class="heading"><h2>What is found now</h2><a href=${linkTo("setup", { camera: layout.id })}>Edit this camera</a></div>
        <${Stage} key=${layout.id} layout=${layout} />
      </section>
    </div>`;
}
