// The alerts that were lately answered: by whom, how fast, and what they found.

import { URGENT } from "./alerts.js";
import { act, byId, call, make, redraw, when } from "./dom.js";

const SHOWN = 6;
const OUTCOMES = { hurt: "A fall, hurt", "not hurt": "A fall, not hurt", "no fall": "No fall" };

export class Answered {
  constructor(rights) {
    Object.assign(this, { rights, asked: 0, form: byId("finding") });
    this.form.querySelector("[type=button]").onclick = () => byId("outcome").close();
    this.form.onsubmit = async event => {
      event.preventDefault();
      if (await act(`alerts/${this.editing}/outcome`, Object.fromEntries(new FormData(this.form)))) byId("outcome").close();
      this.refresh();
    };
  }

  async refresh() {
    const asked = ++this.asked;
    const lists = await Promise.all(URGENT.map(kind => call(`alerts?kind=${kind}&answered=true&limit=${SHOWN}`)));
    const alerts = lists.flat().sort((one, other) => other.id - one.id).slice(0, SHOWN);
    if (asked === this.asked) redraw(byId("answered"), alerts, () => alerts.map(alert => this.row(alert)));
  }

  row(alert) {
    const seconds = Math.round(alert.answer_seconds), after = seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
    return make("article", { class: "row" },
      make("div", {}, alert.camera === alert.zone ? alert.text : `${alert.camera}: ${alert.text}`,
        make("p", { class: "faint" }, `${when(alert.raised)} · answered by ${alert.acknowledged_by} after ${after}`),
        alert.note && make("p", { class: "faint" }, alert.note),
        alert.outcome && make("span", { class: alert.outcome === "hurt" ? "pill" : "pill prioritise" }, OUTCOMES[alert.outcome])),
      this.rights.includes("respond") && make("button", { click: () => this.edit(alert) }, alert.outcome ? "Change" : "Outcome"));
  }

  edit(alert) {
    this.editing = alert.id;
    this.form.reset();
    this.form.querySelector("h2").textContent = `${alert.text}, ${when(alert.raised)}`;
    this.form.elements.outcome.value = alert.outcome;
    this.form.elements.note.value = alert.note ?? "";
    byId("outcome").showModal();
  }
}
