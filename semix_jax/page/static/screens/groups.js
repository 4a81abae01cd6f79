// What the sheet holds: groups of like texts, to be made into classes.

import { drawing, el, fill, number, percent } from "../dom.js";
import { latest, post, store } from "../server.js";
import {
  action,
  button,
  chips,
  empty,
  heading,
  input,
  link,
  progress,
  report,
  sides,
} from "../widgets.js";

let count = null;

function card(group, onDone) {
  const ticks = group.texts.map((row) =>
    el("input", {
      type: "checkbox",
      checked: !row.classes.length,
      disabled: row.classes.length > 0,
    }),
  );
  const box = input({
    list: "class-names",
    placeholder: "Name it, or add it to a class",
    "aria-label": `Class for ${group.name}`,
    maxLength: 100,
    required: true,
  });
  const save = async (rows, status, classes) => {
    await post("answer", { texts: rows.map(({ id }) => id), offered: "group", status, classes });
    onDone();
  };
  const onsubmit = action(() => {
    const rows = group.texts.filter((_, at) => ticks[at].checked);
    if (!rows.length) throw new Error("Tick at least one text that belongs in the class.");
    return save(rows, "labelled", [box.value]);
  });
  const title = el(
    "div.group-title",
    el("h2", { dir: "auto" }, group.keywords.slice(0, 5).join(" · ") || group.name),
    el("span.muted.small", percent(group.share)),
  );
  if (group.named) return el("section.card.group.done", title, el("p.chips", chips(group.named)));
  const open = group.texts.filter((row) => !row.classes.length);
  return el(
    "section.card.group",
    title,
    el(
      "ul.typical",
      group.texts.map((row, at) =>
        el("li", el("label.tick", ticks[at], el("div", sides(row), chips(row.classes)))),
      ),
    ),
    open.length > 0 &&
      el(
        "form.controls",
        { onsubmit },
        box,
        el("button.primary", "Save"),
        button("Drop", () => save(open, "skipped", [])),
      ),
  );
}

export default function groups() {
  const grid = el("div.groups");
  const names = el("datalist", { id: "class-names" });
  const drawNames = drawing(names, (classes) => classes.map((value) => el("option", { value })));
  const fetchGroups = latest("groups");
  let cards = new Map();
  let found, asked, focusAt;

  async function load() {
    const reply = await fetchGroups({ count });
    found = reply.groups;
    fewer.disabled = more.disabled = !found;
    if (!found) return fill(grid, waiting(reply.needed));
    // A card that has not changed is kept, with whatever has been typed or ticked in it.
    const kept = found.filter((group) => !group.dropped);
    const keys = kept.map((group) => JSON.stringify(group));
    cards = new Map(
      kept.map((group, at) => [keys[at], cards.get(keys[at]) ?? card(group, () => (focusAt = at))]),
    );
    fill(
      grid,
      kept.length
        ? [...cards.values()]
        : empty("Every group is dropped", "Ask for more groups, or name classes as you label."),
    );
    if (focusAt != null) {
      const boxes = [...cards.values()].slice(focusAt).map((own) => own.querySelector("[list]"));
      (boxes.find(Boolean) ?? start).focus();
    }
    focusAt = null;
  }

  function waiting(needed) {
    const { done, problem } = store.status.encoding;
    if (problem)
      return empty(
        "There are no groups",
        "The texts could not be read. You can still name classes as you label.",
      );
    return empty(
      "Looking for groups",
      `They appear once ${number(needed)} texts are read.`,
      progress("Texts read for the groups", done / needed || null),
    );
  }

  const regroup = (factor) => () => {
    count = Math.min(Math.max(Math.round(found.length * factor), 2), 200);
    return load();
  };
  const [fewer, more] = [button("Fewer", regroup(2 / 3)), button("More", regroup(1.5))];
  const start = link("Start labelling", "#label", "primary");
  const lead =
    "Texts that are alike. Untick any that do not fit, and name the class: only ticked texts get the label. Give groups the same name to merge them.";
  return {
    element: el("div.stack", heading("Groups", lead, fewer, more, start), grid, names),
    onStatus({ revision, classes, encoding }) {
      drawNames(classes.map(({ name }) => name));
      const state = JSON.stringify([revision, !found && encoding]);
      if (asked !== (asked = state)) load().catch(report);
    },
  };
}
