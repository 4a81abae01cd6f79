// Adding, renaming, merging, splitting and deleting classes.

import { drawing, el, number, plural } from "../dom.js";
import { post, store } from "../server.js";
import {
  action,
  button,
  dialog,
  empty,
  field,
  heading,
  input,
  link,
  name,
  select,
} from "../widgets.js";

function ask(verb, own, fields, advice, save) {
  dialog([`${verb} `, name(own.name)], (closing) =>
    el(
      "form.stack",
      { onsubmit: closing(save) },
      fields,
      el("p.muted.small", advice),
      el("div.controls", el("button.primary", verb)),
    ),
  );
}

function rename(own) {
  const box = input({ value: own.name, required: true, maxLength: 100 });
  ask("Rename", own, field("New name", box), "Its labels follow.", () =>
    post("classes/rename", { id: own.id, name: box.value }),
  );
  box.select();
}

function merge(own) {
  const into = select(
    store.status.classes.filter(({ id }) => id !== own.id).map(({ id, name }) => [id, name]),
  );
  const advice = `Its ${plural(own.size, "text")} will have that class.`;
  ask("Merge", own, field("Into", into), advice, () =>
    post("classes/merge", { id: own.id, into: +into.value }),
  );
}

function split(own) {
  const boxes = [own.name, "", "", ""].map((value, at) =>
    input({ value, required: at < 2, maxLength: 100 }),
  );
  const fields = boxes.map((box, at) => field(`Part ${at + 1}${at < 2 ? "" : ", if needed"}`, box));
  ask(
    "Split",
    own,
    fields,
    `You will be offered its ${plural(own.size, "text")} again.`,
    async () => {
      await post("classes/split", {
        id: own.id,
        names: boxes.map((box) => box.value.trim()).filter(Boolean),
      });
      if (store.status.waiting) location.hash = "label";
    },
  );
}

function remove(own) {
  const advice = `Its ${plural(own.size, "text")} will lose this label. You can undo that.`;
  ask("Delete", own, null, advice, () => post("classes/delete", { id: own.id }));
}

function table(classes) {
  if (!classes.length)
    return empty(
      "There are no classes yet",
      "Add one above, or start from the groups in the sheet.",
      link("See the groups", "#groups"),
    );
  const verbs = { Rename: rename, Merge: merge, Split: split, Delete: remove };
  const item = (own) =>
    el(
      "li",
      el(
        "p",
        el("bdi.strong", own.name),
        " ",
        el("a.small", { href: `#review/${own.id}` }, `${number(own.size)} labelled`),
      ),
      el(
        "div.controls",
        Object.entries(verbs).map(([verb, open]) =>
          button(verb, () => open(own), {
            kind: "quiet",
            disabled: open === merge && classes.length < 2,
            "aria-label": `${verb} ${own.name}`,
            "data-key": `${verb}-${own.id}`,
          }),
        ),
      ),
    );
  return el("ul.card.rows.compact", classes.map(item));
}

export default function classes() {
  const list = el("div");
  const draw = drawing(list, table);
  const box = input({ required: true, maxLength: 100 });
  const onsubmit = action(async () => {
    await post("classes/create", { name: box.value });
    box.value = "";
  });
  const several = el("input", { type: "checkbox" });
  several.onchange = action(() => post("classes/several", { several: several.checked }));
  return {
    element: el(
      "div.stack",
      heading(
        "Classes",
        "Change your mind at any time. Every change can be undone.",
        link("Choose columns", "#columns"),
      ),
      el("form.controls", { onsubmit }, field("New class", box), el("button.primary", "Add")),
      list,
      el("label.tick", several, "A text can have several labels, or none"),
    ),
    onStatus(status) {
      draw(status.classes);
      several.checked = status.several;
    },
  };
}
