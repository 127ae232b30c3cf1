// Joins the page to the live stream, and says so loudly when that is lost.

import { beep, showAlerts, toggleSound, unanswered } from "./alerts.js";
import { Answered } from "./answered.js";
import { CameraCard } from "./cameras.js";
import { act, byId, call, counted } from "./dom.js";
import { Feed, refreshFlu } from "./events.js";
import { ZoneCard } from "./zones.js";

const SILENCE = 5000, REFRESH = 30000;

const site = await call("site");
const cameras = new Map(site.cameras.map(layout => [layout.id, new CameraCard(layout, site.rights)]));
const zones = new Map((await call("zones")).map(({ id }) => [id, new ZoneCard(id, site.rights)]));
const feed = new Feed(site), answered = new Answered(site.rights);
let stream, heard = Date.now(), tried = 0, ringing = false;

byId("name").textContent = document.title = site.name;
byId("leave").textContent = `Sign out ${site.user}`;
byId("terms").textContent = `Model: ${site.model.name} (${site.model.recipe}). ${site.model.terms} wardsight is not a medical device.`;
for (const element of document.querySelectorAll("[data-right]")) element.hidden = !site.rights.includes(element.dataset.right);
byId("sound").onclick = toggleSound;
byId("test").onclick = () => act("alerts/test");
byId("change").onclick = () => byId("dialog").showModal();
byId("passwords").querySelector("[type=button]").onclick = () => byId("dialog").close();
byId("passwords").onsubmit = event => {
  event.preventDefault();
  call("password", "POST", Object.fromEntries(new FormData(event.target)))
    .then(() => location.reload(), error => (event.target.querySelector("p").textContent = error.message));
};

function showStatus(status) {
  heard = Date.now();
  ringing = status.alerts.some(alert => unanswered(alert) || alert.kind === "test");
  showAlerts(status, site.rights);
  if (status.cameras.some(({ id }) => !cameras.has(id)) || status.zones.some(({ id }) => !zones.has(id))) return location.reload();
  for (const camera of status.cameras) cameras.get(camera.id).show(camera);
  for (const zone of status.zones) zones.get(zone.id).show(zone);
  const watched = status.cameras.filter(camera => ["online", "overloaded"].includes(camera.state)).length;
  const people = status.cameras.reduce((sum, camera) => sum + camera.people, 0);
  byId("summary").textContent = `${watched} of ${counted(cameras.size, "camera")} watched · ${counted(people, "person", "people")} in view`;
}

const refresh = () => Promise.allSettled([refreshFlu(), answered.refresh(), ...[...cameras.values(), ...zones.values()].map(card => card.refresh())]);

function connect() {
  stream?.close();
  [stream, tried] = [new EventSource("api/stream?live=true"), Date.now()];
  const on = (kind, show) => stream.addEventListener(kind, message => show(JSON.parse(message.data)));
  on("status", showStatus);
  on("figures", views => Object.entries(views).forEach(([id, view]) => cameras.get(id)?.draw(view)));
  on("alert", alert => alert.acknowledged && answered.refresh());
  on("event", event => {
    feed.add(event);
    if (["cough", "sneeze"].includes(event.label)) refreshFlu();
  });
  stream.onopen = () => Promise.allSettled([feed.load(), refresh()]);
  stream.onerror = () => call("site").catch(() => {}); // which reloads the page if the session has ended
}

connect();
setInterval(refresh, REFRESH);
setInterval(() => {
  const cut = Date.now() - heard > SILENCE;
  byId("cut").hidden = !cut;
  document.body.classList.toggle("cut", cut);
  if (cut && Date.now() - tried > SILENCE) connect();
  if (cut || ringing) beep();
}, 1500);
