// Chromium paints a 2D canvas late, and forgets what it has not painted yet when all of it is cleared. Most games
// begin a frame with an opaque fill instead, so a clear is added before that: the same pixels, for far less work.

const { prototype } = CanvasRenderingContext2D;
const { fillRect, clearRect, clip } = prototype;

prototype.clip = function (...values) {
  clipped.add(this);
  return clip.apply(this, values);
};

const opaque = (context) =>
  isOpaque(context.fillStyle, context.globalAlpha) && blendsPlainly(context) && context.getTransform().isIdentity;

if (!settings.paced) {
  prototype.fillRect = function (x, y, width, height) {
    if (covers(this, +x, +y, +width, +height) && opaque(this)) clearRect.call(this, x, y, width, height);
    fillRect.call(this, x, y, width, height);
  };
}
