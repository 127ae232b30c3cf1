// The list of cameras, with the zones that they share.

import { linkTo } from "../address.js";
import { capital, counted } from "../format.js";
import { isWatched, status } from "../state.js";
import { html } from "../ui.js";
import { CameraAddress, addressIn } from "./camera-address.js";
import { Field, FormButton, RemoveButton, save } from "./forms.js";

async function add(fields) {
  const { cameras } = await save("cameras", "POST", { form: { name: fields.name }, address: addressIn(fields) });
  location.hash = linkTo("setup", { camera: cameras.at(-1).id });
}

function summary({ zones, doors, masks, rotate, sound, bed_exit }) {
  const beds = zones.filter(zone => zone.bed).length;
  const counts = { bed: beds, zone: zones.length - beds, door: doors.length, mask: masks.length };
  const drawn = Object.entries(counts).filter(([, count]) => count).map(([kind, count]) => counted(count, kind));
  return [drawn.join(", ") || "Nothing drawn", rotate && `turned ${rotate}°`, sound && "listens", bed_exit && `bed exits: ${bed_exit}`]
    .filter(Boolean).join(" · ");
}

function Camera({ shown, removable }) {
  const { id, address, form } = shown, live = status.value?.cameras.find(camera => camera.id === id);
  return html`
    <li class="entry">
      <div class="grow">
        <div class="row">
          <h3>${form.name}</h3>
          ${live && html`<span class="pill ${isWatched(live) ? "good" : live.state === "starting" ? "warn" : "bad"}">${live.state}</span>`}
        </div>
        <p class="faint">${address} · ${summary(form)}</p>
        ${live?.cause && html`<p class="bad">${capital(live.cause)}</p>`}
      </div>
      <div class="buttons">
        <a class="as-button" href=${linkTo("setup", { camera: id })} aria-label="Edit: ${form.name}">Edit</a>
        <a class="as-button" href=${linkTo("check", { camera: id })} aria-label="Check: ${form.name}">Check</a>
        ${removable && html`<${RemoveButton} kind="cameras" shown=${shown}>Nobody will be alerted to a fall there. Its past events and alerts stay.<//>`}
      </div>
    </li>`;
}

export function Cameras({ setup: { cameras, samples, shared_zones } }) {
  const shared = Object.entries(shared_zones);
  return html`
    <section class="card" id="setup-cameras">
      <div class="heading">
        <h2>Cameras</h2>
        <${FormButton} primary label="Add a camera" title="Add a camera" submit="Add it" onSubmit=${add}>
          <${Field} label="Name" name="name" required maxlength="80" hint="Alerts show it. Name the room, and not a patient." />
          <${CameraAddress} />
        <//>
      </div>
      ${samples.length > 0 && html`<p class="empty">This is a sample, played from a recording. The first camera that you add takes its place.</p>`}
      <ul class="list">${cameras.map(shown => html`<${Camera} key=${shown.id} shown=${shown} removable=${cameras.length > 1} />`)}</ul>
      ${shared.length > 0 && html`
        <div id="shared-zones">
          <h3>Zones that cameras share</h3>
          <p class="faint">A name is one zone, with one trend and one advice. If these are different places, give each its own name.</p>
          <ul class="list">${shared.map(([zone, names]) => html`<li><b>${zone}</b> is seen by ${names.join(", ")}</li>`)}</ul>
        </div>`}
    </section>`;
}
