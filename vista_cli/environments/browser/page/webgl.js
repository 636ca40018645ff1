// Software WebGL is slow, and most frames are never captured. So an animation frame's calls are queued, and a draw is
// dropped if all that it writes is wiped before anything reads it. Whatever asks for a result runs the queue first.

const DRAWS = /^(draw(Arrays|Elements|RangeElements)|multiDraw)/;
const QUEUED = new RegExp(
  "^(uniform|vertexAttrib|bind(Buffer|Framebuffer|Renderbuffer|Texture|VertexArray|Sampler)|blend|depth|stencil|" +
    "enable|disable|clear(Color|Depth|Stencil)?$|colorMask|cullFace|frontFace|lineWidth|polygonOffset|scissor|" +
    "viewport|useProgram|activeTexture|texParameter|buffer(Sub)?Data|drawBuffers|delete(Buffer|VertexArray)|flush|" +
    "framebuffer(Texture2D|TextureLayer|Renderbuffer)|pixelStorei|tex(Sub)?Image2D)",
);
// These neither change nor depend on anything that a queued call does.
const INDEPENDENT = new RegExp(
  "^(create(Buffer|VertexArray|Texture|Framebuffer)|isContextLost|" +
    "get(ContextAttributes|AttribLocation|UniformLocation|ActiveUniform$|ProgramParameter))",
);
const NOT_FOLLOWED = /^(beginQuery|beginTransformFeedback|colorMaski|framebufferTextureMultiview)/;
const MAX_CALLS = 200_000;
const MAX_BYTES = 1 << 20; // in one call; more is not worth copying
const MAX_COPIED = 1 << 26; // in the whole queue

const contexts = new WeakMap(); // the `Surfaces` of each context, and of each of its extensions
const exact = new WeakSet(); // those of a context that has done what they cannot follow
let queue = [];
let copied = 0;
let queueing = false;
let lastFrame = 0; // where it begins in the queue
let shownFrames = 0;
const natives = new Map(); // by prototype: its methods as they were

/** The calls from `stop` on stay queued, but still decide which of the others are needed. */
function run(stop) {
  const calls = queue;
  queue = calls.slice(stop);
  copied = lastFrame = 0;
  queueing = false; // the browser may show and wipe a canvas between tasks, so a frame is never left half drawn
  const wiped = new Set();
  for (const call of calls.toReversed()) {
    if (!call.effect) continue;
    call.unseen = call.effect.writes.every((surface) => wiped.has(surface));
    if (call.unseen) continue;
    for (const surface of call.effect.reads) wiped.delete(surface);
    for (const surface of call.effect.wipes) wiped.add(surface);
  }
  for (const call of calls.slice(0, stop)) if (!call.unseen) call.method.apply(call.self, call.values);
}

const flush = () => run(queue.length);

const bytesOf = (value) =>
  value?.byteLength ?? (value instanceof HTMLCanvasElement ? 4 * value.width * value.height : 0);

/** Whether a copy made now will do in its place later. */
function canWait(value) {
  if (bytesOf(value) > MAX_BYTES || value instanceof DataView) return false;
  if (value instanceof HTMLCanvasElement) return plainCanvases.has(value) && bytesOf(value) > 0;
  return value?.width === undefined; // an image or a video
}

function copy(value) {
  copied += bytesOf(value);
  if (!(value instanceof HTMLCanvasElement)) return bytesOf(value) || Array.isArray(value) ? value.slice(0) : value;
  const twin = Object.assign(document.createElement("canvas"), { width: value.width, height: value.height });
  twin.getContext("2d").drawImage(value, 0, 0);
  return twin;
}

/** A compiled engine passes its whole memory, and then an offset and a length. Only that part need be copied. */
function narrowed(name, values) {
  const at = values.findIndex(ArrayBuffer.isView);
  if (at < 0 || values.length !== at + (name === "bufferData" ? 4 : 3)) return values;
  const [offset, length] = values.slice(-2);
  if (!(offset >= 0 && length > 0 && offset + length <= values[at].length)) return values;
  return values.slice(0, -2).with(at, values[at].subarray(offset, offset + length));
}

