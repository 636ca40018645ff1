// What more than one page script needs. These names are in scope in all of them.

/** Replace a method, or a property's setter, with what `change` makes of it. */
function patch(owner, name, change) {
  const property = owner && Object.getOwnPropertyDescriptor(owner, name);
  if (!property) return;
  const kind = property.set ? "set" : "value";
  Object.defineProperty(owner, name, { ...property, [kind]: change(property[kind]) });
}

const CANVAS_USES = [
  [HTMLCanvasElement.prototype, ["width", "height", "toDataURL", "toBlob"]],
  [Element.prototype, ["setAttribute"]],
  [CanvasRenderingContext2D.prototype, ["drawImage", "createPattern"]],
  [OffscreenCanvasRenderingContext2D.prototype, ["drawImage", "createPattern"]],
  [WebGLRenderingContext.prototype, ["texImage2D", "texSubImage2D"]],
  [WebGL2RenderingContext.prototype, ["texImage2D", "texSubImage2D", "texImage3D", "texSubImage3D"]],
  [window, ["createImageBitmap"]],
];
let flushes = null; // by canvas

/** Have `flush` run before anything reads or resizes this canvas. */
function flushBeforeUse(canvas, flush) {
  if (!flushes) {
    flushes = new WeakMap();
    for (const [owner, names] of CANVAS_USES) {
      for (const name of names) patch(owner, name, flushing);
    }
  }
  flushes.set(canvas, flush);
}

function flushing(original) {
  return function (...values) {
    for (const used of [this, ...values]) flushes.get(used)?.();
    return original.apply(this, values);
  };
}

// The conditions of a 2D fill that hides everything under it.
const clipped = new WeakSet(); // contexts; a clip's soft edge would show what is under the fill
const covers = ({ canvas }, x, y, width, height) =>
  x <= 0 && y <= 0 && x + width >= canvas.width && y + height >= canvas.height;
const isOpaque = (fillStyle, globalAlpha) => fillStyle[0] === "#" && globalAlpha === 1;
const blendsPlainly = (context) =>
  context.globalCompositeOperation === "source-over" && context.filter === "none" && !clipped.has(context);
