// The kinds of chart: columns, points, and values with their intervals.
"use strict";

const [THINNEST, THICKEST] = [5, 44]; // bars
const LONG_LABEL = 44;
const LABEL_CHARS = 28;
const STEPS = [0, 1, 2, 3, 4];

/** A round top for an axis of four steps. */
function axisTop(highest) {
  const unit = 10 ** Math.floor(Math.log10((highest || 1) / 4));
  return 4 * unit * [1, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10].find((step) => 4 * unit * step >= (highest || 1) - 1e-9);
}

/** A tick is never rounded, whatever the values' own `format` does. */
const tickText = (top, step, format) => `${format === dollars ? "$" : ""}${exact((top * step) / 4)}`;
const axisWidth = (top, format) => 8 + most(STEPS.map((step) => widthOf(tickText(top, step, format))));

/** Grid lines with their values, for a plot whose floor is at y = 0. */
function grid(top, format, left, right, height) {
  return STEPS.map((step) => {
    const y = (-height * step) / 4;
    return [rule(left, y, right, y), label(left - 6, y + 4, tickText(top, step, format), "end")];
  });
}

/** One bar, {value, colour, title, partial, href}, standing on y = 0. It is hollow if partial, and a cross if null. */
function bar({ value, colour, title, partial, href }, x, width, scale, plot) {
  const height = Math.max(0, (value ?? 0) * scale);
  const paint = partial ? { "fill-opacity": 0.2, stroke: colour, "stroke-dasharray": "3 2" } : {};
  return s(
    href ? "a.bar" : "g.bar",
    { href, "aria-label": title },
    s("title", {}, title),
    s("rect.target", { x, y: -plot, width, height: plot, fill: colour, "fill-opacity": 0 }),
    value == null
      ? cross(x + width / 2, Math.min(3, width / 2), colour)
      : s("rect.value", { x, y: -height, width, height, fill: colour, ...paint }),
  );
}

const cross = (x, reach, stroke) =>
  s("path.none", {
    d: `M${x - reach} -2l${2 * reach} ${-2 * reach}m0 ${2 * reach}l${-2 * reach} ${-2 * reach}`,
    stroke,
  });

/** Columns in groups, [{name, bars, baseline}], in as many rows as the width calls for. With no format, no axis. */
function columnChart(groups, format, width, plot = 140) {
  const highest = most(groups.flatMap((group) => [group.baseline?.value, ...group.bars.map((each) => each.value)]));
  const top = format ? axisTop(highest) : highest || 1;
  const left = format ? axisWidth(top, format) : 0;
  const names = groups.map(({ name }) => (name.length > LABEL_CHARS ? `${name.slice(0, LABEL_CHARS - 1)}…` : name));
  const longest = most(names.map(widthOf));
  const upright = longest > LONG_LABEL && groups.length * (longest + 6) > width - left;
  const bars = most(groups.map((group) => group.bars.length));
  const least = Math.max(upright ? LINE : longest + 6, bars * THINNEST + 6);
  const rows = Math.ceil(groups.length / Math.max(1, Math.floor((width - left) / least)));
  const perRow = Math.ceil(groups.length / rows);
  const room = (width - left) / perRow;
  const pitch = Math.min(THICKEST, (room * 0.8) / bars);
  const figures = groups.flatMap((group) => group.bars.map((each) => format?.(each.value) ?? ""));
  const crowded = most(figures.map(widthOf)) + 2 > (bars > 1 ? pitch : room);
  const figured = format && !crowded && !groups.some((group) => group.baseline);

  const column = (group, name) => {
    const start = (-pitch * group.bars.length) / 2;
    const y = (value) => (-Math.max(0, value) * plot) / top;
    const tick = { "stroke-opacity": 1, "stroke-width": 2, "pointer-events": "none" };
    return [
      group.bars.map((each, n) => [
        bar(each, start + n * pitch + pitch * 0.05, pitch * 0.9, plot / top, plot),
        figured &&
          each.value != null &&
          label(start + (n + 0.5) * pitch, y(each.value) - 4, format(each.value), "middle"),
      ]),
      group.baseline && rule(start - 2, y(group.baseline.value), 2 - start, y(group.baseline.value), tick),
      upright ? label(-6, 4, name, "end", { transform: "rotate(-90)" }) : label(0, 14, name, "middle"),
    ];
  };
  const above = format ? 18 : 3;
  const drawings = Array.from({ length: rows || 0 }, (_, row) => {
    const first = row * perRow;
    const columns = groups
      .slice(first, first + perRow)
      .map((group, n) => moved(left + (n + 0.5) * room, 0, column(group, names[first + n])));
    const floor = format ? grid(top, format, left, width, plot) : rule(0, 0, width, 0);
    return { height: above + plot + (upright ? longest + 10 : 19), content: moved(0, above + plot, floor, columns) };
  });
  return stacked(...drawings);
}

