// The labels that a model doubts which was fitted without them.
import { busy, empty, failed, fill, go, h } from "./dom.js";
import { drawItems, drawName } from "./items.js";
import { NONE, byName, className, classes, decisions, label, namesOf, term } from "./work.js";

export function check() {
  const element = h("div");
  let news; // the score for which the list was last fetched
  let left = 0;

  async function load() {
    try {
      await decisions.sent();
      const { doubts = [] } = await decisions.call("score");
      left = doubts.length;
      fill(element, left ? [h("p.soft", ABOUT), h(".doubts", doubts.map(drawDoubt))] : nothing());
    } catch (error) {
      fill(element, failed(error, load));
    }
  }

  function drawDoubt(card) {
    const own = namesOf(card.value);
    const guess = card.guess.length ? card.guess : [NONE];
    const settle = (names) => {
      label([card], names, { checked: true });
      row.nextElementSibling?.querySelector("button").focus();
      row.remove();
      if (!--left) load();
    };
    const option = (text, names) => h("button", { onclick: () => settle(names) }, text, names.map((name) => className(name)));
    const others = [...classes().sort(byName).map(({ name }) => name), NONE].map((name) => h("option", { value: name }, name));
    const other = h("select", { onchange: () => settle([other.value]), ariaLabel: `Another ${term()}` }, h("option", { value: "", hidden: true }, "Another…"), others);
    const row = h("article.box", h(".row.meta", drawName(card)), drawItems(card, "small"), h(".row", option("Keep", own ?? [NONE]), option("Change to", guess), other));
    return row;
  }

  // The list stays put while it is worked through.
  function update() {
    if (!left && news !== (news = JSON.stringify(decisions.state.score))) load();
  }

  return { title: "Labels to check again", tab: "check", element, update, undone: load };
}

const ABOUT = "The model thinks that these may be slips. It is often wrong itself, so keep what you still find right.";

function nothing() {
  const { score, model } = decisions.state;
  if (!score.isCurrent && model.labels && !model.error) return busy("Checking your labels…");
  const advice = model.labels ? "The model doubts none of your labels just now." : "Once the model has learned from some labels, those that it doubts appear here.";
  return empty("Nothing to check", advice, go("Go on labelling", "#label", ".primary"));
}
