"""From the bytes of a .vcf file to contacts: vCard 2.1, 3.0 and 4.0. `parse` runs in the reader process."""

import io
import quopri
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from tools.core.errors import Failure
from tools.core.reader.process import CPU_SECONDS, Reading
from tools.core.reader.safe_reader import SafeReader
from tools.core.text.decoding import decode_unlabelled
from tools.people.contacts import birthday
from tools.people.contacts.contact import (
    Cards,
    Contact,
    Flaw,
    FlawKind,
    Phone,
    addresses_in,
    distinct,
    distinct_phones,
    phone_kind,
    tidy,
)

LARGEST_FILE = 100_000_000
MOST_CARDS = 50_000
_BYTES_A_CPU_SECOND = 200_000
_LONGEST_LINE = 10_000

# In files that were joined, a byte-order mark or the end of the last card can stand before it.
_BEGIN = re.compile(rb"(?i)BEGIN:VCARD[ \t]*(?:[\r\n]|\Z)")
_END = re.compile(rb"(?i)[\r\n][ \t]*END:VCARD")
_PICTURE = re.compile(rb"(?i)\n(?:PHOTO|LOGO|SOUND)[;:][^\n]*+(?:\n[ \t][^\n]*+)*+")
_WANTED = re.compile(
    r"(?i)(?:[\w-]+\.)?(?:FN|N|NICKNAME|EMAIL|TEL|ORG|BDAY|KIND|X-ADDRESSBOOKSERVER-KIND|X-ANDROID-CUSTOM"
    r"|X-MAIDENNAME|X-PHONETIC-(?:FIRST|LAST)-NAME)[;:]"
)
# Spaces may follow the = with which a quoted-printable line goes on.
_PADDED_BREAK = re.compile(rb"=[ \t]++(?=[\r\n])")
_PARAMETER = re.compile(r"[A-Za-z0-9-]+(?:=[ -~]*)?")
_OTHER_NAMES = ("N", "X-MAIDENNAME", "X-PHONETIC-FIRST-NAME", "X-PHONETIC-LAST-NAME")
_ANDROID_NICKNAME = "vnd.android.cursor.item/nickname"


@dataclass(frozen=True)
class _Line:
    name: str
    # By name, in lower case. vCard 2.1 gives types and encodings with no name, and these are under "type".
    parameters: dict[str, list[str]]
    value: str

    @property
    def types(self) -> list[str]:
        return [each for listed in self.parameters.get("type", ()) for each in listed.split(",")]

    @property
    def is_preferred(self) -> bool:
        return "pref" in self.types or self.parameters.get("pref") == ["1"]

    def parts(self, separator: str | None) -> list[str]:
        from vobject.icalendar import stringToTextValues

        return [tidy(part) for part in stringToTextValues(self.value, separator, charList="\\;,:nN")]

    @property
    def text(self) -> str:
        return self.parts(None)[0]


async def read(reader: SafeReader, files: Sequence[bytes], *, bulk: bool = True) -> list[Cards]:
    """What each of the files holds."""
    readings = [Reading(partial(parse, file), file, CPU_SECONDS + len(file) / _BYTES_A_CPU_SECOND) for file in files]
    answers = await reader.read_each(readings, bulk=bulk)
    return [Cards(flaws=[Flaw(FlawKind.NOT_OPENED)]) if isinstance(each, Failure) else each for each in answers]


def parse(content: bytes) -> Cards:
    """Each card is parsed and decoded alone, so that a bad one costs only itself."""
    if not _BEGIN.search(content):
        content = (decode_unlabelled(content) or "").encode()
    _, *texts = _BEGIN.split(content)
    if not texts:
        return Cards(flaws=[Flaw(FlawKind.NO_CARDS)])
    cards = Cards()
    if len(texts) > MOST_CARDS:
        cards.flaws.append(Flaw(FlawKind.TOO_MANY))
    for number, text in enumerate(texts[:MOST_CARDS], 1):
        _add_card(cards, number, text)
    return cards


def _add_card(cards: Cards, number: int, text: bytes) -> None:
    body, *after_its_end = _END.split(_PICTURE.sub(b"", text), maxsplit=1)
    try:
        lines = _lines(body)
    except ValueError:
        cards.flaws.append(Flaw(FlawKind.BROKEN, number))
        return
    if any(line.text.lower() == "group" for line in (*lines["KIND"], *lines["X-ADDRESSBOOKSERVER-KIND"])):
        return
    contact, left_out = _contact(lines)
    if not after_its_end:
        # Half an address can be someone else's.
        cards.flaws.append(Flaw(FlawKind.CUT_OFF, number, contact.name))
    elif not contact.label:
        cards.flaws.append(Flaw(FlawKind.EMPTY, number))
    else:
        cards.contacts.append(contact)
        cards.flaws.extend(Flaw(kind, number, contact.label, value) for kind, value in left_out)


