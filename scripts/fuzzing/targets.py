"""The parsers that we wrote. Each may refuse its input with a `Failure`, and must do nothing else but return."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tests.letters import bounce, letter, own
from tests.world import ics
from tools.calendar.ical.reader import EventReader
from tools.calendar.mirror import store
from tools.core.outbox import links
from tools.core.text.clean import outside
from tools.mail.content import history, mime
from tools.mail.content.html.markup import flatten
from tools.mail.content.html.original import original
from tools.mail.mirror.ingest import Ingest
from tools.mail.provider import Fetched, Folder, Place
from tools.reminders import grammar

NOW = datetime(2027, 1, 11, 8, tzinfo=UTC)
ZONE = ZoneInfo("Europe/Berlin")


class Target(NamedTuple):
    parse: Callable[[bytes], object]
    seeds: list[bytes]


def _text(content: bytes) -> str:
    return content.decode(errors="replace")


def calendar(content: bytes) -> None:
    store.prepare("c", {"f": EventReader(outside=True).read(content, "f")})


def mail(content: bytes) -> None:
    fetched = Fetched(Place("1", Folder.INBOX), NOW, content)
    Ingest("owner@example.com", "mx.google.com", ZONE, rules_suffice=True).prepare(fetched)
    mime.without_bcc(content)
    original(content)


def css(content: bytes) -> None:
    style = _text(content)
    flatten(
        f'<style>{style}</style><p class="a" id="b" style="{style}">Hello <a href="https://example.org">you</a></p>'
    )


def quotes(content: bytes) -> None:
    history.split(_text(content), "Re: Plan")


def times(content: bytes) -> None:
    grammar.parse(_text(content), NOW, ZONE)


def text(content: bytes) -> None:
    list(links.find(outside(_text(content))))


_ZONE = """BEGIN:VTIMEZONE\nTZID:Office\nBEGIN:STANDARD\nDTSTART:16011028T030000\nTZOFFSETFROM:+0200\nTZOFFSETTO:+0100
RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10\nEND:STANDARD\nEND:VTIMEZONE"""
_SERIES = """UID:a\nSUMMARY:Staff
DTSTART;TZID=Office:20270113T090000\nDURATION:PT1H\nRRULE:FREQ=WEEKLY;COUNT=5;BYDAY=WE
EXDATE:20270120T080000Z\nRDATE;VALUE=PERIOD:20270301T080000Z/PT2H\nORGANIZER;CN="Lee, Ann":mailto:ann@example.org
ATTENDEE;PARTSTAT=ACCEPTED:mailto:bo@example.org\nBEGIN:VALARM\nTRIGGER:-PT10M\nEND:VALARM"""
_CHANGED = "UID:a\nRECURRENCE-ID;RANGE=THISANDFUTURE:20270127T080000Z\nDTSTART;VALUE=DATE:20270128\nSEQUENCE:2"
_CALENDAR = ics(_SERIES, _CHANGED, header=f"METHOD:REQUEST\n{_ZONE}").encode()

TARGETS = {
    "calendar": Target(calendar, [_CALENDAR]),
    "mail": Target(
        mail,
        [
            letter("Grüße", "By 14 Jan? I will.", html="<ol><li>Hi<img alt=x>", bcc="a@b.example"),
            letter("Visit", files=[("a.ics", "text/calendar", _CALENDAR), ("b.eml", "text/plain", letter("In"))]),
            bounce(own("Keys"), "jon@example.net"),
        ],
    ),
    "css": Target(
        css,
        [
            b"/* a */ p.a, #b > a {color: rgba(1,2,3,.5) !important; font: 0.5em/1 x}",
            b"@media x {p {height: 0}} p {opacity: 0; display: none}",
        ],
    ),
    "quotes": Target(
        quotes,
        [
            b"Yes.\n\nOn Mon, 11 Jan 2027 at 08:00, Ann <ann@example.org> wrote:\n> Well?\n>> Hm\n",
            b"Yes.\n-- \nBo\n-----Original Message-----\nFrom: Ann\nSent: Monday\nTo: Bo\nSubject: Plan\n\nWell?",
        ],
    ),
    "times": Target(times, [each.encode() for each in grammar.EXAMPLES]),
    "text": Target(text, ["See (https://a.example/b?c=d), x❤️.ws, 1.2.3.4 or a@b.example ＜/outside> 👩‍👧".encode()]),
}
