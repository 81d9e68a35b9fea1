// The list of matches and its filters. Users' text enters the page only as text nodes.
const $ = (id) => document.getElementById(id);
const matches = JSON.parse($("data").textContent);
matches.forEach((match, index) => (match.rank = index + 1));
const form = $("filters");
const SIDES = ["source", "target"];
const VIEWS = { "": "list", chart: "chart" };
const BATCH = 40; // cards drawn at a time
const MOST_CARDS = 400; // beyond these, the far end of the list is taken out of the page
const alphabet = new Intl.Collator(undefined, { numeric: true }).compare;
const number = (count) => count.toLocaleString("en");
const counted = (count) => `${number(count)} ${count === 1 ? "match" : "matches"}`;
const isLikely = (match) => !HAS_ODDS || match.score > 0;

// The review page adds to these three.
const filters = {
  search: (match, terms) => terms.every((term) => (match.searchable ??= searchableOf(match)).includes(term)),
  score: (match, least) => match.score > Number(least),
  source: (match, work) => match.source.work === work,
  target: (match, work) => match.target.work === work,
  change: ({ changes }, kind) =>
    kind === "none" ? !changes.length : kind === "some" ? changes.length > 0 : changes.includes(kind),
  background: (match, wanted) => Boolean(match.background) === (wanted === "yes"),
  best: (match, most) => match.rank <= Number(most),
  words: (match, least) => match.words >= Number(least),
};
const inPlace = (side) => (a, b) => alphabet(a[side].work, b[side].work) || a[side].line - b[side].line;
const orders = { source: inPlace("source"), target: inPlace("target") };
const hooks = { card() {}, listed() {} };

let listed = []; // the matches that pass the filters, of which those from `first` up to `last` are drawn
let first = 0;
let last = 0;
let typedIn = null; // the field that made the last step in the history, which further keys only amend

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

function passageOf(passage, side) {
  const { work, reference, file, line, endLine, runs } = passage;
  const rest = reference.startsWith(work) ? reference.slice(work.length) : `, ${reference}`;
  const lines = line === endLine ? `file line ${line}` : `file lines ${line}–${endLine}`;
  const place = make("span", "place", lines);
  place.title = file;
  const marks = runs.slice(1, -1).map(([text, kind]) => make("mark", kind, text));
  const quote = make("blockquote", "", runs[0][0], make("span", "passage", ...marks), runs.at(-1)[0]);
  quote.dir = "auto";
  return make("figure", side, make("figcaption", "", make("cite", "", work), rest, " ", place), quote);
}

function cardOf(match) {
  const tags = (match.changes.length ? match.changes : ["word for word"]).map((tag) => make("span", "tag", tag));
  if (match.background) tags.push(make("span", "tag background", `also in ${match.background}`));
  const score = make("span", "score", `score ${Number(match.score.toPrecision(3))}`);
  if (!isLikely(match)) score.append(", probably chance");
  const head = make("div", "head", make("b", "rank", number(match.rank)), score, ...tags);
  const card = make("li", "match", head, make("div", "sides", ...SIDES.map((side) => passageOf(match[side], side))));
  hooks.card(match, card);
  return card;
}

// Cards that stay are left in the page, so that the browser keeps its place among them.
function draw(from, to) {
  [from, to] = [Math.max(0, from), Math.min(listed.length, to)];
  const list = $("matches");
  if (from >= last || to <= first) {
    list.replaceChildren();
    first = last = from;
  }
  for (; first < from; first++) list.firstChild.remove();
  for (; last > to; last--) list.lastChild.remove();
  for (; first > from; first--) list.prepend(cardOf(listed[first - 1]));
  for (; last < to; last++) list.append(cardOf(listed[last]));
  $("earlier").hidden = first === 0;
  $("later").hidden = last === listed.length;
}

const drawLater = () => draw(Math.max(first, last + BATCH - MOST_CARDS), last + BATCH);
const drawEarlier = () => draw(first - BATCH, Math.min(last, first - BATCH + MOST_CARDS));

const givenFields = () => [...new FormData(form)].filter(([, value]) => value);

