// Searching the matches: every term must stand in a passage, its context or its reference, in any order.
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const LONGEST_WHOLE = 2; // letters; a longer term also finds the words that begin with it

function wordsOf(text) {
  const plain = text.normalize("NFKD").replace(/[\u0300-\u036f\u00ad]/g, "").toLowerCase().replaceAll("ς", "σ");
  return plain.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

const numeralOf = (word) => (/^\d/.test(word) ? "arabic" : /^(?=.)c{0,3}(x[cl]|l?x{0,3})(i[xv]|v?i{0,3})$/.test(word) ? "roman" : "");

// A reference in full, and as its work with its numbers alone: "hamlet act 3 scene 1", and "hamlet 3 1".
function citationsOf({ work, reference }) {
  const [title, full] = [wordsOf(work), wordsOf(reference)];
  const numbers = full.slice(reference.startsWith(work) ? title.length : 0).filter(numeralOf);
  return [full, [...title, ...numbers]];
}

function searchableOf(match) {
  const fields = SIDES.flatMap((side) => {
    const text = match[side].runs.map(([run]) => run).join("");
    const joined = text.match(/[\p{L}\p{M}]+(?:-[\p{L}\p{M}]+)+/gu) ?? []; // a word may have been broken at a line's end
    return [wordsOf(text), wordsOf(joined.join(" ").replaceAll("-", "")), ...citationsOf(match[side])];
  });
  return ` ${fields.map((words) => words.join(" ")).join(" | ")} `;
}

let numbered; // each word that a number follows in some reference, with the kind of numeral
function isNumberOf(word, before) {
  numbered ??= new Set(
    matches
      .flatMap((match) => SIDES.flatMap((side) => citationsOf(match[side])))
      .flatMap((words) => words.slice(1).map((each, at) => `${numeralOf(words[at]) || words[at]} ${numeralOf(each)}`)),
  );
  return numeralOf(word) && numbered.has(`${numeralOf(before) || before} ${numeralOf(word)}`);
}

// Returns what to look for in `searchableOf`. A phrase in quotes is one term, and so is "Ulysses, 1" or "Act 3".
function parseSearch(query) {
  return query.split(/["“”]/).flatMap((part, index) => {
    const terms = [];
    wordsOf(part).forEach((word, at, words) => {
      if (at && (index % 2 || isNumberOf(word, words[at - 1]))) terms.push(`${terms.pop()} ${word}`);
      else terms.push(word);
    });
    return terms.map((term) => {
      const isWhole = index % 2 || term.includes(" ") || term.length <= LONGEST_WHOLE || numeralOf(term);
      return UNSPACED.test(term) && !/\d$/.test(term) ? term : ` ${term}${isWhole ? " " : ""}`;
    });
  });
}
