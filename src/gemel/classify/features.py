"""Rows -> blocks: those of each encoder, of the wording of texts, and of metadata."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from gemel.classify.blocks import Blocks
from gemel.classify.members import Member, encoders_of
from gemel.classify.metadata import Metadata
from gemel.classify.wording import Wording
from gemel.data import Sets
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Encoder


@dataclass(frozen=True, eq=False)
class Features:
    members: tuple[Member, ...]
    wording: Wording | None  # None for images and sounds
    tables: Mapping[str, Metadata] = field(default_factory=dict)  # by block

    def cleaned(self, rows: Sets) -> Sets:
        """As the encoders see them."""
        return self.wording.stripped(rows) if self.wording else rows

    def transform(self, rows: Sets) -> Blocks:
        clean = self.cleaned(rows)
        blocks = self.wording.transform(rows, clean) if self.wording else {}
        for member in self.members:
            blocks |= member.transform(clean)
        return blocks | {name: table.transform(rows) for name, table in self.tables.items()}

    def only(self, names: Collection[str]) -> Features:
        members = (member.only(names) for member in self.members)
        return Features(
            tuple(member for member in members if member.centres),
            self.wording and self.wording.only(names),
            {name: table for name, table in self.tables.items() if name in names},
        )

    def to_bundle(self) -> Bundle:
        """Everything but the encoders, which are saved with their model."""
        parts = {each.name: each.to_bundle() for each in self.members}
        parts |= {name: table.to_bundle() for name, table in self.tables.items()}
        return Bundle(
            "features", parts=parts | ({"wording": self.wording.to_bundle()} if self.wording else {})
        )

    @staticmethod
    def from_bundle(bundle: Bundle, encoder: Encoder) -> Features:
        members = tuple(
            Member.from_bundle(bundle.parts[name], name, each)
            for name, each in encoders_of(encoder).items()
            if name in bundle.parts
        )
        wording = bundle.parts.get("wording")
        tables = {
            name: Metadata.from_bundle(part) for name, part in bundle.parts.items() if part.kind == "metadata"
        }
        return Features(members, Wording.from_bundle(wording) if wording else None, tables)
