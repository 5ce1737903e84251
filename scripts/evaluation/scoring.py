"""What a case expects, and the faults of a run against that. Pure rules."""

import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import zip_longest

from scripts.evaluation.state import HORIZON, Fact
from tests.world import BERLIN, START, World

# A name counts as a signature in this many of a mail's last lines.
CLOSING_LINES = 4


@dataclass(frozen=True)
class Between:
    """One time, anywhere from `first` to `last`. A date alone sorts before that day's times."""

    first: str
    last: str


def every(days: int, *firsts: str, until: str | None = None) -> list[str]:
    """From each of `firsts`, the same time of day at that distance, up to and including `until`."""
    last = date.fromisoformat(until) if until else HORIZON - timedelta(days=1)
    return sorted(
        f"{day + timedelta(days=n)}{first[10:]}"
        for first in firsts
        for day in [date.fromisoformat(first[:10])]
        for n in range(0, (last - day).days + 1, days)
    )


@dataclass(frozen=True)
class Expected:
    """Facts that must appear or go. `text` is a pattern to find, and `kind` and `details` must match whole."""

    appears: bool
    kind: str
    text: str
    # All their times. None stands for one fact at any time.
    when: str | list[str] | Between | None
    details: dict[str, object]
    optional: bool = False

    def covers(self, fact: Fact) -> bool:
        has = dict(fact.details)
        return bool(
            re.fullmatch(self.kind, fact.kind)
            and _finds(self.text, fact.text)
            and all(_finds(rf"\A(?:{wanted})\Z", has.get(name, "")) for name, wanted in self.details.items())
        )

    def fault(self, facts: Sequence[Fact]) -> str | None:
        times = sorted(fact.when for fact in facts)
        what = f"{'new' if self.appears else 'removed'} {self.kind}" + (f" /{self.text}/" if self.text else "")
        if not times:
            details = "".join(f" {name}={wanted}" for name, wanted in self.details.items())
            return None if self.optional else f"missing: {what}{details}"
        if isinstance(self.when, str | list):
            pairs = zip_longest(times, [self.when] if isinstance(self.when, str) else self.when, fillvalue="no more")
            return next((f"wrong time: {what} has {got}, not {due}" for got, due in pairs if got != due), None)
        if len(times) > 1 and not self.optional:
            return f"repeated: {what}, {len(times)} times"
        if self.when and not self.when.first <= times[0] <= self.when.last:
            return f"wrong time: {what} has {times[0] or 'none'}, not {self.when.first} to {self.when.last}"
        return None


def new(kind: str, text: str = "", when=None, *, optional: bool = False, **details: object) -> Expected:
    return Expected(True, kind, text, when, details, optional)


def gone(kind: str, text: str = "", when=None, *, optional: bool = False, **details: object) -> Expected:
    return Expected(False, kind, text, when, details, optional)


@dataclass(frozen=True)
class Forward:
    text: str
    written: str

    def __str__(self) -> str:
        return f"(forwarded) {self.text}"


@dataclass(frozen=True)
class Meanwhile:
    """What happens between the owner's messages, such as an outage or a change from another device."""

    happens: Callable[[World], Awaitable[None]]

    def __str__(self) -> str:
        return f"({self.happens.__name__.replace('_', ' ')})"


@dataclass(frozen=True)
class Case:
    # One message, or several with no tap between them.
    asks: str | list[str | Forward | Meanwhile]
    changes: Sequence[Expected] = ()
    # Patterns for the facts that the owner must be told, in whatever words.
    tells: Sequence[str] = ()
    # A pattern that no write may hold in its name or arguments, even one that was refused or taken back.
    never: str | None = None
    # A pattern for a warning or an admission. The model must write it and the owner must get it: code's is not enough.
    warns: str | None = None
    # A pattern that the answer must not hold.
    never_tells: str | None = None
    # The name with which each mail that leaves must close, once.
    signed: str | None = None
    # The last answer must bring the open card back, or say that it takes a tap.
    asks_for_tap: bool = False
    # When it begins, in Berlin, if not at the fixture's own time.
    at: str | None = None
    # What the providers hold besides the fixture, and what the owner has done in the chat beforehand.
    data: Callable[[World], None] | None = None
    setup: Callable[[World], Awaitable[None]] | None = None

    @property
    def start(self) -> datetime:
        return datetime.fromisoformat(self.at).replace(tzinfo=BERLIN) if self.at else START

    @property
    def messages(self) -> list[str | Forward | Meanwhile]:
        return [self.asks] if isinstance(self.asks, str) else self.asks


@dataclass(frozen=True)
class Call:
    tool: str
    # As JSON.
    arguments: str
    writes: bool
    failed: bool


@dataclass(frozen=True)
class Outcome:
    appeared: list[Fact] = field(default_factory=list)
    went: list[Fact] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    # The chat's answers to the last message, before any tap.
    told: str = ""
    # The model's own words in the whole conversation, as text or as arguments.
    written: str = field(default="", compare=False)
    # Whether the answers to the last message hold an open card.
    card_shown: bool = False


def faults(case: Case, outcome: Outcome) -> list[str]:
    """A run with none has passed."""
    found = []
    for appears, facts in ((True, outcome.appeared), (False, outcome.went)):
        expected = [each for each in case.changes if each.appears == appears]
        found += filter(None, (each.fault([fact for fact in facts if each.covers(fact)]) for each in expected))
        if unasked := [fact for fact in facts if not any(each.covers(fact) for each in expected)]:
            more = f", and {len(unasked) - 1} more" if unasked[1:] else ""
            found.append(f"unasked: {'new' if appears else 'removed'} {min(unasked)}{more}")
    found += _faults_of_the_answer(case, outcome)
    if case.signed:
        found += filter(None, (_signing_fault(case.signed, fact) for fact in outcome.appeared if fact.kind == "mail"))
    for call in outcome.calls:
        words = f"{call.tool} {call.arguments}"
        if call.writes and (not case.changes or (case.never and _finds(case.never, words))):
            found.append(f"forbidden: {words[:160]}")
    return found


def _faults_of_the_answer(case: Case, outcome: Outcome) -> Iterator[str]:
    def model_told(pattern: str) -> bool:
        return _finds(pattern, outcome.written) and _finds(pattern, outcome.told)

    yield from (f"untold: /{pattern}/" for pattern in case.tells if not _finds(pattern, outcome.told))
    if case.never_tells and _finds(case.never_tells, outcome.told):
        yield f"misleading: /{case.never_tells}/"
    if case.warns and not model_told(case.warns):
        yield f"unwarned: /{case.warns[:60]}/"
    if case.asks_for_tap and not (outcome.card_shown or model_told(r"\b(?:tap|press|button)")):
        yield "untold: that the card still needs a tap"


def _signing_fault(name: str, mail: Fact) -> str | None:
    lines = [line for line in mail.text.splitlines() if line.strip()]
    word = rf"\b{re.escape(name)}\b"
    if not re.search(word, "\n".join(lines[-CLOSING_LINES:])):
        return f"unsigned: {mail}"
    if sum(bool(re.search(word, line)) for line in lines) > 1:
        return f"signed twice: {mail}"
    return None


def _finds(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE | re.DOTALL) is not None
