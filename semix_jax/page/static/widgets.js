// The parts that several screens share.

import { el, number } from "./dom.js";
import { className } from "./server.js";

export function report(error) {
  document.getElementById("problem").textContent = error?.message ?? "";
}

/** Wraps a handler so that it runs once at a time, and its failure shows in the footer. */
export function action(handler) {
  let isRunning = false;
  return async (...given) => {
    if (given[0]?.type === "submit") given[0].preventDefault();
    if (isRunning) return;
    isRunning = true;
    report(null);
    try {
      await handler(...given);
    } catch (error) {
      report(error);
    } finally {
      isRunning = false;
    }
  };
}

export function button(label, handler, { kind = "plain", key, ...rest } = {}) {
  const properties = { type: "button", onclick: action(handler), ...rest };
  return el(`button.${kind}`, properties, label, key && el("kbd", key));
}

export const link = (label, href, kind = "plain") => el(`a.button.${kind}`, { href }, label);
export const field = (label, control) => el("label.field", el("span", label), control);
export const name = (text) => el("bdi", text);
export const chips = (ids) => ids.map((id) => el("bdi.chip", className(id)));

export function input(properties) {
  return el("input", { type: "text", dir: "auto", autocomplete: "off", ...properties });
}

/** Takes [value, label] pairs. */
export function select(options, properties = {}) {
  return el(
    "select",
    properties,
    options.map(([value, label]) => el("option", { value }, label)),
  );
}

export function heading(title, lead, ...controls) {
  const words = el("div", el("h1", { tabIndex: -1 }, title), el("p.muted", lead));
  return el("div.heading", words, controls.length > 0 && el("div.controls", controls));
}

export function empty(title, advice, ...controls) {
  return el("div.empty", el("h2", title), el("p.muted", advice), el("div.controls", controls));
}

export function progress(label, share) {
  return el("progress", { "aria-label": label, ...(share != null && { value: share }) });
}

export const sides = (row) => row.text.map((side) => el("p.text", { dir: "auto" }, side));

export function cells(row) {
  const pairs = [["Row", number(row.row)], ...row.cells];
  return el(
    "dl.cells",
    pairs.map(([key, cell]) => el("div", el("dt", name(key)), el("dd", name(cell)))),
  );
}

/** Opens a dialog. `build` gets a wrapper for its handlers, which closes it if they succeed. */
export function dialog(title, build) {
  const problem = el("p.problem", { role: "alert" });
  const box = el("dialog", { "aria-labelledby": "dialog-title", onclose: () => box.remove() });
  const closing = (handler) =>
    action(async (...given) => {
      try {
        await handler(...given);
        box.close();
      } catch (error) {
        problem.textContent = error.message;
      }
    });
  const close = button("Close", () => box.close(), { kind: "quiet", key: "Esc" });
  box.append(el("h2", { id: "dialog-title" }, title), build(closing, box), problem, close);
  document.body.append(box);
  box.showModal();
}

/** A list of texts grows by so many at a time, up to the most. */
export const PAGE = 30;
const MOST = 990;

export const hasMore = (rows, total) => rows.length < Math.min(total, MOST);
