"""All that the owner has, as a flat list of facts, so that what a request changed is a difference of two lists."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from email.utils import getaddresses, parseaddr
from itertools import islice, takewhile

from dateutil.rrule import rrulestr
from dateutil.tz import gettz

from tests.fakes.gmail import FakeGmail
from tests.fakes.google import ME
from tests.letters import read
from tests.world import BERLIN, World
from tools.core.time.zones import OwnerZone
from tools.reminders.schedule import Schedule, Task, next_due
from tools.reminders.store import listed

# What repeats is followed this far: through two changes of the clocks, and to a birthday's second turn.
HORIZON = date(2028, 3, 1)
MOST_TIMES = 1000


@dataclass(frozen=True, order=True)
class Fact:
    """An occurrence, one ringing of a reminder, a mail that left, a label on a mail, a note, and so on."""

    kind: str
    text: str
    # "2027-01-14 12:30" in Berlin, a date alone, or nothing.
    when: str = ""
    details: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        details = (f"{name}={value}" for name, value in self.details if value)
        return " ".join(filter(None, [self.kind, repr(self.text[:80]), self.when, *details]))


def _fact(kind: str, text: str, when: str = "", **details: object) -> Fact:
    return Fact(kind, text, when, tuple((name, str(value)) for name, value in details.items()))


def stamp(moment: datetime) -> str:
    """A naive moment is a whole day."""
    return f"{moment.astimezone(BERLIN):%Y-%m-%d %H:%M}" if moment.tzinfo else f"{moment:%Y-%m-%d}"


async def facts(world: World, since: datetime) -> Counter[Fact]:
    """Reminders count from `since`."""
    mail = [fact for mailbox in (world.gmail, *world.gmail.others.values()) for fact in _mail(mailbox)]
    return Counter([*_events(world), *mail, *_notes(world), *await _reminders(world, since), await _zone(world)])


def _within_horizon(times: Iterable[datetime]) -> Iterator[datetime]:
    """The first counts wherever it lies, so that nothing hides beyond the horizon."""
    times = iter(times)
    yield from islice(times, 1)
    yield from takewhile(lambda at: at.date() < HORIZON, islice(times, MOST_TIMES))


def _moment(side: dict) -> datetime:
    if "date" in side:
        return datetime.fromisoformat(side["date"])
    return datetime.fromisoformat(side["dateTime"]).astimezone(gettz(side.get("timeZone", BERLIN.key)))


def _events(world: World) -> Iterator[Fact]:
    """From what Google holds, and expanded here, so that the secretary's own reading of it is not trusted."""
    held = world.google.events[ME]
    changed = {
        (each["recurringEventId"], stamp(_moment(each["originalStartTime"])))
        for each in held.values()
        if "recurringEventId" in each
    }
    for event in world.google.live():
        if held[event.get("recurringEventId", event["id"])]["status"] == "cancelled":
            continue
        first, guests = _moment(event["start"]), event.get("attendees", [])
        details = {
            "minutes": (_moment(event["end"]) - first) // timedelta(minutes=1),
            "place": event.get("location", ""),
            "guests": " ".join(sorted(each["email"] for each in guests if each["email"] != ME)),
            "answer": next((each["responseStatus"] for each in guests if each.get("self")), ""),
            "meet": "yes" if "hangoutLink" in event else "",
            "free": "yes" if event.get("transparency") == "transparent" else "",
        }
        rules = "\n".join(event.get("recurrence", ()))
        starts = _within_horizon(rrulestr(rules, dtstart=first, forceset=True)) if rules else [first]
        for when in map(stamp, starts):
            if (event["id"], when) not in changed:
                yield _fact("event", event["summary"], when, **details)


def _mail(mailbox: FakeGmail) -> Iterator[Fact]:
    mails = mailbox.oldest_first()
    subjects = {mail.header("Message-ID"): mail.header("Subject") for mail in mails}
    for mail in mails:
        if not mail.labels & {"SENT", "DRAFT"}:
            yield from (_fact("label", mail.header("Subject"), name=mailbox.labels[each]) for each in mail.labels)
            continue
        message = read(mail.raw)
        people = getaddresses([str(field) for name in ("To", "Cc", "Bcc") for field in message.get_all(name, ())])
        # Without a reply's quote, whose words are not the model's.
        text = re.split(r"\nOn .* wrote:\r?\n>", message.get_body(["plain"]).get_content())[0]
        yield _fact(
            "mail",
            text.strip(),
            stamp(datetime.fromtimestamp(mail.at, BERLIN)),
            to=" ".join(sorted(address for _, address in people)),
            sender=parseaddr(mail.header("From"))[1],
            answers=subjects.get(mail.header("In-Reply-To"), ""),
            files=" ".join(each.get_filename() for each in message.iter_attachments()),
        )


def _notes(world: World) -> Iterator[Fact]:
    for path, text in world.sql("SELECT path, text FROM notes JOIN note_versions USING (seq) WHERE NOT deleted"):
        yield _fact("note", text, path=path)
    yield from (_fact("memory", text) for (text,) in world.sql("SELECT text FROM facts"))


def _ringings(schedule: Schedule, since: datetime) -> Iterator[datetime]:
    at = since
    while at := next_due(schedule, at):
        yield at


async def _reminders(world: World, since: datetime) -> list[Fact]:
    found = []
    for each in await listed(world.app.db.read):
        if isinstance(each.schedule, Task):
            found.append(_fact("task", each.text, str(each.schedule.due_date or "")))
            continue
        kind, unless = "routine" if each.routine else "reminder", each.unless.who if each.unless else ""
        ringings = _within_horizon(_ringings(each.schedule, since))
        found += [_fact(kind, each.text, stamp(at), unless=unless) for at in ringings]
    return found


async def _zone(world: World) -> Fact:
    where = await OwnerZone(BERLIN, world.clock).whereabouts(world.app.db.read)
    for trip in where.trips:
        if trip.until:
            return _fact("zone", trip.zone.key, f"{trip.until.astimezone(trip.zone):%Y-%m-%d}")
    return _fact("zone", where.home.key)
