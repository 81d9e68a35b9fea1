"""Rows -> blocks: those of each encoder and, where the items are texts, those of their wording."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from gemel.classify.blocks import Blocks
from gemel.classify.members import Member, encoders_of
from gemel.classify.wording import Wording
from gemel.read import Sets
from gemel.store.folder import Bundle
from gemel.vectors.encoder import Encoder


@dataclass(frozen=True, eq=False)
class Features:
    members: tuple[Member, ...]
    wording: Wording | None  # None for images and sounds

    def cleaned(self, rows: Sets) -> Sets:
        """As the encoders see them."""
        return self.wording.stripped(rows) if self.wording else rows

    def transform(self, rows: Sets) -> Blocks:
        clean = self.cleaned(rows)
        blocks = self.wording.transform(rows, clean) if self.wording else {}
        for member in self.members:
            blocks |= member.transform(clean)
        return blocks

    def only(self, names: Collection[str]) -> Features:
        members = (member.only(names) for member in self.members)
        return Features(
            tuple(member for member in members if member.centres), self.wording and self.wording.only(names)
        )

    def to_bundle(self) -> Bundle:
        """Everything but the encoders, which are saved with their model."""
        parts = {each.name: Bundle("member", arrays=each.centres) for each in self.members}
        return Bundle(
            "features", parts=parts | ({"wording": self.wording.to_bundle()} if self.wording else {})
        )

    @staticmethod
    def from_bundle(bundle: Bundle, encoder: Encoder) -> Features:
        members = tuple(
            Member(name, each, bundle.parts[name].arrays)
            for name, each in encoders_of(encoder).items()
            if name in bundle.parts
        )
        wording = bundle.parts.get("wording")
        return Features(members, wording and Wording.from_bundle(wording))
