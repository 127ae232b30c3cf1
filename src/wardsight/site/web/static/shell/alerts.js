// The alerts above every page: a bar that never scrolls away, a card for each urgent alert, and the site's faults.

import { act } from "../api.js";
import { counted, duration, headline, when } from "../format.js";
import { OutcomeButton } from "../parts/outcome.js";
import { connection, isWaiting, isWatched, may, status, URGENT, waiting } from "../state.js";
import { html, signal, useLayoutEffect, useRef } from "../ui.js";

const DELIVERIES = { arrived: "arrived", waiting: "on its way", failing: "not arrived", refused: "refused" };

/** The cards of unanswered alerts that are scrolled out of sight. */
const outOfSight = signal([]);

function waited({ raised }) {
  const seconds = (Date.parse(status.value.time) - Date.parse(raised)) / 1000;
  return seconds < 60 ? "under 1 min" : seconds < 120 ? "1 min" : duration(60 * Math.floor(seconds / 60));
}

function showNext() {
  const next = outOfSight.value.find(card => card.getBoundingClientRect().top > innerHeight / 2) ?? outOfSight.value[0];
  next.scrollIntoView({ block: "start" });
  next.querySelector("button")?.focus({ preventScroll: true });
}

function barContent() {
  if (connection.value === "signed out") return ["urgent", "Signed out", "Alerts are not shown.", html`<a class="button" href="login">Sign in</a>`];
  if (connection.value === "cut") return ["urgent", "No connection to the site", "New alerts are not shown. Trying again."];
  if (!status.value) return ["", "Connecting", "Alerts are not shown yet."];
  const { unanswered, cameras, faults } = status.value, alerts = waiting.value, hidden = outOfSight.value.length;
  if (!unanswered) {
    const blind = cameras.filter(camera => !isWatched(camera)).length;
    const troubles = [blind && `${counted(blind, "room")} not being watched`, !cameras.length && "No camera is set up", ...faults].filter(Boolean);
    return [troubles.length ? "warning" : "calm", "No unanswered alerts", troubles.join(" · ")];
  }
  return [
    "urgent",
    `${unanswered} unanswered`,
    unanswered === 1 ? headline(alerts[0]) : `Newest: ${alerts.at(-1).camera} · longest wait ${waited(alerts[0])}`,
    hidden > 0 && html`<button onClick=${showNext}>${hidden} out of sight</button>`,
  ];
}

/** Its height never changes, so nothing below it moves. */
export function AlertBar() {
  const [tone, title, detail, action] = barContent();
  return html`
    <section id="bar" class="bar ${tone}" aria-label="State of alerts">
      <p class="grow" role="alert"><b>${title}</b> <span>${detail}</span></p>
      ${action}
    </section>`;
}

function AlertCard({ alert, gone }) {
  const open = !gone && isWaiting(alert);
  // The second half of a double tap must not undo the first.
  const answer = event => event.detail < 2 && act(`alerts/${alert.id}/${open ? "acknowledge" : "reopen"}`);
  const calling = alert.told.length ? `Calling ${alert.told.join(", ")}` : `Since ${when(alert.raised)}`;
  return html`
    <li class="alert ${open ? `urgent ${alert.kind}` : "answered"}">
      <div class="grow">
        <p class="where"><b>${alert.camera}</b> <span>${open ? waited(alert) : when(alert.raised)}</span></p>
        <p class="what">${alert.text}</p>
        <p class="who">${gone ? "Closed" : open ? calling : `${alert.acknowledged_by} is going`}</p>
      </div>
      ${!gone && may("respond") && html`
        <div class="actions" role="group" aria-label=${headline(alert)}>
          <button class=${open ? "go" : "undo"} onClick=${answer}>${open ? "Acknowledge" : "Undo"}</button>
          ${!open && html`<${OutcomeButton} alert=${alert} />`}
        </div>`}
    </li>`;
}

