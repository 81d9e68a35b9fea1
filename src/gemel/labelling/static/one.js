// Labelling one row at a time. The next few are fetched ahead, so a key never waits for the server.
import { busy, empty, failed, fill, go, h, link } from "./dom.js";
import { drawItems, drawName } from "./items.js";
import { Panel } from "./panel.js";
import { ALL, NONE, className, decisions, isRow, label, noun, term } from "./work.js";

const RECENT = 3;
const shown = new Map(); // the cards that were answered here, by key, for undo to bring back

export function oneByOne(mode) {
  const element = h("div");
  const stage = h("article.box.stage");
  const skip = h("button", { onclick: () => answer(null), title: "Leave it for later" }, "Skip", h("kbd", "→"));
  const panel = new Panel(answer, skip);
  const recent = h(".recent");
  const answered = new Map(); // by key, the names that each was given
  let queue = []; // the first is on the screen
  let news; // what the queue was last fetched for
  let isFetching = false;

  function answer(names) {
    const card = queue.shift();
    if (!card) return;
    shown.set(card.key, card);
    answered.set(card.key, names);
    draw();
    label([card], names);
  }

  async function fetchAhead() {
    isFetching = true;
    try {
      await decisions.sent();
      const asked = queue[0];
      const { cards, isAnswered } = await decisions.call("next", { shown: asked?.key, only_random: mode === "random" });
      const waiting = decisions.unsaved(ALL, "waiting") ?? {};
      const kept = isAnswered && queue[0] === asked ? [] : queue.slice(0, 1); // the row that is being read stays
      const ready = new Map(queue.map(({ key, media }) => [key, media]));
      const fresh = cards.filter(({ key }) => !answered.has(key) && !(key in waiting) && key !== kept[0]?.key);
      queue = [...kept, ...fresh.map((card) => ({ ...card, media: card.items[0].runs ? null : (ready.get(card.key) ?? drawItems(card, "large")) }))];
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
    if (!card) return fill(element, busy(`Choosing the next ${noun()}…`));
    const similar = decisions.state.model.fits > 0 && card.drawn !== "random" && h("a", { href: link("similar", card.key) }, "Find similar");
    fill(stage, h(".row.meta", describe(card), drawName(card), similar), card.media ?? drawItems(card, "large"));
    fill(recent, drawKeys(), [...answered].slice(-RECENT).reverse().map(drawAnswer));
    panel.offer(card);
    panel.update(`Which ${term(term() === "tag")}?`);
    if (!stage.isConnected) fill(element, h(".split", h("div", stage, recent), panel.element));
    scrollTo(0, 0);
    if (!decisions.state.pile.sets) stage.querySelector("audio")?.play().catch(() => {}); // refused before the first click
  }

  function update() {
    if (queue.length) panel.update();
    const now = JSON.stringify([decisions.state.model.fits, decisions.state.revision, decisions.problem]);
    if (!isFetching && news !== (news = now)) fetchAhead();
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
    if (keys.length !== 1 || !shown.has(keys[0])) return;
    queue = [{ ...shown.get(keys[0]), value: change[keys[0]] }, ...queue.filter((card) => card.key !== keys[0])];
    draw();
  }

  draw();
  return { title: mode === "random" ? "Label at random" : "Label", tab: "label", element, update, key, undone };
}

function drawKeys() {
  const hint = (key, text) => h("span", h("kbd", key), ` ${text}`);
  return h("p.keys", hint("1 to 9", "choose"), hint("A to Z", `find or add a ${term()}`), hint("→", "skip"), hint("←", "undo"), decisions.state.pile.kind === "sound" && hint("Space", "play"));
}

function drawAnswer([key, names]) {
  const { items, name } = shown.get(key);
  const words = decisions.state.pile.sets || !items[0].runs ? name.split(/[/\\]/).at(-1) : items[0].runs.join("").slice(0, 200);
  return h("div", h("span", { dir: "auto" }, words), names ? (names.length ? names : [NONE]).map((each) => className(each)) : h("span.class", "skipped"));
}

function describe({ drawn, guesses, items }) {
  if (drawn === "random") return h("span.why", h("span.tag.random", "Drawn at random"), "No guess is shown, to keep the score fair.");
  if (!guesses.length) return h("span.why", h("span.tag", "Typical"), "Many in the pile are like this one.");
  return h("span.why", h("span.tag", "Chosen"), items[0].runs?.length > 1 ? "The marked words decided the guess." : "Your answer teaches the model most.");
}

function finished() {
  const { skipped } = decisions.state;
  const advice = skipped ? "Only those that you skipped have no label." : "Everything in the pile has a label.";
  return empty("Nothing is left to label", advice, go("Save the results", "#save", ".primary"), skipped > 0 && go("See the skipped ones", "#skipped"));
}
