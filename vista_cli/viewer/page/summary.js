// The cards at the top of the overview: a run's score, and the difference between two.
"use strict";

const span = (interval, format) => `${format(interval[0])} to ${format(interval[1])}`;
const tally = (counts, errors = {}) =>
  Object.entries(counts)
    .map(([name, times]) => `${name} ${whole(times)}${errors[name] > 0 ? ` (${count(errors[name], "error")})` : ""}`)
    .join(", ");
const noteList = (notes) =>
  h(
    "ul.notes",
    notes.map((note) => h("li", note)),
  );

/** The notes that every one of several runs has, which are then said once. */
function sharedNotes(runs) {
  return runs.length > 1 ? runs[0].notes.filter((note) => runs.every((run) => run.notes.includes(note))) : [];
}

function runCard(run, top, shared) {
  const score = run.played ? (run.score ?? run.lower_bound) : null;
  const unfinished = run.played ? "a lower bound" : "not played";
  const qualifier = run.interval ? `95% interval ${span(run.interval, fixed)}` : run.complete ? "" : unfinished;
  const gauge = { value: score, interval: run.interval, low: 0, high: top, colour: run.colour };
  const total = run.episodes.length;
  return h(
    "article.card.run",
    { "data-key": run.key },
    h("header", h("h3", swatch(run.colour), run.title), h("span.soft", `${playerOf(run)} · ${run.preset} preset`)),
    h(
      ".headline",
      h("strong.score", score != null && !run.complete && "≥ ", fixed(score)),
      h("span.soft", h("b", spaced(run.metric)), qualifier),
    ),
    chartView((width) => intervalChart(gauge, width)),
    h(
      "dl.figures",
      figure("Episodes", `${whole(total - run.missing)} / ${whole(total)}`),
      figure("Actions", whole(run.actions)),
      run.baseline_actions != null && figure(`${run.baseline} count`, whole(run.baseline_actions)),
      figure("Model calls", whole(run.model_calls)),
      figure("Tokens", brief(tokensOf(run))),
      figure("Cached", share(run.cache_rate)),
      run.usd_basis === "api_equivalent"
        ? figure("Cost, API-equivalent", dollars(run.usd))
        : figure("Cost", costOf(run.usd, run)),
    ),
    run.played && h("p.soft.looks", looksText(run)),
    noteList(run.notes.filter((note) => !shared.includes(note))),
    h("details", h("summary", "Ends, tools and breakdown"), breakdown(run)),
  );
}

function looksText({ looks, looks_beyond_context: beyond }) {
  if (!sum(Object.values(looks))) return "Looks: none.";
  const earlier = beyond === null || !looks.earlier ? "" : ` (${whole(beyond)} beyond the context)`;
  const parts = [
    `${whole(looks.present)} at the present frame`,
    `${whole(looks.animation)} at the turn's animation`,
    `${whole(looks.earlier)} at earlier turns${earlier}`,
  ];
  return `Looks: ${parts.join(", ")}.`;
}

/** A plug-in's figures may be of any type. */
function breakdown(run) {
  const entries = Object.entries(run.breakdown);
  const isMapping = (value) => value?.constructor === Object;
  const cell = (value) => (value == null || typeof value === "number" ? loose(value) : asText(value));
  const { running, ...ends } = run.ends;
  const lines = [
    ["Ends", tally(running ? { ...ends, unfinished: running } : ends)],
    ["Tools", tally(run.tools, run.tool_errors) || "none"],
    ...entries.filter(([, value]) => !isMapping(value)).map(([name, value]) => [spaced(name), cell(value)]),
  ];
  const tables = entries
    .filter(([, value]) => isMapping(value))
    .map(([name, value]) => {
      const rows = Object.entries(value).map(([row, cells]) => [row, isMapping(cells) ? cells : { "": cells }]);
      const columns = [...new Set(rows.flatMap(([, cells]) => Object.keys(cells)))];
      const body = rows.map(([row, cells]) => ({ cells: [row, ...columns.map((column) => cell(cells[column]))] }));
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

/** Beside the runs that can be compared with them. */
function publishedCard(runs, top) {
  const row = (name, value, more) => ({ name, value, figure: fixed(value), low: 0, high: top, ...more });
  const rows = [
    ...runs.map((run) => row(run.title, run.score, { colour: run.colour, interval: run.interval })),
    ...runs[0].published.map(({ label, score }) => row(`Published: ${label}`, score, { colour: "currentColor" })),
  ];
  const chart = (width) => intervalRows(rows, width);
  const save = saveButton(`Beside published figures (${spaced(runs[0].metric)})`, chart);
  return h(
    "article.card",
    h("header", h("h3", "Published by others"), h("span.soft", "on the same games"), save),
    chartView(chart),
    h("details", h("summary", "Our departures from their protocol"), noteList(runs[0].departures)),
  );
}
