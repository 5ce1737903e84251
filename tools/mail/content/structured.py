"""What a mail says for programs: iCalendar files and JSON-LD."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from tools.core.ical.folding import unfolded
from tools.mail.content.html import dom
from tools.mail.content.layout import Layout, arrange, name_of
from tools.mail.content.parts import Parser, Part, reading
from tools.mail.letter import Invitation

MOST_PARTS = 10
LARGEST_FILE = 1_000_000


_IS_CALENDAR_OR_CARD = re.compile(r"(?i)\ufeff?\s*BEGIN:V(?:CALENDAR|EVENT|CARD)\b")
# A line of such a file, unfolded, that holds free text or a link.
_PROSE_LINE = re.compile(
    r"(?im)^(?:\w+\.)?(?:SUMMARY|DESCRIPTION|X-ALT-DESC|LOCATION|COMMENT|URL|NOTE)"
    r'(?:;(?:"[^"\n]*"|[^":\n])*+)?:(?P<value>[^\r\n]*)'
)


@dataclass(frozen=True)
class Structured:
    calendars: Sequence[bytes] = ()
    linked_data: Sequence[object] = ()


def _calendars(layout: Layout) -> list[Part]:
    return [part for part in layout.attachments() if name_of(part).lower().endswith(".ics")][:MOST_PARTS]


def _pages(layout: Layout) -> list[str]:
    pages = (part.text for part in layout.shown if part.media_type == "text/html")
    return [page for page in pages if "ld+json" in page or "LD+JSON" in page][:MOST_PARTS]


def is_in(layout: Layout) -> bool:
    return bool(_calendars(layout) or _pages(layout))


def invitation_in(layout: Layout) -> Invitation | None:
    for part in _calendars(layout)[:1]:
        if len(part.content) <= LARGEST_FILE:
            # Imported here, since the iCalendar library is slow to load.
            from tools.mail.content import invitation

            return invitation.request_in(part.text.encode())
    return None


def read(raw: bytes) -> Structured:
    with reading():
        layout = arrange(Parser().tree(raw))
        allowance = dom.Allowance()
        data = []
        for page in _pages(layout):
            for script in dom.parse(allowance.html(page)[0]).css('script[type="application/ld+json" i]'):
                with suppress(ValueError, RecursionError):
                    data.append(json.loads(script.text(), strict=False))
        files = [part.text.encode() for part in _calendars(layout) if len(part.content) <= LARGEST_FILE]
        return Structured(files, data)


def prose_of(text: str) -> str:
    """Of a calendar or a contact card, only what a person wrote: its times and ids have the shape of secrets."""
    if not _IS_CALENDAR_OR_CARD.match(text):
        return text
    written = (line["value"] for line in _PROSE_LINE.finditer(unfolded(text)))
    return re.sub(r"\\(.)", _unescaped, "\n\n".join(written))


def _unescaped(escape: re.Match[str]) -> str:
    return "\n" if escape[1] in "nN" else escape[1]
