// Each zone's disinfection advice, and its trend.

import { act, byId, call, make, redraw } from "./dom.js";

const STEP = 6, WIDTH = 280, HEIGHT = 56, TOP = 14;
const LEAST = 0.1; // person-hours, below which a rate is only noise

export class ZoneCard {
  constructor(id, rights) {
    Object.assign(this, { id, rights, advice: make("div"), trend: make("div", { class: "chart" }) });
    byId("zones").append(make("article", { class: "card" }, this.advice, this.trend));
  }

  show({ zone, advice, reason, soiled }) {
    redraw(this.advice, [advice, reason], () => [
      make("div", { class: "row" }, make("h3", {}, zone), make("span", { class: `pill ${advice}` }, advice)),
      make("p", { class: "faint" }, reason[0].toUpperCase() + reason.slice(1), ". ",
        soiled && this.rights.includes("report") && make("button", { click: () => act(`zones/${this.id}/cleaned`) }, "Cleaned")),
    ]);
  }

  async refresh() {
    const week = await call(`zones/${this.id}/trend`), { state, baseline, rate, days } = week.trend;
    const listening = week.listened_hours.slice(-24).some(Boolean);
    const now = rate === null ? "too few people today" : `${rate.toFixed(2)} today`;
    const words = state === "learning"
      ? `Learning the baseline${listening ? " with sound" : ""}: ${days} of 7 days or more`
      : `${state === "rising" ? "Rising" : "Steady"}: ${now}, usually ${baseline.toFixed(2)}`;
    this.trend.classList.toggle("rising", state === "rising");
    this.trend.replaceChildren(make("p", { class: state === "rising" ? "faint bad" : "faint" }, words), chart(week));
  }
}

function chart({ watched, person_hours, symptoms, first_hour, trend: { baseline } }) {
  const sum = (hours, bin) => hours.slice(bin * STEP, (bin + 1) * STEP).reduce((total, each) => total + each, 0);
  const bins = Array.from({ length: watched.length / STEP }, (_, bin) => ({
    watched: sum(watched, bin), hours: sum(person_hours, bin), count: sum(symptoms, bin),
    from: new Date(1000 * (first_hour + bin * STEP * 3600)),
  }));
  const rateOf = bin => bin.count / Math.max(bin.hours, LEAST);
  const most = Math.max(...bins.map(rateOf), 1.5 * baseline, 0.1), width = WIDTH / bins.length;
  const level = rate => TOP + HEIGHT * (1 - rate / most);
  const bar = (bin, place) => {
    const y = bin.watched ? Math.min(level(rateOf(bin)), level(0) - 1) : TOP;
    const told = bin.watched ? `${bin.count} in ${bin.hours.toFixed(1)} person-hours` : "not watched";
    return make("rect", { class: bin.watched ? "bar" : "gap", x: place * width + 1, y, width: width - 2, height: level(0) - y },
      make("title", {}, `${STEP} hours from ${bin.from.toLocaleString()}: ${told}`));
  };
  return make("svg", { viewBox: `0 0 ${WIDTH} ${TOP + HEIGHT + 14}`, role: "img", "aria-label": "The last week's rate" },
    make("text", { y: 10 }, `Coughs and sneezes a person-hour, 0 to ${most.toFixed(1)}`),
    bins.map(bar),
    baseline !== null && make("line", { x2: WIDTH, y1: level(baseline), y2: level(baseline) }),
    make("text", { y: level(0) + 12 }, "A week ago"),
    make("text", { x: WIDTH / 2, y: level(0) + 12, "text-anchor": "middle" }, "Grey: not watched"),
    make("text", { x: WIDTH, y: level(0) + 12, "text-anchor": "end" }, "Now"));
}
