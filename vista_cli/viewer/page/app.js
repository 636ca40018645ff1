// Loads the results, keeps them fresh, and shows the page that the address names.
"use strict";

const overview = new OverviewPage();
let results = null;
let replay = null;
let overviewScroll = 0;
let usingMouse = false;
let lost = false; // whether the server failed to answer when last asked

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
  const region = /^-?\d+(,-?\d+){3}$/.test(given.get("region")) ? given.get("region").split(",").map(Number) : null;
  const pairing = { side: given.get("side") === "b" ? 1 : 0, by: given.get("by") === "level" ? "level" : "turn" };
  const paths = given.has("episode") ? [given.get("episode"), ...given.getAll("beside").slice(0, 1)] : [];
  return { paths, place: { turn: number("turn"), frame: number("frame"), region, ...pairing } };
}

const episodeAt = (path) => results.episodes.find((each) => each.path === path && each.key);

function route() {
  const { paths, place } = address();
  const missing = paths.find((path) => !episodeAt(path));
  const episodes = missing === undefined ? paths.map(episodeAt) : [];
  if (!replay) overviewScroll = scrollY;
  if (replay && replay.panes.map((pane) => pane.episode.key).join() !== episodes.map((each) => each.key).join()) {
    replay.close();
    replay = null;
  }
  if (episodes.length && !replay) {
    replay = new ReplayPage(episodes, results.live);
    fill(byId("main"), replay.element);
    scrollTo(0, 0);
  }
  document.body.classList.toggle("replaying", !!replay);
  if (replay) {
    replay.open(place);
  } else {
    if (overview.results !== results) overview.update(results);
    fill(byId("main"), missing !== undefined && alertBox(`There is no episode ${missing} here.`), overview.element);
    scrollTo(0, overviewScroll);
  }
  document.title = `${replay ? paths.join(" beside ") : results.title} · vista`;
  drawBar();
}

function drawBar() {
  const crumbs = byId("crumbs");
  if (!replay) return fill(crumbs, h("b", results.title), h("span.soft", count(results.episodes.length, "episode")));
  const episodes = replay.panes.map((pane) => episodeAt(pane.episode.path) ?? pane.episode);
  if (!replay.facts) {
    replay.facts = h("span.facts");
    const menus = episodeMenus(episodes[0], episodes[1], results.episodes);
    fill(crumbs, h("a", { href: "#" }, results.title), menus, replay.facts);
  }
  if (!replay.paired) return fill(replay.facts, episodeFacts(episodes[0]));
  episodes.forEach((episode, side) => {
    const name = h("a.name", { href: hrefOf(episode) }, swatch(episode.run.colour), episode.path);
    fill(replay.panes[side].caption, name, episodeFacts(episode));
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
  // A redraw would swallow a click that is under way, a selection, or an open menu.
  const busy = document.querySelector("main :is(:active, select:open)") || !getSelection().isCollapsed;
  if (!replay && !busy && overview.results !== results) overview.update(results);
  drawConnection(data ? data.error : "The server has stopped.");
  refreshAges();
}

/** Those that failed while the server was away. */
function reloadPictures() {
  for (const image of document.querySelectorAll("img[src]")) {
    if (!image.naturalWidth) image.setAttribute("src", image.getAttribute("src"));
  }
  if (replay) for (const pane of replay.panes) pane.stage.draw();
  else overview.update(results);
}

function drawConnection(error) {
  const unended = results.episodes.filter((episode) => episode.end === "running");
  const active = unended.filter((episode) => isRecent(episode.last_active));
  let status = null;
  if (error) status = badge(error, "warn");
  else if (results.live && active.length) status = badge(`following ${count(active.length, "episode")}`, "live");
  else if (unended.length) status = activityBadge(most(unended.map((episode) => episode.last_active)));
  fill(byId("connection"), status);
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
}

/** A control keeps its own keys if the reader came to it by the keyboard, and not if it was clicked. */
function takesKey({ target, key }) {
  if (target.matches?.("input[type=search]")) return true;
  if (usingMouse) return false;
  return target.matches?.("select") || (key === " " && target.matches?.("button:not(.play), summary"));
}

addEventListener("pointerdown", () => (usingMouse = true));
addEventListener("keydown", (event) => {
  if (event.key === "Tab") usingMouse = false;
  if (event.key === "Escape") event.target.blur?.();
  if (takesKey(event) || event.altKey || event.ctrlKey || event.metaKey || byId("zoom").open) return;
  replay?.controls.onKey(event);
});
byId("zoom").addEventListener("click", () => byId("zoom").close());
start();
