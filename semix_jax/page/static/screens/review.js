// The person's labels, to filter and to change.

import { chance, el, fill, number } from "../dom.js";
import { askForClasses } from "../picker.js";
import { className, latest, post, store } from "../server.js";
import {
  button,
  chips,
  empty,
  field,
  hasMore,
  heading,
  input,
  link,
  name,
  PAGE,
  report,
  select,
  sides,
} from "../widgets.js";

const STATUSES = [
  ["cannot tell", "Cannot tell"],
  ["skipped", "Skipped"],
];

function item(row, at) {
  const save = (status, classes) =>
    post("answer", { texts: [row.id], offered: "review", status, classes, shown: row.likelier });
  const others = [
    ["Cannot tell", "cannot tell"],
    ["Clear the label", "cleared"],
  ];
  const change = () =>
    askForClasses("Change the label", {
      above: el("div", sides(row)),
      ticked: row.classes,
      others,
      save,
    });
  const given = row.status === "labelled" ? chips(row.classes) : [el("span.chip", row.status)];
  return el(
    "li",
    el(
      "div",
      sides(row),
      el(
        "p.chips",
        given.length ? given : el("span.chip", "none applies"),
        el("span.muted.small", `Row ${number(row.row)}${row.check ? " · random check" : ""}`),
        row.doubt > 0.5 &&
          row.likelier.length > 0 &&
          el(
            "span.doubt.small",
            `${chance(row.doubt)} doubt: the other labels point to `,
            name(row.likelier.map(className).join(", ")),
          ),
      ),
    ),
    el(
      "div.controls",
      button("Change", change, { kind: "quiet", "data-key": `change-${at}` }),
      link("More like this", `#find/${row.id}`, "quiet"),
    ),
  );
}

/** `id` is that of a class to show alone. */
export default function review(id) {
  const own = store.status.classes.map(({ id, name }) => [id, name]);
  const filter = select([["", "All"], ...own, ...STATUSES], { onchange: () => load(PAGE) });
  const box = input({ type: "search", oninput: () => load(PAGE) });
  const order = select(
    [
      ["true", "Doubtful first"],
      ["false", "Latest first"],
    ],
    { onchange: () => load(PAGE) },
  );
  const results = el("div.stack", el("p.muted", "Asking the model which labels it doubts…"));
  const fetchRows = latest("review");
  let count = PAGE;
  let revision;
  if (own.some(([value]) => value === +id)) filter.value = id;

  function load(size) {
    count = size;
    const key = isNaN(filter.value) ? "status" : "id";
    fetchRows({ [key]: filter.value, query: box.value, by_doubt: order.value, count }).then(
      show,
      report,
    );
  }

  function show({ rows, total }) {
    const none = store.status.answered
      ? empty("No label matches", "Clear the filters to see them all.")
      : empty(
          "There are no labels yet",
          "Your answers will be listed here.",
          link("Start labelling", "#label", "primary"),
        );
    fill(
      results,
      !total
        ? none
        : [
            el("p.muted.small", `${number(rows.length)} of ${number(total)}`),
            el("ul.card.rows", rows.map(item)),
            hasMore(rows, total) &&
              button("Show more", () => load(count + PAGE), { "data-key": "more" }),
          ],
    );
  }

  const lead =
    "Your labels. The model gives no opinion on a random check: mending only those that it disputes would flatter it.";
  return {
    element: el(
      "div.stack",
      heading("Review", lead),
      el(
        "div.controls",
        field("With the words", box),
        field("Label", filter),
        field("Order", order),
      ),
      results,
    ),
    onStatus: (status) => revision !== (revision = status.revision) && load(count),
  };
}
