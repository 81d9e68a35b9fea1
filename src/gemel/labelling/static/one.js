// Labelling one row at a time. The next few are fetched ahead, so a key never waits for the server.
import { busy, changeDetector, empty, failed, fill, focusScreen, go, h, link } from "./dom.js";
import { direction, drawItems, drawName, excerpt } from "./items.js";
import { Panel, drawKeys } from "./panel.js";
import { ALL, className, decisions, isRow, label, labelled, namesOf, noun, question } from "./work.js";

const RECENT = 3;

export function oneByOne(mode) {
  const element = h("div");
  const stage = h("article.box.stage");
  const skip = h("button", { onclick: () => answer(null), title: "Leave it for later" }, "Skip", h("kbd", "→"));
  const panel = new Panel(answer, skip);
  const recent = h(".recent");
  const answered = new Map(); // by key, the value that each was given
  let queue = []; // the first is on the screen
  const hasNews = changeDetector();
  let isFetching = false;

  function answer(names) {
    const card = queue.shift();
    if (!card) return;
    answered.delete(card.key); // to put it last
    answered.set(card.key, label([card], names)[card.key]);
    focusScreen();
    draw();
  }

  async function fetchAhead() {
    isFetching = true;
    try {
      await decisions.sent();
      const asked = queue[0];
      const { cards, isAnswered } = await decisions.call("next", { shown: asked?.key, only_random: mode === "random" });
      const waiting = decisions.unsaved(ALL, "waiting") ?? {};
      const kept = isAnswered && queue[0] === asked && !asked.value ? [] : queue.slice(0, 1); // the row that is being read stays
      const ready = new Map(queue.map(({ key, media }) => [key, media]));
      const fresh = cards.filter(({ key }) => !answered.has(key) && !(key in waiting) && key !== kept[0]?.key);
      queue = [
        ...kept,
        ...fresh.map((card) => ({
          ...card,
          media: card.items[0].runs ? null : (ready.get(card.key) ?? drawItems(card, "large")),
        })),
      ];
      if (!cards.length && !kept.length) fill(element, finished());
      else if (!kept.length) draw();
    } catch (error) {
      if (!queue.length) fill(element, failed(error, fetchAhead));
    }
    isFetching = false;
    update();
  }

  function draw() {
    const [card] = queue;
    if (!card)
      return fill(
        element,
        decisions.problem
          ? empty("Waiting for gemel", "The next ones come when it answers again.")
          : busy(`Choosing the next ${noun()}…`),
      );
    const similar =
      decisions.state.model.fits > 0 &&
      card.drawn !== "random" &&
      h("a", { href: link("similar", card.key) }, "Find similar");
    fill(stage, h(".row.meta", describe(card), drawName(card), similar), card.media ?? drawItems(card, "large"));
    fill(
      recent,
      drawKeys({ "→": "skip", "←": "undo", ...(decisions.state.pile.kind === "sound" && { Space: "play" }) }),
      [...answered].slice(-RECENT).reverse().map(drawAnswer),
    );
    panel.offer(card);
    panel.update(`${question()}?`);
    if (!stage.isConnected) fill(element, h(".split", h("div", stage, recent), panel.element));
    scrollTo(0, 0);
    if (!decisions.state.pile.sets)
      stage
        .querySelector("audio")
        ?.play()
        .catch(() => {}); // refused before the first click
  }

  function update() {
    if (queue.length) panel.update();
    if (!isFetching && hasNews(decisions.state.model.fits, decisions.state.revision, decisions.problem)) fetchAhead();
  }

  function key(event) {
    const audio = stage.querySelector("audio");
    if (!queue.length) return;
    if (event.key === "ArrowRight" && !event.altKey) answer(null);
    else if (event.key === " " && audio) audio.paused ? audio.play() : audio.pause();
    else return panel.key(event);
    event.preventDefault();
  }

  function undone(change) {
    const keys = Object.keys(change).filter(isRow);
    keys.forEach((each) => answered.delete(each));
    if (keys.length === 1 && labelled.get(keys[0])?.drawn) bringBack(keys[0], change[keys[0]]);
  }

  function bringBack(key, value) {
    queue = [{ ...labelled.get(key), value }, ...queue.filter((card) => card.key !== key)];
    focusScreen();
    draw();
  }

  function drawAnswer([key, value]) {
    const words = excerpt(labelled.get(key));
    const names = namesOf(value)?.map((name) => className(name)) ?? h("span.class", "skipped");
    return h(
      "button",
      { onclick: () => bringBack(key, value), title: "Label it again" },
      h("span", { dir: direction(words) }, words),
      names,
    );
  }

  draw();
  return { title: mode === "random" ? "Label at random" : "Label", tab: "label", element, update, key, undone };
}

function describe({ drawn, guesses, items }) {
  if (drawn === "random")
    return h("span.why", h("span.tag.random", "Drawn at random"), "No guess is shown, to keep the score fair.");
  if (!guesses.length) return h("span.why", h("span.tag", "Typical"), "Many in the pile are like this one.");
  return h(
    "span.why",
    h("span.tag", "Chosen"),
    items[0].runs?.length > 1 ? "The marked words decided the guess." : "Your answer teaches the model most.",
  );
}

function finished() {
  const { skipped } = decisions.state;
  const advice = skipped ? "Only those that you skipped have no label." : "Everything in the pile has a label.";
  return empty(
    "Nothing is left to label",
    advice,
    go("Save the results", "#save", ".primary"),
    skipped > 0 && go("See the skipped ones", "#skipped"),
  );
}
