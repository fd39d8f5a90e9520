// Makes a part of the page equal to a fresh copy by changing only what differs, so that the focus, a selection,
// an open form and a chart's zoom all stay. Elements are matched by id, and else by their order.

/** What belongs to the reader or to the charts' library, not to the service. */
const LEFT_ALONE = "[data-keep], .chart";
/** For each dialog that was open at an update, what it should have become. */
const postponed = new WeakMap();

function kindOf(node) {
  return node.id ? `#${node.id}` : `${node.nodeName} ${node.classList?.contains("chart")}`;
}

/** Moving a node takes the focus and the selection from it. */
function isInUse(node) {
  const { anchorNode, focusNode, isCollapsed } = getSelection();
  const used = [
    document.activeElement,
    document.querySelector("dialog[open]"),
    ...(isCollapsed ? [] : [anchorNode, focusNode]),
  ];
  return used.some((each) => node.contains(each));
}

function patchAttributes(old, fresh) {
  const names = new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()]);
  names.delete("open"); // of a <details>, which the reader opens and shuts
  for (const name of names) {
    const value = fresh.getAttribute(name);
    if (value === null) old.removeAttribute(name);
    else if (value !== old.getAttribute(name)) old.setAttribute(name, value);
  }
}

function patchChildren(old, fresh) {
  const spare = new Map();
  for (const child of [...old.childNodes].reverse()) {
    if (!spare.has(kindOf(child))) spare.set(kindOf(child), []);
    spare.get(kindOf(child)).push(child);
  }
  const wanted = [...fresh.childNodes].map((child) => {
    const twin = spare.get(kindOf(child))?.pop();
    if (twin) patch(twin, child);
    return twin ?? child;
  });
  for (const child of [...spare.values()].flat()) {
    if (!child.matches?.("dialog[open]")) child.remove();
  }
  let next = old.firstChild;
  for (const child of wanted) {
    // One that is in use stays where it is, and those that stood before it are moved past it when their turn comes.
    const isAhead =
      next && child.parentNode === old && next.compareDocumentPosition(child) & Node.DOCUMENT_POSITION_FOLLOWING;
    if (child === next || (isAhead && isInUse(child))) next = child.nextSibling;
    else old.insertBefore(child, next);
  }
}

export function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else if (old.matches("dialog[open]")) {
    postponed.set(old, fresh);
  } else if (!old.matches(LEFT_ALONE)) {
    postponed.delete(old);
    if (old.isEqualNode(fresh)) return;
    patchAttributes(old, fresh);
    patchChildren(old, fresh);
  }
}

/** Give a closed dialog the update that it missed while it was open. */
export function catchUp(dialog) {
  if (postponed.has(dialog)) patch(dialog, postponed.get(dialog));
}