/** Two axes that reach the largest of `xs` and `ys`. `across` is the x axis: {format, name}. */
function axes(xs, ys, across, width, plot = 190) {
  const [top, far] = [axisTop(most(ys)), axisTop(most(xs))];
  const left = axisWidth(top, loose);
  const widest = axisWidth(far, across.format);
  const right = width - Math.max(24, widest / 2);
  const x = (value) => left + ((right - left) * value) / far;
  const y = (value) => (-plot * Math.max(0, value)) / top;
  const steps = widest > (right - left) / 4 ? [0, 2, 4] : STEPS;
  const ticks = steps.map((step) => label(x((far * step) / 4), 16, tickText(far, step, across.format), "middle"));
  const name = label((left + right) / 2, 32, across.name, "middle");
  const around = (marks) => ({
    height: plot + 56,
    content: moved(0, plot + 18, grid(top, loose, left, right, plot), ticks, name, marks),
  });
  return { x, y, around, bounds: { left, right: width, top: -plot - 6 } };
}

/** Lines of {points, colour, title, partial}. A value holds until the next point, and a dot marks the last. */
function stepChart(lines, across, width) {
  const all = (axis) => lines.flatMap((line) => line.points.map((point) => point[axis]));
  const { x, y, around } = axes(all(0), all(1), across, width);
  const drawn = lines.map(({ points, colour, title, partial }) => {
    const [first, last] = [points[0], points.at(-1)];
    const d = `M${x(first[0])} ${y(first[1])}${points.map((point) => `H${x(point[0])}V${y(point[1])}`).join("")}`;
    const stroke = { stroke: colour, "stroke-width": 2, "stroke-opacity": 0.8, "stroke-dasharray": partial && "5 3" };
    return s(
      "g.curve",
      { "aria-label": title },
      s("title", {}, title),
      s("path", { d, fill: "none", ...stroke }),
      s("circle", { cx: x(last[0]), cy: y(last[1]), r: 3.5, fill: colour }),
    );
  });
  return around(drawn);
}

/** Points of {x, y, interval, colour, name, title, partial}. */
function pointChart(points, across, width) {
  const heights = points.flatMap((point) => [point.y, point.interval?.[1]]);
  const distances = points.map((point) => point.x);
  const { x, y, around, bounds } = axes(distances, heights, across, width);
  const taken = points.map((point) => ({ x: x(point.x) - 5, y: y(point.y) + 5, width: 10 }));
  const dots = points.map(({ interval, colour, ...point }) => {
    const [cx, cy] = [x(point.x), y(point.y)];
    const spot = freeSpot(cx, cy, widthOf(point.name), taken, bounds);
    const whisker = { stroke: colour, "stroke-opacity": 0.6, "stroke-width": 2 };
    return s(
      "g.point",
      { "aria-label": point.title },
      s("title", {}, point.title),
      interval && rule(cx, y(interval[0]), cx, y(interval[1]), whisker),
      spot?.far && rule(cx, cy, spot.x + spot.width / 2, spot.y - 4, { stroke: colour, "stroke-opacity": 0.7 }),
      s("circle", { cx, cy, r: 4.5, stroke: colour, fill: colour, "fill-opacity": point.partial ? 0.15 : 1 }),
      spot && label(spot.x, spot.y, point.name),
    );
  });
  return around(dots);
}

/** The nearest place for a point's name that is inside `bounds` and not yet `taken`, which it then is. */
function freeSpot(x, y, width, taken, bounds) {
  const clear = (spot, other) =>
    Math.abs(spot.y - other.y) >= 14 || spot.x > other.x + other.width + 2 || other.x > spot.x + width + 2;
  for (let reach = 0; reach < 6; reach++) {
    const gap = 8 + reach * (width + 4);
    const spots = [0, -14, 14, -28, 28].flatMap((rise) =>
      [x + gap, x - gap - width].map((start) => ({ x: start, y: y + 4 + rise, width, far: !!(reach || rise) })),
    );
    const inside = spots.filter((s) => s.x > bounds.left && s.x + width < bounds.right && s.y > bounds.top && s.y < 3);
    const spot = inside.find((each) => taken.every((other) => clear(each, other)));
    if (!spot) continue;
    taken.push(spot);
    return spot;
  }
  return null;
}

/** A value and its interval on a line from `low` to `high`, with a tick at zero if that is inside. */
function intervalChart({ value, interval, low, high, colour }, width) {
  const at = (point) => 6 + ((width - 12) * (clamp(point, low, high) - low)) / (high - low);
  const stroke = { "stroke-width": 6, "stroke-linecap": "round" };
  const content = [
    rule(6, 9, width - 6, 9, { ...stroke, "stroke-opacity": 0.08 }),
    low < 0 && rule(at(0), 1, at(0), 17, { "stroke-opacity": 0.6 }),
    interval && rule(at(interval[0]), 9, at(interval[1]), 9, { ...stroke, stroke: colour, "stroke-opacity": 0.4 }),
    value != null && s("circle", { cx: at(value), cy: 9, r: 5, fill: colour }),
  ];
  return { height: 18, content };
}

/** Lines as `intervalChart` takes them, each under its `name` and with its `figure`. */
function intervalRows(rows, width) {
  const drawings = rows.flatMap((row) => {
    const name = paragraph(row.name, Math.max(40, width - widthOf(row.figure) - 12));
    name.content.push(label(width, 12, row.figure, "end", { "fill-opacity": 1 }));
    return [name, intervalChart(row, width), { height: 4, content: [] }];
  });
  return stacked(...drawings);
}
