// Which turns of two episodes are shown together, and where their actions first differ.
"use strict";

/** The positions that the reader steps through, each with a turn of every log. One that has ended stays there. */
function byTurn(logs) {
  const length = most(logs.map((log) => log.steps.length));
  return Array.from({ length }, (_, turn) => logs.map((log) => clamp(turn, 0, log.last)));
}

/** The same, but all begin each level together: one that needed fewer turns waits at its last. */
function byLevel(logs) {
  const levels = logs.map((log) => Map.groupBy(log.steps, (step) => step.levels_completed));
  const reached = [...new Set(levels.flatMap((each) => [...each.keys()]))].sort((a, b) => a - b);
  const positions = [];
  for (const level of reached) {
    const stretches = levels.map((each) => each.get(level) ?? []);
    const length = most(stretches.map((steps) => steps.length));
    for (let offset = 0; offset < length; offset++) {
      positions.push(stretches.map((steps, side) => steps[offset]?.turn ?? positions.at(-1)?.[side] ?? 0));
    }
  }
  return positions;
}

/** The indices of the positions at which a level begins. */
function levelStarts(logs, positions) {
  const level = (turns) => most(turns.map((turn, side) => logs[side].steps[turn]?.levels_completed));
  return [...positions.keys()].filter((index) => !index || level(positions[index]) > level(positions[index - 1]));
}

/** The first turn at which the actions differ or only one has ended, as `vista compare` gives it; or null. */
function partingOf(a, b) {
  const both = Math.min(a.last, b.last);
  for (let turn = 1; turn <= both; turn++) if (moveAt(a, turn) !== moveAt(b, turn)) return turn;
  const shorter = a.last < b.last ? a : b;
  return a.last !== b.last && shorter.finished ? both + 1 : null;
}

/** Some models fill in `x` and `y` for an action that takes none, and the game ignores them. */
function moveAt(log, turn) {
  const { action } = log.steps[turn];
  const bare = log.steps[turn - 1].available.includes(action?.action);
  const pairs = Object.entries(action ?? {}).filter(([key]) => !(bare && (key === "x" || key === "y")));
  return JSON.stringify(action && pairs.sort());
}
