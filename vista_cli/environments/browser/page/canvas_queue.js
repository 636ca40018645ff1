// A game that wipes its 2D canvas on every frame spends most of its time on drawing that is never captured. So that
// canvas's calls are queued, and only those that still matter are made. Any call not listed here runs the queue first.

const MAX_CALLS = 100_000;
const MAX_NUMBERS = 8; // in one call
const MAX_VALUES = 10_000; // remembered for one style

// Each method's role, and how many numbers it takes. Text comes before its numbers.
const METHODS = {
  save: ["save", 0],
  restore: ["restore", 0],
  setTransform: ["set transform", 6],
  resetTransform: ["set transform", 0],
  transform: ["transform", 6],
  translate: ["transform", 2],
  scale: ["transform", 2],
  rotate: ["transform", 1],
  beginPath: ["begin path", 0],
  closePath: ["path", 0],
  moveTo: ["path", 2],
  lineTo: ["path", 2],
  quadraticCurveTo: ["path", 4],
  bezierCurveTo: ["path", 6],
  rect: ["path", 4],
  arc: ["path", 5],
  arcTo: ["path", 5],
  ellipse: ["path", 7],
  fill: ["paint path", 0],
  stroke: ["paint path", 0],
  fillRect: ["paint", 4],
  strokeRect: ["paint", 4],
  clearRect: ["paint", 4],
  fillText: ["text", 2],
  strokeText: ["text", 2],
};
// A negative radius throws, which the game must see at once.
const RADII = { arc: [2], arcTo: [4], ellipse: [2, 3] };
// Each style with a rare value. If that survives a write, the browser has refused what was written.
const STYLES = {
  fillStyle: "#010203",
  strokeStyle: "#010203",
  shadowColor: "#010203",
  globalAlpha: 1 / 1024,
  shadowBlur: 1 / 1024,
  lineWidth: 1 / 1024,
  lineCap: "square",
  lineJoin: "bevel",
  font: "1px serif",
  textAlign: "end",
  textBaseline: "ideographic",
};
const NAMES = Object.keys(STYLES);
const [FILL, STROKE, ALPHA] = ["fillStyle", "strokeStyle", "globalAlpha"].map((name) => NAMES.indexOf(name));
const IS_IDENTITY = NAMES.length; // the transform's place in `state`, after the styles
const TRANSFORM = 1 << IS_IDENTITY;
const EVERYTHING = -1;
const FROM_THE_PAGE = /currentcolor|[\d.](r?em|ex|ch|%|v\w+)|larger|smaller|bolder|lighter/i;

const { prototype } = CanvasRenderingContext2D;
const native = Object.getOwnPropertyDescriptors(prototype);
const calls = [];
const texts = []; // beside each call: its text, or the value of its style
let numbers = null; // MAX_NUMBERS places for each call
let length = 0;
let wipes = []; // the places of the fills that hide everything
let chosen = null; // the context that is worth queueing
let queued = null; // the same, while its calls are being queued
let state = []; // what its styles would read as by now
let saved = [];
let probe = null;

/** The first canvas in the page to be filled from edge to edge is taken for the game's. */
function choosing(fillRect) {
  return function (...values) {
    if (!chosen && this.canvas.isConnected && covers(this, ...values)) choose(this);
    fillRect.apply(this, values);
  };
}

function choose(context) {
  chosen = context;
  numbers = new Float64Array(MAX_CALLS * MAX_NUMBERS);
  probe = document.createElement("canvas").getContext("2d");
  flushBeforeUse(context.canvas, flush);
}

function beginQueue() {
  if (queued || !chosen || !blendsPlainly(chosen)) return;
  state = [...NAMES.map((name) => chosen[name]), chosen.getTransform().isIdentity];
  // A gradient or a web font may have changed by the time that the queue runs.
  if (typeof state[FILL] !== "string" || typeof state[STROKE] !== "string" || document.fonts.size) return;
  saved = [];
  queued = chosen;
}

/** The browser may round a transform anew between frames, so one that outlasts its frame must be on the canvas. */
function endFrame() {
  if (!queued) return;
  const atRest = [state, ...saved].every((level) => level[IS_IDENTITY]);
  if (!atRest || document.fonts.size) flush();
}

function add(call, text) {
  calls[length] = call;
  texts[length] = text;
  if (++length === MAX_CALLS) flush();
}

/** The places of the calls that the picture, the path or a style still depends on, last first. */
function callsThatMatter() {
  // A wipe with something to wipe makes the browser round its saved transforms anew, so the one before it stays too.
  const [wipeBefore, lastWipe] = wipes.length > 1 ? wipes.slice(-2) : [0, 0];
  const kept = [];
  const outside = []; // what is needed after each `restore` whose `save` is yet to be met
  let needed = EVERYTHING; // one bit for each part of `state`
  let pathNeeded = true;
  for (let place = length - 1; place >= 0; place--) {
    const { role, bit } = calls[place];
    // The browser moves an open path with every change of the transform, and rounds it each time.
    if (pathNeeded) needed |= TRANSFORM;
    if (role === "path" || role === "begin path") {
      if (!pathNeeded) continue;
      pathNeeded = role === "path";
    } else if (role === "style") {
      if (!(needed & bit)) continue;
      needed &= ~bit;
    } else if (role === "transform" || role === "set transform") {
      if (!(needed & TRANSFORM)) continue;
      if (role === "set transform") needed &= ~TRANSFORM;
    } else if (role === "restore") {
      outside.push(needed);
      needed = 0;
    } else if (role === "save") {
      needed |= outside.pop() ?? EVERYTHING;
      if (!pathNeeded && calls[kept.at(-1)]?.role === "restore") {
        kept.pop();
        continue;
      }
    } else {
      // Painting a path changes how the browser holds it, and so the edges of its later paintings.
      const touchesPath = role === "paint path" && pathNeeded;
      if (place < lastWipe && place !== wipeBefore && !touchesPath) continue;
      needed = EVERYTHING;
      pathNeeded ||= role === "paint path";
    }
    kept.push(place);
  }
  return kept;
}

