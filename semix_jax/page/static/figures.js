// The panel that says when to stop.

import { el, number, percent, plural } from "./dom.js";
import { name } from "./widgets.js";

const FEWEST_CHECKS = 10; // With fewer, the interval is too wide to be worth reading.

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

/** Draws the accuracy and its interval against the number of checks. */
function trend(history) {
  const [from, to] = [history[0].checked, history.at(-1).checked];
  const floor = Math.min(0.9, Math.floor(10 * Math.min(...history.map(({ low }) => low))) / 10);
  const points = (key) =>
    history.map(
      (own) =>
        `${36 + (202 * (own.checked - from)) / (to - from)},${6 + (64 * (1 - own[key])) / (1 - floor)}`,
    );
  const text = (x, y, anchor, words) => shape("text", { x, y, "text-anchor": anchor }, words);
  return shape(
    "svg",
    { viewBox: "0 0 240 90", role: "img", "aria-label": `Accuracy from ${from} to ${to} checks` },
    shape("path", { class: "axis", d: "M36 6H238M36 70H238" }),
    shape("polygon", { points: [...points("high"), ...points("low").reverse()].join(" ") }),
    shape("polyline", { points: points("estimate").join(" ") }),
    text(31, 10, "end", "100%"),
    text(31, 74, "end", percent(floor)),
    text(36, 86, "start", `${from}`),
    text(238, 86, "end", `${to} checks`),
  );
}

function waitingFor({ model, checked, isRead }) {
  if (!model) return "There is no model yet. Give two classes a text each.";
  if (!isRead) return "It comes once every text has been read. Go on labelling.";
  const missing = Math.max(FEWEST_CHECKS - checked, 1);
  return `It comes after ${plural(missing, "more random check")}.`;
}

function accuracy(data) {
  const { figures } = data;
  if (!(figures?.checked >= FEWEST_CHECKS)) return el("p.muted", waitingFor(data));
  const { estimate, low, high } = figures.accuracy;
  const history = figures.history.filter(({ checked }) => checked >= FEWEST_CHECKS);
  return [
    el("p.figure", el("strong", percent(estimate)), ` ${percent(low)} to ${percent(high)}`),
    history.length > 5 && trend(history),
    el(
      "p.muted.small",
      `The quick model, fitted to ${plural(figures.labels, "label")}, with a 90% interval from ` +
        `${plural(figures.checked, "check")}. Stop when the low end is good enough for you.`,
      figures.checks_to_halve > 0 &&
        ` About ${number(figures.checks_to_halve)} more checks would halve the interval.`,
    ),
  ];
}

/** Picks out of the status what the panel shows. */
export function figuresOf({ answered, texts, checked, unclear, model, figures, encoding }) {
  return { answered, texts, checked, unclear, model, figures, isRead: encoding.done === texts };
}

export function panel(data) {
  const { answered, texts, checked, unclear, figures } = data;
  const line = (term, value) => el("div", el("dt", term), el("dd", value));
  const weak = figures?.checked >= FEWEST_CHECKS ? figures.weakest.slice(0, 5) : [];
  const [confused] = weak.length ? figures.confused : [];
  return [
    el("h2", "Accuracy"),
    accuracy(data),
    el(
      "dl.tally",
      line("Answered", `${number(answered)} of ${number(texts)}`),
      line("Random checks", number(checked)),
      unclear > 0 && line("Cannot tell", number(unclear)),
    ),
    weak.length > 0 && [
      el("h2", "Weakest classes"),
      el(
        "p.chips",
        weak.map((own) => el("bdi.chip", own)),
      ),
      el(
        "p.muted.small",
        confused && ["It confuses ", name(confused[0]), " with ", name(confused[1]), " most. "],
        el("a", { href: "#find" }, "Find more examples"),
      ),
    ],
  ];
}
