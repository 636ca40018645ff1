// The page of one episode, or of two side by side: where the reader is, and the ways to move.
"use strict";

const ANIMATION_MS = 60;

class ReplayPage {
  by = "turn";
  positions = []; // each has a turn of every pane
  index = 0;
  parting = null;
  wish = null; // a place that the logs have not reached yet
  playing = null;
  found = [];

  constructor(episodes, live) {
    this.paired = episodes.length > 1;
    this.panes = episodes.map((episode, side) => {
      const seek = ({ turn, frame }) => this.seekIn(side, turn, { frame });
      return new Pane(episode, { seek, link: (place) => this.link(side, place) });
    });
    this.controls = new Controls(this);
    this.element = this.paired ? pairLayout(this.panes, this.controls) : singleLayout(this.panes[0], this.controls);
    for (const pane of this.panes) {
      const read = (following) => pane.read((change) => this.grow(change, following), following);
      const follow = () => read(true);
      read(false).then(() => live && poll(follow, () => !pane.closed));
    }
  }

  get logs() {
    return this.panes.map((pane) => pane.log);
  }

  get last() {
    return this.positions.length - 1;
  }

  get resting() {
    return this.panes.every((pane) => pane.frame >= pane.lastFrame);
  }

  close() {
    for (const pane of this.panes) pane.closed = true;
    this.pause();
  }

  /** A reader at the very end is kept there. Any other stays on the same turns. */
  grow(change, following) {
    const follow = following && !this.playing && this.index >= this.last && this.resting;
    if (!change()) return;
    this.parting = this.paired ? partingOf(...this.logs) : null;
    this.controls.showParting(this.parting, this.logs);
    for (const pane of this.panes) pane.timeline.lay(pane.log, this.parting);
    this.element.classList.toggle("empty", !this.logs.some((log) => log.steps.length));
    this.align();
    if (this.wish) this.open(this.wish);
    else if (follow) this.move(this.last);
    else this.move(this.index, (pane) => pane);
  }

  /** Work out the positions, and which of them is on screen. */
  align() {
    const side = this.leader();
    this.positions = (this.by === "level" ? byLevel : byTurn)(this.logs);
    this.index = this.indexOf(side, this.panes[side].turn);
    this.find();
  }

  /** The first position at which a pane has reached a turn. */
  indexOf(side, turn) {
    const index = this.positions.findIndex((turns) => turns[side] >= turn);
    if (index >= 0) return index;
    return this.by === "turn" ? Math.min(turn, this.last) : this.last;
  }

  /** Whether a pane came to its turn at this position, and is not waiting there. */
  moves(side, index = this.index) {
    return this.positions[index]?.[side] !== this.positions[index - 1]?.[side];
  }

  /** The pane whose turn names the position. */
  leader() {
    const sides = [...this.panes.keys()];
    return sides.find((side) => this.panes[side].region) ?? sides.find((side) => this.moves(side)) ?? 0;
  }

  link(side, place) {
    const [path, beside] = this.panes.map((pane) => pane.episode.path);
    return linkTo(path, { beside, by: this.by === "level" ? "level" : null, side: side ? "b" : null, ...place });
  }

  /** Go to the place in an address. With no turn, a pair opens where it parts, and a running episode at its latest. */
  open(place) {
    const side = this.paired ? place.side : 0;
    if (this.paired) this.pairBy(place.by);
    const running = ["running", "pending"].includes(this.panes[0].episode.end);
    const turn = place.turn ?? (this.paired ? (this.parting ?? 0) : running ? Infinity : 0);
    const unread = (log) => log.more && (this.paired || turn >= log.last);
    this.wish = !this.positions.length || this.logs.some(unread) ? place : null;
    if (this.wish) return;
    this.seek(this.indexOf(side, turn), (pane) => (pane === this.panes[side] ? place : { frame: place.otherFrame }));
  }

  pairBy(by) {
    if (by === this.by) return;
    this.by = this.controls.stepping.value = by;
    for (const pane of this.panes) pane.transcript.forget(); // its links name the way of pairing
    this.align();
    this.seek(this.index);
  }

  /** With no turn, another frame of the present one, which leaves the other pane as it is. */
  seekIn(side, turn, view) {
    if (turn !== undefined) this.seek(this.indexOf(side, turn));
    else this.seek(this.index, (pane) => (pane === this.panes[side] ? view : pane));
  }

