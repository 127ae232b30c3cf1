// A button that shows its key.

import { html } from "../static/ui.js";

const SHOWN = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Delete: "Del", Escape: "Esc" };

export function Button({ shortcut, onPress, children, ...attributes }) {
  return html`
    <button type="button" aria-keyshortcuts=${shortcut} onClick=${() => onPress()} ...${attributes}>
      ${shortcut && html`<kbd aria-hidden="true">${SHOWN[shortcut] ?? shortcut}</kbd>`}${children}
    </button>`;
}
