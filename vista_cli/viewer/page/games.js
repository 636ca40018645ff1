// The overview's charts of the games: score, cost, and actions by level.
"use strict";

const chartCard = (title, unit, chart) => h("section.card", h("header", h("h3", title), h("span.soft", unit)), chart);

function gameChart(games, runs, measure, format) {
  const barOf = (run, game) => {
    const { [measure]: value, complete } = run.by_game[game] ?? {};
    const title = `${run.title}, ${game}: ${value == null ? "none" : format(value)}${complete ? "" : " so far"}`;
    return { value, colour: run.colour, title, partial: !complete, href: hrefOf(run.games_played.get(game)?.[0]) };
  };
  return columnChart(
    games.map((game) => ({ label: game, bars: runs.map((run) => barOf(run, game)) })),
    format,
  );
}

function gamesCard(games, runs) {
  const baseline = runs.find((run) => run.baseline)?.baseline;
  const levelled = runs.some((run) => run.episodes[0]?.level_actions);
  const legend = levelled && [
    baseline && [h("i.key.baseline"), `${baseline} count`],
    [h("i.key.partial"), "not completed"],
  ];
  return h(
    "section.card",
    h("header", h("h3", levelled ? "Actions by level" : "Games"), h("span.soft.legend", legend)),
    h(
      ".games",
      games.map((game) =>
        gameTile(
          game,
          runs.filter((run) => run.games_played.has(game)),
          levelled,
        ),
      ),
    ),
  );
}

const covers = new Map(); // kept between redraws, or they would flicker while a run is followed

function coverOf({ key }) {
  const onerror = (event) => (event.target.remove(), covers.delete(key));
  const src = pictureUrl(key, "frames/000000-000.png");
  if (!covers.has(key)) covers.set(key, h("img", { src, alt: "", loading: "lazy", onerror }));
  return covers.get(key);
}

function gameTile(game, runs, levelled) {
  const episodes = runs.flatMap((run) => run.games_played.get(game));
  const begun = episodes.find((episode) => episode.key && episode.end !== "pending");
  const scores = runs.map((run) => h("span", runs.length > 1 && swatch(run.colour), loose(run.by_game[game].score)));
  const href = hrefOf(begun ?? episodes[0]);
  return h(
    ".game",
    { "data-levelled": levelled },
    h("a.cover", { href, "aria-label": `Replay ${game}` }, begun && coverOf(begun)),
    h("header", h("a", { href }, game), h("span.soft", scores)),
    levelled && levelChart(levelsOf(game, runs, episodes[0])),
  );
}

/** With repeats, a level's bar is the mean of those that reached it. */
function levelsOf(game, runs, sample) {
  const levels = most(runs.flatMap((run) => run.games_played.get(game).map((episode) => episode.levels)));
  return Array.from({ length: levels }, (_, level) => {
    const baseline = sample.baseline_actions?.[level];
    const against = baseline == null ? "" : `${sample.run.baseline ?? "baseline"} count ${whole(baseline)}`;
    const bars = runs.map((run) => {
      const tried = run.games_played.get(game).filter((episode) => episode.level_actions[level] > 0);
      const value = tried.length ? sum(tried.map((episode) => episode.level_actions[level])) / tried.length : 0;
      const turn = tried.length ? sum(tried[0].level_actions.slice(0, level)) : null;
      const title = `${run.title}, level ${level + 1}: ${loose(value)} actions${against && `; ${against}`}`;
      const partial = tried.some((episode) => episode.levels_completed <= level);
      return { value, colour: run.colour, title, partial, href: hrefOf(tried[0], { turn }) };
    });
    return { bars, baseline, title: against };
  });
}