  seekParting() {
    if (!this.parting) return;
    this.pairBy("turn");
    this.seek(this.parting);
  }

  seekLevel(direction) {
    if (this.paired) this.pairBy("level");
    this.jump(levelStarts(this.logs, this.positions), direction);
  }

  seekHit(direction) {
    this.jump(this.found, direction, true);
    for (const pane of this.panes) pane.transcript.revealHit();
  }

  seek(index, viewOf) {
    this.pause();
    this.wish = null;
    this.move(index, viewOf);
  }

  /** `viewOf(pane, side)` gives each pane's {frame, region}. */
  move(index, viewOf = () => ({})) {
    if (!this.positions.length) return;
    this.index = clamp(index, 0, this.last);
    this.panes.forEach((pane, side) => {
      const turn = this.positions[this.index][side];
      pane.show(turn, viewOf(pane, side), this.paired && this.remark(side, turn));
    });
    this.readdress();
  }

  remark(side, turn) {
    const { log } = this.panes[side];
    if (this.moves(side)) return turn === this.parting && badge("they part here", "warn");
    return badge(turn < log.last ? "waits for the next level" : log.finished ? "has ended" : "no later turn");
  }

  readdress() {
    const side = this.leader();
    const frameOf = (pane) => (pane?.step && pane.frame !== pane.lastFrame ? pane.frame : null);
    const { turn, region } = this.panes[side];
    const frames = { frame: frameOf(this.panes[side]), other_frame: frameOf(this.panes[1 - side]) };
    setAddress(this.link(side, { turn, ...frames, region: region?.join() }));
  }

  /** One frame on or back, into the next turn where this one ends. */
  nudge(direction) {
    const { index } = this;
    const within = direction > 0 ? !this.resting : this.panes.some((pane, side) => pane.frame > 0 && this.moves(side));
    const further = (pane, side) => ({ frame: Math.max(0, pane.frame + (this.moves(side) ? direction : 1)) });
    if (within) this.move(index, further);
    else if (direction < 0 && index > 0) this.move(index - 1);
    else if (direction > 0 && index < this.last)
      this.move(index + 1, (_, side) => (this.moves(side) ? { frame: 0 } : {}));
  }

  jump(indices, direction, around = false) {
    const next = direction > 0 ? indices.find((i) => i > this.index) : indices.findLast((i) => i < this.index);
    const target = next ?? (around ? indices.at(direction > 0 ? 0 : -1) : undefined);
    if (target !== undefined) this.seek(target);
  }

  /** The positions at which any pane comes to one of its `turns`. */
  indicesOf(turns) {
    const wanted = turns.map((each) => new Set(each));
    const arrives = (index) =>
      wanted.some((own, side) => own.has(this.positions[index][side]) && this.moves(side, index));
    return [...this.positions.keys()].filter(arrives);
  }

  marks() {
    return this.indicesOf(this.logs.map((log) => [...log.marks.map((mark) => mark.turn), this.parting]));
  }

  find() {
    const text = this.controls.search.value.trim();
    const turns = this.logs.map((log) => (text ? findTurns(log, text) : []));
    this.found = text ? this.indicesOf(turns) : [];
    fill(this.controls.tally, text && count(this.found.length, "turn"));
    this.panes.forEach((pane, side) => {
      pane.timeline.highlight(turns[side]);
      pane.transcript.highlight(text);
    });
  }

  toggle() {
    if (this.playing) return this.pause();
    if (this.index === this.last) this.move(0);
    this.play(() => this.last);
  }

  /** Play to the end of position `until()`. Each frame is waited for, so none is skipped. */
  async play(until) {
    const token = (this.playing = {});
    const { play, speed } = this.controls;
    play.setAttribute("aria-pressed", "true");
    while (this.playing === token && this.positions.length && !(this.resting && this.index >= until())) {
      await Promise.all(this.panes.map(({ stage }) => stage.wanted && stage.picture(stage.wanted.name)));
      const frameMs = this.resting ? Infinity : (4 * ANIMATION_MS) / Math.max(4, speed.value);
      await sleep(Math.min(1000 / speed.value, frameMs));
      if (this.playing === token) this.nudge(1);
    }
    if (this.playing === token) this.pause();
  }

  pause() {
    this.playing = null;
    this.controls.play.setAttribute("aria-pressed", "false");
  }
}
