// The settings of the site as a whole.

import { duration } from "../format.js";
import { html } from "../ui.js";
import { Field, FormButton, save } from "./forms.js";

function submit({ name, timezone, escalate_seconds, url }, { version }) {
  const form = { name, timezone: timezone.trim() || null, escalate_seconds: Number(escalate_seconds), url: url.trim() || null };
  return save("site", "PUT", { form, version });
}

export function SiteSettings({ setup: { site, file } }) {
  const { name, timezone, escalate_seconds, url } = site.form;
  const facts = {
    "Name": name,
    "Time zone": timezone ?? "The server's for hours and messages, and each browser's on its screen",
    "Each tier has": `${duration(escalate_seconds)} to answer`,
    "Links open": url ?? "Only on the server",
    "Settings file": file,
  };
  return html`
    <section class="card" id="setup-site">
      <div class="heading">
        <h2>Site</h2>
        <${FormButton} label="Edit" about="site" title="Edit the site" subject=${site} onSubmit=${submit}>${({ form }) => html`
          <${Field} label="Name" name="name" required maxlength="80" defaultValue=${form.name} />
          <${Field} label="Time zone" name="timezone" list="time-zones" defaultValue=${form.timezone} placeholder="The server's" />
          <datalist id="time-zones">${Intl.supportedValuesOf("timeZone").map(zone => html`<option value=${zone} />`)}</datalist>
          <${Field} label="Seconds that each tier has to answer" name="escalate_seconds" type="number" min="1" step="any" required
            defaultValue=${form.escalate_seconds} />
          <${Field} label="This dashboard's address on a phone" name="url" type="url" defaultValue=${form.url} hint="The links in messages start with it." />`}
        <//>
      </div>
      <table>${Object.entries(facts).map(([what, value]) => html`<tr><th scope="row">${what}</th><td>${value}</td></tr>`)}</table>
    </section>`;
}
