// The labels that a model doubts which was fitted without them.
import { busy, changeDetector, empty, failed, fill, go, h } from "./dom.js";
import { drawItems, drawName } from "./items.js";
import { NONE, byName, className, classes, decisions, label, namesOf, term } from "./work.js";

const ABOUT = "The model thinks that these may be slips. It is often wrong itself, so keep what you still find right.";

export function check() {
  const element = h("div");
  const list = h(".doubts");
  const listed = new Map(); // each key's remark; what is listed stays put, and new doubts go below it
  const hasNews = changeDetector();

  async function load() {
    try {
      await decisions.sent();
      const { doubts } = await decisions.call("score");
      list.append(...doubts.filter(({ key }) => !listed.has(key)).map(drawDoubt));
      listed.forEach((remark, key) => fill(remark, doubts.some((each) => each.key === key) ? "" : "No longer doubted"));
      if (!list.children.length) fill(element, nothing());
      else if (!list.isConnected) fill(element, h("p.soft", ABOUT), list);
    } catch (error) {
      fill(element, failed(error, load));
    }
  }

  function drawDoubt(card) {
    const settle = (names) => {
      label([card], names, { checked: true });
      row.nextElementSibling?.querySelector("button").focus();
      row.remove();
    };
    const button = (text, names) =>
      h(
        "button",
        { onclick: () => settle(names) },
        text,
        names.map((name) => className(name)),
      );
    const options = [...classes().sort(byName), { name: NONE }].map(({ name }) => h("option", { value: name }, name));
    const other = h(
      "select",
      { ariaLabel: `Another ${term()}` },
      h("option", { value: "", hidden: true }, "Another…"),
      options,
    );
    const change = h("span");
    const offer = (names) => fill(change, button("Change to", names));
    other.addEventListener("change", () => offer([other.value]));
    offer(card.guess.length ? card.guess : [NONE]);
    const actions = h(".row", button("Keep", namesOf(card.value) ?? [NONE]), change, other);
    const remark = h("span");
    const row = h("article.box", h(".row.meta", drawName(card), remark), drawItems(card, "small"), actions);
    listed.set(card.key, remark);
    return row;
  }

  function undone(change) {
    Object.keys(change).forEach((key) => listed.delete(key));
  }

  const update = () => hasNews(decisions.state.score, decisions.state.revision) && load();
  return { title: "Labels to check again", tab: "check", element, update, undone };
}

function nothing() {
  const { score, model } = decisions.state;
  if (!score.isCurrent && model.labels && !model.error) return busy("Checking your labels…");
  const advice = model.labels
    ? "The model doubts none of your labels just now."
    : "Once the model has learned from some labels, those that it doubts appear here.";
  return empty("Nothing to check", advice, go("Go on labelling", "#label", ".primary"));
}
