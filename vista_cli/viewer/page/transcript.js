// What was said and done in a turn: the model's words, and each call with what came back.
"use strict";

const FOLD_FROM = 1200; // characters
const [BEHIND, BEYOND] = [2, 12];
const CONTEXTS = {
  start: "The conversation opens",
  checkpoint: "Hand-off: a fresh conversation opens",
  forced: "Hand-off without a checkpoint: a fresh conversation opens",
  window: "Earlier turns are dropped",
};
const SPOILED = { cut: "cut off at the output limit", refused: "refused" };

class Transcript {
  constructor(url, link) {
    Object.assign(this, { url, link });
    this.element = h(".transcript");
  }

  show(log, turn) {
    this.log = log;
    this.step = log.steps[turn];
    const trailing = turn >= log.last && log.trailing?.events.length > 0;
    const own = this.step?.round.steps ?? [];
    const [first, last] = [own[0]?.turn ?? 0, own.at(-1)?.turn ?? 0];
    fill(
      this.element,
      this.nearby(log.steps.slice(Math.max(0, first - BEHIND), first)),
      h(
        ".current",
        this.step && this.round(this.step.round),
        trailing && [this.step && h("h4.divider", "After this turn"), this.round(log.trailing)],
      ),
      this.nearby(log.steps.slice(last + 1, last + 1 + BEYOND)),
    );
    revealSoon(this.element);
  }

  /** A line for each of the turns around, to skim by. */
  nearby(steps) {
    const line = (step) => {
      const events = step.round.steps[0] === step ? step.round.events : [];
      const tools = new Set(events.map((event) => event.call?.tool).filter((tool) => tool && tool !== "play"));
      const words = events.map((event) => event.text || event.thinking).find(Boolean) ?? "";
      return h(
        "a",
        { href: this.link({ turn: step.turn }), tabindex: -1 },
        [h("b", whole(step.turn)), h("code", actionText(step)), h("span.gist", words.slice(0, 160))],
        [[...tools].slice(0, 2).map((tool) => badge(tool.slice(0, 20))), outcomeBadges(step)],
      );
    };
    return h("nav.nearby", steps.map(line));
  }

  round(round) {
    const cards = round.events.map((event) => this[event.type](event, round));
    const reply = round.events.findLast((event) => event.type === "reply");
    const unanswered = round.waiting ? reply.calls.slice(-round.waiting) : [];
    return [cards, unanswered.map((call) => this.result({ call, role: reply.role, parts: ["No answer yet."] }, round))];
  }

  who({ role }) {
    return this.log.roles > 1 && badge(`player ${role + 1}`);
  }

  reply(reply) {
    const { input, output, cache_read: cached } = reply.usage;
    if (!reply.text && !reply.thinking && reply.stop === "done" && !input) return null;
    const cost =
      input > 0 && `${brief(input)} in, ${share(cached / input)} cached · ${brief(output)} out · ${dollars(reply.usd)}`;
    return h(
      "article.entry.reply",
      h(
        "header",
        h("b", this.log.player),
        this.who(reply),
        reply.stop !== "done" && badge(SPOILED[reply.stop], "bad"),
        h("span.soft", cost),
      ),
      reply.thinking && folded("p.thinking", reply.thinking),
      reply.text && folded("p.words", reply.text),
      reply.stop !== "done" && reply.calls.map((call) => folded("pre", `${call.tool} ${call.arguments}`)),
    );
  }

  result(result, round) {
    const { call, parts, error } = result;
    const given = parsed(call.arguments);
    const steps = call.tool === "play" ? round.steps.filter((step) => step.turn && step.call === call.id) : [];
    const { question, content, views, ...rest } = given ?? {};
    const answered = !error && Array.isArray(views);
    const others = { ...rest, ...(!answered && views !== undefined && { views }) };
    // A single action is already in the list of turns, word for word.
    const repeated =
      steps.length === 1 && !error && JSON.stringify(steps[0].asked ?? steps[0].action) === JSON.stringify(given);
    return h(
      "article.entry.call",
      { "data-tool": call.tool, "data-error": !!error },
      h(
        "header",
        h("code.tool", call.tool),
        this.who(result),
        error && badge("mistake", "bad"),
        steps.length === 1 && this.played(steps[0]),
      ),
      steps.length > 1 &&
        h(
          "ol.plan",
          steps.map((step) => h("li", this.played(step))),
        ),
      question !== undefined && folded("p.question", asText(question)),
      content !== undefined && folded("pre", asText(content)),
      given ? !repeated && argumentList(others) : call.arguments && folded("pre", call.arguments),
      answered &&
        call.tool !== "inspect" &&
        h(
          ".chips",
          views.map((view) => this.source(view, asText(view?.label))),
        ),
      this.parts(parts, answered && call.tool === "inspect" ? views : null),
    );
  }

  played(step) {
    const attributes = { href: this.link({ turn: step.turn }), "aria-current": String(step === this.step) };
    return h("a.played", attributes, h("code", actionText(step)), outcomeBadges(step));
  }

  /** A link to the frame that a view was cut from, with its region outlined. */
  source(view, text) {
    const region = view?.region && ["x", "y", "width", "height"].map((key) => view.region[key]).join();
    return h("a", { href: this.link({ turn: view?.turn, frame: view?.frame, region }) }, text);
  }

  /** `inspect` answers each view with a caption and then a picture. */
  parts(parts, views) {
    if (views && parts.length === 2 * views.length && typeof parts[1] !== "string") {
      const crop = (view, n) =>
        h("figure", this.picture(parts[2 * n + 1]), h("figcaption", this.source(view, parts[2 * n])));
      return h(".crops", views.map(crop));
    }
    return h(
      ".answer",
      parts.map((part) => (typeof part === "string" ? folded("pre", readable(part)) : this.picture(part))),
    );
  }

  picture(part) {
    if (!part.name) return h("span.missing", "A picture outside this episode, not shown.");
    const src = this.url(part.name);
    const onclick = () => {
      const caption = h("p", `As shown to the player: ${part.width} × ${part.height}`);
      fill(byId("zoom"), h("img", { src, alt: "" }), caption).showModal();
    };
    const image = h("img", { "data-src": src, alt: "", style: { "aspect-ratio": `${part.width} / ${part.height}` } });
    return h("button.shown", { onclick, "aria-label": "A picture that the player was shown" }, image);
  }

  context(event) {
    const header = h("header", h("b", CONTEXTS[event.reason]), this.who(event));
    return h("article.entry.context", { "data-reason": event.reason }, header, this.parts(event.parts));
  }

  say(event) {
    return h("article.entry", h("header", h("b", "Harness"), this.who(event)), this.parts(event.parts));
  }

  failure(event) {
    const header = h("header", h("b", "A request failed"), badge(spaced(event.kind), "warn"));
    return h("article.entry", header, folded("pre", event.cause));
  }

  stop(event) {
    return h("article.entry", h("header", h("b", "Play broke off"), endBadge(event.end)), folded("pre", event.cause));
  }

  summary(event) {
    return h("article.entry", h("header", h("b", "The episode ended"), endBadge(event.end)));
  }
}

/** The object that `text` holds, if it holds one. */
function parsed(text) {
  try {
    const value = JSON.parse(text);
    return value && typeof value === "object" && !Array.isArray(value) ? value : null;
  } catch {
    return null;
  }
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
  const more = h(
    "button.plain.more",
    { onclick: () => fill(element, text) },
    `Show all ${whole(text.length)} characters`,
  );
  const element = h(name, text.slice(0, FOLD_FROM), "… ", more);
  return element;
}
