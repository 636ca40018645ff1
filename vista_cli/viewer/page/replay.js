// An episode's page: where the reader is, and the controls that move them.
"use strict";

const SPEEDS = [1, 2, 4, 8, 16];
const ANIMATION_MS = 60;
const ADDRESS_MS = 150; // browsers throttle a page that changes its address too often

class ReplayPage {
  log = new Log();
  turn = 0;
  frame = 0;
  region = null;
  wish = null; // a place that the log has not reached yet
  playing = null;
  found = [];
  closed = false;

  constructor(episode, live) {
    this.episode = episode;
    const url = (name) => pictureUrl(episode.key, name, this.log.id);
    this.stage = new Stage(url, (frame) => this.seek(this.turn, frame));
    this.transcript = new Transcript(url, (place) => linkTo(episode.path, place));
    this.notes = new NotesPanel();
    this.timeline = new Timeline((turn) => this.seek(turn));
    this.alerts = h(".alerts");
    const side = h("section.side", this.transcript.element, this.notes.element);
    this.element = h(
      ".replay",
      this.alerts,
      this.stage.element,
      side,
      h("footer", this.timeline.element, this.controls()),
    );
    this.read().then(
      () =>
        live &&
        poll(
          () => this.read(true),
          () => !this.closed,
        ),
    );
  }

  controls() {
    const button = (text, title, onclick) => h("button", { title, "aria-label": title, onclick }, text);
    this.playButton = h("button.play", {
      "aria-label": "Play or pause",
      "aria-pressed": "false",
      onclick: () => this.toggle(),
    });
    this.speed = h(
      "select",
      { "aria-label": "Speed" },
      SPEEDS.map((n) => h("option", { value: n, selected: n === 4 }, `${n} / s`)),
    );
    this.position = h("span.position");
    this.tally = h("span.soft.found");
    const onkeydown = (event) => event.key === "Enter" && this.jump(this.found, event.shiftKey ? -1 : 1, true);
    const oninput = () => this.find();
    this.search = h("input", {
      type: "search",
      placeholder: "Search words and calls",
      "aria-label": "Search",
      oninput,
      onkeydown,
    });
    return h(
      ".controls",
      button("‹", "Previous turn", () => this.seek(this.turn - 1)),
      this.playButton,
      button("›", "Next turn", () => this.seek(this.turn + 1)),
      [this.speed, this.position, timelineLegend(), this.tally, this.search],
      button("Set-up", "The prompt, tools and settings", () => this.log.start && showSetUp(this.log.start)),
      button("Keys", "Keyboard shortcuts", showKeys),
    );
  }

  close() {
    this.closed = true;
    this.pause();
    clearTimeout(this.addressing);
  }

  /** Read all that the log has gained. While following, a lost server is reported in the top bar and not here. */
  async read(following = false) {
    do {
      const excerpt = await load(`${this.episode.key}/${this.log.next}.js`).catch((error) => error);
      if (this.closed) return;
      if (excerpt instanceof Error) return void (following || fill(this.alerts, alertBox(excerpt.message)));
      const atEnd =
        following && this.turn >= this.log.last && this.frame >= (this.log.steps.at(-1)?.frames.length ?? 0) - 1;
      if (this.log.id !== null && excerpt.log !== this.log.id) {
        this.log = new Log();
      } else if (this.log.damage) {
        return;
      } else if (this.log.add(excerpt)) {
        this.grown(atEnd && !this.playing);
      }
    } while (this.log.more);
  }

  grown(follow) {
    const { log } = this;
    const empty = !log.steps.length && !log.damage && !log.more;
    fill(
      this.alerts,
      log.damage && alertBox(`${this.episode.path} is damaged, and is shown as far as it can be read. ${log.damage}`),
    );
    if (empty) this.alerts.append(h("p.soft.waiting", "This episode has no turns yet."));
    this.element.classList.toggle("empty", !log.steps.length);
    this.timeline.lay(log);
    this.find();
    if (!log.steps.length) this.transcript.show(log, 0);
    else if (this.wish) this.open(this.wish);
    else if (follow) this.move(log.last);
    else this.move(this.turn, this.frame, this.region);
  }

  /** Go to the place in an address. With no turn, a running episode opens at its latest. */
  open(place) {
    const turn = place.turn ?? (["running", "pending"].includes(this.episode.end) ? Infinity : 0);
    this.wish = !this.log.steps.length || (this.log.more && turn >= this.log.last) ? place : null;
    if (!this.wish) this.seek(turn, place.frame, place.region);
  }

