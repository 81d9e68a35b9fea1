// Saving the classifier with its report, and taking the tables.
import { count, drawn, empty, go, h } from "./dom.js";
import { decisions, hasTags, noun, term } from "./work.js";

export function save() {
  const element = h(".narrow");
  let isAsked = false;

  async function start() {
    isAsked = true;
    decisions.tell("");
    try {
      await decisions.sent();
      await decisions.call("export", {});
    } catch (error) {
      decisions.tell(error.message, true);
    }
    await decisions.refresh();
    isAsked = false;
    update();
  }

  const draw = drawn(element, (labelled, saved, isBusy) => {
    if (!labelled)
      return empty(
        "Nothing to save yet",
        `Label some ${noun()}s of two ${term(true)} or more first.`,
        go("Start labelling", "#label", ".primary"),
      );
    const button = h(
      saved?.isCurrent ? "button" : "button.primary",
      { onclick: start },
      saved ? "Save again" : "Save the classifier and the tables",
    );
    return [
      h(
        "section.box",
        h(
          "h2",
          saved?.isCurrent
            ? `Saved from your ${count(saved.labels, "label")}`
            : `Make a classifier of your ${count(labelled, "label")}`,
        ),
        h(
          "p",
          "Your labels are kept as you give them. This fits the final classifier, writes its report, and predicts for the whole pile. You can go on labelling, and save again.",
        ),
        isBusy
          ? h(".row", { role: "status" }, h(".spinner"), "Fitting and predicting. A large pile takes a few minutes.")
          : button,
      ),
      saved && !isBusy && drawResults(saved),
    ];
  });

  function update() {
    const { labelled, isExporting } = decisions.state;
    draw(labelled, decisions.state.export, isAsked || isExporting);
  }

  return { title: "Save", tab: "save", element, update };
}

function drawResults({ isCurrent, hasClassifier, folder, command }) {
  const result = (title, text, action, code) =>
    h("li", h("div", h("b", title), h("p.soft", text), code && h("code", code)), action);
  const download = (name) => h("button", { onclick: () => decisions.download(name) }, `Download ${name}`);
  const report = h(
    "a.button",
    { href: "#save", target: "_blank", onclick: () => (report.href = decisions.address("classifier/report.html")) },
    "Open the report",
  );
  return [
    h("p.soft", "The files are in ", h("bdi", folder), "."),
    !isCurrent && h("p.notice.caution", "Your labels have changed since these were saved."),
    !hasClassifier &&
      h(
        "p.notice.caution",
        `A classifier needs two different labels, so only their table was saved. “None of these” counts as one.`,
      ),
    h(
      "ul.box.results",
      hasClassifier &&
        result(
          "The pile with predictions",
          `Every row, with your label if it has one, the predicted ${term(hasTags())} and the confidence.`,
          download("predictions.csv"),
        ),
      result("Your labels", `With how each ${noun()} was drawn.`, download("labels.csv")),
      hasClassifier &&
        result(
          "The classifier",
          `It holds none of your ${noun()}s, so you can pass it on. To use it on a new file:`,
          report,
          command,
        ),
    ),
  ];
}
