"""The page of matches. It holds them as data and draws only those in view, so thousands cost little."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path, PurePath
from typing import Any

import regex
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from gemel.distributed import Ranks
from gemel.reuse.books.book import PARAGRAPH, normalise_spaces
from gemel.reuse.books.hyphens import LINE_END_HYPHEN
from gemel.reuse.matches import CHANGES, SAME, Match, Passage
from gemel.reuse.saving import KIND, PAGE, Reuse
from gemel.storage.atomic import atomic_write
from gemel.storage.saved_folder import atomic_save, lock_folder
from gemel.storage.tables import TERMINAL_CODES

CONTEXT, PLAIN, ALTERED, ALONE = "context", "plain", "altered", "alone"
LONGEST_VERSE = 62  # characters; text with longer lines was wrapped by its printer, not by its poet
WORDS = regex.compile(r"\w(?:.*\w)?", regex.DOTALL)
BROKEN_WORD = re.compile(rf"(?<=[^\W\d])(?:{LINE_END_HYPHEN.pattern})(?=[^\W\d])")
FILLER = "\u2060"  # a word joiner, which holds the place of a removed character
GAP = re.compile(r"\s{2,}|[\n\t\f]")

Run = tuple[str, str]  # a text and its kind


def find_and_save(
    sources: Any, targets: Any, out: Path, *, force: bool = False, distributed: bool = False, **settings: Any
) -> Reuse:
    """Run `find_reuse` while `out` is locked, save the result there with its page, and return it."""
    from gemel.reuse import find_reuse  # imports Numba, which a review does not need

    ranks = Ranks.connect(distributed)
    with ExitStack() as stack:
        ranks.run_on_first(lambda: stack.enter_context(lock_folder(out, KIND, force=force)))
        found = find_reuse(sources, targets, distributed=distributed, **settings)

        def save() -> None:
            with atomic_save(out, KIND) as draft:
                found.save(draft)
                write_matches(found, draft)

        ranks.run_on_first(save)
    return found


def write_matches(reuse: Reuse, folder: str | os.PathLike[str]) -> Path:
    """Write `report.html` into `folder`, and return its path."""
    page = Path(folder, PAGE)
    with atomic_write(page) as draft:
        draft.write_bytes(render(reuse, "matches.html"))
    return page


def render(reuse: Reuse, template: str, package: str = __package__, **context: object) -> bytes:
    """Return the page from `matches.html`, or from a `template` in another `package` that extends it."""
    loader = ChoiceLoader([PackageLoader(each) for each in (package, __package__, "gemel.web")])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    works = _name_works(passage for match in reuse.matches for passage in (match.source, match.target))
    page = environment.get_template(template).render(
        matches=[_to_card(match, works) for match in reuse.matches],
        counts=reuse.counts,
        is_similarity=any(name.startswith("quote-worthy") for name in reuse.counts),  # the dissertation's
        changes=[change for change in CHANGES if any(change in match.changes for match in reuse.matches)],
        has_background=any(match.background for match in reuse.matches),
        **context,
    )
    return page.encode(errors="backslashreplace")


def _name_works(passages: Iterable[Passage]) -> dict[str, str]:
    """Return each file's title, with its name or path where titles are shared."""
    titled: defaultdict[str, set[str]] = defaultdict(set)
    for passage in passages:
        titled[passage.work or passage.file].add(passage.file)
    works = {}
    for title, files in titled.items():
        names = {file: PurePath(file).name for file in files}
        are_distinct = len(set(names.values())) == len(files)
        for file in files:
            works[file] = title if len(files) == 1 else f"{title} ({names[file] if are_distinct else file})"
    return works


def _to_card(match: Match, works: dict[str, str]) -> dict[str, object]:
    def side(passage: Passage, spans: Iterable[tuple[int, int, str]]) -> dict[str, object]:
        return {
            "work": works[passage.file],
            "reference": passage.reference,
            "file": passage.file,
            "line": passage.line,
            "endLine": passage.end_line,
            "runs": mark_words(passage, spans),
        }

    links = match.links
    return {
        "score": round(float(match.score), 3),
        "source": side(match.source, [(link.source_start, link.source_end, link.kind) for link in links]),
        "target": side(match.target, [(link.target_start, link.target_end, link.kind) for link in links]),
        "words": len(links),
        "changes": match.changes,
        "background": match.background,
    }


def mark_words(passage: Passage, spans: Iterable[tuple[int, int, str]]) -> list[Run]:
    """Return the passage as runs marked by their links (`spans`). The first and last are its context."""
    whole = passage.before + passage.text + passage.after
    whole = BROKEN_WORD.sub(lambda found: "-".ljust(len(found[0]), FILLER), whole)
    whole = _unwrap_prose(whole)
    start, end = len(passage.before), len(passage.before) + len(passage.text)
    inner = [
        ("".join(text for text, _ in same), kind)
        for kind, same in groupby(_mark_links(whole[start:end], sorted(spans)), key=lambda run: run[1])
    ]
    runs = [(whole[:start].lstrip(), CONTEXT), *inner, (whole[end:].rstrip(), CONTEXT)]
    tidied = ((GAP.sub(_replace_gap, text).replace(FILLER, ""), kind) for text, kind in runs)
    return [(TERMINAL_CODES.sub("\ufffd", text), kind) for text, kind in tidied]


def _unwrap_prose(text: str) -> str:
    """Join the lines of wrapped prose. Verse keeps its line ends, and every character its offset."""

    def is_verse(stretch: str) -> bool:
        return max(len(line.strip()) for line in stretch.split("\n")) <= LONGEST_VERSE

    def paragraph(found: re.Match[str]) -> str:
        is_cut_short = found[0].startswith("…") or found[0].endswith("…")
        if not is_verse(found.string if is_cut_short else found[0]):
            return found[0].replace("\n", " ")
        return found[0].replace("\n", " ", int(found[0].partition("\n")[0].isupper()))  # after a speaker

    return PARAGRAPH.sub(paragraph, normalise_spaces(text))


def _replace_gap(found: re.Match[str]) -> str:
    return (" ", " / ", "\n")[min(2, found[0].count("\n"))]


def _mark_links(text: str, spans: list[tuple[int, int, str]]) -> Iterator[Run]:
    at, last = 0, PLAIN
    for start, end, link in spans:
        if start >= at:
            kind = SAME if link == SAME else ALTERED
            yield from _mark_gap(text[at:start], kind if kind == last else PLAIN)
            yield text[start:end].replace("-" + FILLER, ""), kind  # a broken word that was matched whole
            at, last = end, kind
    yield from _mark_gap(text[at:], PLAIN) if spans else [(text, PLAIN)]


def _mark_gap(gap: str, kind: str) -> list[Run]:
    """Words that have no partner stand alone; mere spaces and stops are of `kind`."""
    words = WORDS.search(gap)
    runs = [(gap[: words.start()], PLAIN), (words[0], ALONE), (gap[words.end() :], PLAIN)] if words else []
    return [run for run in runs or [(gap, kind)] if run[0]]
