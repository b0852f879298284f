// Keeps the tab's episode for the next page that the tab loads.

const KEY = "deskgym-playground";
// How long another tab has to say that the episode is its own.
const CLAIM_MS = 250;

const otherTabs = new BroadcastChannel(KEY);
let ownSession;

otherTabs.addEventListener("message", ({ data }) => {
  if (ownSession && data.asked === ownSession) otherTabs.postMessage({ claimed: ownSession });
});
addEventListener("pagehide", () => (ownSession = undefined));

// A duplicated tab inherits storage and history, and must not play in the session of the first.
function isAnotherTabs(session) {
  return new Promise((resolve) => {
    otherTabs.addEventListener("message", ({ data }) => {
      if (data.claimed === session) resolve(true);
    });
    otherTabs.postMessage({ asked: session });
    setTimeout(() => resolve(false), CLAIM_MS);
  });
}

// Where third-party cookies are blocked, a frame has no storage. Its history entry then serves for Back.
function read() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY)) ?? history.state;
  } catch {
    return history.state;
  }
}

function write(episode) {
  try {
    // An episode that is too large for storage must not leave an older one there.
    sessionStorage.removeItem(KEY);
    sessionStorage.setItem(KEY, JSON.stringify(episode));
  } catch {
    history.replaceState(episode, "");
  }
}

// It is called at each change, as a frame gets no last word when the page around it is reloaded.
export function save(episode) {
  ownSession = episode.session;
  write(episode);
}

export async function load() {
  const episode = read();
  if (!episode) return undefined;
  if (await isAnotherTabs(episode.session)) {
    write(null);
    return undefined;
  }
  ownSession = episode.session;
  return episode;
}
