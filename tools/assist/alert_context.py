"""What belongs to an event, as buttons under its alert: its mail, its tickets and its notes. No model picks them."""

from tools.assist.suggestions import store
from tools.calendar.api import Occurrence
from tools.core.feature import Feature, OnTap, Request
from tools.core.outbox import outbox
from tools.core.outbox.message import Action, Button
from tools.core.storage.db import Database
from tools.core.storage.preferences import switch
from tools.core.text import fts
from tools.core.text.clean import clip, one_line
from tools.core.text.i18n import deferred
from tools.mail.api import Mail, MailService, views
from tools.mail.api import buttons as mail_buttons
from tools.notes import api as notes

CONTEXT = switch("alert_context", deferred("Mail and notes under alerts"))
MOST_OF_A_KIND = 2
WIDTH = 48

_TICKETS = (".pdf", ".pkpass", ".png", ".jpg", ".jpeg")


class ShowNote(Action):
    action = "alert.note"
    id: str


class AlertContext:
    def __init__(self, db: Database, mail: MailService) -> None:
        self._db = db
        self._mail = mail.bookings
        self.feature = Feature(actions=[OnTap(ShowNote, self._on_note)], preferences=[CONTEXT])

    async def buttons(self, occurrence: Occurrence) -> list[Button]:
        if not await CONTEXT.get(self._db.read):
            return []
        buttons = []
        if mail := await self._mail_for(occurrence):
            buttons += _tickets(mail)[:MOST_OF_A_KIND]
            buttons.append(mail_buttons.ReadMail(id=mail.id).button(f"✉️ {one_line(views.title(mail), WIDTH)}"))
        for note in await notes.about(self._db.read, occurrence.event.title, MOST_OF_A_KIND):
            buttons.append(ShowNote(id=note.id).button(f"📝 {one_line(notes.title(note.path), WIDTH)}"))
        return buttons

    async def _mail_for(self, occurrence: Occurrence) -> Mail | None:
        for each in await store.upcoming(self._db.read, self._db.clock.now()):
            if each.event in (occurrence.id, occurrence.event_id):
                return await self._mail.by_id(each.mail)
        return await self._mail.about(fts.telling_words(occurrence.event.title), occurrence.event.others)

    async def _on_note(self, request: Request, tapped: ShowNote) -> None:
        async with request.write() as tx:
            await outbox.send(tx, await notes.draw(tx, notes.Screen(screen="note", id=tapped.id), request.zone))


def _tickets(mail: Mail) -> list[Button]:
    return [
        mail_buttons.GetAttachment(id=mail.id, index=index).button(f"📎 {clip(file.name, WIDTH)}")
        for index, file in enumerate(mail.head.attachments)
        if file.name.lower().endswith(_TICKETS)
    ]
