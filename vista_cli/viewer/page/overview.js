// The overview: for each benchmark its runs, charts and games, and then every episode.
"use strict";

const ROWS_AT_ONCE = 100;
const COLUMNS = {
  Episode: { value: (e) => e.path, cell: (e) => [swatch(e.run.colour), episodeLink(e, e.path)] },
  End: { value: (e) => e.end, cell: (e) => h("span", { title: e.cause }, stateBadge(e)) },
  Score: { value: (e) => e.score ?? e.score_so_far ?? -1, cell: scoreOf },
  Reached: { value: (e) => e.levels_completed ?? e.progress ?? e.raw_score ?? 0, cell: reached },
  Actions: { value: (e) => e.actions },
  Calls: { value: (e) => e.model_calls },
  "Hand-offs": { value: (e) => e.handoffs },
  Tokens: { value: (e) => tokensOf(e), format: brief },
  Time: { value: (e) => e.seconds, format: clock },
  Cost: { value: (e) => e.usd, cell: (e) => costOf(e.usd, e.run) },
};

const hrefOf = (episode, place) => (episode?.key ? linkTo(episode.path, place) : null);
const episodeLink = (episode, text) => h("a", { href: hrefOf(episode) }, text);

class OverviewPage {
  hidden = new Set(); // the paths of the runs that the reader has switched off
  comparisons = new Map(); // by benchmark
  order = { column: null, direction: 1 };
  limit = ROWS_AT_ONCE;

  constructor() {
    this.reports = h("div");
    this.listing = h("div");
    const oninput = () => this.list();
    this.filter = h("input", { type: "search", placeholder: "Filter by name or end", "aria-label": "Filter", oninput });
    const episodes = h("section.card", h("header", h("h3", "Episodes"), this.filter), this.listing);
    this.element = h(".overview", this.reports, episodes);
  }

  /** Draw new results, keeping what the reader has opened. */
  update(results) {
    this.results = results;
    const open = [...this.reports.querySelectorAll("details")].map((details) => details.open);
    const problems = [...results.problems, ...causes(results.episodes)];
    const benchmarks = [...Map.groupBy(results.runs, (run) => run.benchmark)];
    fill(
      this.reports,
      problems.map(alertBox),
      benchmarks.map(([name, runs]) => this.benchmark(name, runs)),
    );
    this.reports.querySelectorAll("details").forEach((details, index) => (details.open = !!open[index]));
    this.list();
  }

  benchmark(name, all) {
    const runs = all.filter((run) => !this.hidden.has(run.path));
    const games = [...new Set(runs.flatMap((run) => Object.keys(run.by_game)))];
    const comparable = runs.filter((run) => run.published.length);
    const scores = runs.flatMap((run) => [run.score ?? run.lower_bound, run.interval?.[1]]);
    const top = most([100, ...scores, ...(comparable[0]?.published.map((each) => each.score) ?? [])]);
    const shared = sharedNotes(runs);
    const toggles = all.map((run) => this.toggle(run, runs.includes(run)));
    if (!this.comparisons.has(name)) this.comparisons.set(name, new Comparisons(() => this.update(results)));
    return h(
      "section.benchmark",
      h("header", h("h2", name), all.length > 1 && h(".chips", toggles)),
      h(
        ".cards",
        runs.map((run) => runCard(run, top, shared)),
        comparable.length > 0 && publishedCard(comparable, top),
      ),
      shared.length > 0 && h("section.card.shared", h("h3", "True of each of these runs"), noteList(shared)),
      this.comparisons.get(name).section(this.results, all, runs),
      runs.length > 0 && [
        h(".charts", { "data-wide": games.length * (runs.length + 1) > 36 }, benchmarkCharts(games, runs)),
        gamesCard(games, runs),
      ],
    );
  }

  toggle(run, on) {
    const onclick = () => {
      if (on) this.hidden.add(run.path);
      else this.hidden.delete(run.path);
      this.update(this.results);
    };
    return h("button.chip", { "aria-pressed": String(on), onclick }, swatch(run.colour), run.title);
  }

  list() {
    const words = this.filter.value.toLowerCase().split(/\s+/);
    const episodes = this.results.episodes.filter((e) =>
      words.every((w) => `${e.path} ${e.end}`.toLowerCase().includes(w)),
    );
    const { column, direction } = this.order;
    const value = COLUMNS[column]?.value;
    if (value) episodes.sort((a, b) => direction * ((value(a) > value(b)) - (value(a) < value(b))));
    const headings = Object.keys(COLUMNS).map((name) => {
      const onclick = () => {
        this.order = { column: name, direction: name === column ? -direction : 1 };
        this.list();
      };
      return h("button.plain", { onclick }, name, name === column && (direction > 0 ? " ↑" : " ↓"));
    });
    const cells = (e) => Object.values(COLUMNS).map((c) => c.cell?.(e) ?? (c.format ?? whole)(c.value(e)));
    const onclick = () => {
      this.limit *= 4;
      this.list();
    };
    const rest = episodes.length - this.limit;
    const more = rest > 0 && h("button.more", { onclick }, `Show more (${whole(rest)} left)`);
    fill(this.listing, table(headings, episodes.slice(0, this.limit).map(cells)), more);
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
