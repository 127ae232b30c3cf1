// Who is told of alerts, tier by tier.

import { act } from "../api.js";
import { duration } from "../format.js";
import { html, useState } from "../ui.js";
import { Field, FormButton, RemoveButton, Tick, save } from "./forms.js";

const KINDS = {
  fall: "Falls", floor: "Someone on the floor", bed_exit: "Bed exits", offline: "A camera not watched", trend: "Rising symptoms",
  storage: "The store failing", fault: "Other faults", notice: "Notices", test: "Tests",
};

/** Ticks for all, or for some of the choices, which are pairs of a value and its words. */
function Choices({ name, all, choices, chosen }) {
  const [isAll, setAll] = useState(!chosen);
  return html`
    <fieldset aria-label=${all}>
      <${Tick} label=${all} name=${name} checked=${isAll} onChange=${event => setAll(event.target.checked)} />
      ${!isAll && choices.map(([value, words]) => html`<${Tick} label=${words} name="${name}:${value}" defaultChecked=${chosen?.includes(value)} />`)}
    </fieldset>`;
}

function chosenIn(fields, name) {
  if (fields[name]) return null;
  const chosen = Object.keys(fields).filter(key => key.startsWith(`${name}:`)).map(key => key.slice(name.length + 1));
  if (!chosen.length) throw new Error(`tick one or more ${name}, or all`);
  return chosen;
}

function submit(fields, shown) {
  const { name, tier, hours, address } = fields;
  const form = { name, tier: Number(tier), hours: hours.trim() || null, kinds: chosenIn(fields, "kinds"), cameras: chosenIn(fields, "cameras") };
  const body = { form, address: address.trim() || null, version: shown?.version };
  return shown ? save(`receivers/${shown.id}`, "PUT", body) : save("receivers", "POST", body);
}

function ReceiverFields({ shown, cameras }) {
  const { name, tier = 1, hours, kinds, cameras: own } = shown?.form ?? {};
  const hint = shown ? "Leave it empty to keep the stored one, which is never shown." : "Such as ntfys://HOST/TOPIC or tgram://BOT_TOKEN/CHAT_ID.";
  return html`
    <${Field} label="Name" name="name" required maxlength="80" defaultValue=${name} />
    <${Field} label=${shown ? "New address" : "Address"} name="address" required=${!shown} autocapitalize="none" spellcheck=${false} hint=${hint} />
    <div class="pair">
      <${Field} label="Tier" name="tier" type="number" min="1" max="9" required defaultValue=${tier} />
      <${Field} label="Hours" name="hours" defaultValue=${hours} placeholder="always" hint="Such as 22:00-06:00." />
    </div>
    <${Choices} name="kinds" all="All kinds of alerts" choices=${Object.entries(KINDS)} chosen=${kinds} />
    <${Choices} name="cameras" all="All cameras" choices=${cameras.map(({ form }) => [form.name, form.name])} chosen=${own} />`;
}

function Receiver({ shown, cameras }) {
  const { name, kinds, cameras: own, hours } = shown.form;
  const facts = [shown.address, kinds?.map(kind => KINDS[kind]).join(", ") ?? "All alerts", own?.join(", ") ?? "all cameras", hours];
  return html`
    <li class="entry">
      <div class="grow"><p><b>${name}</b></p><p class="faint">${facts.filter(Boolean).join(" · ")}</p></div>
      <div class="buttons">
        <${FormButton} label="Edit" about=${name} title="Edit ${name}" subject=${shown} onSubmit=${submit}>
          ${opened => html`<${ReceiverFields} shown=${opened} cameras=${cameras} />`}
        <//>
        <${RemoveButton} kind="receivers" shown=${shown}>It will be told of no more alerts.<//>
      </div>
    </li>`;
}

export function Receivers({ setup: { receivers, cameras, site } }) {
  const tiers = Object.entries(Object.groupBy(receivers, ({ form }) => form.tier));
  const turn = tier => (tier > 1 ? `told if nobody has answered within ${duration((tier - 1) * site.form.escalate_seconds)}` : "told at once");
  return html`
    <section class="card" id="setup-receivers">
      <div class="heading">
        <h2>Receivers and tiers</h2>
        <div class="buttons">
          ${receivers.length > 0 && html`<button onClick=${() => act("alerts/test")}>Test all</button>`}
          <${FormButton} label="Add a receiver" title="Add a phone, chat or mailbox" submit="Add it" onSubmit=${submit}>
            <${ReceiverFields} cameras=${cameras} />
          <//>
        </div>
      </div>
      ${!receivers.length && html`<p class="empty">No phone, chat or mailbox is told of alerts yet.</p>`}
      ${tiers.map(([tier, own]) => html`
        <div class="tier" key=${tier}>
          <h3>Tier ${tier} <span class="faint">${turn(tier)}</span></h3>
          <ul class="list">${own.map(shown => html`<${Receiver} key=${shown.id} shown=${shown} cameras=${cameras} />`)}</ul>
        </div>`)}
    </section>`;
}
