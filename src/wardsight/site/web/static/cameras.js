// Each camera's health, its live stick figures, and when it was watched.

import { act, byId, call, counted, make, redraw } from "./dom.js";

const WIDTH = 1000, DAY = 86400e3;
const SOUND_IS_ON = "This camera's microphone is used to count coughs and sneezes. No sound is kept.";

export class CameraCard {
  constructor(layout, rights) {
    Object.assign(this, { layout, rights });
    this.head = make("div", { class: "row" });
    this.stage = make("svg", { class: "stage", role: "img", "aria-label": "Live stick figures" },
      this.room = make("g"), this.people = make("g"));
    this.watched = make("svg", { class: "watched", viewBox: "0 0 1 1", preserveAspectRatio: "none" });
    this.facts = make("div", { class: "faint" });
    byId("cameras").append(make("article", { class: "card" }, this.head, this.stage, this.watched, this.facts));
    this.draw(null);
  }

  show({ id, name, state, cause, people, lost, needs_check, bed_exit_on, sound, frames, dropped }) {
    this.state = state;
    redraw(this.head, [state, sound], () => [
      make("h3", {}, name),
      sound !== "off" && make("span", { class: `pill sound ${sound}`, title: SOUND_IS_ON }, sound === "listening" ? "Listening" : "No sound"),
      make("span", { class: `pill ${state}` }, state),
    ]);
    const behind = dropped && `${(100 * dropped / (frames + dropped)).toFixed(1)}% of frames dropped`;
    const beds = !cause && bed_exit_on.length && `Bed-exit alerts on: ${bed_exit_on.join(", ")}`;
    const facts = [cause ?? `${counted(people, "person", "people")} in view`, lost && `${lost} out of sight`, beds, behind];
    const check = () => confirm(`Has someone looked, and found nobody hidden at ${name}?`) && act(`cameras/${id}/checked`);
    redraw(this.facts, [facts, needs_check], () => [
      facts.filter(Boolean).join(" · "), " ",
      needs_check && this.rights.includes("respond") && make("button", { click: check }, "Room checked"),
    ]);
  }

  draw(view) {
    const height = (this.height = view?.height ?? this.height ?? 625);
    this.stage.setAttribute("viewBox", `0 0 ${WIDTH} ${height}`);
    const shape = (corners, kind) => make("polygon", { class: kind, points: corners.map(([x, y]) => [x * WIDTH, y * height]).join(" ") });
    const name = ({ name, polygon }) => make("text", {
      x: WIDTH * polygon.reduce((sum, [x]) => sum + x, 0) / polygon.length,
      y: height * Math.min(...polygon.map(([, y]) => y)) + 40,
    }, name);
    redraw(this.room, height, () => [
      make("rect", { class: "frame", width: WIDTH, height }),
      this.layout.zones.flatMap(zone => [shape(zone.polygon, zone.bed ? "bed" : ""), name(zone)]),
      this.layout.doors.map(door => shape(door, "door")),
      this.layout.masks.map(mask => shape(mask, "mask")),
    ]);
    redraw(this.people, view ?? this.state, () => view
      ? view.people.flatMap(({ person, readable, path, box: [x, y, right, bottom] }) => [
        readable ? make("path", { class: "figure", d: path }) : make("rect", { class: "figure", x, y, width: right - x, height: bottom - y }),
        make("text", { x: (x + right) / 2, y: Math.max(y - 12, 30) }, String(person)),
      ])
      : [make("text", { class: "state", x: WIDTH / 2, y: height / 2 }, "Not being watched")]);
  }

  async refresh() {
    const spans = await call(`cameras/${this.layout.id}/watched`), first = Date.now() - DAY;
    const place = time => (Date.parse(time) - first) / DAY;
    this.watched.replaceChildren(make("title", {}, "When it was watched in the last 24 hours"),
      ...spans.map(([start, end]) => make("rect", { x: place(start), width: place(end) - place(start), height: 1 })));
  }
}
