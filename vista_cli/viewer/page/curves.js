// Each run's score against what an episode is allowed, as `vista score --at` gives it.
"use strict";

const BUDGETS = { actions: "actions", calls: "calls", usd: "dollars" };

function curveCards(page, runs) {
  const measure = Object.hasOwn(BUDGETS, page.choices.budget) ? page.choices.budget : "actions";
  const { data, error } = page.extras.get("curves.js", page.results);
  const choice = () => menu("Budget", Object.entries(BUDGETS), measure, (budget) => page.choose({ budget }));
  const curveOf = (run) => data?.curves[run.key]?.[measure] ?? error ?? "loading";
  return [...Map.groupBy(runs, (run) => spaced(run.metric))].map(([metric, alike]) => {
    const chart = (width) => curveChart(alike, curveOf, measure, width);
    return chartCard("Score against budget", metric, chart, choice());
  });
}

/** `curveOf` gives a run's points, or the reason that it has none. */
function curveChart(all, curveOf, measure, width) {
  const runs = all.filter((run) => Array.isArray(curveOf(run)));
  const across = { format: measure === "usd" ? dollars : loose, name: `${BUDGETS[measure]} allowed to each episode` };
  const lines = runs.map((run) => {
    const [amount, score] = curveOf(run).at(-1);
    const title = `${run.title}: ${run.complete ? "" : "at least "}${fixed(score)} at ${across.format(amount)}`;
    return { points: curveOf(run), colour: run.colour, partial: !run.complete, title };
  });
  const named = (run) => {
    if (measure === "calls" && run.model_calls === null) return `${run.title} (tool calls)`;
    return measure === "usd" && run.usd_basis === "api_equivalent" ? `${run.title} (API-equivalent)` : run.title;
  };
  const absent = [...Map.groupBy(all, curveOf)].filter(([curve]) => typeof curve === "string");
  return stacked(
    stepChart(lines, across, width),
    runLegend(runs, width, named),
    runs.some((run) => !run.complete) && paragraph("A dashed line is a lower bound.", width),
    ...absent.map(([why, same]) => paragraph(`Not drawn: ${listed(same.map((run) => run.title))} (${why}).`, width)),
  );
}
