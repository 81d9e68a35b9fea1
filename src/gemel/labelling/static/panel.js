// The classes to choose from, by click, by number key or by typing. Tags are ticked, and then confirmed together.
import { drawn, focusScreen, h, percent } from "./dom.js";
import { NONE, byName, className, classes, decisions, findClass, hasTags, spelling, term, tidy } from "./work.js";

const KEYS = 9;
const LONGEST_NAME = 200;

// From 0 for the very name to 3 for one that only contains the typed words, or -1.
function rankMatch(name, typed) {
  const [words, parts] = [spelling(name), typed].map((text) => text.split(/[ _-]+/));
  const hasAll = (test) => parts.every((part) => words.some((word) => test(word, part)));
  const starts = words.join(" ").startsWith(parts.join(" "));
  return [
    spelling(name) === typed,
    starts,
    hasAll((word, part) => word.startsWith(part)),
    hasAll((word, part) => word.includes(part)),
  ].indexOf(true);
}

// A line that names the panel's keys, and `more`.
export function drawKeys(more) {
  const keys = { "1 to 9": "choose", "A to Z": `find or add a ${term()}`, ...more };
  return h(
    "p.keys",
    Object.entries(keys).map(([key, text]) => h("span", h("kbd", key), ` ${text}`)),
  );
}

