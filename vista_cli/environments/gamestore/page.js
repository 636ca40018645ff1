// A whole AI GameStore decision in one call: the keys, the 60 frames, the five captures and the best score.

const SEGMENT_FRAMES = 12;
const TAP_FRAMES = 2; // a game that polls its keys would miss a shorter one
const LOAD_FRAMES = 600;
const KEYS = {
  UP: ["ArrowUp", "ArrowUp", 38],
  DOWN: ["ArrowDown", "ArrowDown", 40],
  LEFT: ["ArrowLeft", "ArrowLeft", 37],
  RIGHT: ["ArrowRight", "ArrowRight", 39],
  SPACE: [" ", "Space", 32],
  SHIFT: ["Shift", "ShiftLeft", 16],
  ENTER: ["Enter", "Enter", 13],
  ...Object.fromEntries([..."ZWASD"].map((key) => [key, [key.toLowerCase(), `Key${key}`, key.charCodeAt(0)]])),
};

const down = new Set();
const screen = () => document.getElementById("defaultCanvas0");
const phase = () => window.getGameState?.()?.gamePhase;
let film = null;

function send(name, pressed) {
  if (down.has(name) === pressed) return;
  if (pressed) down.add(name);
  else down.delete(name);
  const [key, code, keyCode] = KEYS[name];
  const details = { key, code, keyCode, which: keyCode, shiftKey: down.has("SHIFT"), bubbles: true, cancelable: true };
  (document.activeElement ?? document).dispatchEvent(new KeyboardEvent(pressed ? "keydown" : "keyup", details));
}

/** The game's canvas with any that lie over it, at the game's own resolution. */
function capture() {
  const main = screen();
  film ??= document.createElement("canvas").getContext("2d", { alpha: false });
  Object.assign(film.canvas, { width: main.width, height: main.height });
  film.drawImage(main, 0, 0);
  for (const other of document.querySelectorAll("canvas")) {
    if (other === main || !other.width || !other.height) continue;
    const [box, over] = [main, other].map((canvas) => canvas.getBoundingClientRect());
    const [x, y] = [main.width / box.width, main.height / box.height];
    film.drawImage(other, (over.x - box.x) * x, (over.y - box.y) * y, over.width * x, over.height * y);
  }
  return film.canvas.toDataURL().split(",")[1];
}

async function play(segments) {
  const result = { frames: [], best: 0, died: false, lost: phase() === "GAME_OVER_LOSE" };
  const watch = () => {
    const { score, highScore, gamePhase } = window.getGameState();
    result.best = Math.max(result.best, ...[score, highScore].filter(Number.isFinite));
    result.died ||= gamePhase === "GAME_OVER_LOSE" && !result.lost;
    result.lost = gamePhase === "GAME_OVER_LOSE";
  };
  for (const inputs of segments) {
    // Enter belongs to the host, and a game may go back to its title by itself.
    const keys = phase() === "START" ? [["ENTER", false], ...inputs] : inputs;
    for (const [name] of keys) send(name, true);
    watch();
    await clock.advance(SEGMENT_FRAMES, (frame) => {
      watch();
      if (frame === TAP_FRAMES) for (const [name, held] of keys) send(name, held);
      if (frame === SEGMENT_FRAMES) result.frames.push(capture());
    });
    for (const [name] of keys) send(name, false);
    watch();
  }
  return result;
}

async function open() {
  // Frames are read from the canvas, so showing it too would be wasted work.
  document.documentElement.style.opacity = 0;
  // p5 checks the arguments of every call, only to print hints.
  if (window.p5) p5.disableFriendlyErrors = true;
  const ready = () => screen() && phase();
  await clock.advance(LOAD_FRAMES, ready);
  if (!ready()) return { fault: "the page never made its canvas #defaultCanvas0 and its getGameState()" };
  const result = await play([[], [], [], [], []]);
  if (phase() === "START") return { fault: "the game never became ready: Enter does not start it" };
  if (!Number.isFinite(window.getGameState().score)) return { fault: "getGameState() has no score" };
  return result;
}

if (window === top) clock.api = { open, play };
