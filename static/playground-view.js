// Draws the playground's episode. Whatever came from the server or the player goes in as text.

import { pictureAddress } from "./playground-api.js";
import { fill } from "./playground-forms.js";

const OUTCOMES = {
  solved: "The work was graded, and it is right.",
  wrong: "The work was graded, and it is not right.",
  out_of_calls: "The calls ran out before the task was solved.",
  gave_up: "You gave up before the task was solved.",
  unsolved: "The task was not solved.",
  abandoned: "The episode was left idle for too long, or the server restarted or needed its place.",
  error: "The server failed, through no fault of yours. The episode has no reward.",
};

const tools = document.getElementById("tools");
const introduction = document.getElementById("introduction");
const conversation = document.getElementById("conversation");
const progress = document.getElementById("progress");
const problem = document.getElementById("problem");
const endingCard = document.getElementById("ending");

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

function callCard(turn) {
  const heading = element("div", "heading", element("h3", "", element("code", "", turn.action.tool)));
  const fields = Object.entries(turn.typed);
  if (fields.length > 0) {
    const edit = element("button", "edit", "Edit");
    edit.type = "button";
    edit.ariaLabel = "Edit as a new call";
    edit.addEventListener("click", () => fill(turn)?.focus());
    heading.append(edit);
  }
  const card = element("div", "agent", heading);
  for (const [name, value] of fields) {
    if (fields.length > 1) card.append(element("small", "note", name));
    card.append(element("pre", "code", element("code", "", value)));
  }
  return card;
}

async function figure(session, path) {
  const caption = element("figcaption", "note", path);
  const image = new Image();
  image.alt = `The picture ${path}`;
  try {
    image.src = await pictureAddress(session, path);
    await image.decode();
    return element("figure", "", image, caption);
  } catch (error) {
    caption.textContent = `Not shown: ${error.status ? error.message : `${path} could not be read as a picture`}.`;
    return element("figure", "", caption);
  }
}

export function isAmong(pictures, { path, version }) {
  return pictures.some((picture) => picture.path === path && picture.version === version);
}

// The workspace has only the last version of a picture, so a turn that made an earlier one goes without.
export async function turnCard(episode, turn) {
  const result = reply("Result", turn.observation);
  const current = turn.pictures.filter((picture) => isAmong(episode.pictures, picture));
  result.append(...(await Promise.all(current.map(({ path }) => figure(episode.session, path)))));
  return element("article", "turn", callCard(turn), result);
}

export function showTurn(card) {
  conversation.append(card);
  card.scrollIntoView({ block: "nearest" });
}

export function showConversation({ choice, briefing }, cards) {
  introduction.hidden = true;
  conversation.replaceChildren(reply(`Task ${choice.task_id}, seed ${choice.seed}`, briefing), ...cards);
  conversation.lastElementChild.scrollIntoView({ block: "nearest" });
}

export function showProgress({ callsLeft, ending }) {
  tools.disabled = Boolean(ending);
  endingCard.hidden = !ending;
  for (const edit of conversation.querySelectorAll(".edit")) edit.hidden = Boolean(ending);
  if (ending) {
    showEnding(ending);
    return;
  }
  if (!tools.contains(progress)) tools.querySelector(".heading").append(progress);
  progress.className = "badge";
  progress.textContent = `Calls left: ${callsLeft}`;
}

function showEnding({ outcome, reward, reason, id }) {
  if (reward === null) {
    progress.className = "badge error";
    progress.textContent = outcome === "abandoned" ? "Expired" : "Server error";
  } else {
    progress.className = outcome === "solved" ? "badge solved" : "badge failed";
    progress.textContent = `${outcome === "solved" ? "✓ Solved" : "✗ Not solved"}: reward ${Number(reward.toFixed(3))}`;
  }
  document.getElementById("outcome").textContent = OUTCOMES[outcome];
  // Only the owner's page has these two.
  const [reasonLine, link] = [document.getElementById("reason"), document.getElementById("logged")];
  if (reasonLine) {
    reasonLine.hidden = !reason;
    reasonLine.lastElementChild.textContent = reason;
    link.hidden = !id;
    if (id) link.href = `${document.body.dataset.prefix}/web/episodes/${id}`;
  }
  // The field that had the focus is now disabled.
  endingCard.querySelector(".heading").append(progress);
  progress.focus({ preventScroll: true });
  endingCard.scrollIntoView({ block: "nearest" });
}

export function showProblem(text, isWaiting = false) {
  const isNew = problem.hidden || problem.textContent !== text;
  problem.textContent = text;
  problem.classList.toggle("waiting", isWaiting);
  problem.hidden = !text;
  if (text && isNew) problem.scrollIntoView({ block: "nearest" });
}

// A disabled button would lose the focus, so these only say that they are.
export function showWaiting(isWaiting) {
  document.body.ariaBusy = isWaiting ? "true" : null;
  for (const button of document.querySelectorAll("main button")) button.ariaDisabled = isWaiting ? "true" : null;
}
