"""Parsing a stranger's HTML at a bounded cost."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

MAX_CHARACTERS = 2_000_000
MAX_TAGS = 30_000
CUT = "[The rest is cut: it is too long to read.]"


@dataclass
class Allowance:
    """What is left to read of one mail, however many parts it has."""

    characters: int = MAX_CHARACTERS
    tags: int = MAX_TAGS

    def text(self, text: str) -> tuple[str, bool]:
        """As much as is allowed, and whether that is less than all."""
        kept = text[: self.characters]
        self.characters -= len(kept)
        return kept, len(kept) < len(text)

    def html(self, html: str) -> tuple[str, bool]:
        kept, _ = self.text(html)
        tags = kept.count("<")
        if tags > self.tags:
            kept = "<".join(kept.split("<", self.tags + 1)[:-1])
        self.tags = max(self.tags - tags, 0)
        return kept, len(kept) < len(html)


def parse(html: str) -> "LexborHTMLParser":
    from selectolax.lexbor import LexborHTMLParser

    return LexborHTMLParser(html)
