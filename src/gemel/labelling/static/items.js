// A card's text, image or sound, or those of its set.
import { count, h } from "./dom.js";
import { decisions } from "./work.js";

// `size` is "large", "small", or "tiny" for an example that cannot be played.
export function drawItems({ key, items, size: total }, size) {
  const { kind, sets } = decisions.state.pile;
  const address = (form, { at }) => decisions.address(`${form}/${key}/${at}`);
  const draw = {
    text: ({ runs }) => h("p.text", { dir: "auto" }, runs.map((run, at) => (at % 2 ? h("mark", run) : run))),
    image: (item) =>
      h("img", { src: address(size === "large" && !sets ? size : "small", item), alt: "", style: { "--ratio": item.width / item.height } }),
    sound: (item) =>
      h(
        ".sound",
        h("img", { src: address("waveform", item), alt: "" }),
        size !== "tiny" && h("audio", { src: address("sound", item), controls: true, controlsList: "nodownload", preload: size === "large" && !sets ? "auto" : "none" }),
      ),
  }[kind];
  const more = size !== "tiny" && total > items.length && h("p.rest", `and ${count(total - items.length, `more ${kind}`)}`);
  return h(`.items.${size}.of-${kind}${sets ? ".set" : ""}`, items.map(draw), more);
}

// The row's name, such as its set's or its file's, without the folders that lead to it.
export function drawName({ name, size }) {
  const { kind, sets } = decisions.state.pile;
  const short = kind === "text" && sets ? name : name.split(/[/\\]/).at(-1);
  return h(sets ? "b.name" : "span.name", { title: name }, h("bdi", short), sets && ` · ${count(size, kind)}`);
}
