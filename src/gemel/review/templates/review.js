// Deciding on matches. A card shows a verdict only once the server has saved it.
const VERDICTS = { accepted: ["Accept", "Accepted", "A"], rejected: ["Reject", "Rejected", "R"] };
const LEAST_IN_VIEW = 0.8; // of a card, for a key to act on it
const [GAP_ABOVE, GAP_BELOW] = [12, 160]; // pixels around the current card; the next one peeps in below
const header = document.querySelector("header");
const decisions = new Decisions(VERSION, { verdict: null, note: "" });
const decisionOf = (match) => decisions.saved(match.key);
matches.forEach((match, index) => (match.key = KEYS[index]));
const learnedOrders = [...form.querySelectorAll(".learned")];
let current = 0; // an index into `listed`

filters.verdict = (match, wanted) => {
  const { verdict, note } = decisionOf(match);
  return wanted === "noted" ? note !== "" : (verdict ?? "undecided") === wanted;
};
orders.interest = (a, b) => (a.place ?? Infinity) - (b.place ?? Infinity) || a.rank - b.rank;
orders.moves = (a, b) => Math.abs(b.rise ?? 0) - Math.abs(a.rise ?? 0);

function button(className, act, ...children) {
  const element = make("button", className, ...children);
  element.onclick = (event) => {
    event.stopPropagation();
    element.blur();
    if (event.detail < 2) act(); // a double click is one click
  };
  return element;
}

function redraw() {
  [...$("matches").children].forEach((card, at) => dress(listed[first + at], card));
  const count = (verdict) => number(matches.filter((match) => decisionOf(match).verdict === verdict).length);
  $("progress").textContent = `${count("accepted")} accepted · ${count("rejected")} rejected`;
  const { text, failed, key } = decisions.message();
  fill($("message"), text, key ? { "Show it": () => goTo(key) } : {}, key);
  $("message").classList.toggle("failed", Boolean(failed));
}

// A notice that says the same as before is left alone, so that a click or a selection in it is not cut off.
function fill(notice, text, acts, subject) {
  notice.hidden = !text;
  if (notice.text === text && notice.subject === subject) return;
  Object.assign(notice, { text, subject });
  notice.replaceChildren(text, ...Object.entries(acts).map(([name, act]) => button("", act, name)));
}

function describe({ verdict, note }) {
  const noted = note === undefined ? [] : [note ? `the note “${note}”` : "no note"];
  return [...(verdict === undefined ? [] : [verdict ?? "undecided"]), ...noted].join(" and ");
}

function dress(match, card) {
  const { key } = match;
  const saved = decisionOf(match);
  card.dataset.verdict = saved.verdict ?? "";
  for (const [name, [action, done]] of Object.entries(VERDICTS)) {
    const element = card.querySelector(`.${name}`);
    element.setAttribute("aria-pressed", name === saved.verdict);
    element.firstChild.data = `${name === saved.verdict ? done : action} `;
  }

  const [waiting, refused] = [decisions.unsaved(key, "waiting"), decisions.unsaved(key, "refused")];
  const notice = card.querySelector(".notice");
  card.classList.toggle("unsaved", Boolean(waiting || refused));
  if (refused) {
    const text = `Not saved: ${describe(refused)}. What is saved: ${describe(pick(saved, refused))}.`;
    fill(notice, text, { "Save mine": () => decisions.change(key, refused), "Drop mine": () => decisions.drop(key) });
  } else {
    fill(notice, waiting && decisions.problem ? `Not saved yet: ${describe(waiting)}.` : "", {});
  }

  const field = card.querySelector("textarea");
  const unsavedNote = waiting?.note ?? refused?.note;
  if (field.value !== field.shown) return; // it is being typed in
  field.seen = waiting?.note ?? saved.note;
  field.value = unsavedNote ?? saved.note;
  field.shown = field.value;
  field.hidden = !field.value && field !== document.activeElement;
  field.classList.toggle("unsaved", unsavedNote !== undefined);
}

function select(index, scroll = true) {
  if (!listed.length) return;
  current = Math.max(0, Math.min(listed.length - 1, index));
  if (current < first || current >= last) draw(current - BATCH / 2, current + BATCH / 2);
  document.querySelector(".current")?.classList.remove("current");
  const card = $("matches").children[current - first];
  card.classList.add("current");
  const { top, bottom } = card.getBoundingClientRect();
  const [toTop, toBottom] = [top - header.offsetHeight - GAP_ABOVE, bottom - innerHeight + GAP_BELOW];
  if (scroll) scrollBy(0, Math.min(toTop, Math.max(0, toBottom)));
  return card;
}

function isInView(card) {
  if (!card) return false;
  const { top, bottom, height } = card.getBoundingClientRect();
  const shown = Math.min(bottom, innerHeight) - Math.max(top, header.getBoundingClientRect().bottom);
  return shown >= LEAST_IN_VIEW * Math.min(height, innerHeight - header.offsetHeight - GAP_ABOVE);
}

