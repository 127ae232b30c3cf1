// The shell around every page: header, alerts, the page that the address names, and messages to the user.

import { address } from "./address.js";
import { toast } from "./api.js";
import { headline } from "./format.js";
import { OutcomeDialog } from "./parts/outcome.js";
import { ROUTES } from "./routes.js";
import { blocked, muted, setMuted } from "./shell/alarm.js";
import { AlertBar, Alerts } from "./shell/alerts.js";
import { Header } from "./shell/header.js";
import { connection, may, site, status, waiting } from "./state.js";
import { computed, effect, html, render, useErrorBoundary } from "./ui.js";

const TOAST_LASTS = 10000;

const routes = computed(() => ROUTES.filter(route => !route.adminOnly || may("administer")));
const route = computed(() => routes.value.find(({ path }) => path === address.value.path));

/** A page that fails takes nothing else with it, least of all the alerts. */
function CurrentPage() {
  const [error, retry] = useErrorBoundary(error => console.error(error));
  if (error) return html`<p class="problem" role="alert">This page has failed: ${error.message} <button onClick=${retry}>Try again</button></p>`;
  if (!site.value) return html`<p class="problem" aria-busy="true">The site's details have not come yet. Trying again.</p>`;
  if (!route.value) return html`<p class="problem">There is no such page, or it is for admins alone.</p>`;
  return html`<${route.value.Page} query=${address.value.query} />`;
}

function Messages() {
  const message = toast.value;
  const undo = () => {
    toast.value = null;
    message.undo();
  };
  return html`
    <section class="messages" aria-label="Messages">
      <div role="status">
        ${message && html`<p id="toast"><span>${message.text}</span>${message.undo && html`<button onClick=${undo}>Undo</button>`}</p>`}
      </div>
      ${(muted.value || blocked.value) && html`
        <p id="silent">
          <b>${muted.value ? "This screen is muted. Alerts make no sound." : "Alerts make no sound until you touch this page."}</b>
          <button onClick=${() => setMuted(false)}>Turn sound on</button>
        </p>`}
    </section>`;
}

function Shell() {
  const model = site.value?.model;
  return html`
    <${Header} routes=${routes.value} current=${route.value} />
    <${AlertBar} />
    <${Alerts} />
    <main data-connection=${connection.value}><${CurrentPage} key=${address.value.path} /></main>
    <footer class="faint">${model && `Model: ${model.name} (${model.recipe}). ${model.terms} `}wardsight is not a medical device.</footer>
    <${OutcomeDialog} />
    <${Messages} />`;
}

effect(() => {
  const trouble = { cut: "No connection", "signed out": "Signed out" }[connection.value];
  const newest = waiting.value.at(-1), alarm = trouble ?? (newest && `(${status.value.unanswered}) ${headline(newest)}`);
  document.title = [alarm && `⚠ ${alarm}`, route.value?.title, site.value?.name ?? "wardsight"].filter(Boolean).join(" · ");
});

effect(() => {
  const timer = toast.value && setTimeout(() => (toast.value = null), TOAST_LASTS);
  return () => clearTimeout(timer);
});

render(html`<${Shell} />`, document.getElementById("app"));
