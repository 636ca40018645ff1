// The cards at the top of the overview: a run's score, and the difference between two.
"use strict";

const span = (interval, format) => `${format(interval[0])} to ${format(interval[1])}`;
const tally = (counts) =>
  Object.entries(counts)
    .map(([name, times]) => `${name} ${whole(times)}`)
    .join(", ");

function runCard(run, top) {
  const score = run.score ?? run.lower_bound;
  const qualifier = run.interval ? `95% interval ${span(run.interval, fixed)}` : run.complete ? "" : "a lower bound";
  const total = run.episodes.length;
  return h(
    "article.card.run",
    { style: { "--colour": run.colour } },
    h("header", h("h3", swatch(run.colour), run.title), h("span.soft", `${playerOf(run)} · ${run.preset} preset`)),
    h(
      ".headline",
      h("strong.score", run.lower_bound != null && "≥ ", fixed(score)),
      h("span.soft", h("b", spaced(run.metric)), qualifier),
    ),
    intervalChart(score, run.interval, 0, top),
    h(
      "dl.figures",
      figure("Episodes", `${whole(total - run.missing)} / ${whole(total)}`),
      figure("Actions", whole(run.actions)),
      run.baseline_actions != null && figure(`${run.baseline} count`, whole(run.baseline_actions)),
      figure("Model calls", whole(run.model_calls)),
      figure("Tokens", brief(tokensOf(run))),
      figure("Cached", share(run.cache_rate)),
      figure("Cost", dollars(run.usd)),
    ),
    h(
      "ul.notes",
      run.notes.map((note) => h("li", note)),
    ),
    h("details", h("summary", "Ends, tools and breakdown"), breakdown(run)),
  );
}

function breakdown(run) {
  const entries = Object.entries(run.breakdown);
  const isTable = ([, value]) => value && typeof value === "object";
  const lines = [
    ["Ends", tally(run.ends)],
    ["Tools", tally(run.tools) || "none"],
  ];
  lines.push(...entries.filter((entry) => !isTable(entry)).map(([name, value]) => [spaced(name), loose(value)]));
  const tables = entries.filter(isTable).map(([name, rows]) => {
    const columns = Object.keys(Object.values(rows)[0] ?? {});
    const body = Object.entries(rows).map(([row, cells]) => [row, ...columns.map((column) => loose(cells[column]))]);
    return table([name, ...columns].map(spaced), body);
  });
  return [
    h(
      "dl.pairs",
      lines.map(([name, value]) => [h("dt", name), h("dd", value)]),
    ),
    tables,
  ];
}

function publishedCard(run, top) {
  const row = ({ label, score }) => [h("span", label), intervalChart(score, null, 0, top), h("b", fixed(score))];
  return h(
    "article.card",
    h("header", h("h3", "Published by others"), h("span.soft", "on the same games")),
    h(".rows", run.published.map(row)),
    h(
      "details",
      h("summary", "Our departures from their protocol"),
      h(
        "ul.notes",
        run.departures.map((d) => h("li", d)),
      ),
    ),
  );
}

function comparisonCard(comparison) {
  const measures = { score: spaced(comparison.metric), actions: "actions an episode", usd: "dollars an episode" };
  const rows = Object.entries(measures).map(([key, name]) => {
    const { difference, interval } = comparison[key];
    const reach = most([difference, ...(interval ?? [])].map(Math.abs)) || 1;
    const text = [h("b", signed(difference)), interval && h("span.soft", ` ${span(interval, signed)}`)];
    return [h("span", name), intervalChart(difference, interval, -reach, reach), h("span", text)];
  });
  const changes = Object.entries(comparison.config).map(([key, { a, b }]) => `${key}: ${asText(a)} → ${asText(b)}`);
  const results = ["won", "lost", "tied"].map((result) => `${result} ${comparison[result].length}`).join(", ");
  return h(
    "article.card.comparison",
    h("header", h("h3", `${comparison.b} minus ${comparison.a}`)),
    h(
      "p.soft",
      `Paired over ${count(comparison.games, "game")}: ${results}.`,
      comparison.score.interval && " Ranges are 95% intervals.",
    ),
    h(".rows", rows),
    h(
      ".chips",
      changes.map((change) => h("code", change)),
    ),
    h(
      "ul.notes",
      comparison.notes.map((note) => h("li", note)),
    ),
  );
}
