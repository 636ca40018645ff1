// The overview: for each benchmark its runs, charts and games, and then every episode.
"use strict";

const ROWS_AT_ONCE = 100;

const hrefOf = (episode, place) => (episode?.key ? linkTo(episode.path, place) : null);

class OverviewPage {
  // What the reader has chosen, as the address has it. `hide` and `baseline` hold the keys of runs.
  choices = { hide: [], baseline: [], budget: null, filter: null, sort: null, down: null };
  limit = ROWS_AT_ONCE;
  element = pinned(h(".overview"));
  extras = new Extras(() => this.draw());

  constructor() {
    new ResizeObserver(() => requestAnimationFrame(() => drawCharts(this.element))).observe(this.element);
  }

  /** An address that makes no choice, as the link home does, keeps those that stand. */
  open(results, given) {
    this.results = results;
    if (!given) return this.draw();
    const read = (name, old) => (Array.isArray(old) ? given.getAll(name) : given.get(name));
    const pairs = given.size ? Object.entries(this.choices).map(([name, old]) => [name, read(name, old)]) : [];
    this.choose(Object.fromEntries(pairs));
  }

  choose(changes) {
    Object.assign(this.choices, changes);
    const pairs = Object.entries(this.choices).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
    setAddress(addressOf(pairs));
    this.draw();
  }

  update(results) {
    if (!this.extras.retry() && results === this.results) return;
    this.results = results;
    this.draw();
  }

  draw() {
    const { results } = this;
    const problems = [...results.problems, ...causes(results.episodes)];
    const benchmarks = [...Map.groupBy(results.runs, (run) => run.benchmark)];
    redraw(
      this.element,
      problems.map(alertBox),
      benchmarks.map(([name, runs]) => this.benchmark(name, runs)),
      episodeList(this),
    );
    drawCharts(this.element);
  }

  benchmark(name, all) {
    const runs = all.filter((run) => !this.choices.hide.includes(run.key));
    const games = [...new Set(runs.flatMap((run) => Object.keys(run.by_game)))];
    const comparable = runs.filter((run) => run.published.length);
    const scores = runs.flatMap((run) => [run.score ?? run.lower_bound, run.interval?.[1]]);
    const top = most([100, ...scores, ...(comparable[0]?.published.map((each) => each.score) ?? [])]);
    const shared = sharedNotes(runs);
    const toggles = all.map((run) => this.toggle(run, runs.includes(run)));
    const wide = games.length * (runs.length + 1) > 36;
    return h(
      "section.benchmark",
      { "data-key": name },
      h("header", h("h2", name), all.length > 1 && h(".chips", toggles)),
      h(
        ".cards",
        runs.map((run) => runCard(run, top, shared)),
        comparable.length > 0 && publishedCard(comparable, top),
      ),
      shared.length > 0 && h("section.card.shared", h("h3", "True of each of these runs"), noteList(shared)),
      comparisonSection(this, all, runs),
      runs.length > 0 && [
        h(".charts", { "data-wide": wide }, benchmarkCharts(games, runs), curveCards(this, runs)),
        gamesCard(games, runs),
      ],
    );
  }

  toggle(run, on) {
    const others = this.choices.hide.filter((key) => key !== run.key);
    const onclick = () => this.choose({ hide: on ? [...others, run.key] : others });
    const attributes = { "data-key": run.key, "aria-pressed": String(on), onclick };
    return h("button.chip", attributes, swatch(run.colour), run.title);
  }
}

/** Why episodes broke off, with those that share a cause on one line. */
function causes(episodes) {
  const groups = Map.groupBy(
    episodes.filter((episode) => episode.cause),
    (episode) => episode.cause,
  );
  return [...groups].map(([cause, same]) => `${listed(same.map((episode) => episode.path))}: ${asText(cause)}`);
}
