// The plan that a turn belongs to: each action as played, current or unplayed, and why it stopped.
"use strict";

const REPEATS_UNTIL = 16; // as in harness/tools/plans.py
const PLAN_REPORT = /^Played \d+ of (\d+)(?:\. Action (\d+): (.*))?/;

/** The entries of a call to `play`, each as {action, times}. Some models send the list as JSON text. */
function entriesOf(call) {
  const given = parsed(call?.arguments) ?? {};
  const listed = typeof given.actions === "string" ? parsed(`{"list":${given.actions}}`)?.list : given.actions;
  return (Array.isArray(listed) ? listed : [given]).map((entry) => {
    const { repeat, until, expect, keep_going, ...action } = (typeof entry === "string" ? parsed(entry) : entry) ?? {};
    return { action, times: Number(repeat ?? (until?.length === 0 || !until ? 1 : REPEATS_UNTIL)) };
  });
}

/** The last `number` actions of some entries. An `until` that was met shortens only the part that was played. */
function tailOf(entries, number) {
  const tail = [];
  for (const { action, times } of entries.toReversed()) {
    if (number > 0) tail.unshift({ action, times: Math.min(times, number) });
    number -= times;
  }
  return tail;
}

/** Null for a turn that was played by itself. */
function planOf(step) {
  const steps = step.round.steps.filter((each) => each.turn && each.call === step.call);
  const result = step.round.events.find((event) => event.type === "result" && event.call.id === step.call);
  const [report, total, last, why] = PLAN_REPORT.exec(result?.parts[0]) ?? [];
  if (!report && steps.length < 2) return null;
  const unplayed = tailOf(entriesOf(result?.call), (total ?? 0) - steps.length);
  const reason = why && `It stopped at action ${last}: ${why}`;
  return { steps, unplayed, total: Number(total ?? steps.length), reason, answered: !!result };
}

class PlanPanel {
  element = h("section.planned");

  constructor(link) {
    this.link = link;
  }

  show(step) {
    const plan = step.turn ? planOf(step) : null;
    redraw(this.element, plan && this.parts(plan, step));
    const [list, current] = [".plan", '[data-state="current"]'].map((name) => this.element.querySelector(name));
    if (current && step !== this.step) list.scrollTop = current.offsetTop - list.clientHeight / 2;
    this.step = step;
  }

  parts({ steps, unplayed, total, reason, answered }, current) {
    const played = (step, index) => {
      const link = { href: this.link({ turn: step.turn }), "aria-current": String(step === current) };
      const words = [h("b", index + 1), h("code", actionText(step)), outcomeBadges(step)];
      return h("li", { "data-state": step === current ? "current" : "played" }, h("a.played", link, words));
    };
    const left = ({ action, times }) =>
      h(
        "li",
        { "data-state": "unplayed", title: "Not played" },
        h("code", argumentsText(action)),
        times > 1 && ` ×${times}`,
      );
    const rest = total - steps.length;
    const place = `action ${whole(steps.indexOf(current) + 1)} of ${whole(total)}${answered ? "" : " so far"}`;
    const ending = reason ?? (answered && "All were played.");
    return [
      h("header", h("b", "Plan"), h("span", place), rest > 0 && badge(`${whole(rest)} unplayed`, "warn")),
      h("p.soft.stopped", ending),
      h("ol.plan", steps.map(played), unplayed.map(left)),
    ];
  }
}
