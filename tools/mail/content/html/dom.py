"""Parsing a stranger's HTML at a bounded cost. HTML's own parsing rules are quadratic in several ways."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

MAX_CHARACTERS = 2_000_000
MAX_TAGS = 100_000
# A tag costs a step for each open element, and for each distinct name that its own names are looked up among.
MAX_STEPS = 20_000_000

# Below these, no page is slow enough to be worth counting.
_SHORT_CHARACTERS = 70_000
_FEW_TAGS = 4000
# The parser copies every unclosed one of these into every later paragraph: 8 KB of mail can take 200 MB.
_FORMATTING = r"(?=(?:[abisu]|big|code|em|font|nobr|small|strike|strong|tt)[\s/>])"
_OPENING = re.compile(f"<{_FORMATTING}", re.IGNORECASE)
_CLOSING = re.compile(f"</{_FORMATTING}", re.IGNORECASE)
PREFIX = "x-"
_TAG = re.compile(
    r"""<(?:!--(?:-?>|.*?(?:--!?>|\Z))|(/?)([a-z][^\s/>]*+)((?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+)|[!?/][^>]*+)""",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_NEVER_NESTED = frozenset({"p", "td", "th", "tr", "tbody", "br", "hr", "img", "meta", "link", "col", "wbr", "input"})
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+))?""", re.ASCII)


@dataclass
class Allowance:
    """What is left to read of one mail, however many parts it has."""

    characters: int = MAX_CHARACTERS
    tags: int = MAX_TAGS
    steps: int = MAX_STEPS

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
        if MAX_CHARACTERS - self.characters > _SHORT_CHARACTERS or MAX_TAGS - self.tags > _FEW_TAGS:
            kept = kept[: self._affordable(kept)]
        return kept, len(kept) < len(html)

    def _affordable(self, html: str) -> int:
        opened: list[str] = []
        names: set[str] = set()
        for tag in _TAG.finditer(html):
            name = (tag[2] or "p").lower()
            attributes = _ATTRIBUTE.findall(tag[3] or "")
            names.update(attributes, (name,))
            self.steps -= len(opened) + (len(attributes) + 1) * len(names) // 2
            if self.steps < 0:
                return tag.start()
            if tag[1]:
                if opened and opened[-1] == name:
                    opened.pop()
            elif name not in _NEVER_NESTED:
                opened.append(name)
        return len(html)


def parse(html: str) -> "LexborHTMLParser":
    """Formatting elements come back with `PREFIX` before their names, which makes them ordinary ones."""
    from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

    renamed = _CLOSING.sub(f"</{PREFIX}", _OPENING.sub(f"<{PREFIX}", html))
    return LexborHTMLParser(renamed, options=LexborDocumentOptions.WO_EVENTS)
