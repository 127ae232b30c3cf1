// Loads the dashboard. A browser never asks twice for a module that failed, so the page is then loaded afresh.

import("./main.js").then(
  () => document.getElementById("starting").remove(),
  error => {
    console.error(error);
    // Reloading while the site is down would leave the browser's own error page, which never tries again.
    setInterval(() => fetch("./").then(answer => answer.status < 500 && location.reload(), () => {}), 2000);
  },
);
