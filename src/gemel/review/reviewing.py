"""`Review`: the matches of a folder, and what has been decided about them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, cast, get_args

from gemel.data.table import encodable
from gemel.errors import GemelError
from gemel.reuse import saving
from gemel.reuse.matches import Match
from gemel.review.keys import hash_match, is_successor, match_by_overlap, match_by_wording
from gemel.storage.atomic import lock_output
from gemel.storage.decisions import Entry, Log, check_unchanged
from gemel.storage.disk import hash_json
from gemel.storage.manifest import read_manifest
from gemel.storage.tables import write_table

Verdict = Literal["accepted", "rejected"]


@dataclass(frozen=True, slots=True)
class Decision:
    match: Match
    verdict: Verdict | None
    note: str = ""
    time: str = ""


@dataclass(frozen=True, slots=True)
class Ranked:
    match: Match
    interest: float
    rise: int
    """By how many places it stands higher than it did by its score. A fall is negative."""


class Review:
    """The review of a folder that `gemel reuse` wrote. Every change is saved at once."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.version = read_version(self.folder)  # first, so that it is never newer than the matches
        self.reuse = saving.Reuse.load(folder)
        self.keys = [hash_match(match) for match in self.reuse.matches]
        self.matches = dict(reversed(list(zip(self.keys, self.reuse.matches, strict=True))))
        self.log = Log(self.folder)
        lost = {entry.key: _match(entry) for entry in self.log.entries() if entry.key not in self.matches}
        self._overlapping = match_by_overlap(lost, self.matches)
        self._successors = match_by_wording(lost, self.matches) | self._overlapping

    def decide(self, match: Match, verdict: Verdict | None, note: str | None = None) -> Decision:
        """Save a verdict, or None for undecided, and return it. Without a `note`, an earlier one stays."""
        if verdict not in (*get_args(Verdict), None):
            raise GemelError(f'The verdict is {verdict!r}; give "accepted", "rejected" or None.')
        return self.update(match, {"verdict": verdict} | ({} if note is None else {"note": note}), seen={})

    def update(self, match: Match, change: Mapping[str, Any], seen: Mapping[str, Any]) -> Decision:
        """Compare and swap: set the fields in `change`, unless those in `seen` have other values by now."""
        time = datetime.now().astimezone().isoformat(timespec="seconds")
        with self.log.transaction() as append:
            current = self.decision(match)
            check_unchanged({"verdict": current.verdict, "note": current.note}, seen)
            verdict = change.get("verdict", current.verdict)
            note = encodable(change.get("note", current.note))
            append(Entry(hash_match(match), verdict, note, time, saving.to_json(match)))
        return Decision(match, verdict, note, time)

    def undo(self) -> Decision | None:
        """Take back the last change of any writer, and return what now holds for its match, or None."""
        if not (last := self.log.pop()):
            return None
        return self.decision(self.matches.get(self._successors.get(last.key, last.key)) or _match(last))

    def decision(self, match: Match) -> Decision:
        key = hash_match(match)
        earlier = [lost for lost, successor in self._successors.items() if successor == key]
        return self._resolve(self.log.entries(key, *earlier)).get(key, Decision(match, None))

    def decisions(self) -> dict[str, Decision]:
        """Return every verdict and note by its key, also on matches that only an earlier search found."""
        return {
            key: each for key, each in self._resolve(self.log.entries()).items() if each.verdict or each.note
        }

    def rerank(self) -> tuple[Ranked, ...]:
        """Return the undecided matches, most interesting first, by a score learned from the verdicts."""
        from gemel.reuse.interest import score_interest

        verdicts = {key: each.verdict for key, each in self.decisions().items() if each.verdict}
        accepted = {row: verdicts[key] == "accepted" for row, key in enumerate(self.keys) if key in verdicts}
        scores = [float(score) for score in score_interest(self.reuse, accepted)]
        self.log.set_interest(dict(zip(self.keys, scores, strict=True)))
        left = enumerate(row for row in range(len(scores)) if row not in accepted)
        return tuple(
            Ranked(self.reuse.matches[row], scores[row], was - now)
            for now, (was, row) in enumerate(sorted(left, key=lambda each: -scores[each[1]]))
        )

    def interest(self) -> dict[str, float]:
        """Return the scores of the last re-ranking by key, or none if a search has found more since."""
        scores = self.log.interest()
        return scores if scores.keys() >= self.matches.keys() else {}

    def export(self, path: str | os.PathLike[str], *, force: bool = False) -> int:
        """Write the decisions as a table, best first, and return their number."""
        rows = (
            [each.verdict, each.note, *saving.to_row(each.match), each.time, int(key in self.matches)]
            for key, each in sorted(self.decisions().items(), key=lambda each: -each[1].match.score)
        )
        with lock_output(Path(path), force=force):
            return write_table(
                Path(path), ["decision", "note", *saving.COLUMNS, "decided", "in_result"], rows
            )

    def _resolve(self, entries: Iterable[Entry]) -> dict[str, Decision]:
        """The last entry holds, but one that only shares a match's wording gives way to the match's own.

        Where several decided matches have become one, the others keep their entries under their own keys.
        """
        last = {entry.key: (number, entry) for number, entry in enumerate(entries)}
        held: dict[str, Entry] = {}
        for _, entry in sorted(
            last.values(),
            key=lambda each: (each[1].key in self.matches or each[1].key in self._overlapping, each[0]),
        ):
            key = self._successors.get(entry.key, entry.key)
            earlier = held.get(key)
            if earlier and earlier.key != key and not is_successor(_match(earlier), _match(entry)):
                held[earlier.key] = earlier
            held[key] = entry
        return {
            key: Decision(
                self.matches.get(key) or _match(each),
                cast(Verdict | None, each.verdict),
                each.note,
                each.time,
            )
            for key, each in held.items()
        }


def read_version(folder: Path) -> str:
    """Return a hash of the result that is in `folder` now. A new search changes it, and decisions do not."""
    return hash_json(read_manifest(folder))


def _match(entry: Entry) -> Match:
    return saving.from_json(entry.item)
