// Charts as SVG: drawn to the page's width, and drawn again to stand alone as a file.
"use strict";

const SVG = "http://www.w3.org/2000/svg";
const FONT = { "font-family": "Helvetica, Arial, 'Liberation Sans', sans-serif", "font-size": 11 };
const LINE = 16;
const [FILE_WIDTH, FILE_MARGIN] = [640, 12];
// prettier-ignore
const COLOURS = [
  "#5b76f0", "#f0923b", "#22b0a0", "#e0609c", "#8fb339", "#9a4fd0",
  "#5cc8f5", "#a8703f", "#e0c020", "#d93838", "#23803f", "#8b93a3",
];

/** Past the palette, hues go round by the golden angle, which never repeats. */
const colourOf = (index) => COLOURS[index] ?? `hsl(${(index * 137.508) % 360}, 55%, ${index % 2 ? 38 : 70}%)`;
const swatch = (colour) => h("i.swatch", { style: { "--colour": colour } });

/** As `h`, for SVG. Charts are styled by attributes, which a saved file keeps. */
function s(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  return dress(document.createElementNS(SVG, tag), classes, attributes, children);
}

const label = (x, y, text, anchor = "start", more = {}) =>
  s("text", { x, y, "text-anchor": anchor, fill: "currentColor", "fill-opacity": 0.75, ...more }, text);
const rule = (x1, y1, x2, y2, more = {}) =>
  s("line", { x1, y1, x2, y2, stroke: "currentColor", "stroke-opacity": 0.15, ...more });
const moved = (x, y, ...children) => s("g", { transform: `translate(${x} ${y})` }, children);

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FONT["font-size"]}px ${FONT["font-family"]}`;
const widthOf = (text) => ruler.measureText(text).width;

/** Text in lines no wider than `room`, broken between words where it can be. */
function wrap(text, room) {
  const lines = [""];
  for (const word of text.split(/(?<=[ /])/)) {
    for (const piece of widthOf(word) > room ? word : [word]) {
      if (lines.at(-1) && widthOf((lines.at(-1) + piece).trimEnd()) > room) lines.push("");
      lines[lines.length - 1] += piece;
    }
  }
  return lines;
}

// A drawing is {height, content}. A chart is a function from a width to a drawing.

function stacked(...drawings) {
  let height = 0;
  const content = drawings.filter(Boolean).map((drawing) => {
    height += drawing.height;
    return moved(0, height - drawing.height, drawing.content);
  });
  return { height, content };
}

function paragraph(text, width, more) {
  const lines = wrap(text, width);
  return { height: lines.length * LINE, content: lines.map((line, n) => label(0, n * LINE + 12, line, "start", more)) };
}

/** Entries of {colour, text}, flowed into lines. */
function legend(entries, width) {
  let [x, y] = [0, 6];
  const content = entries.map(({ colour, text }) => {
    const words = paragraph(text, width - 14);
    const wide = 14 + widthOf(text);
    if (x && x + wide > width) [x, y] = [0, y + LINE];
    const entry = moved(
      x,
      y,
      s("rect", { y: 3.5, width: 9, height: 9, rx: 2, fill: colour }),
      moved(14, 0, words.content),
    );
    [x, y] = [x + wide + 16, y + words.height - LINE];
    return entry;
  });
  return { height: y + LINE, content };
}

const chartView = (chart) => h("div.plot", { chart });

/** Every width is read before anything is drawn, so that the page is laid out once. */
function drawCharts(root) {
  const sized = [...root.querySelectorAll(".plot")].map((holder) => [holder, holder.clientWidth]);
  for (const [holder, width] of sized) {
    if (!width || (holder.drawn?.chart === holder.chart && holder.drawn.width === width)) continue;
    holder.drawn = { chart: holder.chart, width };
    const { height, content } = holder.chart(width);
    redraw(holder, s("svg.chart", { ...FONT, viewBox: `0 0 ${width} ${height}` }, content));
  }
}

function saveButton(title, chart) {
  const onclick = () => {
    const href = URL.createObjectURL(new Blob([chartFile(title, chart)], { type: "image/svg+xml" }));
    const name = title
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      .join("-");
    h("a", { href, download: `${name.slice(0, 100)}.svg` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return h("button.save", { onclick, title: "Download", "aria-label": `Download as SVG: ${title}` }, "SVG");
}

/** Dark on white whatever the page's theme, with its title, and without the links into the page. */
function chartFile(title, chart) {
  const heading = paragraph(title, FILE_WIDTH * 0.9, { "font-weight": "bold", "fill-opacity": 1 });
  const drawing = stacked(heading, chart(FILE_WIDTH));
  const [width, height] = [FILE_WIDTH, drawing.height].map((side) => Math.ceil(side) + 2 * FILE_MARGIN);
  const file = s(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, color: "#191d29", ...FONT },
    s("rect", { width, height, fill: "#ffffff" }),
    moved(FILE_MARGIN, FILE_MARGIN, drawing.content),
  );
  for (const target of file.querySelectorAll(".target")) target.remove();
  for (const link of file.querySelectorAll("a")) link.replaceWith(s("g", {}, [...link.children]));
  const unfitForXml = /[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g;
  return new XMLSerializer().serializeToString(file).toWellFormed().replace(unfitForXml, "\ufffd");
}
