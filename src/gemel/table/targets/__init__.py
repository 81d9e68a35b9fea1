"""The kernel's targets. Each turns its settings and a corpus into work that threads can share."""

from collections.abc import Callable
from typing import Any

from gemel.table.targets import sentences, words
from gemel.table.targets.work import Setting, Work

TARGETS: dict[str, Callable[[Any, Setting], Work]] = {
    "words": words.work,
    "sentences": sentences.work,
    "overlap": sentences.work,
    "sets": sentences.work,
}
