// The site's name, the links to its pages, and what belongs to the user: sound, a test alert, password and sign-out.

import { linkTo } from "../address.js";
import { act, call } from "../api.js";
import { Dialog } from "../parts/dialog.js";
import { may, site } from "../state.js";
import { html, useState } from "../ui.js";
import { muted, setMuted } from "./alarm.js";

function PasswordDialog({ onClose }) {
  const change = passwords => call("password", "POST", passwords).then(() => location.reload());
  return html`
    <${Dialog} title="Change your password" submit="Change it, and sign in again" onSubmit=${change} onClose=${onClose}>
      <label>Old password <input name="old" type="password" autocomplete="current-password" required /></label>
      <label>New password <input name="new" type="password" autocomplete="new-password" minlength="12" required /></label>
    <//>`;
}

function Menu() {
  const [changing, setChanging] = useState(false);
  const item = (words, action) => html`<button popovertarget="menu" popovertargetaction="hide" onClick=${action}>${words}</button>`;
  return html`
    <button popovertarget="menu">Menu</button>
    <div id="menu" popover="auto">
      <p class="faint">Signed in as ${site.value.user}</p>
      ${may("respond") && item("Send a test alert", () => act("alerts/test"))}
      ${item("Change password", () => setChanging(true))}
      <form method="post" action="logout"><button>Sign out</button></form>
    </div>
    ${changing && html`<${PasswordDialog} onClose=${() => setChanging(false)} />`}`;
}

export function Header({ routes, current }) {
  return html`
    <header>
      <h1>${site.value?.name ?? "wardsight"}</h1>
      <nav aria-label="Pages">
        ${routes.map(route => html`<a href=${linkTo(route.path)} aria-current=${route === current ? "page" : null}>${route.title}</a>`)}
      </nav>
      <button id="sound" onClick=${() => setMuted(!muted.value)}>${muted.value ? "Unmute" : "Mute"}</button>
      ${site.value && html`<${Menu} />`}
    </header>`;
}
