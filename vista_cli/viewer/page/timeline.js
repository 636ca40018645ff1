// The scrubber: levels as bands, marks above them, and behind them how much the player looked and thought.
"use strict";

const MARKS = { level: "level completed", death: "death", reset: "reset", handoff: "hand-off", look: "look back" };
const MAX_MARKS = 600;
const EFFORT_BARS = 400;

class Timeline {
  last = 0;

  constructor(seek) {
    this.seek = seek;
    const oninput = () => seek(this.slider.valueAsNumber);
    this.slider = h("input.scrubber", { type: "range", min: 0, max: 0, value: 0, "aria-label": "Turn", oninput });
    this.marks = h(".marks");
    this.effort = h("canvas.effort", { height: 40 });
    this.bands = h(".bands");
    this.hits = h(".hits");
    this.head = h("i.head");
    this.element = h(".timeline", this.marks, h(".track", this.effort, this.bands, this.hits, this.head, this.slider));
  }

  at(turn) {
    return percent(Math.min(turn, this.last), this.last);
  }

  /** `parting` is the turn at which it parts from the episode beside it. */
  lay(log, parting) {
    this.last = this.slider.max = Math.max(0, log.last);
    const edges = [0, ...log.marks.filter((mark) => mark.kind === "level").map((mark) => mark.turn), this.last];
    const levelled = log.steps[0]?.levels > 1;
    const bands = edges.slice(1).map((end, index) => {
      const style = { left: this.at(edges[index]), width: percent(end - edges[index], this.last) };
      return end > edges[index] && h("span", { style }, levelled && log.steps[end].level);
    });
    redraw(this.bands, bands);
    const parted = parting ? [{ turn: parting, kind: "parting" }] : [];
    const marks = this.thinned([...log.marks, ...parted]).map(({ turn, kind, to }) => {
      const what = `${MARKS[kind] ?? "the actions first differ"}${to == null ? "" : ` to turn ${whole(to)}`}`;
      const title = `Turn ${whole(Math.min(turn, this.last))}: ${what}`;
      const style = { left: this.at(turn) };
      return h("button.mark", { title, "data-kind": kind, tabindex: -1, style, onclick: () => this.seek(turn) });
    });
    redraw(this.marks, marks);
    this.drawEffort(log);
  }

  /** Of marks that would lie on top of each other, one of each kind. */
  thinned(marks) {
    const place = ({ turn, kind }) => `${kind} ${Math.round((MAX_MARKS * turn) / (this.last || 1))}`;
    return [...Map.groupBy(marks, place).values()].map((same) => same[0]);
  }

  drawEffort(log) {
    const bars = new Array(clamp(this.last, 1, EFFORT_BARS)).fill(0);
    for (const step of log.steps.slice(1)) {
      if (step.round.steps[0] !== step) continue;
      const index = Math.floor(((step.turn - 1) * bars.length) / this.last);
      bars[index] += sum(step.round.events.map((event) => event.usage?.output ?? 0));
    }
    const [top, { height }, pen] = [most(bars), this.effort, this.effort.getContext("2d")];
    const pitch = Math.floor(4000 / bars.length);
    this.effort.width = pitch * bars.length;
    pen.fillStyle = "#7c8df0";
    bars.forEach((value, index) => top && pen.fillRect(index * pitch, height, pitch * 0.85, (-height * value) / top));
  }

  highlight(turns) {
    fill(
      this.hits,
      this.thinned(turns.map((turn) => ({ turn }))).map(({ turn }) => h("i", { style: { left: this.at(turn) } })),
    );
  }

  point(turn) {
    this.slider.value = turn;
    this.head.style.left = this.at(turn);
  }
}

function timelineLegend() {
  const keys = Object.entries(MARKS).map(([kind, name]) => h("span", h("i.mark", { "data-kind": kind }), name));
  return h("span.soft.legend", keys, h("span", h("i.key.effort"), "output tokens"));
}
