// In another site's frame, the partitioned cookie goes neither with a download nor to a new tab. Such links
// get a ticket for their address instead, and the browser still streams the file by itself.

import { report, reportSignedOut } from "./status.js";

const MIDDLE_BUTTON = 1;
const { prefix } = document.body.dataset;

// Returns nothing, and says why, if there is no ticket to be had.
async function withTicket(link) {
  try {
    const response = await fetch(`${prefix}/web/tickets`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ address: link.pathname + link.search }),
    });
    if (response.ok) return (await response.json()).address;
    if (response.status === 401) reportSignedOut();
    else report("stale", `The link could not be opened (${response.status}). Try again.`);
  } catch {
    report("stale", "The server did not answer. Try the link again.");
  }
}

async function follow(event) {
  const link = event.target.closest("a[href]");
  if (!link || link.origin !== location.origin || event.button > MIDDLE_BUTTON) return;
  const isDownload = link.hasAttribute("download");
  const isForNewTab =
    link.target === "_blank" || event.button === MIDDLE_BUTTON || event.ctrlKey || event.metaKey || event.shiftKey;
  if (!isDownload && !(isForNewTab && link.pathname.startsWith(`${prefix}/api/`))) return;
  event.preventDefault();
  // Nothing else takes the last link's failure off a page that is not refreshed.
  if (!document.querySelector("[data-live]")) report("", "");
  const address = await withTicket(link);
  if (!address) return;
  if (isDownload) {
    // The copy is outside the document, so its click does not come back here.
    const copy = link.cloneNode();
    copy.href = address;
    copy.click();
  } else {
    open(address, "_blank", "noopener");
  }
}

if (top !== self) {
  document.addEventListener("click", follow);
  document.addEventListener("auxclick", follow);
}