/** As the browser would have done, had it shown every frame. Some games count on that, and never clear. */
function wipeCanvas() {
  const native = natives.get(Object.getPrototypeOf(this));
  const gl = (name, ...values) => native[name].value.apply(this, values);
  const read = (name) => gl("getParameter", GL[name]);
  const tests = [GL.SCISSOR_TEST, ...(this instanceof GL ? [GL.RASTERIZER_DISCARD] : [])];
  const enabled = tests.filter((test) => gl("isEnabled", test));
  const changes = [
    ["clearColor", [0, 0, 0, 0], read("COLOR_CLEAR_VALUE")],
    ["colorMask", [true, true, true, true], read("COLOR_WRITEMASK")],
    ["clearDepth", [1], [read("DEPTH_CLEAR_VALUE")]],
    ["depthMask", [true], [read("DEPTH_WRITEMASK")]],
    ["clearStencil", [0], [read("STENCIL_CLEAR_VALUE")]],
    ["stencilMaskSeparate", [GL.FRONT, 255], [GL.FRONT, read("STENCIL_WRITEMASK")]],
  ];
  for (const test of enabled) gl("disable", test);
  for (const [name, ours] of changes) gl(name, ...ours);
  gl("clear", GL.COLOR_BUFFER_BIT | GL.DEPTH_BUFFER_BIT | GL.STENCIL_BUFFER_BIT);
  for (const [name, , theirs] of changes) gl(name, ...theirs);
  for (const test of enabled) gl("enable", test);
}

function intercept(prototype) {
  natives.set(prototype, Object.getOwnPropertyDescriptors(prototype));
  for (const [name, { value: method }] of Object.entries(natives.get(prototype))) {
    if (typeof method !== "function" || name === "constructor" || INDEPENDENT.test(name)) continue;
    const draws = DRAWS.test(name);
    const queued = draws || QUEUED.test(name);
    const followed = !NOT_FOLLOWED.test(name);
    const takesPart = prototype === GL.prototype && /^(buffer(Sub)?Data|uniform.*v)$/.test(name);
    prototype[name] = function (...values) {
      if (takesPart) values = narrowed(name, values);
      const surfaces = contexts.get(this);
      surfaces?.follow(name, values);
      if (surfaces && !followed) exact.add(surfaces);
      if ((draws || name === "clear") && surfaces?.needsWiping(shownFrames)) {
        queue.push({ method: wipeCanvas, self: surfaces.context, values: [], effect: surfaces.ofWipe() });
      }
      if (surfaces && queueing && queued && !exact.has(surfaces) && values.every(canWait)) {
        const effect = draws ? surfaces.ofDraw() : name === "clear" ? surfaces.ofClear(values[0]) : null;
        return void queue.push({ method, self: this, values: values.map(copy), effect });
      }
      flush();
      const result = method.apply(this, values);
      if (name === "getExtension" && result && surfaces) adopt(result, surfaces);
      return result;
    };
  }
  patch(
    prototype,
    "getUniformLocation",
    (locate) =>
      function (program, name) {
        const location = locate.call(this, program, name);
        contexts.get(this)?.located(location, program, String(name));
        return location;
      },
  );
}

function adopt(object, surfaces) {
  const prototype = Object.getPrototypeOf(object);
  if (!natives.has(prototype)) intercept(prototype);
  contexts.set(object, surfaces);
}

function begin() {
  clock.hooks.draw.push(() => {
    if (queue.length > MAX_CALLS || copied > MAX_COPIED) run(lastFrame);
    lastFrame = queue.length;
    queueing = !settings.paced; // on the real clock every frame is drawn
  });
  clock.hooks.drawn.push(() => {
    queueing = false;
    shownFrames++;
  });
  clock.hooks.flush.push(flush);
}

const plainCanvases = new WeakSet(); // 2D, in the default colour space
const { getContext } = HTMLCanvasElement.prototype;
HTMLCanvasElement.prototype.getContext = function (kind, ...options) {
  const context = getContext.call(this, kind, ...options);
  if (context && kind === "2d" && !options[0]) plainCanvases.add(this);
  if (context && /webgl/.test(kind) && !contexts.has(context)) {
    if (!natives.size) begin();
    flushBeforeUse(this, flush);
    adopt(context, new Surfaces(context));
  }
  return context;
};
