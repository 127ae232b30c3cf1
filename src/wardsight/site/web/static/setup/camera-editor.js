// One camera's settings, and its beds, zones, doors and masks on a line drawing of the room.

import { linkTo } from "../address.js";
import { call } from "../api.js";
import { capital } from "../format.js";
import { status } from "../state.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../ui.js";
import { CameraAddress, addressIn } from "./camera-address.js";
import { Canvas } from "./canvas.js";
import { Field, Tick, save } from "./forms.js";
import { KINDS, draftOf, formOf, hasName, labelOf, newShape, turned, withShape } from "./shapes.js";

const RETRY = 3000;
const TURNS = [[null, "Not turned"], [90, "A quarter turn clockwise"], [180, "A half turn"], [270, "A quarter turn anticlockwise"], [0, "Not turned, whatever it seems"]];
const PURPOSES = {
  bed: "Lying here is not lying on the floor. Mark sofas too.",
  zone: "It gets its own counts and its own advice.",
  door: "Once there is a door, people can leave only through one. Mark every way out of view.",
  mask: "It is painted over before any analysis. Nobody is seen there, not even after a fall.",
};

/** Work that is not saved, by camera. It outlives a look at another page, as when an alert comes. */
const unsaved = new Map();

/** Have a drawing made, as soon as the camera gives pictures. It remembers the `rotate` at which it was made. */
function useDrawing({ id, form }) {
  const [made, setMade] = useState({}), [asked, setAsked] = useState(0);
  const connected = !["starting", "offline", undefined].includes(status.value?.cameras.find(camera => camera.id === id)?.state);
  useEffect(() => {
    let timer, ended = false;
    if (connected) call(`setup/cameras/${id}/drawing`, "POST").then(
      drawing => ended || setMade({ drawing, rotate: form.rotate }),
      error => {
        if (ended) return;
        setMade(old => ({ ...old, problem: error.message }));
        if (error.status !== 422) timer = setTimeout(() => setAsked(asked + 1), RETRY);
      },
    );
    return () => {
      ended = true;
      clearTimeout(timer);
    };
  }, [connected, asked]);
  const problem = connected ? made.problem : "waiting for the camera's pictures";
  return { rotate: form.rotate, ...made, problem, again: () => setAsked(asked + 1) };
}

function ShapeFields({ shape, label, others, onChange, onRemove }) {
  const sharers = others.filter(({ zones }) => zones.includes(shape.name)).map(({ name }) => name);
  const sharing = sharers.length ? `This zone is shared with ${sharers.join(", ")}.` : "To share a zone with another camera, name it alike.";
  return html`
    <p class="faint">${PURPOSES[shape.kind]}</p>
    ${hasName(shape) && html`
      <${Field} label="Name of this ${shape.kind}" required maxlength="80" value=${shape.name} hint=${sharing} onInput=${({ target }) => onChange({ name: target.value })} />`}
    ${shape.kind === "bed" && html`
      <${Field} label="Bed-exit hours of this bed" value=${shape.bed_exit ?? ""} placeholder="as the camera's" hint="Such as 22:00-06:00, always, or never."
        onInput=${({ target }) => onChange({ bed_exit: target.value })} />`}
    <div><button type="button" onClick=${onRemove}>Remove ${label}</button></div>`;
}

