// Finding text in an episode, and marking it in the transcript.
"use strict";

const searchable = new WeakMap(); // each event's words, in lower case

/** What the transcript shows of an event, so that whatever is found can be marked. */
function wordsOf(event) {
  const parts = (event.parts ?? []).filter((part) => typeof part === "string").map(readable);
  const discarded = event.type === "reply" && event.stop !== "done" ? event.calls.map(callText) : [];
  const words = [event.text, event.thinking, event.cause, ...parts, ...discarded];
  if (event.type === "result") {
    const { given, question, content, others } = argumentsOf(event);
    words.push(event.call.tool, question, content, ...(given ? Object.entries(others).flat() : [event.call.arguments]));
  }
  return words.filter((each) => each != null).map(asText);
}

/** The turns whose transcript holds `text`. A plan's turns share one, and the first stands for them all. */
function findTurns(log, text) {
  const wanted = text.toLowerCase();
  const holds = (event) => {
    if (!searchable.has(event)) searchable.set(event, wordsOf(event).join("\n").toLowerCase());
    return searchable.get(event).includes(wanted);
  };
  const found = (step) =>
    (step.round.steps[0] === step && step.round.events.some(holds)) ||
    (step.turn > 0 && actionText(step).toLowerCase().includes(wanted)) ||
    (step.turn === log.last && log.trailing?.events.some(holds));
  return log.steps.filter(found).map((step) => step.turn);
}

/** Unfold whatever in `element` holds `text`, and mark each place. */
function markHits(element, text) {
  const pattern = new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "iu");
  for (const button of element.querySelectorAll("button.more")) if (pattern.test(button.hides)) button.click();
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  for (const node of nodes.filter((each) => pattern.test(each.data) && !each.parentNode.matches("button"))) {
    const pieces = node.data.split(pattern).map((piece, index) => (index % 2 ? h("mark", piece) : piece));
    node.replaceWith(h("span", pieces));
  }
  for (const details of element.querySelectorAll("details:has(mark)")) details.open = true;
  return element;
}
