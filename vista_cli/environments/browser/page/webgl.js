// Software WebGL is slow, and most frames are never captured. So an animation frame's calls are queued, and a draw is
// dropped if its target is wiped before anything could have seen it. Whatever reads a result runs the queue first.

const DRAWS = /^(draw(Arrays|Elements|RangeElements)|multiDraw)/;
const QUEUED = new RegExp(
  "^(uniform|vertexAttrib|bind(Buffer|Framebuffer|Renderbuffer|Texture|VertexArray|Sampler)|blend|depth|stencil|" +
    "enable|disable|clear(Color|Depth|Stencil)?$|colorMask|cullFace|frontFace|lineWidth|polygonOffset|scissor|" +
    "viewport|useProgram|activeTexture|texParameter|buffer(Sub)?Data|drawBuffers|delete(Buffer|VertexArray)|flush)",
);
const INDEPENDENT = /^(create(Buffer|VertexArray|Texture)|isContextLost|getContextAttributes)/;
const SIDE_EFFECTS = /^(beginQuery|beginTransformFeedback)/;
const MAX_CALLS = 200_000;
const MAX_BYTES = 1 << 20; // in one call; a larger array is not worth copying
const GL = WebGL2RenderingContext;

const states = new WeakMap(); // by context, and by each of its extensions
let queue = [];
let queueing = false;

function flush() {
  const calls = queue;
  queue = [];
  queueing = false; // the browser may show and wipe a canvas between tasks, so a frame is never left half drawn
  const wiped = new Set();
  for (const call of calls.toReversed()) {
    if (!call.target) continue;
    call.unseen = wiped.has(call.target);
    if (call.unseen) continue;
    // A draw may sample any other buffer.
    if (call.draws) for (const target of wiped) if (target instanceof WebGLFramebuffer) wiped.delete(target);
    if (call.wipes) wiped.add(call.target);
  }
  for (const call of calls) if (!call.unseen) call.method.apply(call.self, call.values);
}

/** Follow what decides where a draw lands and whether a clear wipes all of it. */
function follow(state, name, [first, second, ...rest]) {
  if (name === "bindFramebuffer" && first !== GL.READ_FRAMEBUFFER) state.target = second ?? state;
  else if (name === "enable" || name === "disable") {
    state.on[first] = name === "enable";
    if (first === GL.DEPTH_TEST && name === "enable") state.needs |= GL.DEPTH_BUFFER_BIT;
    if (first === GL.STENCIL_TEST && name === "enable") state.needs |= GL.STENCIL_BUFFER_BIT;
  } else if (name === "colorMask") state.masked.colour = ![first, second, ...rest].every(Boolean);
  else if (name === "depthMask") state.masked.depth = !first;
  else if (name === "stencilMask") state.masked.stencil = (first & 255) !== 255;
  else if (name === "stencilMaskSeparate") state.masked.stencil = true;
}

const wipesAll = (state, bits) =>
  (bits & state.needs) === state.needs &&
  !state.on[GL.SCISSOR_TEST] &&
  !state.on[GL.RASTERIZER_DISCARD] &&
  !Object.values(state.masked).includes(true);

const copy = (value) => (value?.byteLength === undefined && !Array.isArray(value) ? value : value.slice(0));
const awkward = (value) => value?.byteLength > MAX_BYTES || value instanceof DataView;

function intercept(prototype) {
  for (const [name, { value: method }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (typeof method !== "function" || name === "constructor" || INDEPENDENT.test(name)) continue;
    const draws = DRAWS.test(name);
    const queued = draws || QUEUED.test(name);
    const sideEffects = SIDE_EFFECTS.test(name);
    prototype[name] = function (...values) {
      const state = states.get(this);
      if (state) follow(state, name, values);
      if (state && sideEffects) state.exact = true;
      if (state && queueing && queued && !state.exact && !values.some(awkward)) {
        const target = draws || name === "clear" ? state.target : null;
        const wipes = name === "clear" && wipesAll(state, values[0]);
        return void queue.push({ method, self: this, values: values.map(copy), target, draws, wipes });
      }
      flush();
      const result = method.apply(this, values);
      if (name === "getExtension" && result && state) adopt(result, state);
      return result;
    };
  }
}

const intercepted = new Set();
function adopt(object, state) {
  const prototype = Object.getPrototypeOf(object);
  if (!intercepted.has(prototype)) intercept(prototype);
  intercepted.add(prototype);
  states.set(object, state);
}

function begin() {
  clock.hooks.draw.push(() => {
    if (queue.length > MAX_CALLS) flush();
    queueing = true;
  });
  clock.hooks.drawn.push(() => (queueing = false));
  clock.hooks.flush.push(flush);
}

const { getContext } = HTMLCanvasElement.prototype;
HTMLCanvasElement.prototype.getContext = function (kind, ...options) {
  const context = getContext.call(this, kind, ...options);
  // On the real clock every frame is drawn.
  if (context && /webgl/.test(kind) && !states.has(context) && !settings.paced) {
    if (!intercepted.size) begin();
    flushBeforeUse(this, flush);
    const state = { on: {}, masked: {}, needs: GL.COLOR_BUFFER_BIT, exact: false };
    state.target = state; // stands for the canvas itself
    adopt(context, state);
  }
  return context;
};
