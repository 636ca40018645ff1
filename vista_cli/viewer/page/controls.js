// The bar under a replay, and the keys that do the same.
"use strict";

const SPEEDS = [1, 2, 4, 8, 16];

class Controls {
  constructor(page) {
    this.page = page;
    const button = (text, title, onclick) => h("button", { title, "aria-label": title, onclick }, text);
    const onclick = () => page.toggle();
    this.play = h("button.play", { "aria-label": "Play or pause", "aria-pressed": "false", onclick });
    const speeds = SPEEDS.map((n) => [n, `${n} / s`]);
    this.speed = menu("Speed", speeds, 4);
    const ways = ["turn", "level"].map((way) => [way, `by ${way}`]);
    this.stepping = menu("Step together", ways, "turn", (way) => page.pairBy(way));
    this.parting = h("button.parting", { onclick: () => page.seekParting() });
    this.tally = h("span.soft.found");
    this.search = h("input", {
      type: "search",
      placeholder: "Search the transcript",
      "aria-label": "Search",
      oninput: () => page.find(),
      onkeydown: (event) => event.key === "Enter" && page.seekHit(event.shiftKey ? -1 : 1),
    });
    this.element = h(
      ".controls",
      page.paired && button("«", "Previous level", () => page.seekLevel(-1)),
      button("‹", "Previous turn", () => page.seek(page.index - 1)),
      this.play,
      button("›", "Next turn", () => page.seek(page.index + 1)),
      page.paired && button("»", "Next level", () => page.seekLevel(1)),
      this.speed,
      page.paired ? [this.stepping, this.parting, h("span.legend")] : [page.panes[0].position, timelineLegend()],
      [this.tally, this.search],
      !page.paired && setUpButton(page.panes[0]),
      button("Keys", "Keyboard shortcuts", showKeys),
    );
  }

  showParting(turn, logs) {
    const same = logs.every((log) => log.finished) ? "The same actions throughout" : "The same actions so far";
    redraw(this.parting, turn ? [h("i.mark", { "data-kind": "parting" }), `They part at turn ${whole(turn)}`] : same);
    this.parting.disabled = !turn;
  }

  onKey(event) {
    const { page } = this;
    if (!page.positions.length) return;
    const { index } = page;
    const stride = event.shiftKey ? 10 : 1;
    const before = page.panes.some((pane) => pane.frame < 0) ? null : -1;
    const action = {
      ArrowLeft: () => page.seek(index - stride),
      ArrowRight: () => page.seek(index + stride),
      ",": () => (page.pause(), page.nudge(-1)),
      ".": () => (page.pause(), page.nudge(1)),
      "[": () => page.jump(page.marks(), -1),
      "]": () => page.jump(page.marks(), 1),
      "{": () => page.seekLevel(-1),
      "}": () => page.seekLevel(1),
      Home: () => page.seek(0),
      End: () => page.seek(Infinity),
      " ": () => page.toggle(),
      a: () => (page.seek(index, () => ({ frame: 0 })), page.play(() => index)),
      b: () => page.seek(index, () => ({ frame: before })),
      d: () => page.seekParting(),
      "/": () => this.search.focus(),
      "?": showKeys,
    }[event.key];
    if (!action) return;
    event.preventDefault();
    event.target.closest?.("button, select, summary")?.blur();
    action();
  }
}

function setUpButton(pane) {
  const title = "The prompt, tools and settings";
  return h("button", { title, "aria-label": title, onclick: () => pane.showSetUp() }, "Set-up");
}
