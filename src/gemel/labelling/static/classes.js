// Adding, renaming, merging and deleting classes. Each can be undone, so none asks first.
import { count, drawn, empty, focusScreen, go, h, link } from "./dom.js";
import {
  NONE,
  addClass,
  byName,
  className,
  classes,
  decisions,
  findClass,
  hasTags,
  noun,
  renameClass,
  setValues,
  spelling,
  term,
  tidy,
} from "./work.js";

const field = (properties) => h("input", { type: "text", dir: "auto", maxLength: 200, required: true, ...properties });
const form = (submit, ...children) =>
  h("form.row", { onsubmit: (event) => (event.preventDefault(), submit()) }, children);

export function classList() {
  const input = field({ placeholder: "A new name", ariaLabel: "A new name" });
  const tags = h("input", { type: "checkbox", onchange: () => setValues({ tags: tags.checked }) });
  const list = h("div");
  let editing; // {name, how}
  const screen = { tab: "classes", update };

  function add() {
    if (findClass(input.value)) decisions.tell(`There is a ${term()} “${tidy(input.value)}” already.`, true);
    else if (isAllowed(input.value)) addClass(input.value);
    input.value = "";
  }

  function edit(name, how) {
    editing = name && { name, how };
    update();
    list.querySelector("input, select")?.focus();
    list.querySelector("input")?.select();
  }

  function rename(each, name) {
    if (!isAllowed(name)) return;
    const other = findClass(
      name,
      classes().filter(({ ids }) => ids[0] !== each.ids[0]),
    );
    editing = undefined;
    focusScreen();
    renameClass(each, other?.name ?? name);
    decisions.tell(
      other ? `Merged “${each.name}” into “${other.name}”.` : `Renamed “${each.name}” to “${tidy(name)}”.`,
    );
  }

  function remove(each) {
    focusScreen();
    renameClass(each, false);
    decisions.tell(
      `Deleted “${each.name}”${each.count ? ` and its ${count(each.count, "label")}` : ""}. Undo brings it back.`,
    );
  }

  function drawEditor(each, all) {
    const others = all.filter(({ name }) => name !== each.name).map(({ name }) => h("option", { value: name }, name));
    const control =
      editing.how === "Rename"
        ? field({ value: each.name, ariaLabel: "The new name" })
        : h("select", { ariaLabel: "Merge into" }, others);
    control.addEventListener("keydown", ({ key }) => key === "Escape" && edit());
    const cancel = h("button", { type: "button", onclick: () => edit() }, "Cancel");
    return form(
      () => rename(each, control.value),
      editing.how === "Merge" && [className(each.name, each.hue), "into"],
      control,
      h("button.primary", editing.how),
      cancel,
    );
  }

  function drawRow(each, all) {
    if (each.name === editing?.name) return h("li", drawEditor(each, all));
    const button = (text, onclick) => h("button", { onclick, ariaLabel: `${text} ${each.name}` }, text);
    const actions = [
      each.count > 0 && go("More like this", link("like", each.name)),
      each.ids && [
        button("Rename", () => edit(each.name, "Rename")),
        all.length > 1 && button("Merge", () => edit(each.name, "Merge")),
        button("Delete", () => remove(each)),
      ],
    ];
    return h(
      "li",
      className(each.name, each.hue),
      h("a", { href: link("class", each.name) }, count(each.count, "label")),
      h(".row", actions),
    );
  }

  const drawList = drawn(list, (all, withNone, skipped) => {
    if (!all.length && !withNone && !skipped)
      return empty(
        `No ${term(true)} yet`,
        "Add one above, or look at the pile's topics for ideas.",
        go("See the topics", "#explore", ".primary"),
      );
    return h(
      "ul.box.class-list",
      [...all, ...(withNone ? [{ name: NONE, count: withNone }] : [])].map((each) => drawRow(each, all)),
      skipped > 0 &&
        h("li", h("span.soft", "Skipped"), h("a", { href: "#skipped" }, count(skipped, noun())), h(".row")),
    );
  });

  function update() {
    screen.title = hasTags() ? "Tags" : "Classes";
    tags.checked = hasTags();
    drawList(
      classes().sort(byName),
      new Map(decisions.state.counts).get(NONE),
      decisions.state.skipped,
      editing,
      hasTags(),
    );
  }

  screen.element = h(
    ".narrow",
    form(add, input, h("button.primary", "Add")),
    list,
    h("label.switch", tags, `Use tags: one ${noun()} can have several, or none`),
  );
  return screen;
}

function isAllowed(name) {
  if (spelling(name) === NONE) decisions.tell(`“${NONE}” is there already; choose another name.`, true);
  return Boolean(spelling(name)) && spelling(name) !== NONE;
}
