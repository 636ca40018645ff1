// How an episode's state, score and cost are put, wherever they appear.
"use strict";

const RECENT_SECONDS = 900; // the longest that a call may go without output, by default
const TONES = { won: "good", lost: "bad", error: "bad", paused: "warn", interrupted: "warn" };

const endBadge = (end) => badge(spaced(end), TONES[end]);
const scoreOf = ({ played, score, score_so_far: soFar }) =>
  played && soFar != null ? `≥ ${fixed(soFar)}` : fixed(score);
const playerOf = (run) => run.model ?? run.provider;
/** Null where they are not known, as for an outside client, which is not the same as none. */
const tokensOf = ({ tokens }) => (tokens.input === null ? null : tokens.input + tokens.output);

function costOf(usd, run, unknown = "unknown") {
  if (run.usd_basis === "unknown") return unknown;
  return `${dollars(usd)}${run.usd_basis === "api_equivalent" ? " API-equivalent" : ""}`;
}

/** A plug-in's details may hold anything under these names. */
function reached({ played, levels, levels_completed: completed, progress, raw_score: points }) {
  if (!played) return "–";
  if (Number.isFinite(levels) && Number.isFinite(completed)) return `${completed} / ${levels} levels`;
  if (Number.isFinite(progress)) return `progress ${loose(progress)}`;
  return Number.isFinite(points) ? `${loose(points)} points` : "–";
}

/** A log with no end may be in play or may have been killed, so it is never just called running. */
function stateBadge(episode) {
  return episode.end === "running" && episode.last_active ? activityBadge(episode.last_active) : endBadge(episode.end);
}

const ageOf = (time) => Math.max(0, Date.now() / 1000 - time);
const isRecent = (time) => ageOf(time) < RECENT_SECONDS;

function activityBadge(time) {
  const date = new Date(1000 * time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  const age = ageOf(time);
  const recent = results.live && isRecent(time);
  const ago = age < 60 ? `${Math.floor(age)} s ago` : `${Math.floor(age / 60)} min ago`;
  const element = badge(`last active ${recent ? ago : date}`, recent ? "live" : "warn");
  element.title = date;
  element.dataset.active = time;
  return element;
}

function refreshAges() {
  for (const old of document.querySelectorAll("[data-active]"))
    makeLike(old, activityBadge(Number(old.dataset.active)));
}
