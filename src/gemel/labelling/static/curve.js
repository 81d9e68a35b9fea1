// The estimated accuracy against the number of labels, with its interval as a band.
import { fill, number, percent, range } from "./dom.js";

const HEIGHT = 190;
const MARGIN = { left: 40, right: 14, top: 10, bottom: 24 };

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, ...children);
}

export function drawCurve(points, width) {
  const last = points.at(-1);
  const x = (labels) => MARGIN.left + (labels / last.labels) * (width - MARGIN.left - MARGIN.right);
  const y = (share) => MARGIN.top + (1 - share) * (HEIGHT - MARGIN.top - MARGIN.bottom);
  const trace = (field, order = points) => order.map((point) => `${x(point.labels)},${y(point[field])}`).join(" ");
  const describe = (point) => `${number(point.labels)} labels: ${percent(point.value)}, probably ${range(point)}`;
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${HEIGHT}`, class: "curve", role: "img", "aria-label": describe(last) },
    [0, 0.25, 0.5, 0.75, 1].map((share) => [
      svg("line", { x1: x(0), x2: x(last.labels), y1: y(share), y2: y(share) }),
      svg("text", { x: x(0) - 6, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
    ]),
    svg("text", { x: x(0), y: HEIGHT - 5 }, "0"),
    svg("text", { x: x(last.labels), y: HEIGHT - 5, "text-anchor": "end" }, `${number(last.labels)} labels`),
    svg("polygon", { points: `${trace("high")} ${trace("low", points.toReversed())}` }),
    svg("polyline", { points: trace("value") }),
    points.map((point) =>
      svg("circle", { cx: x(point.labels), cy: y(point.value), r: 3 }, svg("title", {}, describe(point))),
    ),
  );
}
