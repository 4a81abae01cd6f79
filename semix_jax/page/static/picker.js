// Choosing classes: by number key, by typing a name, or by a click.

import { chance, el, fill, percent } from "./dom.js";
import { store } from "./server.js";
import { button, dialog, input, name } from "./widgets.js";

const KEYS = 9;
const MOST_SHOWN = 24;
const WITHIN_A_WORD = 3; // The last rank that `matching` gives.

const folded = (text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]+/g, " ")
    .trim();

/** The same name comes first, then names that start so, then those with a word that does. */
function matching(classes, query) {
  const rank = (own) =>
    [own === query, own.startsWith(query), own.includes(` ${query}`), own.includes(query)].indexOf(
      true,
    );
  const ranked = classes.map((own) => ({ ...own, rank: rank(folded(own.name)) }));
  return ranked.filter((own) => own.rank >= 0).sort((a, b) => a.rank - b.rank);
}

/**
 * Puts the classes in `first` before the others. `onChoose` gets ids, and names for new classes.
 * Returns the element, and a handler that says whether it used a key.
 */
export function picker({ first = [], ticked = [], onChoose }) {
  const { classes, several } = store.status;
  const byId = new Map(classes.map((own) => [own.id, own]));
  const leading = first
    .filter(({ id }) => byId.has(id))
    .map((own) => ({ ...byId.get(own.id), ...own }));
  const all = [...leading, ...classes.filter(({ id }) => !first.some((own) => own.id === id))];
  const chosen = new Set(ticked.filter((id) => byId.has(id)));
  let shown = [];
  let active = 0;

  const prompt = all.length ? "Type to find a class, or to add one" : "Type a name for its class";
  const box = input({ placeholder: prompt, "aria-label": prompt, maxLength: 100 });
  const list = el("div.choices");
  const hint = el("p.muted.small", { "aria-live": "polite" });
  const confirm = several && button("", () => onChoose([...chosen]), { kind: "primary" });
  const element = el("div.picker", { tabIndex: -1 }, el("div.controls", box, confirm), list, hint);

  function draw() {
    const query = folded(box.value);
    shown = (query ? matching(all, query) : all).filter(
      (own, at) => at < MOST_SHOWN || chosen.has(own.id),
    );
    // A new name is likelier meant than a class that has it only in the middle of a word.
    const place = shown.filter(({ rank }) => rank < WITHIN_A_WORD).length;
    if (query && shown[0]?.rank !== 0)
      shown.splice(place, 0, { id: box.value, name: box.value, isNew: true });
    fill(
      list,
      shown.map((own, at) => choice(own, at, query)),
    );
    const more =
      !query && all.length > shown.length && `Type to reach ${all.length - shown.length} more.`;
    fill(hint, query ? ["Enter chooses ", name(shown[active].name), ". The arrows move."] : more);
    if (several)
      fill(confirm, chosen.size ? `Save ${chosen.size}` : "None applies", el("kbd", "Enter"));
  }

  function choice(own, at, query) {
    const properties = {
      type: "button",
      onclick: () => choose(own),
      "data-key": `choice-${at}`,
      "aria-pressed": several ? chosen.has(own.id) : null,
    };
    return el(
      query && at === active ? "button.choice.active" : "button.choice",
      properties,
      own.chance != null && el("span.fill", { style: { width: percent(own.chance) } }),
      !query && el(at < KEYS ? "kbd" : "span.keyless", at < KEYS && `${at + 1}`),
      own.isNew && el("span.muted", "New class"),
      name(own.name),
      own.chance >= 0.005 && el("span.chance", chance(own.chance)),
    );
  }

  function choose(own) {
    if (!several) return onChoose([own.id]);
    if (own.isNew) all.push({ id: own.id, name: own.name });
    if (box.value || !chosen.delete(own.id)) chosen.add(own.id); // Typing a name never unticks it.
    if (box.value) clear();
    else draw();
  }

  function clear() {
    box.value = "";
    element.focus({ preventScroll: true });
    box.oninput();
  }

  function whileTyping({ key, isComposing }) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (isComposing) return false;
    if (move) active = (active + move + shown.length) % shown.length;
    else if (key === "Enter") choose(shown[active]);
    else if (key === "Escape") clear();
    else return false;
    if (move) draw();
    return true;
  }

  function onKey(event) {
    const { key, target } = event;
    if (target === box && folded(box.value)) return whileTyping(event);
    if (key === "Enter" && several && !target.closest("a, button:not(.choice)")) confirm.click();
    else if (target === box) return false;
    else if (/^[1-9]$/.test(key) && !box.value) shown[key - 1] && choose(shown[key - 1]);
    else if (key === "/") box.focus();
    else {
      if (/^\p{L}$/u.test(key)) box.focus(); // The letter then lands in the box.
      return false;
    }
    return true;
  }

  box.oninput = () => {
    active = 0;
    draw();
  };
  draw();
  return { element, onKey, isTyping: () => box.value !== "" };
}

export const isPlainKey = (event) => !(event.ctrlKey || event.metaKey || event.altKey);

/** Asks for classes in a dialog. `others` are further answers, as [label, status] pairs. */
export function askForClasses(title, { above, ticked, others = [], save }) {
  dialog(title, (closing, box) => {
    const own = picker({ ticked, onChoose: closing((classes) => save("labelled", classes)) });
    box.onkeydown = (event) => {
      if (isPlainKey(event) && own.onKey(event)) event.preventDefault();
    };
    own.element.autofocus = true;
    const rest = others.map(([label, status]) =>
      button(
        label,
        closing(() => save(status, [])),
      ),
    );
    return el("div.stack", above, own.element, el("div.controls", rest));
  });
}