export class Panel {
  #offer = { guesses: [] };
  #ticked = new Set();
  #keyed = []; // the names on the number keys, which stay put until the next offer
  #active = 0; // among the matches of what is typed
  #choose;
  #heading = h("h2");
  #list = h(".choices");
  #footer = h(".row");
  #input = h("input", {
    type: "text",
    dir: "auto",
    maxLength: LONGEST_NAME,
    autocomplete: "off",
    oninput: () => this.#type(),
    onkeydown: (event) => this.#keyInInput(event),
  });

  // `choose` is given the names, and `actions` are further buttons.
  constructor(choose, ...actions) {
    this.#choose = choose;
    this.element = h("section.panel", this.#heading, this.#input, this.#list, this.#footer);
    const none = h("button", { onclick: () => this.#confirm([NONE]) }, h("kbd", "0"), "None of these");
    const confirm = h(
      "button.primary.wide",
      { onclick: () => this.#confirm([...this.#ticked]) },
      "Confirm these tags",
      h("kbd", "Enter"),
    );
    this.drawFooter = drawn(this.#footer, (tags, isListed) => {
      none.style.visibility = isListed ? "hidden" : ""; // so that the other buttons stay where they are
      return [tags && confirm, none, actions];
    });
  }

  // `guesses` are [name, probability or null], the likeliest first. `idea` is a name for a new class.
  offer({ guesses = [], idea } = {}) {
    this.#offer = { guesses: guesses.filter(([name]) => name === NONE || findClass(name)), idea };
    this.#ticked = new Set(
      hasTags() ? this.#offer.guesses.filter(([, chance]) => (chance ?? 1) >= 0.5).map(([name]) => name) : [],
    );
    this.#keyed = [];
    this.#input.value = "";
  }

  update(heading = this.#heading.textContent) {
    const all = classes();
    if (heading !== this.#heading.textContent) this.#heading.textContent = heading;
    this.#input.ariaLabel = this.#input.placeholder = all.length
      ? `Type to find or add a ${term()}`
      : `Type the name of your first ${term()}`;
    this.#keyed = this.#assignKeys(all);
    const options = this.#options(all);
    const isNoneListed = options.some(({ name }) => name === NONE);
    this.#drawList(options, this.#input.value && this.#active, [...this.#ticked]);
    this.drawFooter(hasTags(), isNoneListed);
  }

  key(event) {
    const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1] ?? /^\d$/.exec(event.key)?.[0];
    if (event.key === "/") this.#input.focus();
    else if (digit === "0") this.#confirm([NONE]);
    else if (digit) this.#pick(this.#keyed[digit - 1]);
    else if (event.key === "Enter") this.#enter();
    else return void (/^\p{L}$|^Process$|^Dead$/u.test(event.key) && this.#input.focus()); // and the letter is typed there
    event.preventDefault();
  }

  // A few classes keep their keys for good. Of many, the likeliest get them, or with no guess the commonest.
  #assignKeys(all) {
    if (all.length <= KEYS) return all.map(({ name }) => name);
    if (this.#keyed.length && this.#keyed.every((name) => findClass(name, all))) return this.#keyed;
    const likely = this.#offer.guesses.map(([name]) => name).filter((name) => findClass(name, all));
    const common = all.toSorted((a, b) => b.count - a.count).filter(({ name }) => !likely.includes(name));
    return [
      ...likely,
      ...common
        .slice(0, KEYS - likely.length)
        .sort(byName)
        .map(({ name }) => name),
    ];
  }

  #options(all) {
    const typed = spelling(this.#input.value);
    const known = [...all, ...[...this.#ticked].filter((name) => !findClass(name, all)).map((name) => ({ name }))];
    const fresh = (name) =>
      spelling(name) && !findClass(name, [...known, { name: NONE }]) ? [{ name: tidy(name), isNew: true }] : [];
    if (typed) {
      const found = known
        .map((each) => ({ ...each, rank: rankMatch(each.name, typed) }))
        .filter(({ rank }) => rank >= 0);
      return [
        ...found.sort((a, b) => a.rank - b.rank || byName(a, b)).slice(0, KEYS),
        ...(typed === NONE ? [{ name: NONE }] : fresh(this.#input.value)),
      ];
    }
    const chances = new Map(this.#offer.guesses);
    const best = hasTags() ? undefined : this.#offer.guesses[0]?.[0];
    const describe = (each) => ({
      name: each.name,
      hue: each.hue,
      chance: chances.get(each.name),
      isBest: each.name === best,
    });
    return [
      ...fresh(this.#offer.idea ?? ""),
      ...this.#keyed.map((name, at) => ({ ...describe(findClass(name, all)), key: at + 1 })),
      ...(best === NONE ? [{ ...describe({ name: NONE }), key: "0" }] : []),
      ...known
        .filter(({ name }) => !this.#keyed.includes(name))
        .sort(byName)
        .map((each) => ({ name: each.name, hue: each.hue, isMinor: true })),
    ];
  }

  #drawList = drawn(this.#list, (options, active, ticked) => {
    if (!options.length)
      return h(
        "p.soft",
        `A ${term()} is a group that you want to tell from the others, such as “complaint”. Type a name, and press Enter.`,
      );
    return options.map(({ name, hue, key, chance, isBest, isNew, isMinor }, at) =>
      h(
        `button${isMinor ? ".minor" : ""}${isBest || at === active ? ".best" : ""}`,
        {
          onclick: () => this.#pick(name),
          ariaPressed: hasTags() && !isNew ? ticked.includes(name) : null,
          title: name,
        },
        key && h("kbd", key),
        isNew ? h("span.class", h("span", `+ New ${term()} `, h("b", h("bdi", name)))) : className(name, hue),
        (isBest || at === active) && h("kbd", "Enter"),
        chance >= 0.01 && h("span.chance", percent(Math.min(chance, 0.99))),
      ),
    );
  });

  #type(active = 0) {
    this.#active = active;
    this.update();
    this.#list.querySelector(".best")?.scrollIntoView({ block: "nearest" });
  }

  #keyInInput(event) {
    const options = this.#input.value ? this.#options(classes()) : [];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (event.key === "Escape") this.#leaveInput();
    else if (event.key === "Enter" && !event.repeat)
      options.length ? this.#pick(options[this.#active].name) : this.#enter();
    else if (step && options.length) this.#type((this.#active + step + options.length) % options.length);
    else return;
    event.preventDefault();
  }

  #leaveInput() {
    this.#input.value = "";
    focusScreen();
    this.update();
  }

  #enter() {
    if (hasTags()) this.#confirm([...this.#ticked]);
    else if (!this.#input.value) this.#pick(this.#offer.guesses[0]?.[0]);
  }

  #pick(name) {
    if (name === undefined) return;
    if (!hasTags() || name === NONE) return this.#confirm([name]);
    if (this.#input.value || !this.#ticked.delete(name)) this.#ticked.add(name); // to type a tag never unticks it
    this.#leaveInput();
  }

  #confirm(names) {
    if (!names.length) return decisions.tell("Tick a tag first, or choose “None of these”.");
    this.#leaveInput();
    this.#choose(names);
  }
}
