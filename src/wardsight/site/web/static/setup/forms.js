// What the forms of Set-up share.

import { call, toast } from "../api.js";
import { Dialog } from "../parts/dialog.js";
import { html, useId, useState } from "../ui.js";

const PATIENCE = 60;

/** Change the settings, and return them as they then are. */
export async function save(path, method, body) {
  const setup = await call(`setup/${path}`, method, body, PATIENCE);
  toast.value = { text: "Saved, and in effect." };
  return setup;
}

/** An input with its label, and perhaps a hint. With `children`, it is a choice between those options. */
export function Field({ label, hint, children, ...input }) {
  const id = useId(), control = { id, "aria-describedby": hint && `${id}-hint`, ...input };
  return html`
    <div class="field">
      <label for=${id}>${label}</label>
      ${children ? html`<select ...${control}>${children}</select>` : html`<input autocomplete="off" ...${control} />`}
      ${hint && html`<p class="faint" id="${id}-hint">${hint}</p>`}
    </div>`;
}

export const Tick = ({ label, ...input }) => html`<label class="tick"><input type="checkbox" ...${input} /> ${label}</label>`;

/**
 * A button that opens a Dialog. `children` and `onSubmit` get `subject` as it was at that moment, so a save can never
 * send a colleague's newer version along with older values. `about` tells the buttons of a list apart.
 */
export function FormButton({ label, about, primary, subject, onSubmit, children, ...dialog }) {
  const [opened, setOpened] = useState(null);
  return html`
    <button type="button" class=${primary && "primary"} aria-haspopup="dialog" aria-label=${about && `${label}: ${about}`}
      onClick=${() => setOpened(opened ?? { subject })}>${label}</button>
    ${opened && html`
      <${Dialog} ...${dialog} onSubmit=${fields => onSubmit(fields, opened.subject)} onClose=${() => setOpened(null)}>
        ${typeof children === "function" ? children(opened.subject) : children}
      <//>`}`;
}

/** The button that removes a camera or a receiver. `kind` is its list's name. */
export function RemoveButton({ kind, shown, children }) {
  return html`
    <${FormButton} label="Remove" about=${shown.form.name} title="Remove ${shown.form.name}?" submit="Yes, remove it" subject=${shown}
      onSubmit=${(_, { id, version }) => save(`${kind}/${id}?version=${version}`, "DELETE")}><p>${children}</p><//>`;
}
