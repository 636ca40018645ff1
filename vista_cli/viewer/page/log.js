// An episode's events, folded into turns.
//
// A round is all that led up to one `play` and came back from it. A plan's turns share a round.
"use strict";

const HANDOFFS = ["checkpoint", "forced", "strategy"];
const newRound = () => ({ events: [], steps: [], waiting: 0, answered: false });

class Log {
  id = null; // as the excerpts give it
  next = 0;
  more = true;
  damage = null;
  start = null;
  finished = false;
  steps = [];
  marks = []; // {turn, kind}, and for a look the turn that it went back `to`
  round = newRound();
  notes = [{ guide: "", working: "" }]; // by role; replaced on each write, so that a turn can keep its own
  usd = 0;

  /** Add an excerpt, and say whether it brought anything. */
  add(excerpt) {
    const before = [this.next, this.more, this.damage].join();
    Object.assign(this, { id: excerpt.log, next: excerpt.next, more: excerpt.more, damage: excerpt.damage });
    for (const event of excerpt.events) {
      if (event.type === "step" && event.turn !== this.steps.length) {
        this.damage = `turn ${event.turn} stands where turn ${this.steps.length} should`;
        this.more = false;
        break;
      }
      this.apply(event);
    }
    return before !== [this.next, this.more, this.damage].join();
  }

  apply(event) {
    if (event.type === "start") return void (this.start = event);
    this.finished = event.type === "summary";
    event.latest = this.last; // the turn that a tool's "latest" meant
    if (this.opensRound(event)) this.round = newRound();
    const round = this.round;
    this.usd += event.usd ?? 0;
    if (event.type === "branch") this.forgetCosts();
    if (event.type === "step") this.addStep(event);
    else if (event.type === "note") this.write(event.role, { [event.name]: event.content });
    else round.events.push(event);
    if (event.type === "reply") round.waiting = event.stop === "done" ? event.calls.length : 0;
    if (event.type === "result") round.waiting = Math.max(0, round.waiting - 1);
    if (event.parts && round.steps.length) round.answered = true;
    if (event.look?.kind === "earlier") this.mark("look", round.steps.length ? this.last : undefined, event.look.turn);
    if (event.type === "context" && HANDOFFS.includes(event.reason)) this.mark("handoff");
  }

  // What came before a branch was paid for by another run.
  forgetCosts() {
    this.usd = 0;
    for (const step of this.steps) step.usd = 0;
  }

  opensRound(event) {
    const { steps, waiting, answered } = this.round;
    if (!steps.length || event.type === "summary" || event.type === "stop") return false;
    if (steps[0].turn === 0) return answered || event.type !== "context";
    return event.type === "reply" || (answered && (!waiting || event.type === "step"));
  }

  addStep(step) {
    const before = this.steps.at(-1) ?? step;
    step.advanced = step.levels_completed > before.levels_completed;
    step.level = Math.min(before.levels_completed + 1, step.levels); // the one that the action was played on
    if (step.advanced) this.notes = this.notes.map((notes) => ({ ...notes, working: "" }));
    if (step.advanced) this.mark("level");
    if (step.attempt_end) this.mark(step.attempt_end);
    Object.assign(step, { round: this.round, notes: this.notes, usd: this.usd });
    this.round.steps.push(step);
    this.steps.push(step);
  }

  write(role, note) {
    this.notes = [...this.notes];
    for (let each = 0; each <= Math.min(role, 16); each++) this.notes[each] ??= { guide: "", working: "" };
    this.notes[role] = { ...this.notes[role], ...note };
    if (this.round.steps.length) this.steps.at(-1).notes = this.notes;
  }

  /** By default at the turn that is coming, which is the one that shows what happens now. */
  mark(kind, turn = this.steps.length, to = null) {
    this.marks.push({ turn, kind, to });
  }

  get last() {
    return this.steps.length - 1;
  }

  get roles() {
    return Math.max(1, this.start?.instructions.length ?? 1);
  }

  get player() {
    return this.start?.settings.model.name ?? this.start?.settings.model.provider;
  }

  get scale() {
    return this.start?.settings.agent.scale ?? 1;
  }

  /** What has happened since the last turn. */
  get trailing() {
    return this.round.steps.length ? null : this.round;
  }

  notesAt(turn) {
    return turn >= this.last ? this.notes : this.steps[turn].notes;
  }
}

/** An action in the player's own terms, such as `ACTION6 x=100 y=28`. */
function actionText(step) {
  if (!step.action) return step.turn ? "no valid action" : "opening";
  return argumentsText(step.asked ?? step.action);
}

function argumentsText(action) {
  const word = ([key, value]) => {
    if (key === "action") return value;
    if (key === "segments" && value.every?.(Array.isArray)) return segmentsText(value);
    return value === true ? key : `${key}=${asText(value)}`;
  };
  return Object.entries(action).map(word).join(" ");
}

/** A decision's inputs in time order, such as `UP+SPACE, NOOP ×4`. */
function segmentsText(segments) {
  const runs = [];
  for (const text of segments.map((inputs) => inputs.join("+") || "nothing")) {
    if (runs.at(-1)?.text === text) runs.at(-1).times++;
    else runs.push({ text, times: 1 });
  }
  return runs.map(({ text, times }) => (times > 1 ? `${text} ×${times}` : text)).join(", ");
}

/** Where an action pointed, in pixels of the stored frame. */
function pointsOf(action) {
  const pairs = [
    ["from_x", "from_y"],
    ["x", "y"],
    ["x1", "y1"],
    ["x2", "y2"],
  ];
  return pairs.map((keys) => keys.map((key) => action?.[key])).filter((point) => point.every(Number.isFinite));
}
