"""What belongs to an event, as buttons under its alert: its mail, its tickets and its notes. No model picks them."""

from tools.assist.services import Services
from tools.assist.suggestions import store
from tools.calendar.api import Occurrence
from tools.core.feature import Feature, Request
from tools.core.outbox import outbox
from tools.core.outbox.message import Button
from tools.core.storage.preferences import switch
from tools.core.text import fts
from tools.core.text.clean import clip, one_line
from tools.mail.api import Mail, views
from tools.notes import api as notes

CONTEXT = switch("alert_context", "Mail and notes under alerts")
MOST_OF_A_KIND = 2
WIDTH = 48

_NOTE = "alert.note"
_TICKETS = (".pdf", ".pkpass", ".png", ".jpg", ".jpeg")


class AlertContext:
    def __init__(self, services: Services) -> None:
        self._db = services.db
        self._mail = services.mail.bookings
        self.feature = Feature(actions={_NOTE: self._on_note}, preferences=[CONTEXT])

    async def buttons(self, occurrence: Occurrence) -> list[Button]:
        if not await CONTEXT.get(self._db.read):
            return []
        mail, found = (
            await self._mail_for(occurrence),
            await notes.about(self._db.read, occurrence.event.title, MOST_OF_A_KIND),
        )
        buttons = [Button(f"📝 {one_line(notes.title(note.path), WIDTH)}", _NOTE, {"id": note.id}) for note in found]
        if mail is None:
            return buttons
        tickets = [
            Button(f"📎 {clip(file.name, WIDTH)}", views.ATTACHMENT, {"id": mail.id, "index": index})
            for index, file in enumerate(mail.head.attachments)
            if file.name.lower().endswith(_TICKETS)
        ]
        read = Button(f"✉️ {one_line(views.title(mail), WIDTH)}", views.READ, {"id": mail.id})
        return [*tickets[:MOST_OF_A_KIND], read, *buttons]

    async def _mail_for(self, occurrence: Occurrence) -> Mail | None:
        for each in await store.upcoming(self._db.read, self._db.clock.now()):
            if each.event in (occurrence.id, occurrence.event_id):
                return await self._mail.by_id(each.mail)
        return await self._mail.about(fts.telling_words(occurrence.event.title), occurrence.event.others)

    async def _on_note(self, request: Request) -> None:
        async with request.write() as tx:
            await outbox.send(tx, await notes.draw(tx, {"screen": "note", "id": request.data["id"]}, request.zone))
