// Set-up: the site's cameras, receivers and users. With ?camera= it is that camera's editor.

import { when } from "../format.js";
import { Loaded, useLoad } from "../parts/loading.js";
import { CameraEditor } from "../setup/camera-editor.js";
import { Cameras } from "../setup/cameras.js";
import { Receivers } from "../setup/receivers.js";
import { SiteSettings } from "../setup/site.js";
import { Users } from "../setup/users.js";
import { html } from "../ui.js";

function AuditLog() {
  return html`
    <section class="card" id="audit">
      <div class="heading"><h2>Latest in the audit log</h2></div>
      <${Loaded} from=${useLoad("audit?limit=8")}>${entries => html`
        <ul class="list">
          ${entries.map(({ id, time, user, action }) => html`<li key=${id}><p><b>${user}</b> ${action}</p><p class="faint">${when(time)}</p></li>`)}
        </ul>`}<//>
    </section>`;
}

function Overview() {
  return html`
    <${Loaded} from=${useLoad("setup")}>${setup => html`
      <div class="columns setup">
        <div class="stack">
          ${setup.fault && html`<p class="card problem">${setup.fault}</p>`}
          <${Cameras} setup=${setup} />
          <${Receivers} setup=${setup} />
          <${Users} />
        </div>
        <div class="stack">
          <${SiteSettings} setup=${setup} />
          <${AuditLog} />
        </div>
      </div>`}<//>`;
}

function OneCamera({ id }) {
  return html`<${Loaded} from=${useLoad("setup")}>${setup => html`<${CameraEditor} setup=${setup} id=${id} />`}<//>`;
}

export function Setup({ query }) {
  const id = query.get("camera");
  return id ? html`<${OneCamera} key=${id} id=${id} />` : html`<${Overview} />`;
}
