"""What prepares the owner for an event, under its alert: what is open with its guests, mail, files and notes.

No model picks them.
"""

import re
from collections import defaultdict
from collections.abc import Container, Sequence
from zoneinfo import ZoneInfo

from tools.assist.open_list.views import row_of
from tools.assist.suggestions import store
from tools.calendar.api import Occurrence, Preparation, Response, people_in
from tools.core.feature import Feature, OnTap, Request
from tools.core.open_items import collector, ranking
from tools.core.open_items.item import ItemKind, Look, OpenItem, Standing
from tools.core.outbox import outbox
from tools.core.outbox.message import Action, Button
from tools.core.registry import Registry
from tools.core.storage.db import Database
from tools.core.storage.preferences import switch
from tools.core.text import fts
from tools.core.text.clean import clip, one_line
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import show_near_day
from tools.mail.api import Mail, MailService, is_calendar_notice, views
from tools.mail.api import buttons as mail_buttons
from tools.notes import api as notes
from tools.reminders import api as reminders

CONTEXT = switch("alert_context", deferred("Open items, mail and notes under alerts"))
MOST_OF_A_KIND = 2
MOST_OPEN = 3
# In a larger meeting, the owner has a word only with its organizer.
MOST_GUESTS = 8
# The same in a meeting that repeats, or each stand-up would bring all that is open with the whole team.
MOST_REGULAR_GUESTS = 2
WIDTH = 48

