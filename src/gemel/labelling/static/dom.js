// Making elements, and the wording of numbers. Text only ever becomes a text node, never markup.

// h("p.soft", {title, onclick}, ...children). Properties may be left out, and so may children that are false.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.classList.add(...classes);
  if (rest[0]?.constructor === Object) {
    const { style = {}, ...properties } = rest.shift();
    for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
    Object.assign(element, properties);
  }
  return fill(element, ...rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

// Returns a function that tells whether its arguments differ from those of the last call.
export function changeDetector() {
  let last;
  return (...values) => {
    const before = last;
    last = JSON.stringify(values);
    return last !== before;
  };
}

// Returns a function that fills `element` anew only if its arguments have changed, so that focus and clicks survive.
export function drawn(element, draw) {
  const hasChanged = changeDetector();
  return (...values) => {
    if (hasChanged(...values)) fill(element, draw(...values));
  };
}

// After a click, Enter and the letters belong to the screen again, and not to the button.
export const focusScreen = () => document.querySelector("main").focus({ preventScroll: true });

export const number = (value) => value.toLocaleString("en-GB");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
export const range = ({ low, high }) => `${Math.floor(100 * low)} to ${Math.ceil(100 * high)}%`;

export const link = (screen, query) =>
  `#${screen}${query === undefined ? "" : `/${encodeURIComponent(`${query}`.toWellFormed())}`}`;
export const go = (text, href, kind = "") => h(`a.button${kind}`, { href }, text);
export const bar = (share) => h(".bar", h("i", { style: { width: `${100 * share}%` } }));
export const busy = (text) => h(".state", { role: "status" }, h(".spinner"), h("p", text));
export const empty = (title, advice, ...actions) => h(".state", h("h2", title), h("p", advice), h(".row", actions));
export const failed = (error, retry) =>
  empty("This cannot be shown", error.message, h("button", { onclick: retry }, "Try again"));
