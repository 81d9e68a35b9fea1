// How good the classifier is, how that has grown, and where it is weak.
import { drawCurve } from "./curve.js";
import { bar, busy, changeDetector, count, failed, fill, go, h, link, number, percent, range } from "./dom.js";
import { className, decisions, hasTags, noun, rows, term } from "./work.js";

const FEWEST_RANDOM = 10; // as in estimate_pile
const WEAKEST = 5;
const SETTLED = 0.03; // of the predictions

export function progress() {
  const element = h("div");
  const hasNews = changeDetector();

  async function load() {
    try {
      const { random, skipped, accuracy, changed, classes, curve, waiting } = await decisions.call("score");
      const chart = h("div");
      fill(
        element,
        waiting > 0 &&
          h(
            "p.notice.caution",
            `The pile has grown, or a ${term()} was deleted, so ${count(waiting, "random answer")} of yours cannot score the model for now. They count again as you label on.`,
          ),
        h(
          ".figures",
          accuracy ? drawAccuracy(accuracy, random, skipped) : drawTooFew(random),
          curve.length > 1 && h("section.box", h("h2", "The curve so far"), chart, h("p.soft", advise(changed))),
          drawShares(classes),
          drawWeakest(classes),
        ),
      );
      if (chart.isConnected) fill(chart, drawCurve(curve, chart.clientWidth));
    } catch (error) {
      fill(element, failed(error, load));
    }
  }

  function update() {
    const { score, model } = decisions.state;
    element.classList.toggle("outdated", !score.isCurrent && model.labels > 0);
    if (hasNews(score, decisions.state.revision, innerWidth)) load();
  }

  return { title: "Progress", tab: "progress", element, update };
}

function drawAccuracy(accuracy, random, skipped) {
  const what = hasTags() ? "get exactly the right tags" : "get the right class";
  return h(
    "section.box",
    h("h2", "Estimated accuracy"),
    h("p.figure", h("b", percent(accuracy.value)), `probably ${range(accuracy)}`),
    interval(accuracy, 1),
    h(
      "p",
      `Of the ${noun()}s that have no label, about this share would ${what}. It rests on your ${count(random, "answer")} to ${noun()}s drawn at random.`,
    ),
    skipped > 0 &&
      h(
        "p.notice.caution",
        `You skipped ${number(skipped)} of those drawn at random. The model may be wrong on all of them, so the range is wider and the figure may be too high. `,
        h("a", { href: "#skipped" }, "Label them"),
      ),
    h(
      ".row",
      go("Go on labelling", "#label", ".primary"),
      go("Narrow the range with random ones", link("label", "random")),
    ),
  );
}

function drawTooFew(random) {
  const { score, model } = decisions.state;
  if (random >= FEWEST_RANDOM && !score.isCurrent && !model.error) return h("section.box", busy("Scoring the model…"));
  const needs =
    random < FEWEST_RANDOM
      ? `It needs ${FEWEST_RANDOM} answers to ${noun()}s that were drawn at random, and has ${random}.`
      : `It needs labels of two ${term(true)}.`;
  return h(
    "section.box",
    h("h2", "No estimate of the accuracy yet"),
    h(
      "p",
      `${needs} Those that you pick yourself, from a topic or a search, teach the model but cannot score it fairly.`,
    ),
    bar(Math.min(random / FEWEST_RANDOM, 1)),
    h(".row", go("Label one by one", "#label", ".primary"), go("Only random ones", link("label", "random"))),
  );
}

// The curve is too noisy to show a small gain, but no gain can be greater than the share of changed predictions.
function advise(changed) {
  if (changed === null) return "It is too early to see a trend. Expect it to jump about at first.";
  const fact = `The last quarter of your labels changed ${percent(changed)} of the predictions.`;
  if (changed < SETTLED) return `${fact} The model has settled, so more such labels will bring little.`;
  return `${fact} The model is still moving. If the curve stays flat all the same, merge or sharpen the ${term(true)} that get mixed up.`;
}

function drawShares(classes) {
  const { size, withCopies } = decisions.state.pile;
  const known = classes.filter(({ share }) => share).sort((a, b) => b.share.value - a.share.value);
  const widest = Math.max(...known.map(({ share }) => share.high));
  const row = ({ name, share }) =>
    h("li", className(name), interval(share, widest), h("b", percent(share.value)), h("span.soft", range(share)));
  return (
    known.length > 0 &&
    h(
      "section.box",
      h("h2", "Shares of the pile"),
      h("p.soft", `Estimated for all ${rows(withCopies)}${withCopies > size ? ", copies included" : ""}.`),
      h("ul.shares", known.map(row)),
    )
  );
}

function drawWeakest(classes) {
  const recall = ({ recognised, labels }) => (recognised + 1) / (labels + 2); // so that one miss alone does not lead
  const weakest = classes
    .filter(({ recognised, labels }) => recognised < labels)
    .sort((a, b) => recall(a) - recall(b))
    .slice(0, WEAKEST);
  const row = ({ name, labels, recognised, mistaken_for: other }) =>
    h(
      "li",
      h(
        "div",
        className(name),
        h(
          "p.soft",
          `Recognises ${number(recognised)} of your ${number(labels)}`,
          other && ["; often says “", h("bdi", other), "”"],
        ),
      ),
      go("Find more", link("like", name)),
    );
  return (
    weakest.length > 0 &&
    h(
      "section.box",
      h("h2", `Weakest ${term(true)}`),
      h("p.soft", "Tested on your own labels, which are harder than the pile."),
      h("ul.weakest", weakest.map(row)),
    )
  );
}

function interval({ value, low, high }, most) {
  const at = (share) => `${(100 * share) / most}%`;
  return h(
    ".interval",
    h("i", { style: { left: at(low), width: at(high - low) } }),
    h("b", { style: { left: at(value) } }),
  );
}
