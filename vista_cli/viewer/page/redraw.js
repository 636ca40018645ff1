// The one way to change what is on screen. A part is built afresh from the data, and only the differences reach the
// page, so the reader keeps the scrolling, the focus, the selection and whatever is unfolded.
"use strict";

/** An element that looks after its own contents. It is moved as it is, and must be a direct child in `redraw`. */
const pinned = (element) => element && Object.assign(element, { pinned: true });

const kindOf = (node) => `${node.nodeName} ${node.getAttribute?.("class")} ${node.dataset?.key}`;

/** Make `parent` hold `children`. Each takes over the next old node of its tag, classes and `data-key`. */
function redraw(parent, ...children) {
  const reusable = [...parent.childNodes].filter((node) => !node.pinned).reverse();
  const spare = Map.groupBy(reusable, kindOf);
  const nodes = nodesOf(children).map((fresh) => {
    const old = !fresh.pinned && spare.get(kindOf(fresh))?.pop();
    return old ? makeLike(old, fresh) : fresh;
  });
  const kept = new Set(nodes);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  return parent;
}

function makeLike(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  const { value } = fresh;
  for (const name of old.getAttributeNames())
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style")
      old.style.cssText = value; // the page's policy forbids setting that attribute
    else old.setAttribute(name, value);
  }
  for (const name in { ...old.functions, ...fresh.functions }) old[name] = fresh.functions?.[name] ?? null;
  old.functions = fresh.functions;
  if (!fresh.chart) redraw(old, [...fresh.childNodes]); // `drawCharts` does that, once it knows the width
  if (old.matches("input, select") && old.value !== value) old.value = value;
  return old;
}
