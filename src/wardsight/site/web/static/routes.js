// The table of pages. Each is a module under pages/ whose component gets the address's `query`, a URLSearchParams.

import { Live } from "./pages/live.js";

/** `path` follows "#/" in the address. A page with `adminOnly` is neither listed nor drawn for anyone else. */
export const ROUTES = [
  { path: "", title: "Live", Page: Live },
];
