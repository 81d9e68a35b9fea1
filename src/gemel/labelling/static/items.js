// A card's text, image or sound, or those of its set.
import { count, h } from "./dom.js";
import { decisions } from "./work.js";

const EXCERPT = 100;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/gu;
const fileName = (path) => path.split(/[/\\]/).at(-1);

// `size` is "large", "small", or "tiny" for an example that cannot be played.
export function drawItems({ key, name, items, ratio, size: total }, size) {
  const { kind, sets } = decisions.state.pile;
  const address = (form, { at }) => decisions.address(`${form}/${key}/${at}`);
  const draw = {
    text: ({ runs }) =>
      h(
        "p.text",
        { dir: direction(runs.join("")) },
        runs.map((run, at) => (at % 2 ? h("mark", run) : run)),
      ),
    image: (item) =>
      h("img", {
        src: address(size === "large" && !sets ? size : "small", item),
        alt: name,
        style: { "--ratio": ratio ?? item.width / item.height },
      }),
    sound: (item) =>
      h(
        ".sound",
        h("img", { src: address("waveform", item), alt: "" }),
        size !== "tiny" &&
          h("audio", {
            src: address("sound", item),
            controls: true,
            controlsList: "nodownload",
            preload: size === "large" && !sets ? "auto" : "none",
          }),
      ),
  }[kind];
  const more =
    size !== "tiny" && total > items.length && h("p.rest", `and ${count(total - items.length, `more ${kind}`)}`);
  return h(`.items.${size}.of-${kind}${sets ? ".set" : ""}`, items.map(draw), more);
}

// The row's name, such as its set's or its file's, without the folders that lead to it.
export function drawName({ name, size, copies }) {
  const { kind, sets } = decisions.state.pile;
  const notes = [sets && ` · ${count(size, kind)}`, copies > 1 && h("b", ` · ${count(copies, "copy", "copies")}`)];
  return h(
    sets ? "b.name" : "span.name",
    { title: name },
    h("bdi", kind === "text" && sets ? name : fileName(name)),
    notes,
  );
}

// A few words by which to know a card again.
export function excerpt({ name, items }) {
  const text = decisions.state.pile.sets ? undefined : items[0].runs?.join("");
  return text ? text.slice(0, EXCERPT).toWellFormed() + (text.length > EXCERPT ? "…" : "") : fileName(name);
}

// By most of its letters, and not the first, which may be those of a handle or a link.
export function direction(text) {
  const words = text.slice(0, 1000).replace(/@\w+|https?:\S+/g, "");
  const letters = (pattern) => words.match(pattern)?.length ?? 0;
  return 2 * letters(RIGHT_TO_LEFT) > letters(/\p{L}/gu) ? "rtl" : "ltr";
}
