// The address, which always names what is on screen.
"use strict";

const [MOST_WRITES, WRITES_MS] = [6, 1000]; // browsers throttle a page that changes its address much more often

let standing = null; // the address as it was last read or written
let unwritten = null;
let recentWrites = 0;
const overtaken = new Map(); // for an address that the reader left too soon, what it was about to become

/** From [name, value] pairs. */
function addressOf(pairs) {
  const given = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
  return `#${given}`.replaceAll("%2F", "/").replaceAll("%2C", ",");
}

/** Of an episode, or of a place in it: {beside, by, side, turn, frame, region, other_frame}. */
const linkTo = (path, place = {}) => addressOf(Object.entries({ episode: path, ...place }));

const presentAddress = () => location.hash || "#";

/** Without adding to the browser's history: at once, or soon if it has been changing fast. */
function setAddress(address) {
  unwritten = address;
  if (recentWrites < MOST_WRITES) writeAddress();
}

function writeAddress() {
  if (unwritten && unwritten !== standing) {
    if (standing !== presentAddress()) overtaken.set(standing, unwritten);
    else replaceAddress(unwritten);
  }
  unwritten = null;
}

function replaceAddress(address) {
  history.replaceState(null, "", address);
  standing = presentAddress();
  recentWrites++;
  setTimeout(() => {
    if (--recentWrites < MOST_WRITES) writeAddress();
  }, WRITES_MS);
}

function readAddress() {
  writeAddress();
  standing = presentAddress();
  const latest = overtaken.get(standing);
  overtaken.delete(standing);
  if (latest) replaceAddress(latest);
  return new URLSearchParams(location.hash.slice(1));
}

function placeIn(given) {
  const number = (key) => (/^-?\d+$/.test(given.get(key)) ? Number(given.get(key)) : null);
  const region = /^-?\d+(,-?\d+){3}$/.test(given.get("region")) ? given.get("region").split(",").map(Number) : null;
  const pairing = { side: given.get("side") === "b" ? 1 : 0, by: given.get("by") === "level" ? "level" : "turn" };
  return { turn: number("turn"), frame: number("frame"), otherFrame: number("other_frame"), region, ...pairing };
}

addEventListener("click", writeAddress, { capture: true }); // before a link is followed
