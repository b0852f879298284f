// Keeps the page's live part current. The server holds each request until something has changed.

import { morph } from "./morph.js";
import { askToSignIn, report, reportSignedOut } from "./status.js";

// The server answers at least every five seconds.
const SILENCE_MS = 12_000;
const RETRY_MS = 1000;
// A refusal seldom passes, but the reader may sign in from another tab.
const RETRY_REFUSED_MS = 5000;

const live = document.getElementById("live");
const wasOwners = "owner" in live.dataset;

function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

// A hidden tab would only use up one of the browser's six connections to this server.
async function untilVisible() {
  while (document.hidden) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

function reportRefusal(code) {
  if (code === 401 && wasOwners) reportSignedOut();
  else if (code === 401) askToSignIn("This page now needs the token.", "Sign in");
  else if (code === 404) report("stale", "What this page shows has been deleted.");
  else report("stale", `The server no longer shows this page (${code}). Reload to see why.`);
}

// Returns the tick to wait beyond, and throws in an outage.
async function refresh(tick) {
  const response = await fetch(location.href, {
    headers: { "X-Deskgym-Tick": tick },
    cache: "no-store",
    signal: AbortSignal.timeout(SILENCE_MS),
  });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
  // A page without a live part is a proxy's, whatever its status.
  if (!fresh || response.status >= 500) throw new Error(`status ${response.status}`);
  if (!response.ok) {
    reportRefusal(response.status);
    await pause(RETRY_REFUSED_MS);
    return "none";
  }
  morph(live, fresh);
  // A page that strangers may see goes on as theirs.
  if (wasOwners && !("owner" in live.dataset)) reportSignedOut();
  else report("live", "Live");
  return response.headers.get("X-Deskgym-Tick");
}

async function follow() {
  let tick = "none";
  let heard = new Date();
  report("live", "Live");
  while ("live" in live.dataset) {
    await untilVisible();
    try {
      tick = await refresh(tick);
      heard = new Date();
    } catch {
      report("stale", `Stale since ${heard.toLocaleTimeString()}; reconnecting`);
      tick = "none";
      await pause(RETRY_MS);
    }
  }
  report("", "");
}

if ("live" in live.dataset) follow();

// Empty fields stay out of the address.
document.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});
