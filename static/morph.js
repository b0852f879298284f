// Makes one element look like another by changing only what differs, so that the scroll position, the
// focus, the selection and whatever the reader has typed or opened all stay.

function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node);
}

// Moving a node drops its focus and its selection.
function isInUse(node) {
  return isSelected(node) || node.contains(document.activeElement);
}

function morphAttributes(current, fresh) {
  const isReaders = (name) => name === "open";
  for (const { name } of [...current.attributes]) {
    if (!fresh.hasAttribute(name) && !isReaders(name)) current.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (current.getAttribute(name) !== value && !isReaders(name)) current.setAttribute(name, value);
  }
}

// Nodes pair up by id, options by value, and the rest in order among their kind. The space between two
// rows goes with the row before it, or new rows would land inside a selection of both.
function keyOf(node) {
  if (node.nodeType === Node.TEXT_NODE) return `after ${node.previousSibling?.id ?? ""}`;
  return `${node.nodeName} ${node.id || (node.nodeName === "OPTION" ? node.value : "")}`;
}

function morphChildren(current, fresh) {
  const unpaired = Map.groupBy(current.childNodes, keyOf);
  const wanted = [...fresh.childNodes].map((child) => {
    const twin = unpaired.get(keyOf(child))?.shift();
    if (twin) morph(twin, child);
    return twin ?? child;
  });
  const lingering = new Set();
  for (const leftover of [...unpaired.values()].flat()) {
    if (isInUse(leftover)) lingering.add(leftover);
    else leftover.remove();
  }
  // Nodes in use stay where they are, and the others move around them.
  let next = current.firstChild;
  for (const node of wanted) {
    while (next && lingering.has(next) && !isNew(node, current)) next = next.nextSibling;
    if (node === next || (!isNew(node, current) && isInUse(node))) next = node.nextSibling;
    else current.insertBefore(node, next);
  }
}

function isNew(node, parent) {
  return node.parentNode !== parent;
}

function defaultOf(select) {
  return (select.querySelector("[selected]") ?? select.options[0])?.value;
}

export function morph(current, fresh) {
  if (current.isEqualNode(fresh)) return;
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (!isSelected(current)) current.data = fresh.data;
  } else if (current.nodeName !== "SELECT" || current !== document.activeElement) {
    // A choice that the reader has made stays. Any other follows the page.
    const isSelect = current.nodeName === "SELECT";
    const chosen = isSelect && (current.value === defaultOf(current) ? defaultOf(fresh) : current.value);
    morphAttributes(current, fresh);
    morphChildren(current, fresh);
    if (isSelect) current.value = chosen;
  }
}
