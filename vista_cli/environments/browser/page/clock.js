// Time in the page moves only inside `clock.advance`, at exactly 60 frames a second.
// The page scripts run in every frame before the game's own, with `settings` and `clock` in scope.

const RATE = 60;
const BUSY_READS = 100_000; // a page that reads the time this often in one frame is waiting for it to pass
const POLL_MS = 100;
const BEAT_MS = 200;
const { stringify } = JSON;
const real = {
  setTimeout: setTimeout.bind(window),
  frame: requestAnimationFrame.bind(window),
  now: performance.now.bind(performance),
};

class Clock {
  frames = 0;
  now = 0;
  reads = 0;
  ids = 0;
  depth = 0; // of nested timers
  timers = new Map();
  requests = new Map();
  loads = new Set(); // work that takes real time, oldest first; no frame runs until it is done
  hooks = { animate: [], draw: [], drawn: [], flush: [], importing: [] };
  leaving = null; // where the page asked to go
  error = null;
  threw = false; // in this frame
  failing = 0; // frames in a row that threw
  dead = false; // the animation loop threw and did not ask for another frame
  lastBeat = 0;
  paused = [];
  channel = new MessageChannel();

  constructor() {
    this.channel.port1.onmessage = () => this.paused.shift()();
  }

  read() {
    if (++this.reads > BUSY_READS) this.now += 0.01;
    return this.now;
  }

  /** Run every hook of a kind, and say whether any answered true. */
  ask(kind, value) {
    return this.hooks[kind].map((hook) => hook(value)).some(Boolean);
  }

  /** Let the browser run the tasks that it has queued. */
  pause() {
    return new Promise((resolve) => {
      this.paused.push(resolve);
      this.channel.port2.postMessage(0);
    });
  }

  sleep(ms) {
    return new Promise((resolve) => real.setTimeout(resolve, ms));
  }

  /** Wait until the browser has really rendered, which is when it sends animation, scroll and resize events. */
  async rendered() {
    await new Promise(real.frame);
    await this.pause();
  }

  /**
   * Run no frame until this is done. The promise that it gives is the top page's, as a closed frame's never settle.
   * Work that is `certain` to end is never given up on. Work can also end with no event, so `busy` is asked too.
   */
  hold(promise, { certain = () => false, busy = () => true } = {}) {
    const load = { certain, busy };
    load.done = new Promise((resolve) => {
      load.finish = () => {
        this.loads.delete(load);
        resolve(true);
      };
    });
    this.loads.add(load);
    promise.then(load.finish, load.finish);
    return load.done;
  }

  /** Hold until one of the events. */
  holdUntil(target, events, options) {
    const heard = new Promise((resolve) => {
      for (const name of events.split(" ")) target.addEventListener(name, resolve, { once: true });
    });
    this.hold(heard, options);
  }

  /** Wait for every file that the browser has asked for, and say whether any has come since the last call. */
  filesArrived() {
    return window.__vistaFiles();
  }

  /** Patience is counted in polls on which no file came, so a slow disk or a busy machine cannot use it up. */
  async finishLoads() {
    let quiet = 0;
    while (this.loads.size && !this.leaving) {
      const [oldest] = this.loads;
      if (await Promise.race([oldest.done, this.sleep(POLL_MS)])) continue;
      const arrived = await this.filesArrived();
      quiet = arrived || oldest.certain() ? 0 : quiet + 1;
      if (quiet * POLL_MS >= settings.patience) oldest.finish();
      for (const load of this.loads) if (!load.busy()) load.finish();
    }
  }

  /** With `thorough`, also wait for what no script can see loading, such as a style's images. */
  async settle(thorough = false) {
    await this.pause();
    while (!this.leaving) {
      if (this.ask("importing")) thorough = true;
      const arrived = thorough && (await this.filesArrived());
      if (!arrived && !this.loads.size) return;
      await this.finishLoads();
      await this.pause();
    }
  }

  /** Run one of the game's callbacks, and say whether it threw. */
  call({ owner, callback, values }) {
    if (!owner.defaultView) return; // its frame is gone
    try {
      callback.apply(owner.defaultView, values);
    } catch (error) {
      this.error = String(error);
      this.threw = true;
      owner.defaultView?.reportError(error);
      return true;
    }
  }

  async runTimers(until) {
    while (!this.leaving) {
      let next = null;
      for (const timer of this.timers.values()) {
        if (timer.due <= until && (!next || timer.due < next.due)) next = timer;
      }
      if (!next) return;
      this.now = Math.max(this.now, next.due);
      this.depth = next.depth;
      this.timers.delete(next.id);
      if (next.repeats && next.owner.defaultView) this.schedule(next);
      this.call(next);
      this.depth = 0;
      await this.settle();
    }
  }