// A click does not scroll, for the next card's button would come to lie under the pointer.
function decide(verdict, scroll = true) {
  decisions.change(listed[current].key, { verdict });
  if (verdict) select(current + 1, scroll);
}

function saveNote(match, field) {
  const note = field.value.trim();
  const isEdited = note !== field.shown.trim();
  field.shown = field.value;
  isEdited ? decisions.change(match.key, { note }, { note: field.seen }) : redraw();
}

function writeNote() {
  const field = select(current).querySelector("textarea");
  field.hidden = false;
  field.focus();
}

function goTo(key) {
  const match = matches.find((each) => each.key === key);
  if ($("list").hidden || !listed.includes(match)) go({ view: "" });
  if (!listed.includes(match)) clearFilters();
  select(listed.indexOf(match));
}

function undo() {
  const key = decisions.undo();
  if (key) goTo(key);
}

// Places and moves count among the undecided matches, so that they do not just echo the decisions.
function learn(interest) {
  for (const match of matches) match.place = match.rise = undefined;
  const left = matches.filter((match) => match.key in interest && !decisionOf(match).verdict);
  left.forEach((match, was) => (match.rise = was));
  left.sort((a, b) => interest[b.key] - interest[a.key]);
  left.forEach((match, place) => Object.assign(match, { place, rise: match.rise - place }));
  // An option that is not there cannot be brought back by the address, after a new search.
  for (const option of learnedOrders) left.length ? form.order.append(option) : option.remove();
}

async function rerank() {
  $("rerank").disabled = true;
  decisions.tell("Learning from your decisions…");
  const response = await decisions.ask("POST", "rerank");
  $("rerank").disabled = false;
  if (!response) return;
  learn(await response.json());
  go({ order: "interest", verdict: "undecided", view: "" });
  decisions.tell("The undecided matches are now in the order that your decisions suggest. To go back, change “Order”.");
}

hooks.card = (match, card) => {
  const choose = () => select(listed.indexOf(match), false);
  const action = (className, text, key, act) => button(className, () => choose() && act(), `${text} `, make("kbd", "", key));
  const verdicts = Object.entries(VERDICTS).map(([name, [text, , key]]) =>
    action(name, text, key, () => decide(decisionOf(match).verdict === name ? null : name, false)),
  );
  const head = card.querySelector(".head");
  if (match.rise && ["interest", "moves"].includes(form.order.value)) {
    head.append(make("span", "tag", `moved ${match.rise > 0 ? "up" : "down"} ${number(Math.abs(match.rise))}`));
  }
  head.append(make("span", "actions", ...verdicts, action("note", "Note", "N", writeNote)));
  const field = Object.assign(make("textarea"), { placeholder: "Your note. Enter saves it.", ariaLabel: "Note", shown: "" });
  field.onblur = () => saveNote(match, field);
  card.append(field, make("p", "notice failed"));
  card.classList.toggle("current", match === listed[current]);
  card.onclick = (event) => event.detail < 2 && choose();
  dress(match, card);
};

// Work resumes at the first match that is still to be decided.
hooks.listed = () => {
  const next = listed.findIndex((match) => !decisionOf(match).verdict);
  select(next, next > 0 && !$("list").hidden);
};

const MOVES = { j: 1, arrowdown: 1, k: -1, arrowup: -1 };
const ACTS = { a: () => decide("accepted"), r: () => decide("rejected"), c: () => decide(null), n: writeNote };

addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  const isCommand = event.ctrlKey || event.metaKey;
  if (event.target.matches("input, select, textarea")) {
    if (key === "escape" || (key === "enter" && !event.shiftKey && !event.isComposing)) {
      event.preventDefault();
      event.target.blur();
    }
  } else if (isCommand ? key === "z" && !event.shiftKey : key === "u" && !event.altKey) {
    event.preventDefault();
    if (!event.repeat) undo();
  } else if (!isCommand && !event.altKey && listed.length && !$("list").hidden && (key in MOVES || key in ACTS)) {
    event.preventDefault();
    if (key in MOVES) select(current + MOVES[key]);
    else if (!isInView($("matches").children[current - first])) select(current); // nothing is decided unseen
    else if (!event.repeat) ACTS[key]();
  }
});

// A list that kept the focus would take the next A or R for a choice among its options.
let isPointing = false;
form.addEventListener("pointerdown", () => (isPointing = true));
form.addEventListener("keydown", () => (isPointing = false));
form.addEventListener("change", (event) => isPointing && event.target.matches("select") && event.target.blur());
$("undo").onclick = (event) => event.detail < 2 && undo();
$("rerank").onclick = rerank;
$("export").onclick = () => decisions.download("decisions.csv");
learn((await decisions.start(redraw))?.interest ?? {});