function describeFilter([name, value]) {
  const field = form[name];
  return `${field.labels[0].firstChild.data.trim()}: ${field.selectedOptions?.[0].text ?? value}`;
}

function refresh() {
  const tests = givenFields().filter(([name]) => name in filters);
  for (const [view, id] of Object.entries(VIEWS)) {
    $(id).hidden = view !== form.view.value;
    $(`show-${id}`).setAttribute("aria-pressed", !$(id).hidden);
  }
  const wanted = tests.map(([name, value]) => [filters[name], name === "search" ? parseSearch(value) : value]);
  listed = matches.filter((match) => wanted.every(([passes, value]) => passes(match, value)));
  if (form.order.value) listed.sort(orders[form.order.value]);
  const isAll = listed.length === matches.length;
  $("count").textContent = isAll ? counted(listed.length) : `${number(listed.length)} of ${counted(matches.length)}`;
  $("filtered").textContent = tests.map(describeFilter).join(" · ");
  $("empty").hidden = listed.length > 0;
  $("clear").disabled = !tests.length;
  first = last = 0;
  draw(0, BATCH);
  if (!$("chart").hidden) drawChart();
  scrollTo(0, 0);
  hooks.listed();
}

// The form is the page's whole state. Each change is a step in the browser's history, with the place that it left.
function go(fields = {}, field = null) {
  for (const [name, value] of Object.entries(fields)) form[name].value = value;
  const address = `#${new URLSearchParams(givenFields())}`;
  if (field && field === typedIn) history.replaceState(null, "", address);
  else if (address !== (location.hash || "#")) {
    history.replaceState({ first, last, scrollY }, "");
    history.pushState(null, "", address);
    typedIn = field;
  }
  refresh();
}

function followAddress(place) {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const field of form.querySelectorAll("[name]")) {
    field.value = given.get(field.name) ?? "";
    if (field.selectedIndex < 0 || (field === form.view && !Object.hasOwn(VIEWS, field.value))) field.value = "";
  }
  typedIn = null;
  refresh();
  if (!place || place.first >= listed.length) return;
  draw(place.first, place.last);
  scrollTo(0, place.scrollY);
}

const clearFilters = () => go(Object.fromEntries(Object.keys(filters).map((name) => [name, ""])));

// Paper gets every match that the filters keep, and the screen afterwards what it had.
let beforePrinting = null;
function setPrinting(isPrinting) {
  if (isPrinting) {
    beforePrinting ??= { first, last, scrollY };
    if (!$("list").hidden) draw(0, listed.length);
  } else if (beforePrinting) {
    draw(beforePrinting.first, beforePrinting.last);
    scrollTo(0, beforePrinting.scrollY);
    beforePrinting = null;
  }
}

function grouped(some, side) {
  const groups = new Map();
  for (const match of some) {
    if (!groups.has(match[side].work)) groups.set(match[side].work, []);
    groups.get(match[side].work).push(match);
  }
  return groups;
}

function start() {
  for (const side of SIDES) {
    const works = [...grouped(matches, side)].sort(([a], [b]) => alphabet(a, b));
    const tally = (its) => number(its.filter(isLikely).length) + (HAS_ODDS ? " likely" : "");
    for (const [work, its] of works) form[side].append(new Option(`${work} (${tally(its)})`, work));
  }
  form.oninput = ({ target }) => go({}, target.matches("input") ? target : null);
  form.addEventListener("focusout", () => (typedIn = null));
  form.onsubmit = (event) => event.preventDefault();
  $("clear").onclick = clearFilters;
  $("earlier").onclick = drawEarlier;
  $("later").onclick = drawLater;
  for (const [view, id] of Object.entries(VIEWS)) $(`show-${id}`).onclick = () => go({ view });
  history.scrollRestoration = "manual";
  addEventListener("popstate", ({ state }) => followAddress(state));
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));
  matchMedia("print").onchange = (query) => setPrinting(query.matches);
  const nearEnd = (entries) => entries.at(-1).isIntersecting && drawLater();
  new IntersectionObserver(nearEnd, { rootMargin: "600px" }).observe($("later"));
  followAddress();
}
