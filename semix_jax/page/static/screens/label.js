// One text at a time.

import { drawing, el, fill, plural } from "../dom.js";
import { figuresOf, panel } from "../figures.js";
import { isPlainKey, picker } from "../picker.js";
import { latest, post, store } from "../server.js";
import { action, button, cells, empty, link, report, sides } from "../widgets.js";

const KINDS = {
  check: () => ["Random check", "The model’s guess is hidden, so that the figures are fair."],
  pick: () => ["Picked by the model", "Its likeliest classes come first."],
  split: () => ["From a split", `${plural(store.status.waiting, "text")} to go.`],
};
let onlyChecks = false;

export default function label() {
  const card = el("section.card.offer", { tabIndex: -1, "aria-label": "The text to label" });
  const figures = el("div.stack");
  const drawFigures = drawing(figures, panel);
  const fetchOffer = latest("offer");
  let offer, choices, revision;
  let isBusy = false;

  const toggle = el("input", { type: "checkbox", checked: onlyChecks });
  toggle.onchange = () => {
    onlyChecks = toggle.checked;
    load();
  };

  const answer = action(async (status, classes = []) => {
    const shown = [...offer.parts, ...offer.guess.slice(0, 3).map(({ id }) => id)];
    const body = { texts: [offer.id], offered: offer.offered, status, classes, shown };
    isBusy = true;
    try {
      show(await post("answer", { ...body, only_checks: onlyChecks }));
    } finally {
      isBusy = false;
    }
  });

  function skip() {
    if (offer.offered !== "check") return answer("skipped");
    report(
      new Error(
        "A check cannot be skipped, or the figures would flatter the model. Press 0 if you cannot tell.",
      ),
    );
  }

  function load(wanted) {
    revision = store.status.revision;
    return fetchOffer({ only_checks: onlyChecks, wanted }).then(show, report);
  }

  function show(reply) {
    ({ offer } = reply);
    revision = reply.status.revision;
    card.dataset.offered = offer?.offered ?? "";
    fill(
      card,
      offer
        ? question()
        : empty(
            "Every text has an answer",
            "There is nothing left to label.",
            link("See the counts", "#counts"),
            link("Finish", "#finish", "primary"),
          ),
    );
    card.focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  function question() {
    const { offered, guess, parts, kept } = offer;
    const [kind, why] = KINDS[offered]();
    choices = picker({
      first: [...parts.map((id) => ({ id })), ...guess],
      ticked: store.status.several
        ? [...kept, ...guess.filter((own) => own.chosen).map(({ id }) => id)]
        : [],
      onChoose: (classes) => answer("labelled", classes),
    });
    return [
      el("p.kind", el("span.badge", kind), el("span.muted.small", why)),
      el("div.passage", { tabIndex: 0, role: "group", "aria-label": "Text" }, sides(offer)),
      cells(offer),
      choices.element,
      el(
        "div.controls",
        button("Cannot tell", () => answer("cannot tell"), { key: "0" }),
        offered !== "check" && button("Skip", skip, { key: "→" }),
        offered === "split" &&
          button("Leave the rest to the model", () => post("classes/leave-split"), {
            kind: "quiet",
          }),
      ),
    ];
  }

  return {
    element: el(
      "div.labelling",
      el("h1.unseen", "Label"),
      card,
      el(
        "section.side.stack",
        { "aria-label": "Progress" },
        figures,
        el("label.tick", toggle, "Offer only random checks"),
      ),
    ),
    onStatus(status) {
      drawFigures(figuresOf(status));
      if (status.revision !== revision && !isBusy) load();
    },
    onUndo: load,
    onKey(event) {
      if (!offer || !isPlainKey(event)) return false;
      const isTyping = event.target.matches("input[type=text]") || choices.isTyping();
      // A key that is held down would answer texts that nobody has read.
      if (event.repeat && !isTyping) return /^(\d|Enter|Arrow(Left|Right))$/.test(event.key);
      const back = () => document.getElementById("undo").click();
      const own =
        !isTyping &&
        { 0: () => answer("cannot tell"), ArrowRight: skip, ArrowLeft: back }[event.key];
      if (own) own();
      return Boolean(own) || choices.onKey(event);
    },
  };
}
