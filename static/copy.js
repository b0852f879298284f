// `<button type="button" data-copy="ID">` copies the text of the element with that id.

const SHOWN_MS = 3000;

// The message is outside the live part, where a refresh would wipe it.
const status = document.getElementById("copy-status");
let timer;

function say(text) {
  status.textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => status.replaceChildren(), SHOWN_MS);
}

// If this fails too, the text stays selected for the reader to copy.
function copySelected(source) {
  const write = (event) => {
    event.clipboardData.setData("text/plain", source.textContent);
    event.preventDefault();
  };
  getSelection().selectAllChildren(source);
  document.addEventListener("copy", write);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", write);
  if (isCopied) getSelection().empty();
  return isCopied;
}

async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    return true;
  } catch {
    // Plain http has no `navigator.clipboard`, and a frame may be refused it.
    return copySelected(source);
  }
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button[data-copy]");
  const source = button && document.getElementById(button.dataset.copy);
  if (!source) return;
  say((await copy(source)) ? "Copied" : "This browser would not copy it. It is selected: press Ctrl+C.");
});
