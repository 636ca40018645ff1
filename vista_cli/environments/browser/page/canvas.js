// Chromium paints a 2D canvas late, and forgets what it has not painted yet when all of it is cleared. Most games
// begin a frame with an opaque fill instead, so a clear is added before that: the same pixels, for far less work.

const { prototype } = CanvasRenderingContext2D;
const { fillRect, clearRect, clip } = prototype;
const clipped = new WeakSet(); // a clip's soft edge would show the difference

prototype.clip = function (...values) {
  clipped.add(this);
  return clip.apply(this, values);
};

const covers = (context, x, y, width, height) =>
  x <= 0 && y <= 0 && x + width >= context.canvas.width && y + height >= context.canvas.height;

const opaque = (context) =>
  context.fillStyle[0] === "#" &&
  context.globalAlpha === 1 &&
  context.globalCompositeOperation === "source-over" &&
  context.filter === "none" &&
  context.getTransform().isIdentity &&
  !clipped.has(context);

if (!settings.paced) {
  prototype.fillRect = function (x, y, width, height) {
    if (covers(this, +x, +y, +width, +height) && opaque(this)) clearRect.call(this, x, y, width, height);
    fillRect.call(this, x, y, width, height);
  };
}
