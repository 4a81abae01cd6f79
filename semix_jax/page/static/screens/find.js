// Searching the unlabelled texts, and labelling many at once.

import { el, fill, number, plural } from "../dom.js";
import { askForClasses } from "../picker.js";
import { className, latest, post, store } from "../server.js";
import {
  action,
  button,
  cells,
  empty,
  field,
  hasMore,
  heading,
  input,
  PAGE,
  report,
  select,
  sides,
} from "../widgets.js";

/** `like` is the id of a text to start from. */
export default function find(like) {
  const { pairs, classes } = store.status;
  const box = input({ type: "search", "data-focus": "", required: true, maxLength: 1000 });
  const by = select([!pairs && ["meaning", "Meaning"], ["words", "Words"]].filter(Boolean));
  const likely = select([["", "Choose a class"], ...classes.map(({ id, name }) => [id, name])]);
  const results = el(
    "div.stack",
    empty(
      "Look for a class that is rare",
      "Describe it in a few words, or ask for the texts likeliest to be in a class.",
    ),
  );
  const fetchResults = latest("search");
  let search, revision;

  async function load(next = search) {
    search = next;
    revision = store.status.revision;
    const { rows, total } = await fetchResults(search);
    const none =
      search.by === "words"
        ? "Try fewer words, or search by meaning."
        : "Every text that has been read has a label.";
    fill(results, rows.length ? list(rows, total) : empty("No unlabelled text matches", none));
  }

  function start(next) {
    if (next.by !== "class") likely.value = "";
    return load({ ...next, count: PAGE });
  }

  function list(rows, total) {
    const ticks = rows.map((_, at) =>
      el("input", { type: "checkbox", onchange: recount, "data-key": `row-${at}` }),
    );
    const ticked = () => rows.filter((_, at) => ticks[at].checked).map(({ id }) => id);
    const all = el("input", { type: "checkbox", "data-key": "all" });
    all.onchange = () => {
      for (const tick of ticks) tick.checked = all.checked;
      recount();
    };
    const save = (status, classes) =>
      post("answer", { texts: ticked(), offered: "search", status, classes });
    const apply = button(
      "",
      () => askForClasses(`Label ${plural(ticked().length, "text")}`, { save }),
      { kind: "primary" },
    );
    function recount() {
      const { length } = ticked();
      apply.disabled = !length;
      apply.textContent = length ? `Label ${plural(length, "text")}…` : "Tick texts to label them";
      all.checked = length === rows.length;
    }
    recount();
    const order = {
      words: `${number(total)} with those words`,
      meaning: "nearest in meaning first",
      text: "most like that text first",
      class: `likeliest to be “${className(+search.id)}” first`,
    };
    const item = (row, at) =>
      el(
        "li",
        el("label.tick", ticks[at], el("div", sides(row), cells(row))),
        button("More like this", () => start({ by: "text", id: row.id }), { kind: "quiet" }),
      );
    return [
      el(
        "div.controls.toolbar",
        el("label.tick", all, `All ${rows.length} shown`),
        el("span.muted.small", order[search.by]),
        apply,
      ),
      el("ul.card.rows", rows.map(item)),
      hasMore(rows, total) &&
        button(
          "Show more",
          async () => {
            const kept = ticks.map((tick) => tick.checked);
            await load({ ...search, count: search.count + PAGE });
            results.querySelectorAll(".rows input").forEach((tick, at) => kept[at] && tick.click());
          },
          { "data-key": "more" },
        ),
    ];
  }

  likely.onchange = () => likely.value && start({ by: "class", id: likely.value }).catch(report);
  const onsubmit = action(() => start({ by: by.value, query: box.value }));
  by.onchange = () => box.value && onsubmit();
  if (like) start({ by: "text", id: like }).catch(report);
  return {
    element: el(
      "div.stack",
      heading("Find", "Search the texts that have no label yet, and label many at once."),
      el(
        "form.controls",
        { onsubmit },
        field("Search for", box),
        field("By", by),
        el("button.primary", "Search"),
        classes.length > 0 && field("Or likeliest in", likely),
      ),
      results,
    ),
    onStatus: (status) => search && status.revision !== revision && load().catch(report),
  };
}
