// The big frame, with the click's marker, and the strip of the turn's frames under it.
"use strict";

const KEPT_PIXELS = 40e6;
const AHEAD = [1, -1, 2, 3, -2, 4, 5];
const STRIP = 14;
const SETTLE_MS = 60;

class Stage {
  pictures = new Map(); // the most recently used last
  wanted = null;
  loading = false;

  /** `choose` takes the index of a frame, where -1 is the one before the action. */
  constructor(url, choose) {
    Object.assign(this, { url, choose });
    this.canvas = h("canvas", { role: "img" });
    this.overlay = h(".overlay");
    this.screen = h(".screen", this.canvas, this.overlay);
    this.heading = h("header.turn");
    this.strip = h(".strip");
    this.element = h("section.stage", this.heading, h(".well", this.screen), this.strip);
  }

  picture(name) {
    const url = this.url(name);
    const forgetIfMissing = (image) => (image || this.pictures.delete(url), image); // it may be there next time
    const entry = this.pictures.get(url) ?? loadPicture(url).then(forgetIfMissing);
    this.pictures.delete(url);
    this.pictures.set(url, entry);
    const room = clamp(KEPT_PIXELS / (this.canvas.width * this.canvas.height), 16, 2000);
    while (this.pictures.size > room) this.pictures.delete(this.pictures.keys().next().value);
    return entry;
  }

  show(log, turn, frame, region, remark) {
    const step = log.steps[turn];
    const name = frame < 0 ? log.steps[turn - 1].frames.at(-1) : step.frames[frame];
    this.wanted = { log, step, frame, region, name };
    this.describe(log, step, frame, remark);
    this.layStrip(log, step, frame);
    this.draw();
  }

  reveal() {
    this.screen.scrollIntoView({ block: "nearest" });
  }

  /** One load at a time, and then the latest wish: dragging the scrubber queues nothing. */
  async draw() {
    if (this.loading || !this.wanted) return;
    this.loading = true;
    let drawn = null;
    while (drawn !== this.wanted) this.paint(await this.picture((drawn = this.wanted).name), drawn);
    this.loading = false;
    clearTimeout(this.settling);
    this.settling = setTimeout(() => this.fetchAhead(drawn), SETTLE_MS / 4);
  }

  fetchAhead({ log, step, frame }) {
    const near = AHEAD.map((offset) => log.steps[step.turn + offset]?.frames.at(-1));
    for (const name of [...step.frames.slice(frame + 1, frame + 5), ...near]) if (name) this.picture(name);
  }

  paint(image, { log, step, frame, region, name }) {
    const { canvas } = this;
    const [width, height] = image ? [image.naturalWidth, image.naturalHeight] : [canvas.width, canvas.height];
    Object.assign(canvas, { width, height }); // which also clears it
    if (image) canvas.getContext("2d").drawImage(image, 0, 0);
    Object.assign(canvas.dataset, { turn: step.turn, frame });
    canvas.setAttribute("aria-label", `The game at turn ${step.turn}`);
    this.element.style.setProperty("--ratio", width / height);
    this.screen.classList.toggle("cells", width <= 256);
    const marker = ([x, y]) =>
      h("i.click", { style: { left: percent(x + 0.5, width), top: percent(y + 0.5, height) } });
    const outline = ([x, y, across, down], wide = width * log.scale, high = height * log.scale) =>
      h("i.region", {
        style: {
          left: percent(x, wide),
          top: percent(y, high),
          width: percent(across, wide),
          height: percent(down, high),
        },
      });
    const points = showsNextLevel(step, frame) ? [] : pointsOf(step.action);
    if (image) fill(this.overlay, region ? outline(region) : points.map(marker));
    else fill(this.overlay, h("p.missing", `${name ?? "The frame"} is missing.`));
  }

  describe(log, step, frame, remark) {
    const next = showsNextLevel(step, frame);
    const onScreen = frame < 0 ? log.steps[step.turn - 1] : step;
    const measures = Object.entries(onScreen.measures).filter(([, value]) => typeof value === "number");
    const facts = [
      log.roles > 1 && step.turn > 0 && `player ${step.role + 1}`,
      step.levels > 1 && `level ${next ? step.levels_completed + 1 : step.level} of ${step.levels}`,
      ...measures.slice(0, 3).map(([name, value]) => `${spaced(name)} ${loose(value)}`),
      frame < 0 ? "before the action" : step.frames.length > 1 && `frame ${frame} of 0–${step.frames.length - 1}`,
    ];
    const action = actionText(step);
    redraw(
      this.heading,
      h("h2", `Turn ${whole(step.turn)}`),
      h("code.action", { title: action }, action),
      outcomeBadges(step, next ? "new level" : undefined),
      remark,
      h("span.soft", facts.filter(Boolean).join(" · ")),
    );
  }

  /** A long animation is sampled. Thumbnails wait for the reader to pause, so as not to hold up the big frame. */
  layStrip(log, step, frame) {
    if (this.stripStep !== step) {
      this.stripStep = step;
      const total = step.frames.length;
      const size = Math.min(total, STRIP);
      const indices = Array.from({ length: size }, (_, n) => Math.round((n * (total - 1)) / Math.max(1, size - 1)));
      const tiles = (step.turn ? [-1, ...indices] : indices).map((index) => {
        const name = index < 0 ? log.steps[step.turn - 1].frames.at(-1) : step.frames[index];
        const label = index < 0 ? "before" : total > 1 ? index : step.turn ? "after" : "opening";
        const image = h("img", { alt: "", "data-src": this.url(name) });
        return h("button.tile", { "data-frame": index, onclick: () => this.choose(index) }, image, h("span", label));
      });
      fill(this.strip, tiles);
      revealSoon(this.strip);
    }
    const current = [...this.strip.children].findLast((tile) => tile.dataset.frame <= frame);
    for (const tile of this.strip.children) tile.setAttribute("aria-current", tile === current);
  }
}

/** Resolves to null for a picture that cannot be had. */
function loadPicture(src) {
  return new Promise((resolve) =>
    h("img", { src, onload: (event) => resolve(event.target), onerror: () => resolve(null) }),
  );
}

/** Load the pictures in `element`, unless it is redrawn first. */
function revealSoon(element) {
  clearTimeout(element.revealing);
  element.revealing = setTimeout(() => {
    for (const image of element.querySelectorAll("img[data-src]:not([src])")) image.src = image.dataset.src;
  }, SETTLE_MS);
}

/** The turn that completes a level ends on the next one's board, where its action was not played. */
function showsNextLevel(step, frame) {
  return step.advanced && step.levels_completed < step.levels && frame === step.frames.length - 1;
}

function outcomeBadges(step, advance = "level completed") {
  return [
    step.advanced && badge(advance, "good"),
    step.attempt_end && badge(step.attempt_end, step.attempt_end === "death" ? "bad" : null),
    step.ends_context && badge("ends the context"),
  ];
}
