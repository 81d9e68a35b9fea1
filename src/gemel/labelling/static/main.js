// Shows the screen that the address names, and hands it keys and news.
//
// A screen is a function of its query. It returns {title, tab, element}, and may add update(), key(event) and undone(change).
import { check } from "./check.js";
import { classList } from "./classes.js";
import { count, fill, focusScreen } from "./dom.js";
import { explore } from "./explore.js";
import { drawFrame } from "./frame.js";
import { listings } from "./listing.js";
import { oneByOne } from "./one.js";
import { progress } from "./progress.js";
import { save } from "./save.js";
import { decisions, isRow } from "./work.js";

const SCREENS = { explore, label: oneByOne, check, classes: classList, progress, save, ...listings };
let screen;

function show() {
  const [name, query] = location.hash.slice(1).split("/");
  if (!Object.hasOwn(SCREENS, name)) return location.replace(decisions.state.labelled ? "#label" : "#explore");
  screen = SCREENS[name](decodeURIComponent(query ?? ""));
  fill(document.querySelector("#screen"), screen.element);
  focusScreen();
  scrollTo(0, 0);
  decisions.tell("");
}

function redraw() {
  if (!decisions.state) return;
  if (!screen) return show();
  screen.update?.();
  drawFrame(screen);
}

function undo() {
  if (!decisions.undo()) return;
  const { change, seen } = decisions.last;
  const names = [...new Set([change, seen].flatMap(Object.values).filter((value) => typeof value === "string"))];
  const rows = Object.keys(change).filter(isRow).length;
  decisions.refresh();
  decisions.tell(
    rows
      ? `Took back ${count(rows, "label")}.`
      : `Took back the change to ${names.length ? names.join(", ") : "the classes"}.`,
  );
  screen.undone?.(change);
}

addEventListener("hashchange", () => decisions.state && show());
addEventListener("keydown", (event) => {
  if (!screen || event.isComposing || event.target.matches("input[type=text], input[type=search], select, audio"))
    return;
  const hasCommand = (event.ctrlKey || event.metaKey) && !event.altKey; // with Alt it is AltGr, which types letters
  if (
    hasCommand ? event.key === "z" : event.key === "ArrowLeft" && !event.altKey && location.hash.startsWith("#label")
  ) {
    event.preventDefault();
    if (!event.repeat) undo();
  } else if (
    !hasCommand &&
    !event.repeat &&
    !(event.target.matches("a, button, summary") && [" ", "Enter"].includes(event.key))
  ) {
    screen.key?.(event);
  }
});
// The second half of a double click would meet the next item's button, or the next class's.
addEventListener(
  "click",
  (event) =>
    event.detail > 1 && event.target.closest("#screen button") && (event.stopPropagation(), event.preventDefault()),
  true,
);
document.querySelector("#undo").onclick = () => {
  undo();
  focusScreen();
};
decisions.start(redraw);