/**
 * Return the cards to show, given those shown before. New ones go to the end, and one that has gone holds its place
 * while an unanswered one follows it. So no Acknowledge button ever moves to where another was.
 */
function nextCards(cards, alerts) {
  const current = new Map(alerts.map(alert => [alert.id, alert])), known = new Set(cards.map(card => card.alert.id));
  const rank = alert => (isWaiting(alert) ? Number(alert.kind === "bed_exit") : 2);
  const all = [
    ...cards.map(({ alert }) => ({ alert: current.get(alert.id) ?? alert, gone: !current.has(alert.id) })),
    ...alerts.filter(alert => !known.has(alert.id)).sort((one, other) => rank(one) - rank(other) || one.id - other.id).map(alert => ({ alert })),
  ];
  const last = all.findLastIndex(({ alert, gone }) => !gone && isWaiting(alert) && known.has(alert.id));
  return all.filter((card, place) => !card.gone || place < last);
}

function Cards() {
  const cards = useRef([]), list = useRef(), { alerts, answered, unanswered } = status.value;
  cards.current = nextCards(cards.current, [...waiting.value, ...answered.filter(({ id }) => !waiting.value.some(alert => alert.id === id))]);
  useLayoutEffect(() => {
    const open = [...list.current.querySelectorAll(".urgent")], hidden = new Set();
    const margin = document.getElementById("bar").offsetHeight; // which the bar covers above, and a message may below
    const observer = new IntersectionObserver(entries => {
      for (const { target, intersectionRatio } of entries) hidden[intersectionRatio < 0.9 ? "add" : "delete"](target);
      outOfSight.value = open.filter(card => hidden.has(card));
    }, { threshold: 0.9, rootMargin: `-${margin}px 0px` });
    open.forEach(card => observer.observe(card));
    return () => observer.disconnect();
  }, [String(waiting.value.map(alert => alert.id))]);
  const unlisted = unanswered - alerts.filter(isWaiting).length;
  return html`
    <ul class="cards" ref=${list}>${cards.current.map(card => html`<${AlertCard} key=${card.alert.id} ...${card} />`)}</ul>
    ${unlisted > 0 && html`<p class="notice urgent"><b>${counted(unlisted, "more alert")} will be listed as these are answered.</b></p>`}`;
}

function Deliveries({ deliveries }) {
  const row = ({ receiver, state, cause }) => html`<li>${receiver.replace(/^receiver /, "")}: <b>${DELIVERIES[state]}</b>${cause && ` — ${cause}`}</li>`;
  return html`<ul class="deliveries">${deliveries.length ? deliveries.map(row) : html`<li>No receiver is set up.</li>`}</ul>`;
}

function Notices() {
  const { alerts, faults, tests } = status.value;
  const notice = alert => html`
    <div key=${alert.id} class="notice ${faults.includes(alert.text) ? "fault" : ""}">
      <b class="grow">${headline(alert)}</b>
      <span>${alert.acknowledged ? `Seen by ${alert.acknowledged_by}` : when(alert.raised)}</span>
      ${!alert.acknowledged && may("respond") && html`<button onClick=${() => act(`alerts/${alert.id}/acknowledge`)}>Acknowledge</button>`}
      ${tests[alert.id] && html`<${Deliveries} deliveries=${tests[alert.id]} />`}
    </div>`;
  // A floor alert that has been answered stays here for as long as someone is down, once its card has gone.
  const hasCard = alert => isWaiting(alert) || (URGENT.includes(alert.kind) && status.value.answered.some(({ id }) => id === alert.id));
  return html`
    ${alerts.filter(alert => !hasCard(alert)).sort((one, other) => one.id - other.id).map(notice)}
    ${faults.filter(fault => !alerts.some(alert => alert.text === fault)).map(fault => html`<p class="notice fault"><b>${fault}</b></p>`)}`;
}

export function Alerts() {
  return status.value && connection.value !== "signed out" && html`<section id="alerts" aria-label="Alerts"><${Cards} /><${Notices} /></section>`;
}
