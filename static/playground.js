// Plays an episode over the server's HTTP routes, in a session of this tab's own.

const SESSION_KEY = "deskgym-session";
const RETRY_MS = 1000;

const start = document.getElementById("start");
const tools = document.getElementById("tools");
const conversation = document.getElementById("conversation");
const progress = document.getElementById("progress");
const problem = document.getElementById("problem");

// A sandboxed frame may have no storage. The session then lasts until the page is left.
const storage = (() => {
  try {
    return sessionStorage;
  } catch {
    return {};
  }
})();
// A duplicated tab inherits storage, so the id is kept there only while this page is not showing.
let session = storage[SESSION_KEY];
delete storage[SESSION_KEY];
addEventListener("pagehide", () => session && (storage[SESSION_KEY] = session));
let isWaiting = false;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function reply(heading, { output, ok }) {
  const title = element("h3", "", ok ? heading : "✗ Failed");
  return element("div", ok ? "environment" : "environment mistake", title, element("pre", "", output));
}

// The network failed, or a proxy sent its own error page.
function unanswered() {
  throw new Error("The server did not answer. Try again.");
}

async function post(path, body) {
  const send = () =>
    fetch(start.dataset.base + path, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-Session-Id": session ?? "new" },
      body: JSON.stringify(body),
    }).catch(unanswered);
  let response = await send();
  // The session has expired, or the sign-in that it was started with.
  if ([401, 404].includes(response.status) && path === "/reset") {
    session = undefined;
    response = await send();
  }
  let result = await response.json().catch(unanswered);
  // The call goes on, and the same action gets its result.
  while (result.code === "BUSY") {
    problem.textContent = "No result yet. Still waiting…";
    problem.hidden = false;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    response = await send();
    result = await response.json().catch(unanswered);
  }
  problem.hidden = true;
  if (response.status === 404) throw new Error("This episode has expired. Start another.");
  if (!response.ok) {
    const [invalid] = Array.isArray(result.detail) ? result.detail : [];
    throw new Error(invalid ? `${invalid.loc.at(-1)}: ${invalid.msg}` : result.detail);
  }
  session = response.headers.get("X-Session-Id") ?? session;
  return result;
}

function showProgress({ observation, reward, done }) {
  tools.disabled = done;
  progress.className = done ? `badge ${reward === 1 ? "solved" : "failed"}` : "badge";
  progress.textContent = done
    ? `${reward === 1 ? "✓ Solved" : "✗ Not solved"}: reward ${reward}`
    : `Calls left: ${observation.calls_left}`;
  // The field that had the focus is now disabled.
  if (done) {
    progress.tabIndex = -1;
    progress.focus({ preventScroll: true });
  }
}

function valueOf(field) {
  switch (field.dataset.kind) {
    case "number":
      return field.valueAsNumber;
    case "list":
      return field.value.split(",").map((item) => item.trim());
    case "json":
      // Text that is not JSON goes as it is, and the tool says what it expected.
      try {
        return JSON.parse(field.value);
      } catch {
        return field.value;
      }
    default:
      return field.value;
  }
}

function offerTools(taskId) {
  for (const form of tools.querySelectorAll("form[data-tasks]")) {
    form.hidden = !form.dataset.tasks.split(" ").includes(taskId);
  }
}

function onSubmit(form, play) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isWaiting) return;
    isWaiting = true;
    problem.hidden = true;
    document.body.setAttribute("aria-busy", "true");
    try {
      showProgress(await play());
    } catch (error) {
      problem.textContent = error.message;
      problem.hidden = false;
    }
    document.body.removeAttribute("aria-busy");
    isWaiting = false;
  });
}

onSubmit(start, async () => {
  // As text, since a seed may not fit in a JavaScript number.
  const seed = start.elements.seed.value.trim() || String(Math.floor(Math.random() * 1e6));
  const choice = { task_id: start.elements.task_id.value, seed };
  // A server that ignores seeds still honours the suffix.
  const task_id = /^\d+$/.test(seed) ? `${choice.task_id}-i${seed}` : choice.task_id;
  const result = await post("/reset", { task_id, seed, plain_names: true, run: start.dataset.run });
  offerTools(choice.task_id);
  history.replaceState(null, "", `?${new URLSearchParams(choice)}`);
  conversation.replaceChildren(reply(`Task ${choice.task_id}, seed ${seed}`, result.observation));
  return result;
});

offerTools(start.elements.task_id.value);

for (const form of tools.querySelectorAll("form")) {
  onSubmit(form, async () => {
    const fields = [...form.elements].filter((field) => field.name && (field.value !== "" || field.type === "textarea"));
    const args = Object.fromEntries(fields.map((field) => [field.name, valueOf(field)]));
    const result = await post("/step", { action: { tool: form.dataset.tool, args } });
    const shown = fields.map((field) => element("pre", "code", element("code", "", field.value)));
    const call = element("div", "agent", element("h3", "", element("code", "", form.dataset.tool)), ...shown);
    const turn = element("article", "turn", call, reply("Result", result.observation));
    conversation.append(turn);
    turn.scrollIntoView({ block: "nearest" });
    return result;
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
}
