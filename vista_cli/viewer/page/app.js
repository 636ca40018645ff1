// Loads the results, keeps them fresh, and shows the page that the address names.
"use strict";

const overview = new OverviewPage();
let results = null;
let replay = null;
let overviewScroll = 0;

/** Add what every page looks up. */
function indexed(data) {
  const labels = Map.groupBy(data.runs, (run) => run.label);
  for (const runs of Map.groupBy(data.runs, (run) => run.benchmark).values()) {
    runs.forEach((run, index) => {
      run.colour = colourOf(index);
      run.title = labels.get(run.label).length > 1 ? run.path : run.label;
      run.games_played = Map.groupBy(run.episodes, (episode) => episode.game);
      Object.setPrototypeOf(run.by_game, null);
      for (const episode of run.episodes) episode.run = run;
    });
  }
  return { ...data, episodes: data.runs.flatMap((run) => run.episodes), live: "version" in data };
}

function address() {
  const given = new URLSearchParams(location.hash.slice(1));
  const number = (key) => (/^-?\d+$/.test(given.get(key)) ? Number(given.get(key)) : null);
  const region = /^\d+(,\d+){3}$/.test(given.get("region")) ? given.get("region").split(",").map(Number) : null;
  return { path: given.get("episode"), place: { turn: number("turn"), frame: number("frame"), region } };
}

function route() {
  const { path, place } = address();
  const episode = results.episodes.find((each) => each.path === path && each.key);
  if (!replay) overviewScroll = scrollY;
  if (replay && replay.episode.path !== episode?.path) {
    replay.close();
    replay = null;
  }
  if (episode && !replay) fill(byId("main"), (replay = new ReplayPage(episode, results.live)).element);
  document.body.classList.toggle("replaying", !!replay);
  if (replay) {
    replay.open(place);
  } else {
    if (overview.results !== results) overview.update(results);
    fill(byId("main"), path !== null && alertBox(`There is no episode ${path} here.`), overview.element);
    scrollTo(0, overviewScroll);
  }
  document.title = `${replay ? path : results.title} · vista`;
  drawBar();
}

function drawBar() {
  const crumbs = byId("crumbs");
  if (!replay) return fill(crumbs, h("b", results.title), h("span.soft", count(results.episodes.length, "episode")));
  const episode = results.episodes.find((each) => each.path === replay.episode.path) ?? replay.episode;
  if (crumbs.querySelector("select")?.value !== episode.path) {
    const akin = (e) => e.game === episode.game || (e.run === episode.run && e.repeat === episode.repeat);
    const near = results.episodes.filter((e) => e.key && akin(e));
    const options = near.map(({ path }) => h("option", { value: path, selected: path === episode.path }, path));
    const onchange = (event) => (location.hash = linkTo(event.target.value));
    fill(
      crumbs,
      h("a", { href: "#" }, results.title),
      h("select", { "aria-label": "Episode", onchange }, options),
      h("span.facts"),
    );
  }
  const facts = [playerOf(episode.run), count(episode.actions, "action"), reached(episode), dollars(episode.usd)];
  const score = h("b", `${spaced(episode.run.metric)} ${scoreOf(episode)}`);
  fill(crumbs.lastChild, endBadge(episode.end), score, h("span.soft", facts.join(" · ")));
}

async function refresh() {
  const data = await load(`overview.js?after=${results.version}`).catch(() => ({ error: "The server has stopped." }));
  if (data.runs) {
    results = indexed(data);
    drawBar();
  }
  // A redraw would swallow a click that is under way, or a selection.
  const busy = document.querySelector("main :active") || !getSelection().isCollapsed;
  if (!replay && !busy && overview.results !== results) overview.update(results);
  drawConnection(data.error);
}

function drawConnection(error) {
  const running = results.episodes.filter((episode) => episode.end === "running").length;
  const text = results.live ? `following ${count(running, "episode")}` : "exported while running";
  fill(byId("connection"), error ? badge(error, "warn") : running > 0 && badge(text, results.live ? "live" : "warn"));
}

async function start() {
  const data = await load("overview.js").catch((error) => ({ error: error.message }));
  if (data.error) return fill(byId("main"), alertBox(data.error));
  results = indexed(data);
  const [only, ...others] = results.episodes;
  if (!location.hash && only?.key && !others.length) history.replaceState(null, "", linkTo(only.path));
  route();
  drawConnection();
  addEventListener("hashchange", route);
  if (results.live) poll(refresh);
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape") event.target.blur?.();
  const typing = event.target.matches?.("input[type=search], select");
  const pressing = event.key === " " && event.target.matches?.("button:focus-visible:not(.play), summary");
  if (!(typing || pressing || event.altKey || event.ctrlKey || event.metaKey || byId("zoom").open))
    replay?.onKey(event);
});
byId("zoom").addEventListener("click", () => byId("zoom").close());
start();