  schedule(timer) {
    // As in a browser, which keeps a chain of zero delays from stopping time.
    const delay = Math.max(timer.delay, this.depth > 5 ? 4 : 0);
    this.timers.set(timer.id, { ...timer, due: this.now + delay, depth: this.depth + 1 });
    return timer.id;
  }

  /** Resolves within the task that drew the frame, so a WebGL canvas can still be read. */
  async tick() {
    await this.settle();
    const time = (++this.frames * 1000) / RATE;
    this.reads = 0;
    this.threw = false;
    await this.runTimers(time + 1e-6);
    this.now = Math.max(this.now, time);
    if (this.ask("animate", 1000 / RATE)) await this.rendered();
    if (this.loads.size) await this.settle();
    let broke = false;
    for (const hook of this.hooks.draw) hook();
    for (const [id, request] of [...this.requests]) {
      if (!this.requests.delete(id)) continue;
      if (this.call({ ...request, values: [this.now - request.origin] })) broke = true;
      for (let i = 0; i < 8; i++) await null; // its promises run before the next callback
    }
    for (const hook of this.hooks.drawn) hook();
    this.dead = (this.dead || broke) && !this.requests.size;
    this.failing = this.threw ? this.failing + 1 : 0;
    this.beat();
  }

  /** Tell the runner that frames are still ending, however slowly. */
  beat() {
    if (real.now() - this.lastBeat < BEAT_MS) return;
    this.lastBeat = real.now();
    window.__vistaAlive();
  }

  /** Run frames, calling `each` after every one; it may return true to stop early. */
  async advance(frames, each = () => false, paced = settings.paced) {
    const began = real.now();
    for (let frame = 1; frame <= frames && !this.leaving; frame++) {
      if (paced) await this.sleep(began + (frame * 1000) / RATE - real.now());
      await this.tick();
      if (each(frame)) break;
    }
  }

  /** What the runner calls: do `work`, finish drawing if the page is to be `shown`, and say how the page is. */
  async run(work, shown) {
    await this.settle(true);
    const value = await work();
    for (const hook of this.hooks.animate) hook(0);
    await this.settle(true);
    if (shown) for (const hook of this.hooks.flush) hook();
    const { now, leaving, error, dead, failing } = this;
    return stringify({ value, now, leaving, error, dead, throwing: failing >= RATE });
  }
}

// Frames share the clock of the page that holds them.
clock = (window.frameElement && parent.__vista) || new Clock();
Object.defineProperty(window, "__vista", { value: clock });
const origin = clock.now;
addEventListener("error", (event) => (clock.error = String(event.error ?? event.message)));

const timer =
  (repeats) =>
  (handler, delay, ...values) => {
    const callback = typeof handler === "function" ? handler : () => (0, eval)(String(handler));
    return clock.schedule({ id: ++clock.ids, owner: document, callback, values, repeats, delay: delay | 0 });
  };
window.setTimeout = timer(false);
window.setInterval = timer(true);
window.clearTimeout = window.clearInterval = window.cancelIdleCallback = (id) => void clock.timers.delete(Number(id));
window.requestIdleCallback = (callback) => {
  let left = 10;
  return timer(false)(callback, 1, { didTimeout: false, timeRemaining: () => Math.max(0, left--) });
};
window.requestAnimationFrame = window.webkitRequestAnimationFrame = (callback) => {
  clock.requests.set(++clock.ids, { owner: document, callback, origin });
  return clock.ids;
};
window.cancelAnimationFrame = window.webkitCancelAnimationFrame = (id) => void clock.requests.delete(id);

const elapsed = () => clock.read() - origin;
const today = () => Math.floor(settings.epoch + clock.read());
Performance.prototype.now = elapsed;
Object.defineProperty(Performance.prototype, "timeOrigin", { get: () => settings.epoch + origin });
Object.defineProperty(Event.prototype, "timeStamp", { get: elapsed });
Object.defineProperty(AnimationTimeline.prototype, "currentTime", { get: elapsed });
Date.now = today;
window.Date = Date.prototype.constructor = new Proxy(Date, {
  construct: (target, values, kind) => Reflect.construct(target, values.length ? values : [today()], kind),
  apply: (target) => new target(today()).toString(),
});

// The runner follows a reload itself, so that it falls on the same frame in every run.
if (window === top) {
  window.navigation?.addEventListener("navigate", (event) => {
    if (event.destination.sameDocument || !event.cancelable) return;
    event.preventDefault();
    const { url } = event.destination;
    if (event.downloadRequest === null && new URL(url).origin === location.origin) clock.leaving ??= url;
  });
}
