// How many rows each class has, in all and by a column.

import { el, fill, number, percent, plural } from "../dom.js";
import { address, latest, store } from "../server.js";
import { empty, field, heading, link, name, progress, select } from "../widgets.js";

const PERIODS = ["day", "week", "month", "quarter", "year"];
const OPEN_CLASSES = 3;

function chart(header, entries, title) {
  const most = Math.max(1, ...entries.map((own) => own.high ?? own.estimate));
  const span = (from, to) => ({
    style: { left: percent(from / most, 2), width: percent((to - from) / most, 2) },
  });
  const hasBounds = entries[0].low != null;
  const row = (own) =>
    el(
      "tr",
      el("th", { scope: "row" }, name(title(own))),
      el(
        "td.plot",
        el(
          "div",
          el("span.bar", span(0, own.estimate)),
          hasBounds && el("span.whisker", span(own.low, own.high)),
        ),
      ),
      el("td", number(own.estimate)),
      hasBounds && el("td.muted", `${number(own.low)} to ${number(own.high)}`),
      el("td.muted", percent(own.share, 1)),
    );
  const headers = [
    el("th", header),
    el("td.plot"),
    el("th", "Rows"),
    hasBounds && el("th", "90% interval"),
    el("th", "Share"),
  ];
  return el("table.chart", el("thead", el("tr", headers)), el("tbody", entries.map(row)));
}

function byGroup(whole, counts, column) {
  return whole.map(({ label }, at) => {
    const details = el("details.card", { open: at < OPEN_CLASSES }, el("summary", name(label)));
    details.ontoggle = () => {
      const entries = counts.filter((own) => own.label === label && own.group !== null);
      if (details.children.length === 1)
        details.append(chart(name(column), entries, ({ group }) => group || "(blank)"));
    };
    return details;
  });
}

export default function counts() {
  const { columns } = store.status;
  const by = select(
    [["", "Nothing"], ...columns.map(({ id, name }) => [id, name || `Column ${id + 1}`])],
    { onchange: load },
  );
  const period = select([["", "Its values"], ...PERIODS.map((own) => [own, `Dates, by ${own}`])], {
    onchange: load,
  });
  const order = select(
    [
      ["", "As the column shows"],
      ["dmy", "Day first"],
      ["mdy", "Month first"],
    ],
    { onchange: load },
  );
  const [periodField, orderField] = [field("Taken as", period), field("Order of the dates", order)];
  const results = el("div.stack");
  const fetchCounts = latest("counts");
  let state;

  function load() {
    const { model, encoding, texts } = store.status;
    periodField.hidden = !by.value;
    orderField.hidden = !(by.value && period.value);
    if (encoding.done < texts)
      return fill(
        results,
        empty(
          "The texts are still being read",
          "The counts will appear here. You can label meanwhile.",
        ),
      );
    if (!model)
      return fill(
        results,
        empty(
          "There is nothing to count yet",
          "Give two classes a text each.",
          link("Start labelling", "#label", "primary"),
        ),
      );
    const query = { by: by.value, period: period.value, date_order: order.value };
    fill(results, progress("Counting"));
    fetchCounts(query).then(
      (found) => show(found, query),
      (error) => fill(results, empty("These rows cannot be counted so", error.message)),
    );
  }

  function show(found, query) {
    const whole = found.counts
      .filter(({ group }) => group === null)
      .sort((a, b) => b.estimate - a.estimate);
    const summary = found.checked
      ? found.summary.join(" ")
      : `${found.summary[0]} Answer random checks under Label to get error bars.`;
    const download = (label, format) =>
      link(label, address("api/counts", { ...query, download: format }));
    fill(
      results,
      el(
        "p",
        `${summary} These figures describe the quick model, fitted to ${plural(found.labels, "label")}.`,
      ),
      el(
        "div.card",
        chart("Class", whole, ({ label }) => label),
      ),
      by.value && byGroup(whole, found.counts, by.selectedOptions[0].text),
      el(
        "div.controls",
        el("span.muted", "Download"),
        download("Excel table", "xlsx"),
        download("CSV table", "csv"),
        download("Chart", "html"),
      ),
    );
  }

  return {
    element: el(
      "div.stack",
      heading("Counts", "Your labels and the model’s answers, corrected by your random checks."),
      columns.length > 0 && el("div.controls", field("Also count by", by), periodField, orderField),
      results,
    ),
    onStatus({ revision, model, encoding, texts }) {
      if (state !== (state = `${revision} ${Boolean(model)} ${encoding.done === texts}`)) load();
    },
  };
}
