// Loads the results, keeps them fresh, and shows the page that the address names.
"use strict";

const overview = new OverviewPage();
let results = null;
let replay = null;
let overviewScroll = 0;
const coloured = new Map(); // by benchmark, its runs' keys in the order that they appeared
let usingMouse = false;
let lost = false; // whether the server failed to answer when last asked

/** Add what every page looks up. */
function indexed(data) {
  const labels = Map.groupBy(data.runs, (run) => run.label);
  for (const run of data.runs) {
    const keys = [...new Set([...(coloured.get(run.benchmark) ?? []), run.key])];
    coloured.set(run.benchmark, keys);
    run.colour = colourOf(keys.indexOf(run.key));
    run.title = labels.get(run.label).length > 1 ? run.path : run.label;
    run.games_played = Map.groupBy(run.episodes, (episode) => episode.game);
    run.played = run.episodes.some((episode) => episode.played);
    Object.setPrototypeOf(run.by_game, null);
    for (const episode of run.episodes) episode.run = run;
  }
  return { ...data, episodes: data.runs.flatMap((run) => run.episodes), live: "version" in data };
}

const episodeAt = (path) => results.episodes.find((each) => each.path === path && each.key);

function route() {
  const given = readAddress();
  const paths = given.has("episode") ? [given.get("episode"), ...given.getAll("beside").slice(0, 1)] : [];
  const missing = paths.find((path) => !episodeAt(path));
  const episodes = missing === undefined ? paths.map(episodeAt) : [];
  if (!replay) overviewScroll = scrollY;
  if (replay && replay.panes.map((pane) => pane.episode.key).join() !== episodes.map((each) => each.key).join()) {
    replay.close();
    replay = null;
  }
  if (episodes.length && !replay) {
    replay = new ReplayPage(episodes, results.live);
    redraw(byId("main"), pinned(replay.element));
    scrollTo(0, 0);
  }
  document.body.classList.toggle("replaying", !!replay);
  if (replay) {
    replay.open(placeIn(given));
  } else {
    const alert = missing !== undefined && alertBox(`There is no episode ${missing} here.`);
    redraw(byId("main"), alert, overview.element);
    overview.open(results, paths.length ? null : given);
    scrollTo(0, overviewScroll);
  }
  document.title = `${replay ? paths.join(" beside ") : results.title} · vista`;
  drawBar();
}

function drawBar() {
  const crumbs = byId("crumbs");
  if (!replay) return redraw(crumbs, h("b", results.title), h("span.soft", count(results.episodes.length, "episode")));
  const episodes = replay.panes.map((pane) => episodeAt(pane.episode.path) ?? pane.episode);
  const menus = episodeMenus(episodes[0], episodes[1], results.episodes);
  const facts = h("span.facts", !replay.paired && episodeFacts(episodes[0]));
  redraw(crumbs, h("a", { href: "#" }, results.title), menus, facts);
  if (!replay.paired) return;
  episodes.forEach((episode, side) => {
    const name = h("a.name", { href: hrefOf(episode) }, swatch(episode.run.colour), episode.path);
    redraw(replay.panes[side].caption, name, episodeFacts(episode));
  });
}

async function refresh() {
  const ask = () => load(`overview.js?after=${results.version}`).catch(() => null);
  let data = await ask();
  lost ||= !data;
  if (!data && (await rejoin().catch(() => false))) data = await ask();
  if (data && lost) reloadPictures();
  lost = !data;
  if (data?.runs) {
    results = indexed(data);
    drawBar();
  }
  if (data && !replay) overview.update(results);
  drawConnection(data ? data.error : "The server has stopped.");
  refreshAges();
}

/** Those that failed while the server was away. */
function reloadPictures() {
  for (const image of document.querySelectorAll("img[src]")) {
    if (!image.naturalWidth) image.setAttribute("src", image.getAttribute("src"));
  }
  for (const pane of replay?.panes ?? []) pane.stage.draw();
}

function drawConnection(error) {
  const unended = results.episodes.filter((episode) => episode.end === "running");
  const active = unended.filter((episode) => isRecent(episode.last_active));
  let status = null;
  if (error) status = badge(error, "warn");
  else if (results.live && active.length) status = badge(`following ${count(active.length, "episode")}`, "live");
  else if (unended.length) status = activityBadge(most(unended.map((episode) => episode.last_active)));
  redraw(byId("connection"), status);
}

async function start() {
  const data = await load("overview.js").catch((error) => ({ error: error.message }));
  if (data.error) return fill(byId("main"), alertBox(data.error));
  results = indexed(data);
  const [only, ...others] = results.episodes;
  if (!location.hash && only?.key && !others.length) history.replaceState(null, "", linkTo(only.path));
  route();
  drawConnection();
  addEventListener("popstate", keepPath);
  addEventListener("hashchange", route);
  if (results.live) poll(refresh);
  const scrolled = history.state?.scrollY;
  await overview.extras.arrived();
  if (scrolled && !replay && !scrollY) scrollTo(0, scrolled);
}

/** The browser cannot restore the scrolling by itself, since the page is empty when it tries. */
function beforeReload() {
  if (!replay) history.replaceState({ scrollY }, "");
}

/** A control keeps its own keys if the reader came to it by the keyboard, and not if it was clicked. */
function takesKey({ target, key }) {
  if (target.matches?.("input[type=search]")) return true;
  if (usingMouse) return false;
  return target.matches?.("select") || (key === " " && target.matches?.("button:not(.play), summary"));
}

addEventListener("beforeunload", beforeReload);
addEventListener("pointerdown", () => (usingMouse = true));
addEventListener("keydown", (event) => {
  if (event.key === "Tab") usingMouse = false;
  if (event.key === "Escape") event.target.blur?.();
  if (takesKey(event) || event.altKey || event.ctrlKey || event.metaKey || byId("zoom").open) return;
  replay?.controls.onKey(event);
});
byId("zoom").addEventListener("click", () => byId("zoom").close());
start();
