// The pile's topics, and the search.
import { bar, busy, empty, failed, fill, go, h, link, number, percent } from "./dom.js";
import { drawItems } from "./items.js";
import { decisions, noun, rows, term } from "./work.js";

const WORDS = 6;

export function explore() {
  const { pile, labelled } = decisions.state;
  const body = h("div");
  let isLoaded = false;

  async function load() {
    isLoaded = true;
    fill(body, busy("Sorting the pile into topics…"));
    try {
      const topics = await decisions.call("topics");
      if (!topics.length)
        return fill(
          body,
          empty(
            "No topics were found",
            "The pile is too small for them.",
            go("Label one by one", "#label", ".primary"),
          ),
        );
      fill(
        body,
        labelled ? h("p.soft", `Open a topic to look at its ${noun()}s, and to label many at once.`) : firstSteps(),
        h(".topics", topics.map(drawTopic)),
      );
    } catch (error) {
      fill(body, failed(error, load));
    }
  }

  const element = h("div", pile.kind === "text" && searchForm("", "words"), body);
  return {
    title: "Explore",
    tab: "explore",
    element,
    update: () => !isLoaded && decisions.state.model.fits > 0 && load(),
  };
}

export function searchForm(value, source) {
  const input = h("input", {
    type: "search",
    dir: "auto",
    value,
    required: true,
    placeholder: "Search the pile",
    ariaLabel: "Search the pile",
  });
  const button = (by, text) => h(by === source ? "button.primary" : "button", { value: by }, text);
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = link(event.submitter.value, input.value.trim());
  };
  // Enter presses a form's first button.
  return h(
    "form.search",
    { onsubmit },
    input,
    h("button", { value: source, hidden: true }),
    button("words", "By words"),
    button("meaning", "By meaning"),
  );
}

export const drawWords = (words) =>
  h(
    "h2.words",
    { dir: "auto" },
    words.map((word) => h("span", word)),
  );

function firstSteps() {
  const step = (title, text) => h("li", h("b", title), text);
  return h(
    "ol.steps",
    step(`Make ${term(true)}.`, `Open a topic below, look at its ${noun()}s, and name those that belong together.`),
    step("Label.", [
      "Go on ",
      h("a", { href: "#label" }, "one by one"),
      ". The model learns as you go, and picks what to ask.",
    ]),
    step("Save.", "When the accuracy is good enough, take the classifier and its predictions."),
  );
}

function drawTopic({ words, size, labelled, cards }, at, all) {
  return h(
    "a.box.topic",
    { href: link("topic", at) },
    drawWords(words.length ? words.slice(0, WORDS) : [`Topic ${at + 1}`]),
    h(
      ".row.soft",
      bar(size / all[0].size),
      `${rows(size)} · ${percent(size / decisions.state.pile.size)}`,
      labelled > 0 && h("span.tag", `${number(labelled)} labelled`),
    ),
    h(
      `.examples.of-${decisions.state.pile.kind}`,
      cards.map((card) => drawItems(card, "tiny")),
    ),
  );
}
