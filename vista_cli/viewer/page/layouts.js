// Where a replay's parts go, and the menus that choose its episodes.
"use strict";

function singleLayout(pane, controls) {
  const footer = h("footer", pane.timeline.element, controls.element);
  return h(".replay.single", pane.alerts, pane.stage.element, pane.side, footer);
}

/** Row by row, so that the two boards stay level with each other. */
function pairLayout(panes, controls) {
  const rows = [
    (pane) => h("header.episode", pane.caption, setUpButton(pane)),
    (pane) => pane.alerts,
    (pane) => pane.stage.element,
    (pane) => h(".progress", pane.timeline.element, pane.position),
    (pane) => pane.side,
  ];
  const parts = rows.map((part) => panes.map(part));
  return h(".replay.pair", parts, h("footer", controls.element));
}

/** The menu lies unseen over its choice, since a menu's own text cannot wrap. */
function episodeMenu(name, episodes, current, go, blank = null) {
  const options = [...(blank ? [["", blank]] : []), ...episodes.map(({ path }) => [path, path])];
  const choose = (path) => (location.hash = go(path || null));
  return h(
    "span.choice",
    { "data-key": name },
    h("span", current ?? blank),
    menu(name, options, current ?? "", choose),
  );
}

/** Any two episodes of a game can stand side by side. */
function episodeMenus(episode, beside, all) {
  const open = all.filter((each) => each.key);
  const sameGame = (e) => e.game === episode.game && e.run.benchmark === episode.run.benchmark;
  const sameRun = (e) => e.run === episode.run && e.repeat === episode.repeat;
  const near = open.filter((e) => (beside ? sameGame(e) && e !== beside : sameGame(e) || sameRun(e)));
  const others = open.filter((e) => sameGame(e) && e !== episode);
  const goBeside = (path) => linkTo(episode.path, { beside: path });
  return [
    episodeMenu("Episode", near, episode.path, (path) => linkTo(path, { beside: beside?.path })),
    others.length > 0 && episodeMenu("Beside", others, beside?.path, goBeside, beside ? "by itself" : "beside…"),
  ];
}

function episodeFacts(episode) {
  const { run } = episode;
  const facts = [playerOf(run), count(episode.actions, "action"), reached(episode)];
  const cost = costOf(episode.usd, run, "cost unknown");
  const score = h("b", `${spaced(run.metric)} ${scoreOf(episode)}`);
  return [stateBadge(episode), score, h("span.soft", [...facts.filter((fact) => fact !== "–"), cost].join(" · "))];
}
