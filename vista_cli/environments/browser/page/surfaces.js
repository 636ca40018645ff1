// Which pictures each WebGL call reads and writes. A surface is the colour, depth or stencil of a texture, a
// renderbuffer or the canvas.

const GL = WebGL2RenderingContext;
const surfacesByOwner = new WeakMap();
const samplersByLocation = new WeakMap();

function surfacesOf(owner) {
  if (!surfacesByOwner.has(owner)) surfacesByOwner.set(owner, { colour: {}, depth: {}, stencil: {} });
  return surfacesByOwner.get(owner);
}

const ASPECTS = {
  [GL.DEPTH_ATTACHMENT]: ["depth"],
  [GL.STENCIL_ATTACHMENT]: ["stencil"],
  [GL.DEPTH_STENCIL_ATTACHMENT]: ["depth", "stencil"],
};
const CLEAR_BITS = { colour: GL.COLOR_BUFFER_BIT, depth: GL.DEPTH_BUFFER_BIT, stencil: GL.STENCIL_BUFFER_BIT };
const SAMPLER_TYPES = new Set(
  Object.keys(GL)
    .filter((name) => /SAMPLER_(2D|3D|CUBE)/.test(name))
    .map((name) => GL[name]),
);
const withoutIndex = (name) => name.replace(/\[\d+\]$/, "");

/** Follows one context's calls, as the game makes them. */
class Surfaces {
  canvas = new Map(Object.entries(surfacesOf(this)).map(([aspect, surface]) => [aspect, { aspect, surface }]));
  attachments = new WeakMap(); // by framebuffer, and then by place
  framebuffer = null;
  readFramebuffer = null;
  enabled = {};
  masked = {};
  unit = 0;
  textures = []; // by unit, and then by kind
  program = null;
  samplers = new WeakMap(); // by program, and then by name
  lastDrawn = null; // the frame in which the canvas was

  constructor(context) {
    this.context = context;
    this.preserved = context.getContextAttributes()?.preserveDrawingBuffer;
  }

  /** Before a draw or a clear: whether the canvas has been on screen since the last, after which a browser wipes it. */
  needsWiping(frame) {
    if (this.framebuffer || this.preserved) return false;
    const wasShown = this.lastDrawn !== null && this.lastDrawn !== frame;
    this.lastDrawn = frame;
    return wasShown;
  }

  ofWipe() {
    const all = Object.values(surfacesOf(this));
    return { writes: all, reads: [], wipes: all };
  }

  get attached() {
    return this.framebuffer ? this.attachmentsOf(this.framebuffer) : this.canvas;
  }

  attachmentsOf(framebuffer) {
    if (!this.attachments.has(framebuffer)) this.attachments.set(framebuffer, new Map());
    return this.attachments.get(framebuffer);
  }

  /** `whole` is false for one face, layer or level of a texture, which a clear must not be taken to wipe. */
  attach(target, place, owner, whole) {
    const framebuffer = target === GL.READ_FRAMEBUFFER ? this.readFramebuffer : this.framebuffer;
    if (!framebuffer) return;
    const attachments = this.attachmentsOf(framebuffer);
    for (const aspect of ASPECTS[place] ?? ["colour"]) {
      const key = aspect === "colour" ? place : aspect;
      const wipeable = whole && (aspect !== "colour" || place === GL.COLOR_ATTACHMENT0);
      if (owner) attachments.set(key, { aspect, surface: wipeable ? surfacesOf(owner)[aspect] : null });
      else attachments.delete(key);
    }
  }

  samplersOf(program) {
    if (!this.samplers.has(program)) {
      const count = this.context.getProgramParameter(program, GL.ACTIVE_UNIFORMS);
      const uniforms = Array.from({ length: count }, (_, index) => this.context.getActiveUniform(program, index));
      const found = uniforms.filter(({ type }) => SAMPLER_TYPES.has(type));
      this.samplers.set(program, new Map(found.map(({ name, size }) => [withoutIndex(name), { size, units: [0] }])));
    }
    return this.samplers.get(program);
  }

  located(location, program, name) {
    if (location) samplersByLocation.set(location, this.samplersOf(program).get(withoutIndex(name)));
  }

  pointSampler(location, units) {
    const sampler = location && samplersByLocation.get(location);
    if (!sampler || !this.program || ![...this.samplersOf(this.program).values()].includes(sampler)) return;
    // A call may set only a part of an array, so an array keeps every unit that it has ever had.
    sampler.units = [...new Set([...units, ...(sampler.size > 1 ? sampler.units : [])])].map(Number);
  }

  follow(name, [first, second, third, fourth, fifth]) {
    switch (name) {
      case "bindFramebuffer":
        if (first !== GL.READ_FRAMEBUFFER) this.framebuffer = second;
        if (first !== GL.DRAW_FRAMEBUFFER) this.readFramebuffer = second;
        return;
      case "deleteFramebuffer":
        if (this.framebuffer === first) this.framebuffer = null;
        if (this.readFramebuffer === first) this.readFramebuffer = null;
        return;
      case "framebufferTexture2D":
        return this.attach(first, second, fourth, third === GL.TEXTURE_2D && !fifth);
      case "framebufferRenderbuffer":
        return this.attach(first, second, fourth, true);
      case "framebufferTextureLayer":
        return this.attach(first, second, third, false);
      case "drawBuffers":
      case "drawBuffersWEBGL":
        this.attached.colourIsOff = !first[0];
        return;
      case "enable":
      case "disable":
        this.enabled[first] = name === "enable";
        return;
      case "colorMask":
        this.masked.colour = !(first && second && third && fourth);
        return;
      case "depthMask":
        this.masked.depth = !first;
        return;
      case "stencilMask":
        this.masked.stencil = (first & 255) !== 255;
        return;
      case "stencilMaskSeparate":
        this.masked.stencil = true;
        return;
      case "activeTexture":
        this.unit = first - GL.TEXTURE0;
        return;
      case "bindTexture":
        (this.textures[this.unit] ??= {})[first] = second;
        return;
      case "useProgram":
        this.program = first;
        return;
      case "linkProgram":
        return void this.samplers.delete(first);
      case "uniform1i":
        return this.pointSampler(first, [second]);
      case "uniform1iv":
        return this.pointSampler(first, second);
    }
  }

  /** A draw also reads what it writes, by blending or testing. A null among `writes` is always needed. */
  ofDraw() {
    const used = { colour: true, depth: this.enabled[GL.DEPTH_TEST], stencil: this.enabled[GL.STENCIL_TEST] };
    const writes = [...this.attached.values()].filter(({ aspect }) => used[aspect]).map(({ surface }) => surface);
    const units = this.program ? [...this.samplersOf(this.program).values()].flatMap(({ units }) => units) : [];
    const textures = units.flatMap((unit) => Object.values(this.textures[unit] ?? {})).filter(Boolean);
    return { writes, reads: [...writes, ...textures.flatMap((each) => Object.values(surfacesOf(each)))], wipes: [] };
  }

  ofClear(bits) {
    const cleared = [...this.attached.values()].filter(({ aspect }) => bits & CLEAR_BITS[aspect]);
    const everywhere = !this.enabled[GL.SCISSOR_TEST] && !this.enabled[GL.RASTERIZER_DISCARD];
    const spared = (aspect) => this.masked[aspect] || (aspect === "colour" && this.attached.colourIsOff);
    const wiped = cleared.filter(({ aspect, surface }) => surface && everywhere && !spared(aspect));
    return { writes: cleared.map(({ surface }) => surface), reads: [], wipes: wiped.map(({ surface }) => surface) };
  }
}
