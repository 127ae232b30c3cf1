// The feed of events, with their replays and reviews, and flu support.

import { act, byId, call, counted, make, percent, when } from "./dom.js";

const PAGE = 12, MOST = 240;
const ANSWERS = { confirmed: "Confirm", dismissed: "Dismiss", "cannot tell": "Cannot tell" };
const EVIDENCE = { sight: "seen", sound: "heard, from nobody in view", both: "seen and heard" };
const WAVE = "M26 45v10M38 36v28M50 26v48M62 38v24M74 46v8";

export class Feed {
  constructor({ model, rights }) {
    Object.assign(this, { classes: model.classes, rights, list: byId("events"), asked: 0 });
    byId("label").append(...this.classes.map(name => make("option", {}, name)));
    byId("label").onchange = byId("review").onchange = () => this.load();
    byId("older").onclick = () => this.load(this.list.lastChild?.dataset.id);
  }

  async load(before) {
    const asked = ++this.asked, wanted = { limit: PAGE, label: byId("label").value, review: byId("review").value, before };
    const events = await call(`events?${new URLSearchParams(Object.entries(wanted).filter(([, value]) => value))}`);
    if (asked !== this.asked) return;
    if (!before) this.list.replaceChildren();
    this.list.append(...events.filter(event => !this.has(event)).map(event => this.row(event)));
    byId("older").hidden = events.length < PAGE;
  }

  has(event) {
    return [...this.list.children].some(row => row.dataset.id === String(event.id));
  }

  add(event) {
    if (this.has(event) || ![event.label, ""].includes(byId("label").value)) return;
    const earlier = [...this.list.children].find(row => row.dataset.start <= Date.parse(event.start_utc));
    this.list.insertBefore(this.row(event), earlier ?? null);
    if (this.list.children.length > (this.list.scrollTop ? MOST : PAGE)) {
      this.list.lastChild.remove();
      byId("older").hidden = false;
    }
  }

  row(event) {
    const figure = make("path", { class: "figure" }), words = make("div");
    if (event.evidence === "sound") figure.setAttribute("d", WAVE);
    if (event.snippet) {
      call(`events/${event.id}/replay`).then(({ frames, seconds }) => frames.length && figure.append(make("animate", {
        attributeName: "d", calcMode: "discrete", values: frames.join(";"), dur: `${seconds}s`, repeatCount: "indefinite",
      })));
    }
    this.describe(words, event);
    const kind = ["fall", "cough", "sneeze"].includes(event.label) ? event.label : "";
    return make("article", { class: `event ${kind}`, "data-id": event.id, "data-start": Date.parse(event.start_utc) },
      make("svg", { viewBox: "0 0 100 100" }, figure), words);
  }

  describe(words, event) {
    const answer = async review => this.describe(words, (await act(`events/${event.id}/review`, review)) ?? event);
    const relabel = make("select", { "aria-label": "Relabel", change: () => answer({ verdict: "relabelled", label: relabel.value }) },
      make("option", { hidden: "" }, "Relabel"), this.classes.filter(name => name !== event.label).map(name => make("option", {}, name)));
    const verdict = event.review === "relabelled" ? `really ${event.reviewed_label}` : event.review;
    words.replaceChildren(
      make("div", { class: "row" }, make("h3", {}, event.label), verdict && make("span", { class: "pill prioritise" }, verdict),
        make("span", { class: "faint" }, when(event.start_utc))),
      make("p", { class: "faint" }, [event.zone, event.person && `person ${event.person}`, EVIDENCE[event.evidence], percent(event.confidence)].filter(Boolean).join(" · ")),
      make("div", { class: "answers" }, this.rights.includes("respond") &&
        [...Object.entries(ANSWERS).map(([verdict, name]) => make("button", { click: () => answer({ verdict }) }, name)), relabel]));
  }
}

export async function refreshFlu() {
  const rows = (await call("flu")).map(({ zone, person, last_seen, evidence: it, support }) => {
    const signs = [
      it.coughs && counted(it.coughs, "cough"), it.sneezes && counted(it.sneezes, "sneeze"),
      it.microphone_seconds && `${it.microphone_coughs} heard`, it.fever && "fever", it.temperature && `${it.temperature} °C`,
    ];
    const time = it.seconds < 120 ? `${it.seconds} s` : `${Math.round(it.seconds / 60)} min`;
    return make("div", { class: "row" },
      make("div", {}, `${zone}, person ${person}`,
        make("p", { class: "faint" }, `${signs.filter(Boolean).join(", ") || "No signs"} in ${time}; last seen ${when(last_seen)}`)),
      make("b", {}, percent(support.probability)));
  });
  byId("flu").replaceChildren(...rows);
}
