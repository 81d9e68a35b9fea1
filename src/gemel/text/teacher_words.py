"""Adding a teacher's words to a tokeniser, so that a table knows words which its corpus lacks.

Which words are added follows from the corpus's scripts and from tokens that are saved anyway. It never
follows from which of them the corpus holds, since the list would then tell that.
"""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from tokenizers import Tokenizer

from gemel.text.tokeniser import tokenise_words

MOST_WORDS = 30_000
# A script counts if it has this share of a sample's letters.
LEAST_SHARE = 0.05
# A tokeniser needs fewer pieces than this suggests for words of its own language, and more for others.
LETTERS_A_PIECE = 3.3


def choose_words(own: Tokenizer, teacher: Tokenizer, sample: Sequence[str]) -> dict[str, str]:
    """Return the teacher's words in the scripts of `sample`: each as `own` reads it, and as it is spelt.

    Of too many, those are kept that `own` spells in the fewest pieces for their length.
    """
    scripts = Counter[str]()
    for character, count in Counter("".join(sample)).items():
        scripts[_script(character)] += count
    letters = scripts.total() - scripts[""]
    used = {"", *(script for script, count in scripts.items() if count >= LEAST_SHARE * letters)}
    words: dict[str, str] = {}
    for token in teacher.decode_batch([[number] for number in range(teacher.get_vocab_size())]):
        if (spelt := token.strip()) and _script(spelt[0]) in used:
            cut = own.pre_tokenizer.pre_tokenize_str(word := own.normalizer.normalize_str(spelt))
            if [each for each, _ in cut] == [word]:
                words.setdefault(word, spelt)
    names = list(words)
    pieces, lengths = np.diff(tokenise_words(own, names).offsets), np.fromiter(map(len, names), int)
    kept = np.argsort(pieces - lengths / LETTERS_A_PIECE, kind="stable")[:MOST_WORDS]
    return {names[number]: words[names[number]] for number in np.sort(kept)}


def add_words(tokeniser: Tokenizer, words: Iterable[str]) -> Tokenizer:
    """Return a copy with `words` after its own tokens.

    BPE takes them whole. Within longer runs of letters, as of Chinese, it merges them after all its own.
    """
    description = json.loads(tokeniser.to_str())
    model, vocabulary = description["model"], description["model"]["vocab"]
    new = [word for word in dict.fromkeys(words) if word not in vocabulary]
    vocabulary |= {word: number for number, word in enumerate(new, len(vocabulary))}
    if "merges" in model:
        halves = ((word[:at], word[at:]) for word in new for at in range(1, len(word)))
        model["merges"] += [pair for pair in halves if all(half in vocabulary for half in pair)]
        model["ignore_merges"] = True
    return Tokenizer.from_str(json.dumps(description))


def remove_words(tokeniser: Tokenizer, size: int) -> Tokenizer:
    """Return the tokeniser of `size` tokens to which words were added."""
    description = json.loads(tokeniser.to_str())
    model = description["model"]
    model["vocab"] = {token: number for token, number in model["vocab"].items() if number < size}
    if "merges" in model:
        model["merges"] = [pair for pair in model["merges"] if "".join(pair) in model["vocab"]]
        model["ignore_merges"] = False
    return Tokenizer.from_str(json.dumps(description))


def _script(character: str) -> str:
    """Return such as "LATIN" for a letter, and "" for a digit or a sign."""
    return unicodedata.name(character, "").partition(" ")[0] if character.isalpha() else ""