function flush() {
  if (!queued) return;
  queued = null; // until the next frame
  for (const place of callsThatMatter().reverse()) {
    const { role, method, count } = calls[place];
    const values = role === "style" || role === "text" ? [texts[place]] : [];
    for (let i = 0; i < count; i++) values.push(numbers[place * MAX_NUMBERS + i]);
    method.apply(chosen, values);
  }
  length = 0;
  wipes = [];
}

/** Follow what a call does to `state`, and note a fill that hides all before it. Its numbers are from `at` on. */
function follow({ name, role }, at) {
  if (role === "save") saved.push(state.slice());
  else if (role === "restore") state = saved.pop();
  else if (name === "resetTransform") state[IS_IDENTITY] = true;
  else if (name === "setTransform") state[IS_IDENTITY] = [1, 0, 0, 1, 0, 0].every((one, i) => numbers[at + i] === one);
  else if (name === "scale") state[IS_IDENTITY] &&= numbers[at] === 1 && numbers[at + 1] === 1;
  else if (role === "transform") state[IS_IDENTITY] = false;
  else if (name === "fillRect" && state[IS_IDENTITY] && isOpaque(state[FILL], state[ALPHA])) {
    if (covers(chosen, numbers[at], numbers[at + 1], numbers[at + 2], numbers[at + 3])) wipes.push(length);
  }
}

function queueMethod(name) {
  const [role, count] = METHODS[name];
  const call = { name, role, count, bit: 0, method: native[name].value };
  const first = role === "text" ? 1 : 0;
  const radii = RADII[name] ?? [];
  const followed = name === "fillRect" || /save|restore|transform/.test(role);
  prototype[name] = function () {
    if (this !== queued) return call.method.apply(this, arguments);
    const at = length * MAX_NUMBERS;
    let plain = arguments.length === first + count;
    if (role === "text") plain &&= typeof arguments[0] === "string";
    if (role === "restore") plain &&= saved.length > 0;
    for (let i = 0; plain && i < count; i++) {
      plain = Number.isFinite(arguments[first + i]);
      if (plain) numbers[at + i] = arguments[first + i];
    }
    for (let i = 0; plain && i < radii.length; i++) plain = numbers[at + radii[i]] >= 0;
    if (!plain) {
      flush();
      return call.method.apply(this, arguments);
    }
    if (followed) follow(call, at);
    add(call, role === "text" ? arguments[0] : "");
  };
}

function queueStyle(name, index) {
  const { get, set } = native[name];
  const call = { name, role: "style", count: 0, bit: 1 << index, method: set };
  const readings = new Map();

  /** What the style reads as after this value is written, or null if only the real canvas can tell. */
  function tryOut(value) {
    if (typeof value !== typeof STYLES[name] || FROM_THE_PAGE.test(value)) return null;
    set.call(probe, STYLES[name]);
    set.call(probe, value);
    const reading = get.call(probe);
    if (reading === STYLES[name]) return null;
    if (readings.size === MAX_VALUES) readings.clear();
    readings.set(value, reading);
    return reading;
  }

  Object.defineProperty(prototype, name, {
    get() {
      return this === queued ? state[index] : get.call(this);
    },
    set(value) {
      if (this !== queued) return set.call(this, value);
      const reading = readings.get(value) ?? tryOut(value);
      if (reading === null) {
        flush();
        return set.call(this, value);
      }
      state[index] = reading;
      add(call, value);
    },
  });
}

function flushFirst(original) {
  return function (...values) {
    if (this === queued) flush();
    return original.apply(this, values);
  };
}

function install() {
  for (const [name, { value, get, set }] of Object.entries(native)) {
    if (name === "constructor" || name === "canvas") continue;
    if (name in METHODS) queueMethod(name);
    else if (name in STYLES) queueStyle(name, NAMES.indexOf(name));
    else if (set) Object.defineProperty(prototype, name, { get: flushFirst(get), set: flushFirst(set) });
    else if (typeof value === "function") prototype[name] = flushFirst(value);
  }
  patch(prototype, "fillRect", choosing);
  clock.hooks.draw.push(beginQueue);
  clock.hooks.drawn.push(endFrame);
  clock.hooks.flush.push(flush);
  // Queued text must not be drawn in a font that came after it.
  patch(
    Object.getPrototypeOf(document.fonts),
    "add",
    (add) =>
      function (font) {
        flush();
        return add.call(this, font);
      },
  );
}

if (!settings.paced) install();
