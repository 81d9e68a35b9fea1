// The list of matches and its filters. Users' text enters the page only as text nodes.
const $ = (id) => document.getElementById(id);
const matches = JSON.parse($("data").textContent);
matches.forEach((match, index) => (match.rank = index + 1));
const form = $("filters");
const SIDES = ["source", "target"];
const BATCH = 40; // cards drawn at a time
const MOST_CARDS = 400; // beyond these, the far end of the list is taken out of the page
const alphabet = new Intl.Collator(undefined, { numeric: true }).compare;
const number = (count) => count.toLocaleString("en");
const counted = (count) => `${number(count)} ${count === 1 ? "match" : "matches"}`;

// The review page adds to these three.
const filters = {
  search(match, words) {
    match.folded ??= folded(SIDES.map((side) => searchable(match[side])).join(" "));
    return match.folded.includes(words);
  },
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

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

function folded(text) {
  const plain = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  return plain.replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").trim();
}

function searchable(passage) {
  return `${passage.runs.slice(1, -1).map(([text]) => text).join("")} ${passage.reference}`;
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
  list.prepend(...listed.slice(from, first).map(cardOf));
  list.append(...listed.slice(last, to).map(cardOf));
  [first, last] = [from, to];
  $("earlier").hidden = first === 0;
  $("later").hidden = last === listed.length;
}

const drawLater = () => draw(Math.max(first, last + BATCH - MOST_CARDS), last + BATCH);
const drawEarlier = () => draw(first - BATCH, Math.min(last, first - BATCH + MOST_CARDS));

function refresh() {
  const given = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(given)}`);
  const tests = given.filter(([name]) => name in filters);
  const wanted = tests.map(([name, value]) => [filters[name], name === "search" ? folded(value) : value]);
  listed = matches.filter((match) => wanted.every(([passes, value]) => passes(match, value)));
  if (form.order.value) listed.sort(orders[form.order.value]);
  const isAll = listed.length === matches.length;
  $("count").textContent = isAll ? counted(listed.length) : `${number(listed.length)} of ${counted(matches.length)}`;
  $("empty").hidden = listed.length > 0;
  $("clear").disabled = !tests.length;
  first = last = 0;
  draw(0, BATCH);
  if (!$("chart").hidden) drawChart();
  scrollTo(0, 0);
  hooks.listed();
}

function clearFilters() {
  for (const name in filters) form[name].value = "";
  refresh();
}

function show(view) {
  for (const each of ["list", "chart"]) {
    $(each).hidden = each !== view;
    $(`show-${each}`).setAttribute("aria-pressed", each === view);
  }
  if (view === "chart") drawChart();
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
    for (const [work, its] of works) form[side].append(new Option(`${work} (${number(its.length)})`, work));
  }
  for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
    const field = form.elements.namedItem(name);
    if (field) field.value = value;
    if (field?.selectedIndex < 0) field.value = "";
  }
  form.oninput = refresh;
  form.onsubmit = (event) => event.preventDefault();
  $("clear").onclick = clearFilters;
  $("earlier").onclick = drawEarlier;
  $("later").onclick = drawLater;
  for (const view of ["list", "chart"]) $(`show-${view}`).onclick = () => show(view);
  const nearEnd = (entries) => entries.at(-1).isIntersecting && drawLater();
  new IntersectionObserver(nearEnd, { rootMargin: "600px" }).observe($("later"));
  refresh();
}
