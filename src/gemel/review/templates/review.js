// Deciding. A card shows a decision only once the server has saved it.
const state = await (await fetch("state")).json();
matches.forEach((match, index) => (match.key = state.keys[index]));
const decisions = new Map(state.decisions.map((decision) => [decision.key, decision]));
const decisionOf = (match) => decisions.get(match.key) ?? { verdict: null, note: "" };
const VERDICTS = { accepted: ["Accept", "Accepted", "A"], rejected: ["Reject", "Rejected", "R"] };
let current = 0; // an index into `listed`
let requests = Promise.resolve();

filters.verdict = (match, wanted) => {
  const { verdict, note } = decisionOf(match);
  return wanted === "noted" ? note !== "" : (verdict ?? "undecided") === wanted;
};
orders.interest = (a, b) => (a.place ?? Infinity) - (b.place ?? Infinity) || a.rank - b.rank;
orders.moves = (a, b) => Math.abs(b.rise ?? 0) - Math.abs(a.rise ?? 0);

function tell(text, failed = false) {
  Object.assign($("message"), { textContent: text, hidden: !text, className: failed ? "failed" : "" });
}

// Requests go one at a time, so that they are saved in the order of the keys that were pressed.
function ask(method, path, body, done, failed = () => {}) {
  const headers = { "Content-Type": "application/json" };
  requests = requests.then(async () => {
    const response = await fetch(path, { method, headers, body: JSON.stringify(body), keepalive: true }).catch(() => {});
    const answer = await response?.json().catch(() => {});
    if (response?.ok) {
      tell("");
      return done(answer);
    }
    const silence = "Not saved: gemel review does not answer. Start it again, then repeat your last step.";
    tell(answer?.error ?? silence, true);
    failed();
  }).catch(reportError);
}

function dress(match, card) {
  const { verdict, note } = decisionOf(match);
  card.dataset.verdict = verdict ?? "";
  for (const [name, [action, done]] of Object.entries(VERDICTS)) {
    const button = card.querySelector(`.${name}`);
    button.setAttribute("aria-pressed", name === verdict);
    button.firstChild.data = `${name === verdict ? done : action} `;
  }
  const field = card.querySelector("textarea");
  if (field !== document.activeElement) {
    field.value = match.unsaved ?? note;
    field.hidden = !field.value;
  }
}

function saved(decision) {
  decisions.set(decision.key, decision);
  [...$("matches").children].forEach((card, at) => {
    if (listed[first + at].key === decision.key) dress(listed[first + at], card);
  });
  tally();
}

function tally() {
  const count = (verdict) => number(matches.filter((match) => decisionOf(match).verdict === verdict).length);
  $("progress").textContent = `${count("accepted")} accepted · ${count("rejected")} rejected`;
}

function select(index, scroll = true) {
  if (!listed.length) return;
  current = Math.max(0, Math.min(listed.length - 1, index));
  if (current < first || current >= last) draw(current - BATCH / 2, current + BATCH / 2);
  document.querySelector(".current")?.classList.remove("current");
  const card = $("matches").children[current - first];
  card.classList.add("current");
  if (scroll) card.scrollIntoView({ block: "nearest" });
  return card;
}

function decide(verdict) {
  const match = listed[current];
  ask("PATCH", `decisions/${match.key}`, { verdict }, saved, () => goTo(match));
  if (verdict) select(current + 1);
}

function saveNote(match, field) {
  const note = field.value.trim();
  field.hidden = !note;
  if (note === decisionOf(match).note && match.unsaved === undefined) return;
  match.unsaved = note;
  ask("PATCH", `decisions/${match.key}`, { note }, (decision) => {
    if (match.unsaved === note) delete match.unsaved;
    saved(decision);
  });
}

function writeNote() {
  const field = select(current).querySelector("textarea");
  field.hidden = false;
  field.focus();
}

function goTo(match) {
  show("list");
  if (!listed.includes(match)) refresh();
  if (!listed.includes(match)) clearFilters();
  select(listed.indexOf(match));
}

function undo() {
  ask("POST", "undo", {}, (decision) => {
    if (!decision) return tell("There is nothing to undo.");
    saved(decision);
    const match = matches.find((each) => each.key === decision.key);
    match ? goTo(match) : tell("Undid a change to a match that only an earlier search found.");
  });
}

// Places and moves count among the undecided matches, so that they do not just echo the decisions.
function learn(interest) {
  for (const match of matches) match.place = match.rise = undefined;
  const left = matches.filter((match) => match.key in interest && !decisionOf(match).verdict);
  left.forEach((match, was) => (match.rise = was));
  left.sort((a, b) => interest[b.key] - interest[a.key]);
  left.forEach((match, place) => Object.assign(match, { place, rise: match.rise - place }));
  for (const option of form.querySelectorAll(".learned")) option.disabled = !left.length;
}

function rerank() {
  const button = $("rerank");
  button.disabled = true;
  tell("Learning from your decisions…");
  const done = (interest) => {
    button.disabled = false;
    learn(interest);
    form.order.value = "interest";
    form.verdict.value = "undecided";
    show("list");
    refresh();
    tell("The undecided matches are now in the order that your decisions suggest. To go back, change “Order”.");
  };
  ask("POST", "rerank", {}, done, () => (button.disabled = false));
}

hooks.card = (match, card) => {
  const button = (className, text, key, act) => {
    const element = make("button", className, `${text} `, make("kbd", "", key));
    element.onclick = (event) => {
      event.stopPropagation();
      element.blur();
      select(listed.indexOf(match), false);
      act();
    };
    return element;
  };
  const verdicts = Object.entries(VERDICTS).map(([name, [text, , key]]) =>
    button(name, text, key, () => decide(decisionOf(match).verdict === name ? null : name)),
  );
  const head = card.querySelector(".head");
  if (match.rise && ["interest", "moves"].includes(form.order.value)) {
    head.append(make("span", "tag", `moved ${match.rise > 0 ? "up" : "down"} ${number(Math.abs(match.rise))}`));
  }
  head.append(make("span", "actions", ...verdicts, button("note", "Note", "N", writeNote)));
  const field = Object.assign(make("textarea"), { placeholder: "Your note. Enter saves it.", ariaLabel: "Note" });
  field.onblur = () => saveNote(match, field);
  card.append(field);
  card.classList.toggle("current", match === listed[current]);
  card.onclick = () => select(listed.indexOf(match), false);
  dress(match, card);
};

// Work resumes at the first match that is still to be decided.
hooks.listed = () => {
  const next = listed.findIndex((match) => !decisionOf(match).verdict);
  select(next, next > 0);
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
    const box = $("matches").children[current - first]?.getBoundingClientRect();
    if (key in MOVES) select(current + MOVES[key]);
    else if (!box || box.bottom < 0 || box.top > innerHeight) select(current); // nothing is decided unseen
    else if (!event.repeat) ACTS[key]();
  }
});

// A list that kept the focus would take the next A or R for a choice among its options.
let isPointing = false;
form.addEventListener("pointerdown", () => (isPointing = true));
form.addEventListener("keydown", () => (isPointing = false));
form.addEventListener("change", (event) => isPointing && event.target.matches("select") && event.target.blur());
addEventListener("pagehide", () => document.activeElement.blur());
$("undo").onclick = undo;
$("rerank").onclick = rerank;
learn(state.interest);
tally();
