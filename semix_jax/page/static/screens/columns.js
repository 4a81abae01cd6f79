// Which sheet and columns to read.

import { el, fill } from "../dom.js";
import { get, post } from "../server.js";
import { action, empty, field, heading, name, report, select } from "../widgets.js";

const ROLES = [
  ["", "Show beside the text"],
  ["text", "The text"],
  ["pair", "The second text of a pair"],
  ["label", "Labels that I have"],
];

export default function columns() {
  const form = el("form.stack");

  function show(question) {
    const sheets = select([["", "Choose one"], ...question.sheets.map((own) => [own, own])], {
      "data-key": "sheet",
    });
    sheets.value = question.sheet ?? "";
    sheets.onchange = () => load(sheets.value);
    const roles = question.columns.map((column) =>
      Object.assign(select(ROLES, { "aria-label": `The role of ${column.name}` }), {
        value: column.role ?? "",
      }),
    );
    const isHeader = el("input", { type: "checkbox" });
    const names = () =>
      isHeader.checked ? question.first_row : question.columns.map((column) => column.name);
    const having = (role) => names().filter((_, at) => roles[at].value === role);
    const item = (column, at) =>
      el(
        "li",
        el(
          "div",
          el("p.strong", name(column.name)),
          column.examples.map((cell) => el("p.muted.small.example", name(cell))),
        ),
        roles[at],
      );
    const hasSheets = question.sheets.length > 1;

    form.onsubmit = action(async () => {
      if (!having("text").length) throw new Error("Mark the column that holds the text.");
      if (having("pair").length > 1) throw new Error("Mark only one column as the second text.");
      const label = [...new Set(having("label"))].join(",") || question.new_label;
      await post("columns", {
        sheet: hasSheets ? question.sheet : null,
        text: having("text"),
        pair: having("pair")[0],
        label,
      });
      location.hash = "";
    });
    fill(
      form,
      hasSheets && el("div.controls", field("Sheet", sheets)),
      question.first_row &&
        el("label.tick", isHeader, "The first row holds the names of the columns"),
      roles.length
        ? [
            el("ul.card.rows", question.columns.map(item)),
            el("div.controls", el("button.primary", "Read these columns")),
          ]
        : hasSheets
          ? empty("Which sheet holds the texts?", "Choose above a sheet that has a table.")
          : empty("This file has no columns to choose", "Each of its lines is read as a text."),
    );
  }

  const load = (sheet) => get("columns", { sheet }).then(show, report);
  load();
  const lead =
    "Say which column holds the text, and which holds labels if you have any. Several text columns are joined.";
  return { element: el("div.stack", heading("Columns", lead), form) };
}
