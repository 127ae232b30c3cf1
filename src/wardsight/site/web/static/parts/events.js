// A list of events, each with its replay and its review.

import { withQuery } from "../address.js";
import { act, call, toast } from "../api.js";
import { capital, percent, place, when } from "../format.js";
import { may, revision, site } from "../state.js";
import { html, useEffect, useRef, useState } from "../ui.js";
import { DialogButton } from "./dialog.js";
import { Loaded, useLoad } from "./loading.js";

const MOST = 1000, HOLD = 3000;
const VERDICTS = { confirmed: "Confirm", dismissed: "Dismiss", "cannot tell": "Cannot tell" };
const EVIDENCE = { sight: "seen", sound: "heard, from nobody in view", both: "seen and heard" };
const WAVE = "M26 45v10M38 36v28M50 26v48M62 38v24M74 46v8";

/** The class that gives a label its colour. */
export const labelClass = label => (["fall", "cough", "sneeze"].includes(label) ? label : "other");

const reviewOf = event => ({ verdict: event.review, label: event.review === "relabelled" ? event.reviewed_label : null });
const verdictOf = event => (event.review === "relabelled" ? `really ${event.reviewed_label}` : event.review);

/** Store a review, unless a colleague's has come first, and offer to put the earlier one back. */
async function review(event, wanted) {
  const path = `events/${event.id}/review`;
  const stored = await act(path, { ...wanted, replaces: reviewOf(event) });
  revision.value++;
  if (!stored) return;
  toast.value = {
    text: `${capital(event.label)} in ${place(event.source, event.zone)}: ${verdictOf(stored) ?? "review taken back"}.`,
    undo: () => act(path, { ...reviewOf(event), replaces: reviewOf(stored) }),
  };
}

function Replay({ event }) {
  const [replay, setReplay] = useState(null);
  useEffect(() => {
    if (event.snippet) call(`events/${event.id}/replay`).then(setReplay, () => {});
  }, [event.snippet]);
  const frames = (event.snippet && replay?.frames) || [];
  return html`
    <svg viewBox="0 0 100 100" aria-hidden="true">
      <path class="figure" d=${event.evidence === "sound" ? WAVE : frames[frames.length >> 1]}>
        ${frames.length > 0 && html`
          <animate attributeName="d" calcMode="discrete" values=${frames.join(";")} dur="${replay.seconds}s" repeatCount="indefinite" />`}
      </path>
      ${!event.snippet && event.evidence !== "sound" && html`<text x="50" y="55">no replay</text>`}
    </svg>`;
}

function Answers({ event }) {
  const subject = `${event.label} in ${place(event.source, event.zone)}, ${when(event.start_utc)}`;
  return html`
    <div class="answers" role="group" aria-label="Review the ${subject}">
      ${Object.entries(VERDICTS).map(([verdict, name]) => html`
        <button aria-pressed=${event.review === verdict} onClick=${() => review(event, { verdict })}>${name}</button>`)}
      <${DialogButton} label="Relabel" title="Relabel the ${subject}" onSubmit=${({ label }) => review(event, { verdict: "relabelled", label })}>
        <label>What was it really?
          <select name="label" required>
            <option value="">Choose</option>
            ${site.value.model.classes.filter(name => name !== event.label).map(name => html`<option>${name}</option>`)}
          </select>
        </label>
      <//>
      ${event.review && html`<button onClick=${() => review(event, { verdict: null })}>Take back</button>`}
    </div>`;
}

function EventCard({ event }) {
  const facts = [place(event.source, event.zone), event.person && `person ${event.person}`, EVIDENCE[event.evidence], percent(event.confidence)];
  return html`
    <li class="event ${labelClass(event.label)}">
      <${Replay} event=${event} />
      <div>
        <div class="row">
          <h3 class="grow">${capital(event.label)}</h3>
          ${event.review && html`<span class="pill info">${verdictOf(event)}</span>`}
          <span class="faint">${when(event.start_utc)}</span>
        </div>
        <p class="faint">${facts.filter(Boolean).join(" · ")}</p>
      </div>
      ${may("respond") && html`<${Answers} event=${event} />`}
    </li>`;
}

/** `filters` are those of api/events. New events wait while the list is in use, so that no card moves under a finger. */
export function EventList({ filters = {}, page, empty }) {
  const [limit, setLimit] = useState(page), [newest, setNewest] = useState(Infinity), timer = useRef(), list = useRef();
  const events = useLoad(withQuery("events", { ...filters, limit: Math.min(limit + page, MOST) }), withQuery("", filters));
  function hold() {
    setNewest(held => Math.min(held, Math.max(0, ...events.data.map(event => event.id))));
    clearTimeout(timer.current);
    timer.current = setTimeout(() => (list.current?.querySelector("dialog") ? hold() : setNewest(Infinity)), HOLD);
  }
  return html`
    <${Loaded} from=${events}>${all => all.length === 0 ? html`<p class="empty">${empty}</p>` : html`
      <ul id="events" class="list" ref=${list} onPointerMove=${hold} onPointerDown=${hold} onKeyDown=${hold}>
        ${all.filter(event => event.id <= newest).slice(0, limit).map(event => html`<${EventCard} key=${event.id} event=${event} />`)}
      </ul>
      ${all.length > limit && html`<button class="more" onClick=${() => setLimit(limit + page)}>Older events</button>`}
      ${limit >= MOST && html`<p class="empty">These are the newest ${MOST}. Narrow the filters in History to see others.</p>`}`}
    <//>`;
}
