// The classes and labels as this tab knows them, and every change that it can make. answers.py explains the values.
import { Decisions } from "./decisions.js";
import { count, h } from "./dom.js";

export const NONE = "none of these";
export const ALL = "labels"; // the one decision, whose fields are the keys of rows and classes
const CLASS = "class:";
const IDLE_ENDING = /(?<=\p{L})\.$|(?<=^-?\d+)[.,]00?$/u; // "spam." is "spam", and 1.0 is 1, as in spelling_key
const GOLDEN_ANGLE = 137.5; // gives any number of hues that lie far apart

export const decisions = new Decisions(document.body.dataset.version, {});

export const labelled = new Map(); // the cards that were labelled in this tab, by key

const values = () => ({ ...decisions.saved(ALL), ...decisions.unsaved(ALL, "waiting") });
export const tidy = (name) =>
  name
    .replace(/[\u200b\ufeff]/g, "")
    .normalize("NFC")
    .trim()
    .replace(/\s+/g, " ");
const spellings = new Map(); // each key press compares every class with every other
export function spelling(name) {
  if (!spellings.has(name)) spellings.set(name, tidy(name).normalize("NFKC").toLowerCase().replace(IDLE_ENDING, ""));
  return spellings.get(name);
}
export const byName = (a, b) => a.name.localeCompare(b.name, undefined, { numeric: true });
export const isRow = (key) => key !== "tags" && !key.startsWith(CLASS);
export const hasTags = () => Boolean(values().tags);

// What the pile's rows and the labels are called.
export const noun = () => (decisions.state.pile.sets ? "set" : decisions.state.pile.kind);
export const rows = (number) => count(number, noun());
export const question = () => (hasTags() ? "Which tags" : "Which class");
export const term = (plural) => (hasTags() ? (plural ? "tags" : "tag") : plural ? "classes" : "class");

// [{name, ids, count, hue}], in the order in which they were made.
export function classes() {
  const found = new Map();
  const counts = new Map(decisions.state.counts);
  for (const [key, name] of Object.entries(values())) {
    if (!key.startsWith(CLASS) || !name) continue;
    const hue = (160 + found.size * GOLDEN_ANGLE) % 360;
    if (!found.has(spelling(name))) found.set(spelling(name), { name, ids: [], count: counts.get(name) ?? 0, hue });
    found.get(spelling(name)).ids.push(key.slice(CLASS.length));
  }
  return [...found.values()];
}

export const findClass = (name, among = classes()) => among.find((each) => spelling(each.name) === spelling(name));

// The names of a row's classes, or undefined if it has no label.
export function namesOf(value) {
  if (!value?.classes) return undefined;
  const names = classes().filter(({ ids }) => ids.some((id) => value.classes.includes(id)));
  return value.classes.length ? (names.length ? names.map(({ name }) => name) : undefined) : [NONE];
}

export function className(name, hue = findClass(name)?.hue) {
  const parts = name.split(/(?<=_)/).map((part) => [part, h("wbr")]);
  return h("span.class", h(hue === undefined ? "i.none" : "i", { style: { "--hue": hue ?? 0 } }), h("bdi", parts));
}

// Gives the cards' rows these classes, of which some may be new. With null for the names, they are skipped.
export function label(cards, names, more = {}) {
  const change = {};
  const ids = names
    ?.filter((name) => spelling(name) !== NONE)
    .map((name) => findClass(name)?.ids[0] ?? addTo(change, name));
  const seen = Object.fromEntries(Object.keys(change).map((key) => [key, null]));
  for (const { key, value, drawn } of cards) {
    seen[key] = value;
    change[key] = { classes: ids ?? null, drawn: drawn ?? (value ? value.drawn : "like"), ...more };
  }
  cards.forEach((card) => labelled.set(card.key, card));
  save(change, seen);
  return change;
}

export function addClass(name) {
  const change = {};
  addTo(change, name);
  setValues(change);
}

// Another class's name merges the two, and false deletes the class.
export const renameClass = ({ ids }, name) =>
  setValues(Object.fromEntries(ids.map((id) => [CLASS + id, name && tidy(name)])));

export function setValues(change) {
  save(change, Object.fromEntries(Object.keys(change).map((key) => [key, values()[key] ?? null])));
}

function addTo(change, name) {
  const id = crypto.randomUUID().slice(0, 8);
  change[CLASS + id] = tidy(name);
  return id;
}

function save(change, seen) {
  decisions.change(ALL, change, seen);
  decisions.refresh();
}
