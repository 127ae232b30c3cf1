// The table of pages. Each is a module under pages/ whose component gets the address's `query`, a URLSearchParams.

import { CameraCheck } from "./pages/check.js";
import { History } from "./pages/history.js";
import { Live } from "./pages/live.js";
import { Setup } from "./pages/setup.js";
import { Week } from "./pages/week.js";

/** `path` follows "#/" in the address. A page with `adminOnly` is neither listed nor drawn for anyone else. */
export const ROUTES = [
  { path: "", title: "Live", Page: Live },
  { path: "history", title: "History", Page: History },
  { path: "week", title: "Week", Page: Week },
  { path: "setup", title: "Set-up", Page: Setup, adminOnly: true },
  { path: "check", title: "Camera check", Page: CameraCheck, adminOnly: true },
];
