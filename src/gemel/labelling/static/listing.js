// A page of rows that belong together, of which the ticked ones are labelled at once.
import { busy, empty, failed, fill, go, h, link, number } from "./dom.js";
import { drawWords, searchForm } from "./explore.js";
import { drawItems, drawName } from "./items.js";
import { Panel, drawKeys } from "./panel.js";
import { className, decisions, isRow, label, namesOf, noun, question, rows } from "./work.js";

const UNTICK = "Untick those that do not belong, and label the rest at once.";
const SOURCES = {
  topic: {
    title: (at) => `Topic ${Number(at) + 1}`,
    about: (size) => `${rows(size)} without a label, the most typical first. ${UNTICK}`,
  },
  words: {
    title: () => "Search",
    about: (size) => `Found ${rows(size)} with any of these words, the best first. ${UNTICK}`,
    needsNoModel: true,
  },
  meaning: { title: () => "Search", about: () => `The nearest in meaning that have no label yet. ${UNTICK}` },
  similar: { title: () => `Similar ${noun()}s`, about: () => `The most similar that have no label yet. ${UNTICK}` },
  like: {
    title: (name) => `More like “${name}”`,
    about: () => `The likeliest that have no label yet. ${UNTICK}`,
    tab: "classes",
  },
  class: {
    title: (name) => name,
    about: (size) => `You gave ${rows(size)} this label. Tick any to label them otherwise.`,
    tab: "classes",
    isOwn: true,
  },
  skipped: {
    title: () => "Skipped",
    about: (size) => `You skipped ${rows(size)}. Tick any to label them.`,
    tab: "classes",
    isOwn: true,
  },
};
const LONGEST_IDEA = 30; // characters of a search that is offered as a class's name
const LONG_TEXT = 260; // characters that a tile may not have room for

export const listings = Object.fromEntries(
  Object.keys(SOURCES).map((source) => [source, (query) => listing(source, query)]),
);

function listing(source, query) {
  const { title, about, tab = "explore", isOwn, needsNoModel } = SOURCES[source];
  const isSearch = source === "words" || source === "meaning";
  const body = h("div");
  const panel = new Panel(apply);
  const pages = []; // the keys on each earlier page
  let tiles = [];
  let latest; // request, of which alone the answer is shown
  const ticked = () => tiles.filter(({ box }) => box.checked).map(({ card }) => card);
  const screen = {
    title: title(query),
    tab,
    element: h("div", isSearch && searchForm(query, source), body),
    update,
    key,
    undone,
  };

  fill(body, busy("This waits until gemel has read the pile."));

  async function load() {
    const request = (latest = {});
    tiles = [];
    fill(body, busy("Looking through the pile…"));
    try {
      await decisions.sent();
      const found = await decisions.call("listing", { source, query, passed: pages.flat() });
      if (request === latest) draw(found);
    } catch (error) {
      if (request === latest) fill(body, failed(error, load));
    }
  }

  function draw({ size, words, cards, hasMore }) {
    const back = pages.length > 0 && h("button.ArrowLeft", { onclick: () => turn(false) }, "Previous page");
    if (!cards.length) return fill(body, nothing(source, query, size, back));
    tiles = cards.map((card) => makeTile(card, !isOwn && !namesOf(card.value), update));
    const tickAll = (checked) => () => (tiles.forEach(({ box }) => (box.checked = checked)), update());
    const tools = h(
      ".row.tools",
      h("button", { onclick: tickAll(true) }, "Tick all"),
      h("button", { onclick: tickAll(false) }, "Tick none"),
      source === "class" && go("Find more like these", link("like", query)),
    );
    const grid = h(
      `.tiles.of-${decisions.state.pile.sets ? "sets" : decisions.state.pile.kind}`,
      tiles.map(({ element }) => element),
    );
    const turns = h(
      ".row.turns",
      back,
      h("span.soft", `Page ${number(pages.length + 1)}`),
      hasMore && h("button.ArrowRight", { onclick: () => turn(true) }, "Next page"),
    );
    const heading = words.length > 0 && drawWords(words);
    fill(
      body,
      h(
        ".split.many",
        h("div", heading, h("p.soft", about(size)), tools, grid, turns, drawKeys({ "← →": "turn the page" })),
        panel.element,
      ),
    );
    panel.offer({
      guesses: source === "like" ? [[query, null]] : [],
      idea: isSearch && query.length <= LONGEST_IDEA ? query : undefined,
    });
    update();
  }

  function turn(isForward) {
    isForward ? pages.push(tiles.map(({ card }) => card.key)) : pages.pop();
    scrollTo(0, 0);
    load();
  }

  function apply(names) {
    const cards = ticked();
    if (!cards.length) return decisions.tell(`Tick the ${noun()}s to label first.`, true);
    label(cards, names);
    decisions.tell(`Labelled ${rows(cards.length)} as ${names.join(", ")}.`);
    isOwn ? load() : turn(true);
  }

  function update() {
    if (!latest && (isOwn || needsNoModel || decisions.state.model.fits > 0)) load();
    const { length } = ticked();
    if (tiles.length) panel.update(length ? `${question()} for the ${number(length)} ticked?` : "Tick some first");
  }

  function key(event) {
    if (event.key.startsWith("Arrow") && !event.altKey) body.querySelector(`button.${event.key}`)?.click();
    else if (tiles.length) panel.key(event);
  }

  function undone(change) {
    if (
      Object.keys(change)
        .filter(isRow)
        .some((each) => pages.at(-1)?.includes(each))
    )
      pages.pop();
    load();
  }

  return screen;
}

function makeTile(card, checked, onchange) {
  const box = h("input", { type: "checkbox", checked, onchange, ariaLabel: card.name });
  const isLong =
    card.items.length > 2 ||
    card.items.some(({ runs = [] }) => runs.join("").length > LONG_TEXT || runs.join("").split("\n").length > 6);
  const unfold = ({ target }) => (target.textContent = element.classList.toggle("folded") ? "Show more" : "Show less");
  const onclick = ({ target }) =>
    void (target.closest("a, button, input, audio") || getSelection().type === "Range" || box.click());
  const element = h(
    `article.box.tile${isLong && card.items[0].runs ? ".folded" : ""}`,
    { onclick },
    h(".row", box, drawName(card), h("a", { href: link("similar", card.key) }, "Similar")),
    drawItems(card, "small"),
    h(
      ".row",
      namesOf(card.value)?.map((name) => h("span.tag", className(name))),
      isLong && card.items[0].runs && h("button.plain", { onclick: unfold }, "Show more"),
    ),
  );
  return { card, box, element };
}

function nothing(source, query, size, back) {
  const onwards = [go("Label one by one", "#label", ".primary"), go("See the topics", "#explore"), back];
  if (size || back)
    return empty("You have seen them all", "Go on with another topic or search, or let the model choose.", onwards);
  if (source === "words")
    return empty(
      "No text has these words",
      "Check the spelling, or look for texts that say the same otherwise.",
      go("Search by meaning", link("meaning", query), ".primary"),
    );
  if (source === "meaning")
    return empty(
      "Nothing was found",
      "The model knows only words that several of your texts have. Try others.",
      go("Search by words", link("words", query)),
    );
  return empty(
    "Nothing is here",
    source === "class" ? "Nothing has this label yet." : "None is left to label here.",
    onwards,
  );
}
