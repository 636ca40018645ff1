// The overview's charts: score and cost by game, score against cost, and actions by level.
"use strict";

const NAMED_POINTS = 3; // with more runs, a point has its number in the legend

function chartCard(title, unit, chart, control) {
  const save = saveButton(`${title} (${unit})`, chart);
  const header = h("header", h("h3", title), h("span.soft", unit), control, save);
  return h("section.card", { "data-key": title }, header, chartView(chart));
}

const runLegend = (runs, width, text = (run) => run.title) =>
  legend(
    runs.map((run) => ({ colour: run.colour, text: text(run) })),
    width,
  );

/** What cost is measured in: dollars, or model calls where no dollars were spent. */
function costMeasure(runs) {
  const known = runs.filter((run) => run.usd_basis !== "unknown");
  const unknown = runs.filter((run) => !known.includes(run)).map((run) => run.title);
  const paid = !known.length || known.some((run) => run.usd > 0);
  const marked = (run) => (paid && run.usd_basis === "api_equivalent" ? `${run.title} (API-equivalent)` : run.title);
  return {
    runs: known,
    key: paid ? "usd" : "model_calls",
    name: paid ? "dollars" : "model calls",
    aside: paid ? "" : "; no dollars were spent",
    format: paid ? dollars : loose,
    marked,
    footnote: (width) => unknown.length > 0 && paragraph(`Cost unknown, so not drawn: ${listed(unknown)}.`, width),
  };
}

function benchmarkCharts(games, runs) {
  const cost = costMeasure(runs);
  const costs = (width) =>
    stacked(cost.runs.length > 0 && gameChart(games, cost.runs, cost, width), cost.footnote(width));
  const byMetric = [...Map.groupBy(runs, (run) => spaced(run.metric))];
  return [
    byMetric.map(([metric, alike]) =>
      chartCard("Score by game", metric, (width) => gameChart(games, alike, { key: "score", format: loose }, width)),
    ),
    chartCard("Cost by game", `${cost.name} an episode${cost.aside}`, costs),
    byMetric.map(([metric, alike]) =>
      chartCard("Score against cost", metric, (width) => scoreAgainstCost(alike, width)),
    ),
  ];
}

function gameChart(games, runs, { key, format, marked }, width) {
  const barOf = (run, game) => {
    const { [key]: value, complete, played } = run.by_game[game] ?? {};
    const absence = played ? "unknown" : game in run.by_game ? "not played" : "not planned";
    const figure = value == null ? absence : `${format(value)}${complete ? "" : " so far"}`;
    const title = `${marked?.(run) ?? run.title}, ${game}: ${figure}`;
    return { value, colour: run.colour, title, partial: !complete, href: hrefOf(run.games_played.get(game)?.[0]) };
  };
  const played = games.filter((game) => runs.some((run) => run.games_played.has(game)));
  const groups = played.map((game) => ({ name: game, bars: runs.map((run) => barOf(run, game)) }));
  const unfinished = runs.some((run) => !run.complete) && paragraph("A hollow bar is unfinished.", width);
  const crossed = groups.some((group) => group.bars.some((each) => each.value == null));
  const crosses = crossed && paragraph("A cross is a game with no figure: not played, not planned or unknown.", width);
  return stacked(columnChart(groups, format, width), runLegend(runs, width, marked), unfinished, crosses);
}

/** A point for each run. Totals over different games cannot be compared, so the legend then gives the counts. */
function scoreAgainstCost(all, width) {
  const cost = costMeasure(all);
  const runs = cost.runs.filter((run) => run.played && (run.score ?? run.lower_bound) != null);
  const named = runs.length <= NAMED_POINTS && runs.every((run) => widthOf(run.arm ?? run.title) < width / 4);
  const nameOf = (run) => (named ? (run.arm ?? run.title) : String(runs.indexOf(run) + 1));
  const points = runs.map((run) => {
    const [x, y] = [run[cost.key], run.score ?? run.lower_bound];
    const title = `${cost.marked(run)}: ${run.complete ? "" : "at least "}${fixed(y)} for ${cost.format(x)}`;
    return { x, y, interval: run.interval, colour: run.colour, name: nameOf(run), title, partial: !run.complete };
  });
  const uneven = new Set(runs.map((run) => run.episodes.length)).size > 1;
  const entry = (run) =>
    [
      `${named ? "" : `${nameOf(run)}: `}${cost.marked(run)}`,
      uneven && count(run.episodes.length, "episode"),
      !run.complete && "a lower bound",
    ]
      .filter(Boolean)
      .join(", ");
  const across = { format: cost.format, name: `${cost.name} in all${cost.aside}` };
  return stacked(
    runs.length > 0 && stacked(pointChart(points, across, width), runLegend(runs, width, entry)),
    runs.some((run) => run.interval) && paragraph("Lines are 95% intervals.", width),
    cost.footnote(width),
  );
}

