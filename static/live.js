// Keeps the page's live part current. The server holds each request until something has changed.

import { morph } from "./morph.js";

// The server answers at least every five seconds.
const SILENCE_MS = 12_000;
const RETRY_MS = 1000;

const live = document.getElementById("live");
const status = document.getElementById("feed-status");

function report(state, text) {
  if (status.textContent !== text) {
    status.className = state;
    status.textContent = text;
  }
}

// A hidden tab would only use up one of the browser's six connections to this server.
async function untilVisible() {
  while (document.hidden) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

async function refresh(tick) {
  const response = await fetch(location.href, {
    headers: { "X-Deskgym-Tick": tick },
    cache: "no-store",
    signal: AbortSignal.timeout(SILENCE_MS),
  });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
  if (!response.ok || !fresh) throw new Error(`status ${response.status}`);
  morph(live, fresh);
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
      report("live", "Live");
    } catch {
      report("stale", `Stale since ${heard.toLocaleTimeString()}; reconnecting`);
      tick = "none";
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  report("", "");
}

if ("live" in live.dataset) follow();

// Empty fields stay out of the address.
document.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});