function Editor({ setup, stored }) {
  const fresh = () => ({ version: stored.version, draft: draftOf(stored.form) });
  const [{ version, draft }, setWork] = useState(() => unsaved.get(stored.id) ?? fresh());
  const [chosenKey, setChosenKey] = useState(null), [newAddress, setNewAddress] = useState(false);
  const [problem, setProblem] = useState(""), [saving, setSaving] = useState(false);
  const backdrop = useDrawing(stored), page = useRef(), toFocus = useRef("h2");
  const { shapes } = draft, chosen = shapes.find(shape => shape.key === chosenKey);
  const others = setup.cameras.filter(({ id }) => id !== stored.id).map(({ form }) => ({ name: form.name, zones: [form.name, ...form.zones.map(zone => zone.name)] }));
  useLayoutEffect(() => {
    if (toFocus.current) page.current.querySelector(toFocus.current)?.focus();
    toFocus.current = null;
  });

  const keep = work => setWork(unsaved.set(stored.id, work).get(stored.id));
  const change = fields => keep({ version, draft: { ...draft, ...fields } });
  const changeShape = ({ key }, fields) => change({ shapes: shapes.map(shape => (shape.key === key ? { ...shape, ...fields } : shape)) });
  function choose(shape) {
    toFocus.current = ".handle.tag";
    setChosenKey(shape.key);
  }
  function add(kind) {
    const shape = newShape(kind, [...others.flatMap(({ zones }) => zones), ...shapes.filter(hasName).map(({ name }) => name)]);
    change({ shapes: withShape(shapes, shape) });
    choose(shape);
  }
  function remove() {
    toFocus.current = ".adding button";
    change({ shapes: shapes.filter(shape => shape !== chosen) });
  }
  /** Shapes turn with the picture, so that a mask goes on covering the same part of the room. */
  function turn(rotate) {
    change({ rotate, shapes: shapes.map(shape => ({ ...shape, polygon: turned(shape.polygon, rotate - draft.rotate) })) });
  }
  function leave() {
    unsaved.delete(stored.id);
    location.hash = linkTo("setup");
  }
  async function send(event) {
    event.preventDefault();
    if (saving) return;
    const address = newAddress ? addressIn(Object.fromEntries(new FormData(event.target))) : null;
    setSaving(true);
    await save(`cameras/${stored.id}`, "PUT", { form: formOf(draft), version, address }).then(leave, error => {
      setProblem(`Not saved: ${error.message}`);
      setSaving(false);
    });
  }

  return html`
    <form class="columns setup editor" ref=${page} onSubmit=${send}>
      <section class="card fields">
        <div class="heading">
          <h2 tabindex="-1">${stored.form.name}</h2>
          <div class="buttons adding">${KINDS.map(kind => html`<button type="button" onClick=${() => add(kind)}>Add a ${kind}</button>`)}</div>
        </div>
        <${Canvas} drawing=${backdrop.drawing} turn=${(draft.rotate - backdrop.rotate + 360) % 360} shapes=${shapes} chosen=${chosen}
          onChoose=${choose} onChange=${(shape, polygon) => changeShape(shape, { polygon })} />
        <div class="row">
          <p class="grow faint">
            <b role="status">${backdrop.problem && `${capital(backdrop.problem)}. `}</b>
            ${chosen ? "Drag the shape or a corner, or use the arrow keys, with Shift for larger steps. A + adds a corner; a double click or Delete removes one."
              : "The drawing leaves out masked parts and the people who are found. It is not stored."}
          </p>
          <button type="button" onClick=${backdrop.again}>Draw again</button>
        </div>
      </section>
      <div class="stack">
        <section class="card fields">
          <h3>Marked in this room</h3>
          ${!shapes.length && html`<p class="faint">Nothing yet. Add each bed, and each way out.</p>`}
          <div class="buttons">
            ${shapes.map(shape => html`
              <button type="button" key=${shape.key} class="chip ${shape.kind}" aria-pressed=${shape === chosen} onClick=${() => choose(shape)}>${labelOf(shape, shapes)}</button>`)}
          </div>
          ${chosen && html`
            <${ShapeFields} shape=${chosen} label=${labelOf(chosen, shapes)} others=${others} onChange=${fields => changeShape(chosen, fields)} onRemove=${remove} />`}
        </section>
        <section class="card fields">
          <h3>Camera</h3>
          <div class="pair">
            <${Field} label="Name" required maxlength="80" value=${draft.name} onInput=${({ target }) => change({ name: target.value })} />
            <${Field} label="Turn the picture" value=${String(draft.rotate)} onChange=${({ target }) => turn(JSON.parse(target.value))}>
              ${TURNS.map(([degrees, words]) => html`<option value=${String(degrees)}>${words}</option>`)}
            <//>
          </div>
          <${Field} label="Bed-exit hours" value=${draft.bed_exit ?? ""} placeholder="never" hint="When getting out of bed raises an alert, such as 22:00-06:00."
            onInput=${({ target }) => change({ bed_exit: target.value })} />
          <${Tick} label="Listen for coughs and sneezes. No sound is kept" checked=${draft.sound} onChange=${({ target }) => change({ sound: target.checked })} />
          <${Tick} label="Replace its address, ${stored.address}" checked=${newAddress} onChange=${({ target }) => setNewAddress(target.checked)} />
          ${newAddress && html`<p class="faint">Give the user and password again: a stored password never goes to a new address.</p><${CameraAddress} />`}
        </section>
        ${version !== stored.version && !saving && html`
          <div class="card fields" role="alert">
            <p class="bad">This camera has been changed by someone else since you opened it.</p>
            <div class="buttons">
              <button type="button" onClick=${() => (keep(fresh()), setProblem(""), backdrop.again())}>Start again from theirs</button>
              <button type="button" onClick=${() => (keep({ version: stored.version, draft }), setProblem(""))}>Keep mine, to replace theirs</button>
            </div>
          </div>`}
        ${problem && html`<p class="problem" role="alert">${problem}</p>`}
        <div class="buttons">
          <button class="primary" aria-disabled=${saving}>Save</button>
          <button type="button" onClick=${leave}>Cancel</button>
          ${unsaved.has(stored.id) && html`<span class="warn">Not saved yet</span>`}
        </div>
      </div>
    </form>`;
}

/** It stays open on a camera that is renamed or removed meanwhile, so that the work on it is not snatched away. */
export function CameraEditor({ setup, id }) {
  const last = useRef();
  last.current = setup.cameras.find(camera => camera.id === id) ?? last.current;
  if (!last.current) return html`<p class="problem">There is no such camera. <a href=${linkTo("setup")}>See all cameras</a></p>`;
  return html`<${Editor} setup=${setup} stored=${last.current} />`;
}
