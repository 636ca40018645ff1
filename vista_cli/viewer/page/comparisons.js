// A benchmark's comparisons: the choice of a baseline, and a card for each run against it.
"use strict";

/** `all` are the benchmark's runs, and `shown` those that are switched on. */
function comparisonSection(page, all, shown) {
  if (all.length < 2) return null;
  const { results } = page;
  const runOf = (key) => all.find((run) => run.key === key);
  const usual = results.comparisons.filter((each) => each.benchmark === all[0].benchmark);
  const chosen = page.choices.baseline.find(runOf);
  const { data, error } = chosen ? page.extras.get(`against-${chosen}.js`, results) : { data: { comparisons: usual } };
  const drawn = (data?.comparisons ?? []).filter(({ keys }) => keys.every(runOf) && shown.includes(runOf(keys[1])));
  const said = new Set(shown.flatMap((run) => run.notes.flatMap((note) => [note, `${run.label}: ${note}`])));
  const cards = drawn.map((each) => comparisonCard(each, each.keys.map(runOf), drawn, said));
  const none = chosen && !cards.length && (error ?? (data && "No run here is comparable."));
  const others = page.choices.baseline.filter((key) => !runOf(key));
  const choose = (key) => page.choose({ baseline: [...others, key].filter(Boolean) });
  return [
    h(
      "header",
      h("h3", "Comparisons"),
      h("label.soft", "Baseline ", baselineMenu(results, all, usual, chosen, choose)),
    ),
    none && h("p.soft", none),
    cards.length > 0 && h(".cards", { "data-key": "comparisons" }, cards),
  ];
}

function baselineMenu(results, all, usual, chosen, choose) {
  const firsts = new Set(usual.map(({ keys }) => keys[0]));
  const current = chosen ?? (firsts.size === 1 ? [...firsts][0] : "");
  const offered = all.filter(({ key }) => key === current || (results.baselines?.includes(key) ?? true));
  const blank = firsts.size === 1 ? [] : [["", firsts.size ? "each run's first arm" : "none"]];
  return menu("Baseline", [...blank, ...offered.map(({ key, title }) => [key, title])], current, choose);
}

/** `all` the cards share one scale, and leave out the notes that the runs' own have `said`. */
function comparisonCard(comparison, [a, b], all, said) {
  const title = `${b.title} minus ${a.title}`;
  const chart = (width) => intervalRows(differenceRows(comparison, all, b.colour), width);
  const changes = Object.entries(comparison.config).map(([key, { a, b }]) => `${key}: ${asText(a)} → ${asText(b)}`);
  const results = ["won", "lost", "tied"].map((result) => `${result} ${comparison[result].length}`).join(", ");
  const paired = `over ${count(comparison.games, "game")}`;
  const ranges = comparison.score.interval ? " Ranges are 95% intervals." : "";
  const links = (result) => comparison[result].map((game) => gameLink(game, comparison.by_game[game], a, b));
  const outcome = (result) => comparison[result].length > 0 && [h("dt", result), h("dd.chips", links(result))];
  return h(
    "article.card.comparison",
    { "data-key": comparison.keys.join() },
    h("header", h("h3", title), saveButton(`${title}, paired ${paired}.${ranges}`, chart)),
    h("p.soft", `Paired ${paired}: ${results}.${ranges}`),
    chartView(chart),
    h("p.soft", `Looks at earlier turns: ${whole(comparison.looks.a.earlier)} → ${whole(comparison.looks.b.earlier)}.`),
    h("dl.pairs.outcomes", outcome("won"), outcome("lost")),
    comparison.tied.length > 0 && h("details", h("summary", "Tied games"), h(".chips", links("tied"))),
    h(
      ".chips",
      changes.map((change) => h("code", change)),
    ),
    noteList(comparison.notes.filter((note) => !said.has(note))),
  );
}

function differenceRows(comparison, all, colour) {
  const bases = Object.values(comparison.usd_basis);
  const usd = `${bases.includes("api_equivalent") ? "API-equivalent " : ""}dollars an episode`;
  return Object.entries({ score: spaced(comparison.metric), actions: "actions an episode", usd }).map(([key, name]) => {
    const { difference: value, interval } = comparison[key];
    const reach = most([
      0.1,
      ...all.flatMap((each) => [each[key].difference, each[key].interval].flat()).map(Math.abs),
    ]);
    const known = `${signed(value)}${interval ? ` (${span(interval, signed)})` : ""}`;
    const figure = key === "usd" && bases.includes("unknown") ? "unknown" : known;
    return { name, figure, value, interval, low: -reach, high: reach, colour };
  });
}

/** To the two episodes side by side, where they parted. */
function gameLink(game, row, a, b) {
  const { parting } = row;
  const isParted = (e) => (e.task ?? e.game) === parting?.task && e.repeat === parting.repeat;
  const [first, second] = [a, b].map((run) => run.games_played.get(game).find(isParted));
  const href = second?.key && hrefOf(first, { beside: second.path, turn: parting.turn });
  const where = parting?.turn ? `turn ${whole(parting.turn)}` : parting?.same && "same actions";
  const title = `${fixed(row.a)} → ${fixed(row.b)}. Show both side by side, where their actions first differ.`;
  return h("a", { href, title }, h("b", game), ` ${signed(row.b - row.a)}`, where && h("span.soft", ` · ${where}`));
}
