// One episode in the replay: its log as it is read, and the parts that show a turn of it.
"use strict";

class Pane {
  log = new Log();
  turn = 0;
  frame = 0;
  region = null;
  closed = false;

  /** The page is told what the reader asks for here, through `seek`, and gives the addresses, through `link`. */
  constructor(episode, { seek, link }) {
    this.episode = episode;
    this.cost = (usd) => costOf(usd, episode.run, "cost unknown");
    const url = (name) => pictureUrl(episode.key, name, this.log.id);
    this.stage = new Stage(url, (frame) => seek({ frame }));
    this.transcript = new Transcript(url, link, this.cost, () => this.stage.reveal());
    this.plan = new PlanPanel(link);
    this.notes = new NotesPanel();
    this.timeline = new Timeline((turn) => seek({ turn }));
    this.alerts = h(".alerts");
    this.caption = h("span.facts");
    this.position = h("span.position");
    const panels = [this.plan, this.transcript, this.notes].map((panel) => panel.element);
    this.side = h("section.side", { "data-name": episode.path }, panels);
  }

  get step() {
    return this.log.steps[this.turn];
  }

  get lastFrame() {
    return (this.step?.frames.length ?? 0) - 1;
  }

  /**
   * Read all that the log has gained. `growing` is given each change to make, so that it can look before and after.
   * While following, a lost server is reported in the top bar and not here.
   */
  async read(growing, following = false) {
    do {
      const excerpt = await load(`${this.episode.key}/${this.log.next}.js`).catch((error) => error);
      if (this.closed) return;
      if (excerpt instanceof Error) return void (following || redraw(this.alerts, alertBox(excerpt.message)));
      if (this.log.id !== null && excerpt.log !== this.log.id) this.log = new Log();
      else if (this.log.damage) return;
      else growing(() => this.add(excerpt));
    } while (this.log.more);
  }

  add(excerpt) {
    const { log } = this;
    if (!log.add(excerpt)) return false;
    const damage = `${this.episode.path} is damaged, and is shown as far as it can be read. ${log.damage}`;
    const empty = !log.steps.length && !log.damage && !log.more;
    redraw(this.alerts, log.damage && alertBox(damage), empty && h("p.soft.waiting", "This episode has no turns yet."));
    for (const part of [this.stage.element, this.side]) part.classList.toggle("empty", !log.steps.length);
    if (!log.steps.length) this.transcript.show(log, 0);
    return true;
  }

  /** `remark` is a badge for the heading. With no frame, the turn's last. */
  show(turn, { frame = null, region = null }, remark) {
    const { log } = this;
    if (!log.steps.length) return;
    this.turn = clamp(turn, 0, log.last);
    this.frame = clamp(frame ?? this.lastFrame, this.turn ? -1 : 0, this.lastFrame);
    this.region = region;
    this.stage.show(log, this.turn, this.frame, region, remark);
    this.timeline.point(this.turn);
    this.plan.show(this.step);
    this.transcript.show(log, this.turn);
    this.notes.show(log, this.turn);
    const spent = `${clock(this.step.t)} · ${this.cost(this.step.usd)}`;
    redraw(this.position, h("b", whole(this.turn)), ` / ${whole(log.last)}`, h("span.soft", ` · ${spent}`));
  }

  showSetUp() {
    if (this.log.start) showSetUp(this.log.start, this.episode.run.files);
  }
}
