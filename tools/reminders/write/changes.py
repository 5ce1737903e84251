"""The stored payloads of writes to reminders, and what makes one worth a tap."""

from datetime import datetime

from pydantic import BaseModel

from tools.core.caller import Caller, door_token_name
from tools.core.outbox import links
from tools.core.text.clean import fold
from tools.core.tool import Change
from tools.reminders.schedule import Once, Schedule, next_due, repeats
from tools.reminders.store import Entry, Source, Status, Unless


class Creation(Change):
    text: str
    schedule: Schedule
    # Times after this count, so one that passed while the request waited is sent late, not skipped.
    after: datetime
    unless: Unless | None = None
    source: Source | None = None
    list_name: str | None = None
    insist_minutes: int | None = None
    travels: bool | None = None


class Rewind(BaseModel, frozen=True):
    """Where a reminder stood before a Done or a skip."""

    next_at: datetime | None
    snoozed_until: datetime | None
    rang_at: datetime | None
    log: tuple[Entry, ...]
    # The last entry of the log after that. With another, it has rung or been answered since.
    last: Entry


class Amendment(Change):
    id: str
    version: int
    # As it read when planned, for the card.
    was: str
    text: str | None = None
    # Of the new text.
    source: Source | None = None
    schedule: Schedule | None = None
    status: Status | None = None
    after: datetime | None = None
    # The owner would no longer hear of it when they expect to.
    silences: bool = False
    skip_next: bool = False
    done_once: bool = False
    # 0 ends the insisting.
    insist_minutes: int | None = None
    travels: bool | None = None
    rewind: Rewind | None = None


def first_due(schedule: Schedule, after: datetime) -> datetime | None:
    if isinstance(schedule, Once):
        return schedule.at
    return next_due(schedule, after)


def lasts(change: Creation | Amendment) -> bool:
    """Whether it would keep coming or hold a link, as what hostile text plants does."""
    texts = [change.text, change.list_name if isinstance(change, Creation) else None]
    holds_link = any(any(links.find(text)) for text in texts if text)
    return holds_link or repeats(change.schedule) or bool(change.insist_minutes)


def source_of(caller: Caller, *texts: str) -> Source | None:
    """Of a reminder with these texts. Unless one mail is behind it, words that the owner has just used are theirs."""
    if agent := door_token_name(caller.name):
        return Source(agent=agent)
    if len(caller.sources) == 1:
        return Source(mail=caller.sources[0])
    asked = _phrase(caller.own_words)
    if caller.may_be_swayed and not all(_phrase(text) in asked for text in texts):
        return Source()
    return None


def _phrase(text: str) -> str:
    """With a space on both sides of each word, so that only whole words match."""
    words = [word.rstrip(".,:;!?") or word for word in fold(text).split()]
    return f" {' '.join(words)} "
