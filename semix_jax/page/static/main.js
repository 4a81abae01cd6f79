// The frame around the screens: navigation, notices, and undoing.

import { drawing, el, fill, number, plural } from "./dom.js";
import { get, post, store } from "./server.js";
import { action, button, progress, report } from "./widgets.js";
import classes from "./screens/classes.js";
import columns from "./screens/columns.js";
import counts from "./screens/counts.js";
import find from "./screens/find.js";
import finish from "./screens/finish.js";
import groups from "./screens/groups.js";
import label from "./screens/label.js";
import review from "./screens/review.js";

// A screen returns its `element`, and may have `onStatus`, `onKey` and `onUndo`.
const SCREENS = { classes, columns, counts, find, finish, groups, label, review };
const POLL_MS = 500;
const byId = (id) => document.getElementById(id);
let screen;

function route() {
  const [asked, argument] = location.hash.slice(1).split("/");
  const usual = store.status.classes?.length ? "label" : "groups";
  const name = !store.status.is_read ? "columns" : Object.hasOwn(SCREENS, asked) ? asked : usual;
  if (name !== asked) history.replaceState(null, "", `#${name}`);
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  }
  document.querySelector("dialog")?.close();
  report(null);
  screen = SCREENS[name](argument);
  fill(byId("screen"), screen.element);
  const first = screen.element.querySelector("[data-focus]") ?? screen.element.querySelector("h1");
  first.focus({ preventScroll: true });
  scrollTo(0, 0);
  screen.onStatus?.(store.status);
}

const drawNotices = drawing(
  byId("notices"),
  ({ has_changed, absent, problem, encoding, texts }) => {
    if (!encoding) return [];
    const again = (words) => button(words, () => post("reread"));
    const warning = (words, control) => el("div.notice.warning", el("p", words), control);
    const reading = encoding.done
      ? `Reading the texts: ${number(encoding.done)} of ${number(texts)}.`
      : "Loading the encoder, which is downloaded the first time.";
    return [
      has_changed &&
        warning(
          "The sheet has changed on disk. Your labels stay with their texts.",
          again("Read it again"),
        ),
      absent > 0 &&
        warning(`${plural(absent, "label")} kept for texts that are not in the sheet now.`),
      problem && warning(`The model could not be fitted. ${problem}`),
      encoding.problem &&
        warning(
          `There are no suggestions, but answers are saved. ${encoding.problem}`,
          again("Try again"),
        ),
      !encoding.problem &&
        encoding.done < texts &&
        el(
          "div.notice",
          el("p", `${reading} You can label meanwhile.`),
          progress("Texts read", encoding.done / texts || null),
        ),
    ];
  },
);

const drawSaved = drawing(byId("saved"), ({ undo, file }) =>
  undo
    ? [el("strong", "Saved"), " ", el("bdi", undo.action)]
    : file && ["Answers are saved in ", el("bdi", file)],
);

function drawFrame() {
  const { name, is_read, undo, file, has_changed, absent, problem, encoding, texts } = store.status;
  document.title = `${name} · semix`;
  byId("sheet").textContent = name;
  document.querySelector("nav").hidden = !is_read;
  byId("undo").hidden = !undo;
  drawNotices({ has_changed, absent, problem, encoding, texts });
  drawSaved({ undo, file });
}

const undo = action(async () => {
  if (!store.status.undo) return;
  const { text } = await post("undo", { step: store.status.undo.step });
  await screen.onUndo?.(text);
});

async function poll() {
  const wasOffline = store.isOffline;
  await get("status").then(() => wasOffline && report(null), report);
  setTimeout(poll, POLL_MS * (document.hidden || store.isOffline ? 6 : 1));
}

store.addEventListener("status", () => {
  drawFrame();
  if (screen) screen.onStatus?.(store.status);
  else route();
});
addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  if (document.querySelector("dialog")) return;
  const isEditing =
    event.target.matches("input[type=text], input[type=search]") && event.target.value;
  if ((event.ctrlKey || event.metaKey) && event.key === "z" && !isEditing) {
    event.preventDefault();
    if (!event.repeat) undo();
  } else if (screen?.onKey?.(event)) event.preventDefault();
});
byId("undo").onclick = undo;
poll();