def _lines(body: bytes) -> defaultdict[str, list[_Line]]:
    """By name, the preferred ones first. Raises ValueError for a card that cannot be read."""
    undecoded = list(_undecoded_lines(body))
    charsets = [charset for line in undecoded for charset in line.parameters.get("charset", ())]
    # Decoded together, since one value is too short to tell its charset by.
    joined = "\n".join(f"{line.name}:{line.value}" for line in undecoded).encode("latin-1")
    values = [each.partition(":")[2] for each in _decoded(joined, charsets).split("\n") if each]
    decoded = [replace(line, value=value) for line, value in zip(undecoded, values, strict=True)]
    by_name: defaultdict[str, list[_Line]] = defaultdict(list)
    for line in sorted(decoded, key=lambda line: not line.is_preferred):
        if line.value.strip():
            by_name[line.name].append(line)
    return by_name


def _undecoded_lines(body: bytes) -> Iterator[_Line]:
    """Each character of a value stands for a byte, since a line may be folded in the middle of a letter."""
    from vobject.base import ParseError, getLogicalLines, parseLine

    unpadded = _PADDED_BREAK.sub(b"=", body).decode("latin-1")
    for text, _ in getLogicalLines(io.StringIO(unpadded, newline=None), allowQP=True):
        if not _WANTED.match(text):
            continue
        try:
            name, listed, value, _ = parseLine(_without_labels(text[:_LONGEST_LINE]))
        except ParseError:
            raise ValueError("no content line") from None
        parameters: dict[str, list[str]] = {}
        for parameter in listed:
            key, *values = (each.lower() for each in parameter)
            if not values:
                key, values = "type", [key]
            parameters.setdefault(key, []).extend(values)
        if any("quoted-printable" in values for values in parameters.values()):
            value = quopri.decodestring(value.encode("latin-1")).decode("latin-1")
        yield _Line(name.upper(), parameters, re.sub(r"[\r\n]+", " ", value))


def _without_labels(line: str) -> str:
    """Android writes a label that the owner made up as a parameter, in any characters."""
    head, colon, value = line.partition(":")
    if '"' in head:
        return line
    name, *parameters = head.split(";")
    return ";".join([name, *filter(_PARAMETER.fullmatch, parameters)]) + colon + value


def _decoded(content: bytes, charsets: Sequence[str]) -> str:
    """UTF-8 is the standard's own, and an editor that saves in it leaves Outlook's labels as they were."""
    for charset in ("utf-8", *charsets):
        with suppress(LookupError, ValueError):
            return content.decode(charset)
    if (text := decode_unlabelled(content)) is None:
        raise ValueError("no text")
    return text


def _contact(lines: defaultdict[str, list[_Line]]) -> tuple[Contact, list[tuple[FlawKind, str]]]:
    """With the details that had to be left out."""
    left_out = []
    addresses = []
    for line in lines["EMAIL"]:
        found = addresses_in(line.text)
        addresses += found
        if not found:
            left_out.append((FlawKind.ADDRESS, line.text))
    born = None
    for line in lines["BDAY"]:
        try:
            born = born or _birthday(line)
        except ValueError:
            left_out.append((FlawKind.BIRTHDAY, line.text))
    contact = Contact(
        name=_name(lines),
        nicknames=distinct(_nicknames(lines)),
        other_names=tidy(" ".join(part for name in _OTHER_NAMES for line in lines[name] for part in line.parts(";"))),
        addresses=distinct(addresses),
        phones=distinct_phones(_phone(line) for line in lines["TEL"] if "fax" not in line.types),
        organization=next((tidy(", ".join(filter(None, line.parts(";")))) for line in lines["ORG"]), ""),
        birthday=born,
    )
    return contact, left_out


def _name(lines: defaultdict[str, list[_Line]]) -> str:
    if lines["FN"]:
        return lines["FN"][0].text
    if lines["N"]:
        family, *others = lines["N"][0].parts(";")
        return tidy(" ".join([*others[:2], family]))
    return ""


def _nicknames(lines: defaultdict[str, list[_Line]]) -> Iterator[str]:
    for line in lines["NICKNAME"]:
        # Apple escapes the comma between two.
        yield from map(str.strip, line.text.split(","))
    for line in lines["X-ANDROID-CUSTOM"]:
        kind, *values = line.parts(";")
        if kind == _ANDROID_NICKNAME:
            yield from values[:1]


def _phone(line: _Line) -> Phone:
    return Phone(re.sub(r"(?i)^tel:", "", line.text).replace(";ext=", " x"), phone_kind(line.types))


def _birthday(line: _Line) -> birthday.Birthday | None:
    born = birthday.parse(line.text)
    if born and str(born.year) in line.parameters.get("x-apple-omit-year", ()):
        return replace(born, year=None)
    return born
