// The picture with its people, and the timeline under it.

import { html, useMemo, useState } from "../static/ui.js";
import { Button } from "./button.js";
import { OTHER, choose, setPerson, spanOfDraft } from "./commands.js";
import { step, togglePlay } from "./keys.js";
import { peopleAt, personOf } from "./people.js";
import * as player from "./player.js";
import { clip, draft, items, people, replay, selected, start } from "./state.js";

export const percent = share => (share === null ? "" : ` ${Math.round(100 * share)}%`);
export const kindOf = item => (item.proposed ? "proposed" : item.label === OTHER ? "rejected" : "confirmed");

function People() {
  const item = selected.value, [width, height] = people.value.size, size = Math.max(width, height) / 48;
  const chosen = useMemo(() => item && personOf(item), [item?.id]), actor = draft.value?.person ?? chosen;
  return html`
    <svg viewBox="0 0 ${width} ${height}" role="img" aria-label="The people in view, by number" font-size=${size}>
      ${!clip.value.is_video && html`<rect class="frame" width=${width} height=${height} />`}
      ${peopleAt(player.time.value).map(([number, [x, y, right, bottom], path]) => html`
        <g key=${number} class=${number === actor ? "person actor" : "person"} onClick=${() => setPerson(number)}>
          <rect x=${x} y=${y} width=${right - x} height=${bottom - y} />
          ${path && html`<path d=${path} />`}
          <text x=${Math.max(x, 0)} y=${Math.max(y - size / 4, size)}>${number}</text>
        </g>`)}
    </svg>`;
}

export function Stage() {
  const { number, is_video, converting, watching } = clip.value, status = is_video ? converting : watching;
  const [failed, setFailed] = useState(false), isReady = status.done && !status.error;
  const note = status.error ?? (failed ? "This browser cannot play the video." : !isReady && `Preparing the clip…${percent(status.share)}`);
  return html`
    <div class="stage">
      ${is_video && isReady && html`
        <video src="api/clips/${number}/video" playsinline preload="auto" onError=${() => setFailed(true)}
          onLoadedMetadata=${event => number === clip.value.number && start(event.target)} />`}
      ${people.value?.size && html`<${People} />`}
      ${note && html`<p>${note}</p>`}
    </div>`;
}

function placed(span) {
  const length = player.length.value, [start, end] = span ?? [0, length];
  return { left: `${100 * Math.min(start / length, 1)}%`, width: `${100 * (Math.min(end, length) - start) / length}%` };
}

function Playhead() {
  const time = player.time.value;
  return html`
    <input type="range" aria-label="Playhead" aria-valuetext=${player.clock(time)} min="0" max=${player.length.value} step="any"
      value=${time} onInput=${event => player.seek(+event.target.value)} />
    ${draft.value && html`<div class="span draft" style=${placed(spanOfDraft(time))} />`}
    <div class="playhead" style=${{ left: `${100 * time / player.length.value || 0}%` }} />`;
}

export function Timeline() {
  return html`
    <div class="timeline">
      <${Playhead} />
      ${player.length.value > 0 && items.value.map(item => html`
        <div key=${item.id} aria-hidden="true" class="span ${kindOf(item)} ${item === selected.value ? "selected" : ""}"
          style=${placed(item.span)} onClick=${() => choose(item)}>${item.label === OTHER ? "" : item.label}</div>`)}
    </div>`;
}

const Clock = () => html`<span class="clock">${player.clock(player.time.value)} / ${player.clock(player.length.value)}</span>`;

export function Transport() {
  const setSpeed = ({ target }) => { player.setSpeed(+target.value); target.blur(); };
  return html`
    <div class="row">
      <${Button} shortcut="Space" class="play" onPress=${togglePlay}>${player.playing.value ? "Pause" : "Play"}<//>
      <${Button} shortcut="ArrowLeft" onPress=${() => step(-0.1)}>Back<//>
      <${Button} shortcut="ArrowRight" onPress=${() => step(0.1)}>Forward<//>
      <${Button} shortcut="R" onPress=${replay}>Replay<//>
      <select aria-label="Speed" value=${player.speed.value} onChange=${setSpeed}>
        ${[0.25, 0.5, 1, 2, 4, 8].map(factor => html`<option value=${factor}>${factor}×</option>`)}
      </select>
      <${Clock} />
    </div>`;
}
