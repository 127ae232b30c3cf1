// One clip's events, and the buttons that label them.

import { html, useEffect, useMemo, useRef, useState } from "../static/ui.js";
import { Button } from "./button.js";
import * as commands from "./commands.js";
import { LABEL_KEYS } from "./keys.js";
import { personOf } from "./people.js";
import { clock } from "./player.js";
import { kindOf, percent } from "./stage.js";
import { clip, draft, items, overview, people, selected } from "./state.js";

const SENSES = { sight: "seen", sound: "heard", both: "seen and heard" };

/** Return a ref for an element that is scrolled into view when it becomes the current one. */
export function useInView(isCurrent) {
  const element = useRef();
  useEffect(() => { if (isCurrent && innerWidth > 900) element.current.scrollIntoView({ block: "nearest" }); }, [isCurrent]);
  return element;
}

function Item({ item, isSelected }) {
  const person = useMemo(() => personOf(item), [item.id, people.value]), kind = kindOf(item);
  const facts = [item.span ? item.span.map(clock).join(" to ") : "Whole clip", person && `person ${person}`, SENSES[item.evidence]];
  return html`
    <li ref=${useInView(isSelected)}>
      <button class="item ${kind}" aria-current=${isSelected} onClick=${() => commands.choose(item)}>
        <strong>${kind === "rejected" ? "No event" : item.label}</strong>
        <span class="state">${item.proposed ? `Proposed,${percent(item.confidence)}` : "Saved"}</span>
        <span class="faint">${item.problem ? html`<span class="bad">${item.problem}</span>` : facts.filter(Boolean).join(" · ")}</span>
      </button>
    </li>`;
}

function Events() {
  const { watching, warnings } = clip.value;
  const note = watching.error ? `No proposals: ${watching.error}`
    : !watching.done ? `Looking for events…${percent(watching.share)}`
    : !items.value.length && "The model found no event. Add any that it missed, or mark the clip as empty.";
  return html`
    <ul class="events" aria-label="Events" data-watched=${watching.done}>
      ${items.value.map(item => html`<${Item} key=${item.id} item=${item} isSelected=${item === selected.value} />`)}
    </ul>
    ${note && html`<p class=${watching.error ? "bad" : "faint"}>${note}</p>`}
    ${warnings.map(warning => html`<p class="warning">${warning}</p>`)}
    ${draft.value && html`
      <p class="adding">
        New event from ${clock(draft.value.start)}${draft.value.person ? `, by person ${draft.value.person}` : ""}.
        Go to its end, and give it a label. Esc cancels.
      </p>`}`;
}

function Subject() {
  const { subjects } = clip.value, [typed, setTyped] = useState(null), saved = subjects.length === 1 ? subjects[0] : "";
  function onBlur() {
    if (typed !== null && typed !== saved) commands.setSubject(typed);
    setTyped(null);
  }
  function onKeyDown({ key, target }) {
    if (key === "Enter") target.blur();
  }
  return html`
    <label class="field">
      <span><kbd aria-hidden="true">S</kbd>Who is in the clip</span>
      <input id="subject" list="subjects" autocomplete="off" maxlength="80" value=${typed ?? saved}
        placeholder=${subjects.join(", ") || "A code"} onInput=${event => setTyped(event.target.value)}
        onBlur=${onBlur} onKeyDown=${onKeyDown} />
    </label>
    <datalist id="subjects">${overview.value.subjects.map(name => html`<option value=${name} />`)}</datalist>`;
}

function Labels() {
  function onKeyDown({ key, target }) {
    if (key !== "Enter" || !target.value.trim()) return;
    commands.giveLabel(target.value);
    target.value = "";
    target.blur();
  }
  return html`
    <div class="buttons" role="group" aria-label="Labels">
      ${overview.value.labels.map(({ name, count }, place) => html`
        <${Button} key=${name} shortcut=${LABEL_KEYS[place]} onPress=${() => commands.giveLabel(name)}>
          <span class="grow">${name}</span>${count > 0 && html`<span class="faint" title="Labelled so far">${count}</span>`}
        <//>`)}
    </div>
    <label class="field">
      <span><kbd aria-hidden="true">L</kbd>Another label</span>
      <input id="new-label" autocomplete="off" maxlength="80" onKeyDown=${onKeyDown} />
    </label>`;
}

export function Panel() {
  return html`
    <section class="panel" aria-label="Labelling">
      <${Subject} key=${clip.value.number} />
      <div class="list"><${Events} /></div>
      <div class="buttons" role="group" aria-label="Changes">
        <${Button} shortcut="Enter" class="primary" onPress=${commands.confirm}>Confirm<//>
        <${Button} shortcut="X" onPress=${commands.reject}>Reject<//>
        <${Button} shortcut="I" onPress=${() => commands.mark("start")}>Starts here<//>
        <${Button} shortcut="O" onPress=${() => commands.mark("end")}>Ends here<//>
        <${Button} shortcut="W" onPress=${commands.setPerson}>Who acted<//>
        <${Button} shortcut="Delete" onPress=${commands.remove}>Delete<//>
        <${Button} shortcut="A" onPress=${commands.add}>Add event<//>
        <${Button} shortcut="E" onPress=${commands.markEmpty}>Clip is empty<//>
      </div>
      <${Labels} />
    </section>`;
}