  seek(turn, frame, region) {
    this.pause();
    this.wish = null;
    this.move(turn, frame, region);
  }

  move(turn, frame = null, region = null) {
    const { log } = this;
    if (!log.steps.length) return;
    this.turn = clamp(turn, 0, log.last);
    const step = log.steps[this.turn];
    const last = step.frames.length - 1;
    this.frame = clamp(frame ?? last, this.turn ? -1 : 0, last);
    this.region = region;
    this.stage.show(log, this.turn, this.frame, region);
    this.timeline.point(this.turn);
    fill(
      this.position,
      h("b", whole(this.turn)),
      ` / ${whole(log.last)}`,
      h("span.soft", ` · ${clock(step.t)} · ${dollars(step.usd)}`),
    );
    const state = [log.id, this.turn, this.turn >= log.last - 1 || step.round === log.round ? log.next : 0].join();
    if (state !== this.drawn) {
      if (step !== this.transcript.step) this.transcript.element.scrollTop = 0;
      this.drawn = state;
      this.transcript.show(log, this.turn);
      this.notes.show(log, this.turn);
    }
    const address = linkTo(this.episode.path, {
      turn: this.turn,
      frame: this.frame === last ? null : this.frame,
      region: region?.join(),
    });
    this.readdress(address);
  }

  /** A moment later, and not if the reader has meanwhile gone elsewhere, as with the Back button. */
  readdress(address) {
    clearTimeout(this.addressing);
    const from = location.hash;
    const replace = () => location.hash === from && history.replaceState(null, "", address);
    if (address !== from) this.addressing = setTimeout(replace, ADDRESS_MS);
  }

  /** One frame on or back, into the next turn where this one ends. */
  nudge(direction) {
    const frame = this.frame + direction;
    if (frame >= this.log.steps[this.turn].frames.length)
      return this.turn < this.log.last && this.move(this.turn + 1, 0);
    return frame < 0 && this.turn ? this.move(this.turn - 1) : this.move(this.turn, frame);
  }

  jump(turns, direction, around = false) {
    const turn = direction > 0 ? turns.find((each) => each > this.turn) : turns.findLast((each) => each < this.turn);
    const target = turn ?? (around ? turns.at(direction > 0 ? 0 : -1) : undefined);
    if (target !== undefined) this.seek(target);
  }

  find() {
    const text = this.search.value.trim();
    this.found = text ? this.log.find(text) : [];
    fill(this.tally, text && count(this.found.length, "turn"));
    this.timeline.highlight(this.found);
  }

  toggle() {
    if (this.playing) return this.pause();
    if (this.turn === this.log.last) this.move(0);
    this.play(() => this.log.last);
  }

  /** Play to the end of turn `until()`. Each frame is waited for, so none is skipped. */
  async play(until) {
    const token = (this.playing = {});
    this.playButton.setAttribute("aria-pressed", "true");
    while (this.playing === token && this.log.steps.length) {
      const resting = this.frame === this.log.steps[this.turn].frames.length - 1;
      if (resting && this.turn >= until()) break;
      await this.stage.picture(this.stage.wanted.name);
      await sleep(
        Math.min(1000 / this.speed.value, resting ? Infinity : (4 * ANIMATION_MS) / Math.max(4, this.speed.value)),
      );
      if (this.playing === token) this.nudge(1);
    }
    if (this.playing === token) this.pause();
  }

  pause() {
    this.playing = null;
    this.playButton.setAttribute("aria-pressed", "false");
  }

  onKey(event) {
    if (!this.log.steps.length) return;
    const { turn } = this;
    const stride = event.shiftKey ? 10 : 1;
    const marks = () => this.log.marks.map((mark) => mark.turn);
    const action = {
      ArrowLeft: () => this.seek(turn - stride),
      ArrowRight: () => this.seek(turn + stride),
      ",": () => (this.pause(), this.nudge(-1)),
      ".": () => (this.pause(), this.nudge(1)),
      "[": () => this.jump(marks(), -1),
      "]": () => this.jump(marks(), 1),
      Home: () => this.seek(0),
      End: () => this.seek(Infinity),
      " ": () => this.toggle(),
      a: () => (this.seek(turn, 0), this.play(() => turn)),
      b: () => this.seek(turn, this.frame < 0 ? null : -1),
      "/": () => this.search.focus(),
      "?": showKeys,
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
