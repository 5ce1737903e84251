"""/note and /notes, and the buttons of their screens."""

from tools.core.actions.dispatcher import Call, Dispatcher
from tools.core.feature import Request
from tools.core.files import store as sent_files
from tools.core.outbox import outbox
from tools.core.outbox.message import Message
from tools.core.storage.db import Database
from tools.core.text.i18n import tr
from tools.notes import paths, store, views
from tools.notes.views import Screen
from tools.notes.write.tools import NoteDelete, NoteWrite


class NoteCommands:
    def __init__(self, db: Database, dispatcher: Dispatcher) -> None:
        self._db = db
        self._dispatcher = dispatcher

    async def note(self, request: Request) -> None:
        if request.text:
            await self._dispatcher.call(request.caller, Call(NoteWrite.name, {"text": request.text}, request.key))
        else:
            await request.reply(tr("Put the text after it, like /note the gate code is 4711"))

    async def notes(self, request: Request) -> None:
        if not request.text.startswith(paths.ROOT):
            await self.on_show(request, Screen(screen="list", query=request.text))
            return
        prefix = await self._as_spelled(paths.folder(request.text))
        if paths.is_markdown(request.text) and (named := await store.at_path(self._db.read, prefix[:-1])):
            back = Screen(screen="list", prefix=paths.prefixes(named.path)[-1])
            await self.on_show(request, Screen(screen="note", id=named.id, back=back))
        else:
            await self.on_show(request, Screen(screen="list", prefix=prefix))

    async def _as_spelled(self, prefix: str) -> str:
        """The folder that the owner means, whatever case they typed it in."""
        found = paths.ROOT
        for typed in prefix.split("/")[1:-1]:
            alike = [name for name, _ in await store.folders(self._db.read, found) if name.lower() == typed.lower()]
            found += f"{alike[0] if alike and typed not in alike else typed}/"
        return found

    async def on_show(self, request: Request, screen: Screen) -> None:
        await request.reply(await views.draw(self._db.read, screen, request.zone))

    async def on_delete(self, request: Request, tapped: views.DeleteNote) -> None:
        await self._write(request, NoteDelete.name, tapped.call)
        await self.on_show(request, tapped.then)

    async def on_write(self, request: Request, tapped: views.RestoreNote | views.DeleteFile) -> None:
        await self._write(request, NoteWrite.name, tapped.call)
        await self.on_show(request, tapped.then)

    async def on_open_file(self, request: Request, tapped: views.OpenFile) -> None:
        async with request.write() as tx:
            await outbox.send(tx, Message("", items=[tapped.id], file=await sent_files.load(tx, tapped.id)))

    async def _write(self, request: Request, tool: str, call: views.NoteCall) -> None:
        # Keyed by the button and not by the tap, so that a double tap acts once.
        key = f"note:{request.message}:{call.id}:{call.version}:{call.detach or call.restore}"
        await self._dispatcher.call(request.caller, Call(tool, call.model_dump(exclude_none=True), key))
