// The fields of a camera's address, with a button that tries it.

import { call } from "../api.js";
import { capital } from "../format.js";
import { html, useState } from "../ui.js";
import { Field } from "./forms.js";

const PATIENCE = 45;

/** Return the whole address in a form that has these fields, with the login escaped within it. */
export function addressIn({ address, user, password }) {
  const login = user || password ? `${encodeURIComponent(user)}:${encodeURIComponent(password)}@` : "";
  return address.trim().replace("://", () => `://${login}`);
}

export function CameraAddress() {
  const [trial, setTrial] = useState(null);
  async function test({ target: { form } }) {
    if (!form.elements.address.reportValidity()) return;
    setTrial({ text: "Trying the camera…", tone: "faint" });
    const address = addressIn(Object.fromEntries(new FormData(form)));
    const { works, text } = await call("setup/trial", "POST", { address }, PATIENCE).catch(error => ({ text: error.message }));
    setTrial(works ? { text: `It works: ${text}.`, tone: "good" } : { text: `${capital(text)}.`, tone: "bad" });
  }
  return html`
    <div class="fields" onInput=${() => setTrial(null)}>
      <${Field} label="Address" name="address" required inputmode="url" autocapitalize="none" spellcheck=${false}
        hint="The camera's small stream, such as rtsp://192.0.2.10/sub, or a webcam's number." />
      <div class="pair">
        <${Field} label="Camera's user" name="user" autocapitalize="none" />
        <${Field} label="Camera's password" name="password" type="password" autocomplete="new-password" />
      </div>
      <div class="row">
        <button type="button" onClick=${test}>Test</button>
        <p class="grow ${trial?.tone ?? ""}" role="status">${trial?.text}</p>
      </div>
    </div>`;
}
