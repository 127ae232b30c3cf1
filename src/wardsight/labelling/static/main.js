// The labelling page: the folder's clips, the one that plays, and its events.

import { html, render, useMemo } from "../static/ui.js";
import { Button } from "./button.js";
import * as commands from "./commands.js";
import { onClick, onKey } from "./keys.js";
import { Panel, useInView } from "./panel.js";
import { Stage, Timeline, Transport } from "./stage.js";
import { clip, message, outage, overview, pending, poll } from "./state.js";

function progressOf({ labelled, events, open, watched, failed }) {
  if (open) return ["open", `${open} to check`];
  if (labelled) return ["done", events ? `${events} event${events > 1 ? "s" : ""}` : "Empty"];
  return ["", failed ? "Problem" : watched ? "Not labelled" : "Waiting"];
}

function ClipLink({ name, number, kind, progress, isCurrent }) {
  const element = useInView(isCurrent);
  return useMemo(() => html`
    <li ref=${element}>
      <button class="item ${kind}" aria-current=${isCurrent} tabindex=${isCurrent ? 0 : -1} onClick=${() => commands.openClip(number)}>
        <span class="name" title=${name}>${name}</span><span class="state">${progress}</span>
      </button>
    </li>`, [progress, isCurrent]);
}

function Clips() {
  const { clips } = overview.value, done = clips.filter(each => each.labelled && !each.open).length;
  return html`
    <nav aria-label="Clips">
      <p><strong>${done} of ${clips.length}</strong> clips labelled</p>
      <ul class="list">
        ${clips.map((each, number) => {
          const [kind, progress] = progressOf(each);
          return html`<${ClipLink} key=${number} ...${{ name: each.name, number, kind, progress }} isCurrent=${number === clip.value.number} />`;
        })}
      </ul>
      <div class="buttons">
        <${Button} shortcut="P" onPress=${() => commands.openNext(-1)}>Previous<//>
        <${Button} shortcut="N" onPress=${() => commands.openNext(1)}>Next<//>
        <${Button} shortcut="U" class="wide" onPress=${commands.openUnfinished}>Next unfinished<//>
      </div>
    </nav>`;
}

function Status() {
  const { text, bad } = outage.value ? { text: outage.value, bad: true } : message.value ?? {};
  return html`
    <p class="status ${bad ? "bad" : "faint"}" role="status" data-pending=${pending.value}>
      ${text ?? (overview.value && `Each change is saved to ${overview.value.table}`)}
    </p>`;
}

function Page() {
  if (!clip.value) return html`<main><h1>Label clips</h1><${Status} /></main>`;
  const { number } = clip.value;
  return html`
    <${Clips} />
    <main>
      <div class="viewer">
        <div class="row">
          <h1 class="grow">${overview.value.clips[number].name}</h1>
          <${Button} shortcut="Z" disabled=${!overview.value.can_undo} onPress=${commands.undo}>Undo<//>
        </div>
        <${Stage} key=${number} />
        <${Timeline} />
        <${Transport} />
        <${Status} />
      </div>
      <${Panel} />
    </main>`;
}

render(html`<${Page} />`, document.getElementById("app"));
addEventListener("keydown", onKey);
addEventListener("click", onClick);
addEventListener("hashchange", () => commands.openClip(parseInt(location.hash.slice(1)) - 1));
addEventListener("beforeunload", event => pending.value && event.preventDefault());
poll();
