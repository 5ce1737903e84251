"""An iCalendar file as components of lines. An edit replaces single lines, so all that we do not model is kept."""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from icalendar.parser import Contentline, Parameters
from icalendar.prop import vText

from tools.core.errors import Failure, invalid
from tools.core.ical.folding import unfolded
from tools.core.text.clean import one_line
from tools.core.text.decoding import decode_unlabelled
from tools.core.text.i18n import tr

DEEPEST = 8

_NOT_UTF8 = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Property:
    parameters: Mapping[str, str]
    value: str


def name_of(line: str) -> str:
    return line.partition(":")[0].partition(";")[0].strip().upper()


def parse_line(line: str) -> Property:
    """Raises ValueError."""
    _, parameters, value = Contentline(line).parts()
    # An unquoted comma makes a list of a value such as "Amsterdam, Berlin".
    return Property(
        {key: ", ".join(v) if isinstance(v, list) else str(v) for key, v in parameters.items()}, value.strip()
    )


def text_line(name: str, text: str) -> str:
    return str(Contentline.from_parts(name, Parameters(), vText(text)))


def with_parameter(line: str, name: str, value: str) -> str:
    property_name, parameters, rest = Contentline(line).raw_parts()
    parameters[name] = value
    return f"{property_name};{parameters.to_ical().decode()}:{rest}"


def address_in(line: str) -> str:
    """Of an ATTENDEE or ORGANIZER line. Empty if it cannot be read."""
    try:
        found = parse_line(line)
    except ValueError:
        return ""
    address = found.value.lower().removeprefix("mailto:")
    if "@" not in address:
        # Apple gives a path as the value, and the address as a parameter.
        address = found.parameters.get("EMAIL", address).lower()
    return one_line(address, 254)


@dataclass(eq=False)
class Component:
    name: str
    lines: list[str] = field(default_factory=list)
    children: list["Component"] = field(default_factory=list)
    # False if the file ends, or the next event begins, before its END.
    closed: bool = True

    def named(self, *names: str) -> list[str]:
        return [line for line in self.lines if name_of(line) in names]

    def parts(self, *names: str) -> list["Component"]:
        return [child for child in self.children if child.name in names]

    def first(self, name: str) -> Property | None:
        return next(map(parse_line, self.named(name)), None)

    def text(self, name: str) -> str:
        found = self.first(name)
        return found.value if found else ""

    def put(self, names: Iterable[str], lines: Iterable[str]) -> None:
        """Replace all properties with these names."""
        dropped = set(names)
        self.lines = [*(line for line in self.lines if name_of(line) not in dropped), *lines]

    def copy(self) -> "Component":
        return Component(self.name, list(self.lines), [child.copy() for child in self.children])

    def walk(self) -> Iterator[str]:
        yield f"BEGIN:{self.name}"
        yield from self.lines
        for child in self.children:
            yield from child.walk()
        if self.closed:
            yield f"END:{self.name}"


def parse(content: bytes) -> list[Component]:
    """The calendars in a file. A broken event stays inside its own component."""
    root = Component("")
    stack = [root]
    for line in _lines(content):
        word, _, name = line.strip().upper().partition(":")
        if word == "BEGIN":
            _begin(stack, name)
        elif word == "END" and any(component.name == name for component in stack[1:]):
            _end(stack, name)
        elif line.strip():
            stack[-1].lines.append(line)
    calendars = [child for child in root.children if child.name == "VCALENDAR"]
    if not calendars:
        raise invalid(tr("It is not an iCalendar file."))
    return calendars


def _lines(content: bytes) -> list[str]:
    """Unfolded. Lines in UTF-8 stay as they are, also in a file that another program has added to."""
    if b"\0" in content[:8]:
        content = _decoded(content).encode()  # UTF-16, in which even the line ends are other bytes.
    text = unfolded(content).removeprefix(codecs.BOM_UTF8).decode(errors="surrogateescape")
    lines = list(filter(None, text.replace("\r", "\n").split("\n")))
    others = [number for number, line in enumerate(lines) if not line.isascii() and _NOT_UTF8.search(line)]
    if not others:
        return lines
    # Some plain lines go with them, since a few words alone fit almost any charset.
    plain = list(islice(filter(str.isascii, lines), 10))
    sample = "\n".join([*plain, *(lines[number] for number in others)])
    decoded = _decoded(sample.encode(errors="surrogateescape")).split("\n")[len(plain) :]
    if len(decoded) != len(others):
        raise _unknown_charset()
    for number, line in zip(others, decoded, strict=True):
        lines[number] = line
    return lines


def _decoded(content: bytes) -> str:
    text = decode_unlabelled(content)
    if text is None:
        raise _unknown_charset()
    return text


def _unknown_charset() -> Failure:
    return invalid(tr("I cannot tell its character set: save it as UTF-8."))


def _begin(stack: list[Component], name: str) -> None:
    if name == "VEVENT":
        # An event always stands right inside its calendar, so one that lacks its END ends here.
        del stack[2:]
    component = Component(name, closed=False)
    stack[-1].children.append(component)
    stack.append(component)
    if len(stack) > DEEPEST:
        raise invalid(tr("It is nested too deeply."))


def _end(stack: list[Component], name: str) -> None:
    while stack[-1].name != name:
        stack.pop()
    stack.pop().closed = True


def serialize(calendars: Iterable[Component]) -> bytes:
    """Always in UTF-8, as the standard asks."""
    return b"".join(_folded(line) + b"\r\n" for calendar in calendars for line in calendar.walk())


def _folded(line: str) -> bytes:
    """Most lines need no folding, and the library takes its time to find that out."""
    if len(line) < 75 and line.isascii():
        return line.encode()
    return bytes(Contentline(line).to_ical())
