"""What the user has fixed of the head, checked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from gemel.classify.blocks import CHARACTERS, WORDS
from gemel.classify.mix import Mix
from gemel.errors import GemelError
from gemel.recipes.finetuning import TRAINED_MERGES
from gemel.validation import as_count, as_threads
from gemel.vectors.merges import MERGES


@dataclass(frozen=True)
class Choices:
    merge: str = "auto"
    ngrams: bool | Literal["auto"] = "auto"
    seed: int = 0
    threads: int = 1
    meta: tuple[str, ...] = ()

    @staticmethod
    def of(merge: str, ngrams: Any, seed: int, threads: int | None, meta: str | Sequence[str]) -> Choices:
        if ngrams not in ("auto", True, False):
            raise GemelError(f'ngrams cannot be {ngrams!r}; give "auto", True or False.')
        if merge not in (merges := ("auto", *MERGES, *TRAINED_MERGES)):
            raise GemelError(f"The merge cannot be {merge!r}; give {', '.join(merges)}.")
        return Choices(
            "auto" if merge in TRAINED_MERGES else merge,
            "auto" if ngrams == "auto" else bool(ngrams),  # a grid may give NumPy's booleans
            as_count(seed, "seed", 0),
            as_threads(threads),
            (meta,) if isinstance(meta, str) else tuple(dict.fromkeys(meta)),
        )

    def allow(self, mix: Mix) -> bool:
        counted = any(mix.weights.get(name, 1) for name in (WORDS, CHARACTERS))
        return (self.ngrams is not True or counted) and (
            mix.merge is None or self.merge in ("auto", mix.merge)
        )