/** A plug-in's details may hold anything under these names. */
const hasLevels = ({ level_actions: actions, levels_completed: completed }) =>
  Array.isArray(actions) && actions.every(Number.isFinite) && Number.isFinite(completed);

function gamesCard(games, runs) {
  const baseline = runs.find((run) => run.baseline)?.baseline;
  const levelled = runs.every((run) => run.episodes.every(hasLevels));
  const keys = levelled && [
    baseline && h("span", h("i.key.baseline"), `${baseline} count`),
    h("span", h("i.key.partial"), "not completed"),
    h("span", "× not reached"),
  ];
  const tile = (game) =>
    gameTile(
      game,
      runs.filter((run) => run.games_played.has(game)),
      levelled,
    );
  return h(
    "section.card",
    h("header", h("h3", levelled ? "Actions by level" : "Games"), h("span.soft.legend", keys)),
    h(".games", { style: { "--runs": runs.length } }, games.map(tile)),
  );
}

const coverOf = ({ key }) => h("img", { src: pictureUrl(key, "frames/000000-000.png"), alt: "", loading: "lazy" });

function gameTile(game, runs, levelled) {
  const episodes = runs.flatMap((run) => run.games_played.get(game));
  const begun = episodes.find((episode) => episode.key && episode.played);
  const scoreIn = (run) =>
    h("span", { title: run.title }, runs.length > 1 && swatch(run.colour), loose(run.by_game[game].score));
  const href = hrefOf(begun ?? episodes[0]);
  const levels = levelled ? levelsOf(game, runs, episodes[0]) : [];
  const key = levels.some((level) => level.baseline) ? `A line is the ${baselineName(episodes[0])} count. ` : "";
  const inFull = (width) =>
    stacked(
      columnChart(levels, loose, width),
      runLegend(runs, width),
      paragraph(`${key}A hollow bar is a level that was not completed, and a cross one that was not reached.`, width),
    );
  return h(
    ".game",
    { "data-key": game, "data-levelled": levelled },
    h("a.cover", { href, "aria-label": `Replay ${game}` }, begun && coverOf(begun)),
    h(
      "header",
      h("a", { href }, game),
      h("span.soft", runs.map(scoreIn)),
      levels.length > 0 && saveButton(`Actions by level in ${game}`, inFull),
    ),
    levels.length > 0 && chartView((width) => columnChart(levels, null, width, 54)),
  );
}

const baselineName = (episode) => episode.run.baseline ?? "baseline";

/** With repeats, a level's bar is the mean of those that reached it. */
function levelsOf(game, runs, sample) {
  const levels = most(runs.flatMap((run) => run.games_played.get(game).map((e) => e.level_actions.length)));
  return Array.from({ length: levels }, (_, level) => {
    const counted = sample.baseline_actions?.[level];
    const baseline = Number.isFinite(counted) ? { value: counted } : null;
    const against = baseline ? `; ${baselineName(sample)} count ${whole(counted)}` : "";
    const bars = runs.map((run) => {
      const tried = run.games_played.get(game).filter((episode) => episode.level_actions[level] > 0);
      const value = tried.length ? sum(tried.map((episode) => episode.level_actions[level])) / tried.length : null;
      const turn = tried.length ? sum(tried[0].level_actions.slice(0, level)) : null;
      const title = `${run.title}, level ${level + 1}: ${value ? `${loose(value)} actions` : "not reached"}${against}`;
      const partial = tried.some((episode) => episode.levels_completed <= level);
      return { value, colour: run.colour, title, partial, href: hrefOf(tried[0], { turn }) };
    });
    return { name: String(level + 1), bars, baseline };
  });
}
