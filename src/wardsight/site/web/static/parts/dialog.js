// A form that floats over the page. It is never modal, so alerts stay in sight and can be answered while it is open.

import { html, useId, useLayoutEffect, useRef, useState } from "../ui.js";

/**
 * Draw it only while it is open, so that nothing typed outlives it. `onSubmit` gets the form's fields. The dialog
 * closes once that has returned, and shows the message of what it throws.
 */
export function Dialog({ title, submit = "Save", onSubmit, onClose, children }) {
  const dialog = useRef(), id = useId(), [problem, setProblem] = useState("");
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current.show();
    return () => opener?.focus({ preventScroll: true });
  }, []);
  async function send(event) {
    event.preventDefault();
    try {
      await onSubmit(Object.fromEntries(new FormData(event.target)));
      onClose();
    } catch (error) {
      setProblem(`Not done: ${error.message}`);
    }
  }
  return html`
    <dialog ref=${dialog} aria-labelledby=${id} onKeyDown=${event => event.key === "Escape" && onClose()}>
      <form class="form" onSubmit=${send}>
        <h2 id=${id}>${title}</h2>
        ${children}
        ${problem && html`<p class="bad" role="alert">${problem}</p>`}
        <div class="buttons">
          <button class="primary">${submit}</button>
          <button type="button" onClick=${onClose}>Cancel</button>
        </div>
      </form>
    </dialog>`;
}

/** A button that opens a Dialog with the other properties. */
export function DialogButton({ label, ...dialog }) {
  const [open, setOpen] = useState(false);
  return html`
    <button type="button" aria-haspopup="dialog" onClick=${() => setOpen(true)}>${label}</button>
    ${open && html`<${Dialog} ...${dialog} onClose=${() => setOpen(false)} />`}`;
}
