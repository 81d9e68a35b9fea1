// The likely quotations by work: a row for each quoting work, a column for each quoted one.
const MOST_ROWS = 100;
const MOST_COLUMNS = 45;
const STRIP_PARTS = 40;

const commonest = (groups, most) => [...groups].sort((a, b) => b[1].length - a[1].length).slice(0, most);

function leadsTo(element, title, fields) {
  element.title = title;
  const likely = HAS_ODDS ? { score: Math.max(0, Number(form.score.value)) } : {};
  element.onclick = () => go({ ...fields, ...likely, view: "" });
  return element;
}

function stripOf(work, its, lastLine) {
  const parts = new Array(STRIP_PARTS).fill(0);
  for (const { target } of its) parts[Math.floor(((target.line - 1) / lastLine) * STRIP_PARTS)]++;
  const bars = parts.map((count) => {
    const bar = make("i", "");
    bar.style.height = `${(100 * count) / Math.max(...parts)}%`;
    return bar;
  });
  return leadsTo(make("button", "strip", ...bars), `${work}, from beginning to end`, { target: work, order: "target" });
}

function drawChart() {
  const likely = listed.filter(isLikely);
  if (!likely.length) {
    const note = make("p", "", "None of these matches scores above 0, so there is no likely quotation to count.");
    return $("chart").replaceChildren(...(listed.length ? [note] : []));
  }
  const [sources, targets] = SIDES.map((side) => grouped(likely, side));
  const columns = commonest(sources, MOST_COLUMNS);
  const rows = commonest(targets, MOST_ROWS).map(([work, its]) => [work, its, grouped(its, "source")]);
  const largest = Math.max(...rows.map(([, , cells]) => commonest(cells, 1)[0][1].length));
  const lastLines = new Map();
  for (const { target } of matches) lastLines.set(target.work, Math.max(target.line, lastLines.get(target.work) ?? 1));

  const name = (side, work) => make("th", side, leadsTo(make("button", "", work), work, { [side]: work }));
  const cell = (source, target, count) => {
    if (!count) return make("td", "cell");
    const share = Math.sqrt(count / largest);
    const button = make("button", share > 0.6 ? "dark" : "", number(count));
    button.style.setProperty("--share", share);
    return make("td", "cell", leadsTo(button, `${source} in ${target}: ${counted(count)}`, { source, target }));
  };
  const total = (its) => make("td", "total", number(its.length));
  const heads = ["Where in it", "All"].map((title) => make("th", "plain", title));
  const table = make("table", columns.length > 12 ? "dense" : "");
  table.append(make("tr", "", make("th", "plain", "Quoting work"), ...heads, ...columns.map(([work]) => name("source", work))));
  for (const [work, its, cells] of rows) {
    const strip = make("td", "", stripOf(work, its, lastLines.get(work)));
    const counts = columns.map(([source]) => cell(source, work, cells.get(source)?.length));
    table.append(make("tr", "", name("target", work), strip, total(its), ...counts));
  }
  table.append(make("tr", "sums", make("th", "plain", "All"), make("td"), total(likely), ...columns.map(([, its]) => total(its))));

  const isCut = columns.length < sources.size || rows.length < targets.size;
  const caption = [
    "How often each work (a column) is quoted in each other (a row), within the filters.",
    HAS_ODDS ? "Only likely quotations count: those that score above 0." : "",
    "Click a number to read them.",
    isCut ? "Only the works with the most matches are shown." : "",
  ];
  $("chart").replaceChildren(make("p", "", caption.join(" ")), make("div", "scroll", table));
}
