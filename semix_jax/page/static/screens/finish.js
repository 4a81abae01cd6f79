// The labelled copy of the sheet, and the full model.

import { drawing, el } from "../dom.js";
import { post, store } from "../server.js";
import { button, empty, field, heading, link, name, progress, select } from "../widgets.js";

const PRESETS = [
  ["accurate", "Accurate: downloads 1.1 GB or more"],
  ["fast", "Fast: nothing more to download"],
];

function outcome(job) {
  if (!job) return [];
  if (job.state === "running") {
    const advice = "You can go on labelling. Later answers will not be in this copy.";
    const cancel = button("Cancel", () => post("cancel"), { "data-key": "cancel" });
    return el(
      "section.card.stack",
      el("h2", `${job.message}…`),
      progress("Progress", job.share),
      el("p.muted", advice),
      el("div.controls", cancel),
    );
  }
  const titles = {
    done: "Saved beside your sheet",
    failed: "That did not work",
    cancelled: "Cancelled",
  };
  return el(
    `section.card.stack.${job.state}`,
    el("h2", titles[job.state]),
    job.state === "failed" && el("p.problem", job.message),
    job.state === "cancelled" &&
      el("p.muted", "Your labels are untouched. Start again whenever you like."),
    job.workbook &&
      el(
        "p",
        el("bdi.strong", job.workbook),
        " has your label, or else the ",
        job.is_full ? "full" : "quick",
        " model’s, under ",
        el("code", "final_label"),
        ".",
      ),
    job.folder &&
      el(
        "p",
        el("bdi.strong", job.folder),
        " is the model. Give it to ",
        el("code", "semix predict"),
        " for new texts, or to ",
        el("code", "semix count"),
        " with the copy for its own figures.",
      ),
    job.workbook &&
      job.is_stale &&
      el("p.doubt", "Your labels have changed since. Save again to include that."),
    job.workbook && el("div.controls", link(["Download ", name(job.workbook)], "api/workbook")),
  );
}

export default function finish() {
  const format = select(store.status.formats.map((own) => [own, own]));
  const preset = select(PRESETS);
  const start = (label, full, kind) =>
    button(
      label,
      () =>
        post("finish", { format: format.value, preset: full?.value }).then(() => scrollTo(0, 0)),
      { kind },
    );
  const buttons = [
    start("Save the labelled copy", null, "plain"),
    start("Fit and save", preset, "primary"),
  ];
  const option = (title, words, ...controls) =>
    el("section.card.stack", el("h2", title), el("p.muted", words), el("div.controls", controls));
  const options = el(
    "div.stack",
    el("div.controls", field("Format of the copy", format)),
    el(
      "div.options",
      option(
        "With the quick model",
        "The model that you have been labelling with fills in the other rows.",
        buttons[0],
      ),
      option(
        "With the full model",
        "It is fine-tuned, which takes some minutes, and can be better. You also get its folder.",
        field("Preset", preset),
        buttons[1],
      ),
    ),
  );
  const none = empty(
    "There is no model yet",
    "Give two classes a text each, and wait for the texts to be read.",
    link("Start labelling", "#label", "primary"),
  );
  const result = el("div", { "aria-live": "polite" });
  const draw = drawing(result, outcome);
  return {
    element: el(
      "div.stack",
      heading("Finish", "Get a copy of your sheet with every row labelled. Nothing is replaced."),
      result,
      none,
      options,
    ),
    onStatus({ job, model }) {
      options.hidden = !(none.hidden = Boolean(model));
      for (const own of buttons) own.disabled = job?.state === "running";
      result.hidden = !job;
      draw(job);
    },
  };
}
