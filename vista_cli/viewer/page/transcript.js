// What was said and done in a turn: the model's words, and each call with what came back.
"use strict";

const [BEHIND, BEYOND] = [2, 12];
const CONTEXTS = {
  start: "The conversation opens",
  checkpoint: "Hand-off: a fresh conversation opens",
  forced: "Hand-off without a checkpoint: a fresh conversation opens",
  window: "Earlier turns are dropped",
  strategy: "Hand-off by the context strategy: a fresh conversation opens",
};
const SPEAKERS = {
  question: "The context strategy asks",
  resume: "Harness: back to the game",
  strategy: "The context strategy",
};
const SPOILED = { cut: "cut off at the output limit", refused: "refused", empty: "empty, so discarded" };

class Transcript {
  cards = new Map(); // by event, for the round on screen: as its log grows, what the reader unfolded stays so
  wanted = ""; // what is searched for

  /** `revealSource` is called when the reader follows a view to the frame that it was cut from. */
  constructor(url, link, cost, revealSource) {
    Object.assign(this, { url, link, cost, revealSource });
    [this.before, this.current, this.after] = [h("nav.nearby"), h(".current"), h("nav.nearby")];
    this.element = h(".transcript", this.before, this.current, this.after);
  }

  show(log, turn) {
    const step = log.steps[turn];
    const moved = log !== this.log || step?.round !== this.step?.round;
    if (moved) this.forget();
    else if (this.drawn === log.next && step === this.step) return;
    Object.assign(this, { log, turn, step, drawn: log.next });
    const trailing = turn >= log.last && log.trailing?.events.length > 0;
    const divider = trailing && step && this.card("divider", () => h("h4.divider", "After this turn"));
    const own = step?.round.steps ?? [];
    const [first, last] = [own[0]?.turn ?? 0, own.at(-1)?.turn ?? 0];
    redraw(this.before, this.nearby(log.steps.slice(Math.max(0, first - BEHIND), first)));
    redraw(this.current, step && this.round(step.round), divider, trailing && this.round(log.trailing));
    redraw(this.after, this.nearby(log.steps.slice(last + 1, last + 1 + BEYOND)));
    if (moved) this.element.scrollTop = 0;
    revealSoon(this.element);
  }

  forget() {
    this.cards.clear();
    this.drawn = null;
  }

  card(key, make) {
    if (!this.cards.has(key)) {
      const card = make();
      this.cards.set(key, pinned(card && this.wanted ? markHits(card, this.wanted) : card));
    }
    return this.cards.get(key);
  }

  highlight(text) {
    if (text === this.wanted) return;
    this.wanted = text;
    this.forget();
    if (this.log) this.show(this.log, this.turn);
    this.revealHit(false);
  }

  /** Unless `wholePage`, only the transcript scrolls, so that the search box stays where the reader is typing. */
  revealHit(wholePage = true) {
    const hit = this.current.querySelector("mark");
    if (!hit) return;
    const [place, box] = [hit, this.element].map((each) => each.getBoundingClientRect());
    this.element.scrollTop += place.top - box.top - box.height / 3;
    if (wholePage) hit.scrollIntoView({ block: "nearest" });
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
    return steps.map(line);
  }

  round(round) {
    const cards = round.events.map((event) => this.card(event, () => this[event.type](event, round)));
    const reply = round.events.findLast((event) => event.type === "reply");
    const unanswered = round.waiting ? reply.calls.slice(-round.waiting) : [];
    const awaited = (call) => this.result({ call, role: reply.role, parts: ["No answer yet."] }, round);
    return [cards, unanswered.map((call) => this.card(call, () => awaited(call)))];
  }

  who({ role }) {
    return this.log.roles > 1 && badge(`player ${role + 1}`);
  }

  branch({ inherited }) {
    const words = `Up to here, ${inherited.player} played in ${inherited.source}.`;
    return h("article.entry", h("header", h("b", "Branch")), h("p.words", words));
  }

  reply(reply) {
    const { input, output, cache_read: cached } = reply.usage;
    if (!reply.text && !reply.thinking && reply.stop === "done" && !input) return null;
    const cost =
      input > 0 &&
      `${brief(input)} in, ${share(cached / input)} cached · ${brief(output)} out · ${this.cost(reply.usd)}`;
    return h(
      "article.entry.reply",
      h(
        "header",
        h("b", this.log.player),
        this.who(reply),
        reply.stop !== "done" && badge(SPOILED[reply.stop] ?? reply.stop, "bad"),
        h("span.soft", cost),
      ),
      reply.thinking && folded("p.thinking", reply.thinking),
      reply.text && folded("p.words", reply.text),
      reply.stop !== "done" && reply.calls.map((call) => folded("pre", callText(call))),
    );
  }

  result(result, round) {
    const { call, parts, error } = result;
    const { given, question, content, views, others } = argumentsOf(result);
    const steps = call.tool === "play" ? round.steps.filter((step) => step.turn && step.call === call.id) : [];
    // A single action is already in the list of turns, word for word.
    const repeated =
      steps.length === 1 && !error && JSON.stringify(steps[0].asked ?? steps[0].action) === JSON.stringify(given);
    const inPlan = steps.length > 0 && planOf(steps[0]);
    const written = given ? !repeated && argumentList(others) : call.arguments && folded("pre", call.arguments);
    return h(
      "article.entry.call",
      { "data-tool": call.tool, "data-error": !!error },
      h(
        "header",
        h("code.tool", call.tool),
        this.who(result),
        error && badge(result.failed ? "the tool failed" : "mistake", "bad"),
        result.withheld && badge("too large to send whole", "warn"),
        result.look?.kind === "earlier" && badge(`looks back to turn ${whole(result.look.turn)}`, "live"),
        steps.length === 1 && !inPlan && h("span.played", h("code", actionText(steps[0])), outcomeBadges(steps[0])),
      ),
      question !== undefined && folded("p.question", asText(question)),
      content !== undefined && folded("pre", asText(content)),
      inPlan ? h("details", h("summary", "The plan as it was written"), written) : written,
      views ? this.views(views, result) : this.parts(parts),
    );
  }

  /** Each view links to the frame that it was cut from. `inspect` answers one with a caption and then a picture. */
  views(views, result) {
    const { parts } = result;
    const link = (view, caption) => {
      const source = sourceOf(view, result, this.log);
      const href = this.link({ ...source, region: source.region?.join() });
      return h("a", { href, onclick: () => this.revealSource() }, caption ?? sourceText(view, source));
    };
    const crops = views.map((_, n) => parts.slice(2 * n, 2 * n + 2));
    if (parts.length === 2 * views.length && crops.every(([, picture]) => typeof picture !== "string")) {
      const crop = ([caption, picture], n) =>
        h("figure", this.picture(picture), h("figcaption", link(views[n], caption)));
      return h(".crops", crops.map(crop));
    }
    const links = views.map((view) => link(view));
    return [h(".chips", links), this.parts(parts)];
  }

  parts(parts) {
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
    const header = h("header", h("b", CONTEXTS[event.reason] ?? "A fresh conversation opens"), this.who(event));
    return h("article.entry.context", { "data-reason": event.reason }, header, this.parts(event.parts));
  }

  say(event) {
    return h(
      "article.entry",
      h("header", h("b", SPEAKERS[event.reason] ?? "Harness"), this.who(event)),
      this.parts(event.parts),
    );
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
