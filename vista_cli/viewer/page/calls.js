// Reading a tool call's arguments and its answer.
"use strict";

const FOLD_FROM = 1200; // characters
const VIEWING = ["inspect", "read_pixels"];

const callText = (call) => `${call.tool} ${call.arguments}`;

/** The object that `text` holds, if it holds one. */
function parsed(text) {
  try {
    const value = JSON.parse(text);
    return value && typeof value === "object" && !Array.isArray(value) ? value : null;
  } catch {
    return null;
  }
}

/** A result's arguments, split into those that are shown in their own way and the `others`. */
function argumentsOf({ call, error }) {
  const given = parsed(call.arguments);
  const { question, content, ...others } = given ?? {};
  const views = !error && VIEWING.includes(call.tool) && Array.isArray(others.views) ? others.views : null;
  if (views) delete others.views;
  return { given, question, content, views, others };
}

/** The frame that a view was cut from. By default that is the last of the turn that stood when it was asked for. */
function sourceOf(view, result, log) {
  const turn = Number(view?.turn ?? result.latest ?? log.last);
  const frame = Number(view?.frame ?? (log.steps[turn]?.frames.length ?? 1) - 1);
  const region = view?.region && ["x", "y", "width", "height"].map((key) => Number(view.region[key]));
  return { turn, frame, region };
}

function sourceText(view, { turn, frame, region }) {
  const [x, y, width, height] = region ?? [];
  const part = region ? `x ${x} to ${x + width - 1}, y ${y} to ${y + height - 1}` : "the whole frame";
  return `${view?.label ? `${asText(view.label)}: ` : ""}turn ${turn}, frame ${frame}, ${part}`;
}

/** The rows that `read_pixels` gives are a picture only when they stand one under another. */
function readable(text) {
  return text.startsWith('{"legend":') && parsed(text) ? JSON.stringify(parsed(text), null, 1) : text;
}

function argumentList(given) {
  const pairs = Object.entries(given).map(([key, value]) => [h("dt", key), h("dd", folded("pre", asText(value)))]);
  return pairs.length > 0 && h("dl.pairs", pairs);
}

/** Long text shows its start until it is asked for, which also keeps scrubbing quick. */
function folded(name, text) {
  if (text.length <= FOLD_FROM * 1.25) return h(name, text);
  const onclick = () => fill(element, text);
  const more = h("button.plain.more", { onclick }, `Show all ${whole(text.length)} characters`);
  more.hides = text;
  const element = h(name, text.slice(0, FOLD_FROM), "… ", more);
  return element;
}
