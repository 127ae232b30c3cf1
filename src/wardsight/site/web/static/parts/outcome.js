// What someone found when they answered an alert, and the list of such alerts.

import { call } from "../api.js";
import { duration, headline, OUTCOMES, when } from "../format.js";
import { may, URGENT } from "../state.js";
import { html, signal } from "../ui.js";
import { Dialog } from "./dialog.js";

/** The alert as it stood when its dialog was opened. The dialog outlives the row, which may leave its list. */
const editing = signal(null);

export function OutcomeButton({ alert }) {
  return may("respond") && html`
    <button aria-haspopup="dialog" onClick=${() => (editing.value = alert)}>${alert.outcome ? "Change" : "Outcome"}</button>`;
}

export function OutcomeDialog() {
  const alert = editing.value;
  // Only what was edited is sent, so that what a colleague has written meanwhile stays.
  const save = fields => call(`alerts/${alert.id}/outcome`, "POST",
    Object.fromEntries(Object.entries(fields).filter(([name, value]) => value !== (alert[name] ?? ""))));
  return alert && html`
    <${Dialog} key=${alert.id} title="${headline(alert)}, ${when(alert.raised)}" onSubmit=${save} onClose=${() => (editing.value = null)}>
      <fieldset>
        <legend>What did you find?</legend>
        ${Object.entries(OUTCOMES).map(([value, words]) => html`
          <label><input type="radio" name="outcome" value=${value} defaultChecked=${alert.outcome === value} /> ${words}</label>`)}
      </fieldset>
      <label>A note <textarea name="note" rows="3" maxlength="1000" defaultValue=${alert.note ?? ""} /></label>
    <//>`;
}

export function OutcomePill({ alert: { outcome } }) {
  return outcome && html`<span class="pill ${outcome === "hurt" ? "bad" : "info"}">${OUTCOMES[outcome]}</span>`;
}

export function AlertRow({ alert }) {
  const urgent = URGENT.includes(alert.kind);
  const answer = alert.acknowledged ? `answered by ${alert.acknowledged_by} after ${duration(alert.answer_seconds)}` : urgent && "not answered";
  return html`
    <li class="row">
      <div class="grow">
        <p>${headline(alert)} <${OutcomePill} alert=${alert} /></p>
        <p class="faint">${[when(alert.raised), answer, alert.resolved && `ended ${when(alert.resolved)}`].filter(Boolean).join(" · ")}</p>
        ${alert.note && html`<p class="faint note">${alert.note}</p>`}
      </div>
      ${urgent && alert.acknowledged && html`<${OutcomeButton} alert=${alert} />`}
    </li>`;
}
