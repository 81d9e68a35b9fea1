// What stands round every screen: the side bar, whether all is saved, and the wait for the model.
import { bar, count, drawn, go, h, link, number, percent, range } from "./dom.js";
import { excerpt } from "./items.js";
import { ALL, NONE, byName, className, classes, decisions, labelled as cards, namesOf, rows, term } from "./work.js";

const TABS = {
  explore: "Explore",
  label: "Label",
  check: "Check",
  classes: "Classes",
  progress: "Progress",
  save: "Save",
};
const at = (selector) => document.querySelector(selector);

export function drawFrame({ title, tab }) {
  const { pile, labelled, counts, score, model } = decisions.state;
  const message = decisions.message();
  document.title = `${title} · ${pile.name} · gemel`;
  drawTitle(title);
  drawPile(pile, labelled);
  drawTabs(tab, term(true), { check: score.doubts, progress: score.accuracy && range(score.accuracy) });
  drawClasses(classes().sort(byName), new Map(counts).get(NONE));
  drawModel(describeModel(model));
  drawWaiting(model.fits > 0, model.progress, model.error, tab);
  drawSaved(message.failed && decisions.unsaved(ALL, "waiting") ? "Not saved" : describeSaving());
  drawMessage(message.text + describeConflict(), !decisions.problem && decisions.refused?.change);
  at("#undo").disabled = !decisions.canUndo;
  at("#message").hidden = !message.text;
  at("#message").classList.toggle("failed", Boolean(message.failed));
}

function describeConflict() {
  const { change = {}, current } = (!decisions.problem && decisions.refused) || {};
  const key = Object.keys(change).find((each) => cards.has(each) && current?.[each]);
  const names = (value) => `“${namesOf(value)?.join(", ") ?? "something else"}”`;
  return key ? ` “${excerpt(cards.get(key))}” is ${names(current[key])} there, and ${names(change[key])} here.` : "";
}

function describeSaving() {
  if (decisions.refused) return "Not saved";
  return decisions.unsaved(ALL, "waiting") ? "Saving…" : decisions.last ? "Saved" : "";
}

function describeModel({ fits, labels, isCurrent, error }) {
  if (error || decisions.problem) return "The model has stopped.";
  if (!fits) return "Reading the pile…";
  if (!isCurrent) return "Learning from your labels…";
  return labels
    ? `The model has learned from ${count(labels, "label")}.`
    : `The model starts once two ${term(true)} have a label.`;
}

const drawTitle = drawn(at("h1"), (title) => h("bdi", title));
const drawModel = drawn(at("#model"), (text) => text);
const drawSaved = drawn(at("#saved"), (text) => text && h(text === "Saved" ? "span.done" : "span", text));

const drawPile = drawn(at("#pile"), ({ name, size }, labelled) => [
  h("b", { title: name }, h("bdi", name)),
  h("span", `${number(labelled)} of ${rows(size)} labelled`),
]);

const drawTabs = drawn(at("nav"), (current, plural, badges) =>
  Object.entries(TABS).map(([tab, text]) =>
    h(
      "a",
      { href: link(tab), ariaCurrent: tab === current ? "page" : null },
      tab === "classes" && plural === "tags" ? "Tags" : text,
      Boolean(badges[tab]) && h("span.tag", badges[tab]),
    ),
  ),
);

const drawClasses = drawn(at("#classes"), (all, withNone) =>
  [...all, ...(withNone ? [{ name: NONE, count: withNone }] : [])].map((each) =>
    h(
      "a",
      { href: link("class", each.name), title: each.name },
      className(each.name, each.hue),
      h("span", number(each.count)),
    ),
  ),
);

const drawWaiting = drawn(at("#waiting"), (isReady, progress, error, tab) => {
  if (error)
    return h("p.notice.failed", `The model has stopped: ${error} Your labels are safe, and you can go on labelling.`);
  if (isReady || !(progress || tab === "explore")) return [];
  const left =
    progress &&
    (progress.seconds < 90
      ? count(Math.max(progress.seconds, 1), "second")
      : count(Math.round(progress.seconds / 60), "minute"));
  return h(
    "section.box.waiting",
    h("h2", "gemel is reading your pile"),
    h(
      "p.soft",
      "It learns which items are alike, and will then show you their topics. This takes long only the first time.",
    ),
    bar(progress?.fraction ?? 0),
    h(
      ".row",
      h("span.soft", progress ? `${percent(progress.fraction)}, about ${left} left` : "Getting ready…"),
      tab !== "label" && go("Label meanwhile", "#label"),
    ),
  );
});

const drawMessage = drawn(at("#message"), (text, refused) => {
  const { current } = decisions.refused ?? {};
  const insist = () =>
    decisions.change(ALL, refused, Object.fromEntries(Object.keys(refused).map((key) => [key, current[key] ?? null])));
  return [
    text,
    refused && current && h("button", { onclick: insist }, "Use mine"),
    refused && h("button", { onclick: () => decisions.drop(ALL, refused) }, current ? "Keep theirs" : "Drop my change"),
  ];
});
