// Charts, made of plain boxes so that they fit any width.
"use strict";

const COLOURS = 8;
const colourOf = (index) => `var(--series-${index % COLOURS})`;
const swatch = (colour) => h("i.swatch", { style: { "--colour": colour } });

/** A round top for an axis of four steps. */
function axisTop(highest) {
  const unit = 10 ** Math.floor(Math.log10((highest || 1) / 4));
  return 4 * unit * [1, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10].find((step) => 4 * unit * step >= (highest || 1) - 1e-9);
}

/** One bar: {value, colour, title, partial, href}. */
function bar({ value, colour, title, partial, href }, top, text = null) {
  const style = { "--height": percent(value ?? 0, top), "--colour": colour };
  return h(
    href ? "a.bar" : "span.bar",
    { href, title, "aria-label": title, style, "data-partial": !!partial },
    text && h("b", text),
  );
}

/** Columns in groups: [{label, bars}]. */
function columnChart(groups, format) {
  const top = axisTop(most(groups.flatMap((group) => group.bars.map((each) => each.value))));
  const ticks = [4, 3, 2, 1, 0].map((step) => h("span", format((top * step) / 4)));
  const labelled = sum(groups.map((group) => group.bars.length)) <= (groups[0]?.bars.length > 1 ? 12 : 25);
  const column = (each) => bar(each, top, labelled && each.value != null && format(each.value));
  const columns = groups.map(({ label, bars }) =>
    h(".group", h(".bars", bars.map(column)), h("span.label", { title: label }, label)),
  );
  return h(".chart", h(".axis", ticks), h(".plot", columns));
}

/** The actions spent on each level, with a tick at the baseline: [{bars, baseline, title}]. */
function levelChart(levels) {
  const top = most(levels.flatMap((level) => [level.baseline, ...level.bars.map((each) => each.value)]));
  const tick = ({ baseline, title }) => h("i.baseline", { title, style: { bottom: percent(baseline, top) } });
  return h(
    ".levels",
    levels.map((level, index) =>
      h(
        ".group",
        h(
          ".bars",
          level.bars.map((each) => bar(each, top)),
          level.baseline != null && tick(level),
        ),
        h("span.label", index + 1),
      ),
    ),
  );
}

/** A value and its interval on a line from `low` to `high`, with a tick at zero if that is inside. */
function intervalChart(value, interval, low, high) {
  const at = (point) => percent(point - low, high - low);
  return h(
    ".interval",
    low < 0 && h("i.zero", { style: { left: at(0) } }),
    interval &&
      h("i.range", { style: { left: at(interval[0]), width: percent(interval[1] - interval[0], high - low) } }),
    value != null && h("i.point", { style: { left: at(value) } }),
  );
}
