// The runner's side of a game's `window.gameAPI`.

const ANSWER_FRAMES = 3600;
const initialised = new WeakSet();

function bridge(view = window) {
  try {
    return view.gameAPI ?? Array.from({ length: view.length }, (_, i) => bridge(view[i])).find(Boolean);
  } catch {
    return undefined; // a frame of another origin
  }
}

/** A copy that JSON can hold. */
function plain(value, parents = []) {
  if (!value || typeof value !== "object") return typeof value === "bigint" ? Number(value) : (value ?? null);
  if (parents.includes(value) || parents.length > 12) return null;
  const entries = Object.entries(value).map(([key, item]) => [key, plain(item, [...parents, value])]);
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

/** Call the bridge. Its answer may wait on a timer, so the game runs until it comes. */
async function ask(name, ...values) {
  const api = bridge();
  if (!api) return { error: "the page has no window.gameAPI" };
  let answer;
  (async () => plain(await api[name](...values)))().then(
    (value) => (answer = { value }),
    (error) => (answer = { error: `gameAPI.${name} threw ${error}` }),
  );
  await clock.settle();
  if (!answer) await clock.advance(ANSWER_FRAMES, () => answer);
  return answer ?? { error: `gameAPI.${name} never answered` };
}

/** One look at the readiness gate, after some frames. */
async function poll(frames, paced) {
  await clock.advance(frames, undefined, paced || settings.paced);
  const api = bridge();
  if (api && !initialised.has(api)) {
    initialised.add(api);
    await ask("init", {}); // upstream ignores its errors too
  }
  return ask("getState");
}

if (window === top) {
  clock.api = {
    poll,
    run: (frames) => clock.advance(frames),
    rendered: () => clock.rendered().then(() => clock.rendered()),
    state: () => ask("getState"),
    reset: () => ask("reset", {}),
  };
}
