"""An iCalendar file as components of lines. An edit replaces single lines, so all that we do not model is kept."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from icalendar.parser import Contentline, Contentlines, Parameters
from icalendar.prop import vText

from tools.core.errors import invalid

DEEPEST = 8

# On the bytes: some programs fold a line in the middle of a character.
_FOLD = re.compile(rb"(?:\r\n|\r|\n)+[ \t]")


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


@dataclass(eq=False)
class Component:
    name: str
    lines: list[str] = field(default_factory=list)
    children: list["Component"] = field(default_factory=list)
    # False if the file ends, or the next event begins, before its END.
    closed: bool = True

    def named(self, *names: str) -> list[str]:
        return [line for line in self.lines if name_of(line) in names]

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
    try:
        text = _FOLD.sub(b"", content).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise invalid("It is not saved as UTF-8.") from None
    stack = [root := Component("")]
    for line in re.split(r"[\r\n]+", text):
        word, _, name = line.strip().upper().partition(":")
        if word == "BEGIN":
            if name == "VEVENT" and len(stack) > 2:
                del stack[2:]
            stack[-1].children.append(Component(name, closed=False))
            stack.append(stack[-1].children[-1])
            if len(stack) > DEEPEST:
                raise invalid("It is nested too deeply.")
        elif word == "END" and any(component.name == name for component in stack[1:]):
            while (closing := stack.pop()).name != name:
                pass
            closing.closed = True
        elif line.strip():
            stack[-1].lines.append(line)
    if not (calendars := [child for child in root.children if child.name == "VCALENDAR"]):
        raise invalid("It is not an iCalendar file.")
    return calendars


def serialize(calendars: Iterable[Component]) -> bytes:
    return bytes(Contentlines(Contentline(line) for calendar in calendars for line in calendar.walk()).to_ical())
