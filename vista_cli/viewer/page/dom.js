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
    else if (typeof value === "function") setFunction(element, key, value);
    else element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

/** As a property, which `redraw` can carry over. A handler's result is dropped, since false would cancel its event. */
function setFunction(element, name, given) {
  element[name] = name.startsWith("on") ? (event) => void given(event) : given;
  (element.functions ??= {})[name] = element[name];
}

const nodesOf = (children) =>
  children
    .flat(Infinity)
    .filter((child) => child != null && child !== false)
    .map((child) => (child instanceof Node ? child : document.createTextNode(child)));

/** Replace all that an element holds. For what is already on screen, use `redraw`. */
function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const node of nodesOf(children)) fragment.append(node);
  element.replaceChildren(fragment);
  return element;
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

/** A row's `key` lets it keep its place through a sort. On a narrow screen, `labels` name each cell. */
function table(headings, rows, labels = []) {
  const heading = (text) => h("th", text);
  const cell = (content, column) => h("td", { "data-label": labels[column] }, content);
  const row = ({ key, cells }) => h("tr", { "data-key": key }, cells.map(cell));
  return h(".scroll", h("table", h("thead", h("tr", headings.map(heading))), h("tbody", rows.map(row))));
}

/** `options` are [value, text]. */
function menu(name, options, current, choose) {
  const option = ([value, text]) => h("option", { value, selected: value === current }, text);
  return h("select", { "aria-label": name, onchange: ({ target }) => choose?.(target.value) }, options.map(option));
}
