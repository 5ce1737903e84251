"""How long before an occurrence its alert comes: by the settings, or by a lead that the owner gave that event."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from pydantic import BaseModel

from tools.calendar import preferences
from tools.calendar.mirror.sync import ALERTS_JOB
from tools.calendar.model.events import Response, Role
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.timing import Timed
from tools.core.jobs import scheduler
from tools.core.storage.db import Reader, Tx

_TRAVEL = re.compile(
    r"[✈🛫🚄🚆]|^(?:flight|flug|vuelo|volo|voo)\b|^(?:train|bus|ferry) .*→"
    r"|\b(?:flight|fly|train|ferry|bus|coach|zug|tren|treno|vol) (?:to|from|home|nach|à|[a-z]{0,3} ?\d{2,})\b"
    r"|^(?:(?:hin|rück|heim|ab)flug|zugfahrt|bahnfahrt)\b|^ice ?\d{2,}\b|\b(?:flug|bahn|fähre) nach\b"
    r"|\b(?:vuelo|volar|tren|autob[uú]s) (?:a|hacia|desde|de vuelta)\b|^(?:bus|ferry|ave) a\b"
    r"|^(?:рейс|перел[её]т|вылет)\b|\b(?:рейс|пол[её]т|самол[её]т|поезд|автобус|паром) (?:в|во|до|из|домой|\d{2,})\b"
    r"|^(?:zug|tren|поезд) .*→",
    re.IGNORECASE,
)


# A title that only keeps time free.
_BLOCK = re.compile(
    r"\W*(?:lunch(?: break)?|break|focus(?: time)?|deep work|busy|block(?:ed|er)?|no meetings|mittag(?:essen|spause)?"
    r"|(?:kaffee)?pause|fokus(?:zeit)?|beschäftigt|geblockt|blockiert|keine (?:termine|meetings)"
    r"|almuerzo|comida|comer|descanso|pausa|(?:tiempo de )?concentraci[oó]n|ocupad[oa]|bloqueado|sin reuniones"
    r"|обед|(?:обеденный )?перерыв(?: на обед)?|фокус(?:-время)?|занят[ао]?|без встреч)\W*",
    re.IGNORECASE,
)


def is_travel(occurrence: Occurrence) -> bool:
    timing = occurrence.timing
    changes_zone = isinstance(timing, Timed) and timing.end_zone not in (None, timing.zone)
    return changes_zone or _TRAVEL.search(occurrence.event.title) is not None


class OwnLead(BaseModel, frozen=True):
    """For one slot, or from it on. From the empty slot on is all of an event or a series."""

    slot: str = ""
    onward: bool = True
    # 0 mutes.
    minutes: int

    def covers(self, slot: str) -> bool:
        return slot == self.slot or (self.onward and slot > self.slot)


def with_lead(leads: Sequence[OwnLead], new: OwnLead) -> list[OwnLead]:
    """It takes the place of those that it covers wholly."""
    return [*(old for old in leads if not new.covers(old.slot) or (old.onward and not new.onward)), new]


def own_lead(leads: Sequence[OwnLead], slot: str) -> OwnLead | None:
    covering = (each for each in leads if each.covers(slot))
    return max(covering, key=lambda each: (each.slot, not each.onward), default=None)


@dataclass(frozen=True)
class Leads:
    usual: timedelta
    travel: timedelta
    # By the provider's key of the event.
    own: Mapping[str, Sequence[OwnLead]]

    @property
    def longest(self) -> timedelta:
        """Zero if no alert can come."""
        own = [timedelta(minutes=lead.minutes) for leads in self.own.values() for lead in leads]
        return max([self.usual, self.travel if self.usual else timedelta(), *own])

    def of(self, occurrence: Occurrence) -> timedelta:
        """Zero if it has no alert. An unanswered invitation has none unasked, since anyone can send one."""
        event = occurrence.event
        is_attended = occurrence.calendar.role == Role.MINE and event.response != Response.DECLINED
        if not is_attended or not isinstance(occurrence.timing, Timed):
            return timedelta()
        if own := own_lead(self.own.get(event.key, ()), occurrence.slot):
            return timedelta(minutes=own.minutes)
        if not self.usual or event.quiet or event.response == Response.UNANSWERED:
            return timedelta()
        if is_travel(occurrence):
            return max(self.usual, self.travel)
        return self.usual

    def sounds(self, occurrence: Occurrence) -> bool:
        """Nobody waits for the owner at their daily lunch, or at a meeting that every guest has declined."""
        event = occurrence.event
        if own_lead(self.own.get(event.key, ()), occurrence.slot):
            return True
        if guests := [guest for guest in event.guests if not guest.is_owner]:
            return event.lock is not None or any(guest.response != Response.DECLINED for guest in guests)
        return not (occurrence.slot and not event.location and _BLOCK.fullmatch(event.title))


async def load(db: Reader) -> Leads:
    own = defaultdict(list)
    for key, slot, onward, minutes in await db.all("SELECT event, slot, onward, minutes FROM calendar_alert_leads"):
        own[key].append(OwnLead(slot=slot, onward=onward, minutes=minutes))
    return Leads(await preferences.ALERT_LEAD.get(db), await preferences.TRAVEL_LEAD.get(db), dict(own))


async def of_event(db: Reader, key: str) -> list[OwnLead]:
    return list((await load(db)).own.get(key, ()))


async def put(tx: Tx, key: str, leads: Sequence[OwnLead]) -> None:
    await tx.run("DELETE FROM calendar_alert_leads WHERE event = ?", key)
    rows = [(key, each.slot, each.onward, each.minutes) for each in leads]
    await tx.run_many("INSERT OR REPLACE INTO calendar_alert_leads VALUES (?, ?, ?, ?)", rows)
    await scheduler.put(tx, ALERTS_JOB, "", tx.now)


async def pass_on(tx: Tx, key: str, copy: str) -> None:
    """A copy has the leads of its original, and no second alert for a start that has had one."""
    await put(tx, copy, await of_event(tx, key))
    await tx.run(
        "INSERT OR IGNORE INTO calendar_alerts SELECT ?, start, at FROM calendar_alerts WHERE event = ?", copy, key
    )


async def allow_again(tx: Tx, key: str, start: float) -> None:
    """Forget that the occurrence with this start has had its alert."""
    await tx.run("DELETE FROM calendar_alerts WHERE event = ? AND start = ?", key, start)
