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

from gemel.text.tokeniser import list_tokens, tokenise_words

MOST_WORDS = 30_000
# A script counts if it has this share of a sample's letters.
LEAST_SHARE = 0.05


def choose_words(own: Tokenizer, teacher: Tokenizer, sample: Sequence[str]) -> dict[str, str]:
    """Return the teacher's words in the scripts of `sample`: each as `own` reads it, and as it is spelt.

    Of too many, those are kept that `own` spells in the fewest pieces, which are mostly of its language.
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
    pieces = np.diff(tokenise_words(own, names).offsets) / np.fromiter(map(len, names), int)
    return {
        names[number]: words[names[number]] for number in np.sort(pieces.argsort(kind="stable")[:MOST_WORDS])
    }


def add_words(tokeniser: Tokenizer, words: Iterable[str]) -> Tokenizer:
    """Return a copy with `words` after its own tokens. It takes each whole, and cuts the rest as before."""
    return _with_tokens(tokeniser, [*list_tokens(tokeniser), *words], whole=True)


def remove_words(tokeniser: Tokenizer, size: int) -> Tokenizer:
    """Return the tokeniser of `size` tokens to which words were added."""
    return _with_tokens(tokeniser, list_tokens(tokeniser)[:size], whole=False)


def _with_tokens(tokeniser: Tokenizer, tokens: Sequence[str], *, whole: bool) -> Tokenizer:
    description = json.loads(tokeniser.to_str())
    model = description["model"]
    model["vocab"] = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
    if "merges" in model:
        model["ignore_merges"] = whole
    return Tokenizer.from_str(json.dumps(description))


def _script(character: str) -> str:
    """Return such as "LATIN" for a letter, and "" for a digit or a sign."""
    return unicodedata.name(character, "").partition(" ")[0] if character.isalpha() else ""
