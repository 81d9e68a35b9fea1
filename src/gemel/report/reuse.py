"""The page of matches. It holds them as data and draws only those in view, so thousands cost little."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePath

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from gemel.report.reuse_marks import runs_of
from gemel.reuse.matches import CHANGES, Match, Passage, Reuse
from gemel.reuse.saving import PAGE
from gemel.storage.placing import whole_file


def write_matches(reuse: Reuse, folder: str | os.PathLike[str]) -> Path:
    """Write `report.html` into `folder`, and give its path."""
    page = Path(folder, PAGE)
    with whole_file(page) as draft:
        draft.write_bytes(render(reuse, "matches.html"))
    return page


def render(reuse: Reuse, template: str, package: str = __package__, **context: object) -> bytes:
    """`template` is `matches.html`, or one in another `package` that extends it."""
    loader = ChoiceLoader([PackageLoader(package), PackageLoader(__package__)])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    works = _works(passage for match in reuse.matches for passage in (match.source, match.target))
    page = environment.get_template(template).render(
        matches=[_shown(match, works) for match in reuse.matches],
        counts=reuse.counts,
        changes=[change for change in CHANGES if any(change in match.changes for match in reuse.matches)],
        has_background=any(match.background for match in reuse.matches),
        **context,
    )
    return page.encode(errors="backslashreplace")


def _works(passages: Iterable[Passage]) -> dict[str, str]:
    """What each file is called: its title, and with it the file's name or path where titles are shared."""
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


def _shown(match: Match, works: dict[str, str]) -> dict[str, object]:
    def side(passage: Passage, spans: Iterable[tuple[int, int, str]]) -> dict[str, object]:
        return {
            "work": works[passage.file],
            "reference": passage.reference,
            "file": passage.file,
            "line": passage.line,
            "endLine": passage.end_line,
            "runs": runs_of(passage, spans),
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
