// The header's word on the page: live, stale, or no longer signed in.

const status = document.getElementById("feed-status");
const signOut = document.getElementById("sign-out");
const { prefix } = document.body.dataset;

// Text that stays the same is left alone, or a screen reader would say it again.
export function report(state, text, link) {
  if (status.textContent === text + (link?.textContent ?? "")) return;
  status.className = state;
  status.replaceChildren(text, link ?? "");
  if (signOut && state === "live") signOut.hidden = false;
}

export function askToSignIn(why, label) {
  const next = location.pathname.slice(prefix.length) + location.search;
  const link = document.createElement("a");
  link.href = `${prefix}/web/sign-in?${new URLSearchParams({ next })}`;
  link.textContent = label;
  report("stale", `${why} `, link);
}

export function reportSignedOut() {
  askToSignIn("Your sign-in has ended.", "Sign in again");
  if (signOut) signOut.hidden = true;
}
