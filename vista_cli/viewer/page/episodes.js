// The overview's table of episodes, to sort and filter.
"use strict";

const COLUMNS = {
  Episode: { value: (e) => e.path, cell: (e) => [swatch(e.run.colour), h("a", { href: hrefOf(e) }, e.path)] },
  End: { value: (e) => e.end, cell: (e) => h("span", { title: e.cause }, stateBadge(e)) },
  Score: { value: (e) => (e.played ? (e.score ?? e.score_so_far) : null) ?? -1, cell: scoreOf },
  Reached: { value: (e) => e.levels_completed ?? e.progress ?? e.raw_score ?? 0, cell: reached },
  Actions: { value: (e) => e.actions },
  Calls: { value: (e) => e.model_calls },
  "Hand-offs": { value: (e) => e.handoffs },
  Tokens: { value: (e) => tokensOf(e), format: brief },
  Time: { value: (e) => e.seconds, format: clock },
  Cost: { value: (e) => e.usd, cell: (e) => costOf(e.usd, e.run) },
};

function episodeList(page) {
  const { filter, sort, down } = page.choices;
  const words = (filter ?? "").toLowerCase().split(/\s+/);
  const matches = (episode) => words.every((word) => `${episode.path} ${episode.end}`.toLowerCase().includes(word));
  const episodes = page.results.episodes.filter(matches);
  const value = COLUMNS[sort]?.value;
  if (value) episodes.sort((a, b) => (down ? -1 : 1) * ((value(a) > value(b)) - (value(a) < value(b))));

  const heading = (name) => {
    const onclick = () => page.choose({ sort: name, down: name === sort && !down ? 1 : null });
    return h("button.plain", { onclick }, name, name === sort && (down ? " ↓" : " ↑"));
  };
  const cell = (episode, { cell, value, format = whole }) => cell?.(episode) ?? format(value(episode));
  const row = (episode) => ({ key: episode.path, cells: Object.values(COLUMNS).map((each) => cell(episode, each)) });
  const oninput = ({ target }) => page.choose({ filter: target.value });
  const box = { type: "search", placeholder: "Filter by name or end", "aria-label": "Filter", value: filter, oninput };
  const onclick = () => {
    page.limit *= 4;
    page.draw();
  };
  const [names, rest] = [Object.keys(COLUMNS), episodes.length - page.limit];
  return h(
    "section.card.episodes",
    h("header", h("h3", "Episodes"), h("input", box)),
    table(names.map(heading), episodes.slice(0, page.limit).map(row), names),
    rest > 0 && h("button.more", { onclick }, `Show more (${whole(rest)} left)`),
  );
}
