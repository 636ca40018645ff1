// A benchmark's comparisons: the choice of a baseline, and a card for each run against it.
"use strict";

class Comparisons {
  chosen = null; // the key of the reader's baseline
  loaded = { key: null, results: null, comparisons: [] };

  constructor(redraw) {
    this.redraw = redraw;
  }

  /** `all` are the benchmark's runs, and `shown` those that are switched on. */
  section(results, all, shown) {
    if (all.length < 2) return null;
    const usual = results.comparisons.filter((each) => each.benchmark === all[0].benchmark);
    if (this.chosen && (this.loaded.key !== this.chosen || this.loaded.results !== results)) this.fetch(results);
    const runOf = (key) => all.find((run) => run.key === key);
    const drawn = (this.chosen ? this.loaded.comparisons : usual).filter(
      ({ keys }) => keys.every(runOf) && shown.includes(runOf(keys[1])),
    );
    const said = new Set(shown.flatMap((run) => run.notes.flatMap((note) => [note, `${run.label}: ${note}`])));
    const cards = drawn.map((each) => comparisonCard(each, each.keys.map(runOf), drawn, said));
    const none = this.chosen && !cards.length && !this.loading && (this.loaded.error ?? "No run here is comparable.");
    return [
      h("header", h("h3", "Comparisons"), h("label.soft", "Baseline ", this.menu(results, all, usual))),
      none && h("p.soft", none),
      cards.length > 0 && h(".cards", cards),
    ];
  }

  menu(results, all, usual) {
    const firsts = new Set(usual.map(({ keys }) => keys[0]));
    const current = this.chosen ?? (firsts.size === 1 ? [...firsts][0] : "");
    const offered = all.filter(({ key }) => key === current || (results.baselines?.includes(key) ?? true));
    const onchange = ({ target }) => {
      this.chosen = target.value || null;
      this.loaded = { key: null, results: null, comparisons: [] };
      this.redraw();
    };
    return h(
      "select",
      { "aria-label": "Baseline", onchange },
      firsts.size !== 1 && h("option", { value: "" }, firsts.size ? "each run's first arm" : "none"),
      offered.map(({ key, title }) => h("option", { value: key, selected: key === current }, title)),
    );
  }

  async fetch(results) {
    if (this.loading) return;
    this.loading = true;
    const key = this.chosen;
    const data = await load(`against-${key}.js`).catch((error) => ({ comparisons: [], error: error.message }));
    if (key === this.chosen) this.loaded = { key, results, ...data };
    this.loading = false;
    this.redraw();
  }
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
    h("header", h("h3", title), saveButton(`${title}, paired ${paired}.${ranges}`, chart)),
    h("p.soft", `Paired ${paired}: ${results}.${ranges}`),
    chartView("comparison", chart),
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
