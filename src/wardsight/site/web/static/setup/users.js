// The site's users. A new password or token is shown once, and kept nowhere.

import { call } from "../api.js";
import { Loaded, useLoad } from "../parts/loading.js";
import { site } from "../state.js";
import { html, useEffect, useRef, useState } from "../ui.js";
import { Field, FormButton, Tick } from "./forms.js";

const ROLES = { viewer: "sees the dashboard", reviewer: "also answers alerts", admin: "also sets the site up", robot: "only asks for advice" };
const secretWord = ({ token }) => (token ? "token" : "password");

const RoleField = ({ role }) => html`
  <${Field} label="Role" name="role">
    ${Object.entries(ROLES).map(([name, may]) => html`<option value=${name} defaultSelected=${name === role}>${name}: ${may}</option>`)}
  <//>`;

function NewSecret({ made, onHide }) {
  const box = useRef();
  useEffect(() => box.current.focus(), [made]);
  return html`
    <div class="entry secret" ref=${box} tabindex="-1">
      <p class="grow">Pass this ${secretWord(made)} to ${made.name}. It is shown only now. <code>${made.secret}</code></p>
      <button onClick=${onHide}>Hide</button>
    </div>`;
}

function User({ user, onSecret }) {
  const { id, name, role } = user, word = secretWord(user);
  return html`
    <li class="entry">
      <p class="grow"><b>${name}</b> <span class="faint">${role}${user.token ? ", with a token" : ""}${name === site.value.user ? " (you)" : ""}</span></p>
      ${name !== site.value.user && html`
        <div class="buttons">
          <${FormButton} label="Role" about=${name} title="The role of ${name}" subject=${role} onSubmit=${fields => call(`users/${id}`, "PUT", fields)}>
            ${opened => html`<${RoleField} role=${opened} />`}
          <//>
          <${FormButton} label="New ${word}" about=${name} title="Give ${name} a new ${word}?" submit="Yes, make one"
            onSubmit=${() => call(`users/${id}/secret`, "POST").then(onSecret)}><p>The old one stops working at once.</p><//>
          <${FormButton} label="Remove" about=${name} title="Remove ${name}?" submit="Yes, remove them"
            onSubmit=${() => call(`users/${id}`, "DELETE")}><p>They are signed out everywhere.</p><//>
        </div>`}
    </li>`;
}

export function Users() {
  const [made, setMade] = useState(null);
  const add = ({ name, role, token }) => call("users", "POST", { name, role, token: Boolean(token) }).then(setMade);
  return html`
    <section class="card" id="setup-users">
      <div class="heading">
        <h2>Users</h2>
        <${FormButton} label="Add a user" title="Add a user" submit="Add them" onSubmit=${add}>
          <${Field} label="Name" name="name" required maxlength="80" autocapitalize="none" />
          <${RoleField} role="reviewer" />
          <${Tick} label="A program, which gets a token" name="token" />
        <//>
      </div>
      ${made && html`<${NewSecret} made=${made} onHide=${() => setMade(null)} />`}
      <${Loaded} from=${useLoad("users")}>${users => html`
        <ul class="list">${users.map(user => html`<${User} key=${user.id} user=${user} onSecret=${setMade} />`)}</ul>`}<//>
    </section>`;
}