_DOCUMENTS = (".pdf", ".pkpass", ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".odt", ".ods", ".odp", ".csv")
_PICTURES = (".png", ".jpg", ".jpeg")
_ADDRESS = re.compile(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+")
# These are about the calendar, or about nobody.
_NOT_WITH_PEOPLE = (ItemKind.CLASH, ItemKind.INVITATION, ItemKind.FAULT)


class ShowNote(Action):
    action = "alert.note"
    id: str


class AlertContext:
    def __init__(self, db: Database, mail: MailService, registry: Registry) -> None:
        self._db = db
        self._mail = mail.bookings
        self._registry = registry
        self.feature = Feature(actions=[OnTap(ShowNote, self._on_note)], preferences=[CONTEXT])

    async def prepare(self, occurrence: Occurrence, zone: ZoneInfo) -> Preparation:
        if not await CONTEXT.get(self._db.read):
            return Preparation()
        look = Look(self._db.clock.now(), zone, sync=False)
        guests = _guests(occurrence)
        parts = [await self._with_guests(guests, look)] if guests else []
        parts += [await self._its_mail(occurrence), await self._its_notes(occurrence)]

        buttons: list[Button] = []
        for part in parts:
            # Their newest mail may be the event's too.
            buttons += [new for new in part.buttons if all(new.data != old.data for old in buttons)]
        return Preparation([row for part in parts for row in part.rows], buttons)

    async def _with_guests(self, guests: dict[str, str], look: Look) -> Preparation:
        """`guests` are names by address."""
        rows = []
        buttons = []
        newest = await self._mail.newest_unanswered(list(guests))
        if newest:
            rows.append(_wrote(newest, look))
            buttons += [_read(newest), *_files(newest, _DOCUMENTS)]

        everything = await collector.collect(self._registry, look)
        names = [*guests.values(), *await self._mail.names_of(list(guests))]
        theirs = [item for item in everything if _is_with(item, list(guests), names)]
        items = [item for item in theirs if not (newest and item.id == newest.id) and not await self._is_notice(item)]
        items = ranking.ranked(items, look.now)
        rows += [row_of([item]) for item in items[:MOST_OPEN]]
        if len(items) > MOST_OPEN:
            rows.append(tr("And {number} more: /open", number=len(items) - MOST_OPEN))

        agenda = await self._agenda(names, {item.id for item in items[:MOST_OPEN]})
        rows += agenda.rows
        buttons += agenda.buttons

        if any(map(_hides_something, everything)):
            rows.append(tr("⚠️ I could not look at everything: /open"))
        return Preparation(rows, buttons)

    async def _agenda(self, names: Sequence[str], told: Container[str]) -> Preparation:
        """The lists that are named for these people."""
        by_list = defaultdict(list)
        for task in await reminders.agenda_of(self._db.read, names):
            if task.id not in told:
                by_list[task.list_name or ""].append(one_line(task.text, WIDTH))
        rows = []
        buttons = []
        for name, texts in list(by_list.items())[:MOST_OF_A_KIND]:
            named = texts[:MOST_OPEN]
            if len(texts) > MOST_OPEN:
                named.append(tr("{number} more", number=len(texts) - MOST_OPEN))
            rows.append(tr("📋 On the list {name}: {items}", name=name, items="; ".join(named)))
            buttons.append(reminders.ShowList(name=name).button(f"📋 {name}"))
        return Preparation(rows, buttons)

    async def _is_notice(self, item: OpenItem) -> bool:
        mail = await self._mail.by_id(item.id) if item.id in item.sources else None
        return mail is not None and is_calendar_notice(mail)

    async def _its_mail(self, occurrence: Occurrence) -> Preparation:
        """A calendar's notice gets no button, though a ticket in it does."""
        buttons = []
        mail = await self._made_from(occurrence)
        if mail and is_calendar_notice(mail):
            buttons += _files(mail, _DOCUMENTS)
            mail = None
        mail = mail or await self._mail.about(fts.telling_words(occurrence.event.title), occurrence.event.others)
        if mail:
            buttons += [*_files(mail, _DOCUMENTS + _PICTURES), _read(mail)]
        return Preparation(buttons=buttons)

    async def _made_from(self, occurrence: Occurrence) -> Mail | None:
        for each in await store.upcoming(self._db.read, self._db.clock.now()):
            if each.event in (occurrence.id, occurrence.event_id):
                return await self._mail.by_id(each.mail)
        return None

    async def _its_notes(self, occurrence: Occurrence) -> Preparation:
        found = await notes.about(self._db.read, occurrence.event.title, MOST_OF_A_KIND)
        buttons = [ShowNote(id=note.id).button(f"📝 {one_line(notes.title(note.path), WIDTH)}") for note in found]
        return Preparation(buttons=buttons)

    async def _on_note(self, request: Request, tapped: ShowNote) -> None:
        async with request.write() as tx:
            await outbox.send(tx, await notes.draw(tx, notes.Screen(screen="note", id=tapped.id), request.zone))


def _guests(occurrence: Occurrence) -> dict[str, str]:
    event = occurrence.event
    invited = people_in(event, ())
    names = {guest.address: guest.name for guest in invited if guest.response != Response.DECLINED}
    if len(names) > (MOST_REGULAR_GUESTS if occurrence.slot else MOST_GUESTS):
        names = {address: name for address, name in names.items() if address == event.organizer}
    if event.organizer and all(guest.address != event.organizer for guest in invited):
        names[event.organizer] = ""
    return names


def _is_with(item: OpenItem, addresses: Sequence[str], names: Sequence[str]) -> bool:
    """By address. An item with none, such as a task, goes by a first name as it is written."""
    if item.kind in _NOT_WITH_PEOPLE or item.standing == Standing.DOUBTED:
        return False
    if theirs := set(_ADDRESS.findall(item.people.lower())):
        return not theirs.isdisjoint(addresses)
    # "Lee, Ann" is Ann too.
    first_names = {word for name in names for word in re.findall(r"\w{3,}", name.rpartition(",")[2])[:1]}
    return not first_names.isdisjoint(re.findall(r"\w+", item.people))


def _hides_something(item: OpenItem) -> bool:
    """The mail, or a whole source of open items, could not be read."""
    return item.kind == ItemKind.FAULT and item.source in ("", views.ITEM_SOURCE) and not item.is_news


def _wrote(mail: Mail, look: Look) -> str:
    at = mail.received_at.astimezone(look.zone)
    who = views.who(mail)
    what = views.gist(mail)
    if at.date() == look.today:
        return tr("✉️ {who} wrote at {time}: {what}", who=who, time=f"{at:%H:%M}", what=what)
    return tr("✉️ {who} wrote {day}: {what}", who=who, day=show_near_day(at.date(), look.today), what=what)


def _read(mail: Mail) -> Button:
    return mail_buttons.ReadMail(id=mail.id).button(f"✉️ {one_line(views.title(mail), WIDTH)}")


def _files(mail: Mail, endings: tuple[str, ...]) -> list[Button]:
    buttons = [
        mail_buttons.GetAttachment(id=mail.id, index=index).button(f"📎 {clip(file.name, WIDTH)}")
        for index, file in enumerate(mail.head.attachments)
        if file.name.lower().endswith(endings)
    ]
    return buttons[:MOST_OF_A_KIND]
