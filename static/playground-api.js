// The playground's requests. It plays through the same routes as any client.

const RETRY_MS = 1000;
const { prefix } = document.body.dataset;

// The server said no, so the request had no effect that its reply does not tell.
export class Refused extends Error {
  constructor(status, { detail }) {
    const [invalid] = Array.isArray(detail) ? detail : [];
    super(invalid ? `${invalid.loc.at(-1)}: ${invalid.msg}` : detail);
    this.status = status;
  }
}

// The network failed, or a proxy sent its own error page. The request may have taken effect.
function unanswered() {
  throw new Error("The server did not answer. Try again.");
}

// After `BUSY` the call goes on, and the same request gets its result.
async function send(path, options, onBusy) {
  while (true) {
    const response = await fetch(prefix + path, options).catch(unanswered);
    if (response.ok) return response;
    const refusal = await response.json().catch(unanswered);
    if (!refusal?.detail) unanswered();
    if (refusal.code !== "BUSY") throw new Refused(response.status, refusal);
    onBusy?.();
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

function post(path, headers, body, onBusy) {
  headers["Content-Type"] = "application/json";
  return send(`/tools${path}`, { method: "POST", headers, body: JSON.stringify(body) }, onBusy);
}

// Plain http has no `crypto.randomUUID`.
export function newKey() {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(16)).join("-");
}

export async function reset(session, request, onBusy) {
  try {
    const response = await post("/reset", { "X-Session-Id": session ?? "new" }, request, onBusy);
    const { observation } = await response.json().catch(unanswered);
    return { session: response.headers.get("X-Session-Id"), observation };
  } catch (error) {
    // The session has expired, or the sign-in that it was started with.
    if (session && [401, 404].includes(error.status)) return reset(undefined, request, onBusy);
    throw error;
  }
}

// A call that is sent again with its key gets the first reply, and is not spent twice.
export async function step(session, { key, action }, onBusy) {
  const response = await post("/step", { "X-Session-Id": session, "Idempotency-Key": key }, { action }, onBusy);
  return response.json().catch(unanswered);
}

export async function view(session, onBusy) {
  const response = await send("/web/playground/episode", { headers: { "X-Session-Id": session } }, onBusy);
  return response.json().catch(unanswered);
}

// The address is a `data:` one. A `blob:` address has this origin, and an SVG file opened there would too.
export async function pictureAddress(session, path) {
  const query = new URLSearchParams({ path });
  const response = await send(`/web/playground/picture?${query}`, { headers: { "X-Session-Id": session } });
  const blob = await response.blob().catch(unanswered);
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}
