// The notes as they stood at a turn, and the dialogs for the set-up and the keys.
"use strict";

const NOTE_NAMES = ["guide", "working"];
const KEYS = [
  ["← →", "Previous or next turn; with Shift, ten"],
  [", .", "Previous or next frame"],
  ["[ ]", "Previous or next mark"],
  ["{ }", "Previous or next level"],
  ["D", "Side by side: the first turn at which the actions differ"],
  ["Home End", "First or last turn; a running episode is followed from its last"],
  ["Space", "Play or pause"],
  ["A", "Play this turn's animation"],
  ["B", "The frame before the action, and back"],
  ["/", "Search; Enter goes to the next turn found"],
];

class NotesPanel {
  element = h(".notebook");

  show(log, turn) {
    const files = Array.from({ length: log.roles }, (_, role) =>
      NOTE_NAMES.map((name) => this.note(log, turn, role, name)),
    );
    redraw(this.element, files);
  }

  /** New lines are marked. */
  note(log, turn, role, name) {
    const textAt = (at) => (at < 0 ? "" : (log.notesAt(at)[role]?.[name] ?? ""));
    const [text, before] = [textAt(turn), textAt(turn - 1)];
    const title = `${name.toUpperCase()}.md${log.roles > 1 ? `, player ${role + 1}` : ""}`;
    const old = new Set(before.split("\n"));
    const marked = (line) => (old.has(line.replace(/\n$/, "")) ? line : h("ins", line));
    const lines = text === before ? text : text.split(/(?<=\n)/).map(marked);
    const change = text !== before && badge(text ? "written" : "cleared", text ? "good" : null);
    const body = text ? h("pre", lines) : h("p.soft", "Empty");
    return h("section.note", { "data-note": name, "data-role": role }, h("header", h("b", title), change), body);
  }
}

function showSheet(title, ...content) {
  const dialog = byId("zoom");
  const header = h("header", h("h2", title), h("button", { onclick: () => dialog.close() }, "Close"));
  fill(dialog, h(".sheet", { onclick: (event) => event.stopPropagation() }, header, content)).showModal();
  dialog.scrollTop = 0;
}

function showKeys() {
  showSheet(
    "Keys",
    h(
      "dl.pairs",
      KEYS.map(([keys, effect]) => [
        h(
          "dt",
          keys.split(" ").map((key) => h("kbd", key)),
        ),
        h("dd", effect),
      ]),
    ),
  );
}

function showSetUp({ instructions, tools, settings, versions, date }, files) {
  const flat = (value, key) =>
    value && typeof value === "object"
      ? Object.entries(value).flatMap(([k, v]) => flat(v, key ? `${key}.${k}` : k))
      : [[key, value]];
  const pairs = flat({ date, ...settings, versions }).filter(([, value]) => value != null);
  const tool = ({ name, description, parameters }) =>
    h("details", h("summary", h("code", name), " ", description), h("pre", JSON.stringify(parameters, null, 1)));
  showSheet(
    "Set-up",
    instructions.map((text, role) => [
      h("h3", `System prompt${instructions.length > 1 ? `, player ${role + 1}` : ""}`),
      h("p.words", text),
      h("h3", "Tools"),
      tools[role]?.map(tool),
    ]),
    Object.keys(files).length > 0 && [h("h3", "The user's own files, by SHA-256"), argumentList(files)],
    h("h3", "Settings"),
    argumentList(Object.fromEntries(pairs)),
  );
}
