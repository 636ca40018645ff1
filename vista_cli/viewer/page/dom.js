// Building elements and wording numbers. Strings become text nodes, and nothing is ever parsed as HTML.
"use strict";

/** An element, from "tag.class.class", optional attributes, and children in any nesting. */
function h(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  return dress(document.createElement(tag || "div"), classes, attributes, children);
}

function dress(element, classes, attributes, children) {
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (key === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child != null && child !== false) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/** As `fill`, for children that may be there already. Those are left alone, with their selection and scrolling. */
function keepFilled(element, ...children) {
  const wanted = children.flat(Infinity).filter(Boolean);
  for (const child of [...element.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, index) => {
    if (element.children[index] !== child) element.insertBefore(child, element.children[index] ?? null);
  });
}

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const sum = (values) => values.reduce((total, value) => total + value, 0);
const most = (values) => values.reduce((best, value) => Math.max(best, value ?? 0), 0);
const percent = (part, whole) => `${whole ? (100 * part) / whole : 0}%`;
const spaced = (name) => name.replaceAll("_", " ");

const numbers = (options) => {
  const format = new Intl.NumberFormat("en-US", options);
  return (value) => (value == null ? "–" : format.format(value));
};
const whole = numbers({ maximumFractionDigits: 0 });
const loose = numbers({ maximumFractionDigits: 2 });
const fixed = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const signed = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 2, signDisplay: "exceptZero" });
const brief = numbers({ notation: "compact", maximumFractionDigits: 1 });
const share = numbers({ style: "percent" });
const exact = numbers({ maximumSignificantDigits: 6 });
const small = numbers({ maximumSignificantDigits: 2 });
const dollars = (value) => `$${value > 0 && value < 0.1 ? small(value) : fixed(value)}`;
const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

function listed(names, shown = 8) {
  return names.slice(0, shown).join(", ") + (names.length > shown ? ` and ${whole(names.length - shown)} more` : "");
}

function clock(seconds) {
  const two = (value) => String(Math.floor(value % 60)).padStart(2, "0");
  return `${Math.floor(seconds / 3600)}:${two(seconds / 60)}:${two(seconds)}`;
}

const badge = (text, tone) => h("span.badge", { "data-tone": tone }, text);
const alertBox = (text) => h(".alert", { role: "alert" }, text);
const figure = (label, value) => h(".figure", h("dt", label), h("dd", value));

function table(headings, rows) {
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell) => h("td", cell)),
    ),
  );
  return h(
    ".scroll",
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          headings.map((text) => h("th", text)),
        ),
      ),
      h("tbody", body),
    ),
  );
}

/** The address of an episode, or of a place in it: {beside, by, side, turn, frame, region}. */
function linkTo(path, place = {}) {
  const given = Object.entries({ episode: path, ...place }).filter(([, value]) => value != null);
  return `#${new URLSearchParams(given)}`.replaceAll("%2F", "/").replaceAll("%2C", ",");
}
