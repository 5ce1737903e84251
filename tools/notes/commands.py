"""/note and /notes, and the buttons of their screens."""

from tools.core.db import Database
from tools.core.dispatcher import Call, Dispatcher
from tools.core.feature import Request
from tools.core.tool import Json
from tools.notes import paths, views
from tools.notes.writing import NoteDelete, NoteWrite


class Commands:
    def __init__(self, db: Database, dispatcher: Dispatcher) -> None:
        self._db = db
        self._dispatcher = dispatcher

    async def note(self, request: Request) -> None:
        if request.text:
            await self._dispatcher.call(request.caller, Call(NoteWrite.name, {"text": request.text}, request.key))
        else:
            await request.reply("Put the text after it, like /note the gate code is 4711")

    async def notes(self, request: Request) -> None:
        is_folder = request.text.startswith(paths.ROOT)
        wanted = {"prefix": paths.folder(request.text)} if is_folder else {"query": request.text}
        await self._show(request, {"screen": "list", **wanted})

    async def on_show(self, request: Request) -> None:
        await self._show(request, dict(request.data))

    async def on_delete(self, request: Request) -> None:
        await self._write(request, NoteDelete.name)

    async def on_restore(self, request: Request) -> None:
        await self._write(request, NoteWrite.name)

    async def _write(self, request: Request, tool: str) -> None:
        # Keyed by the button and not by the tap, so that a double tap acts once.
        call = request.data["call"]
        key = f"note:{request.message}:{call['id']}:{call['version']}:{call.get('restore')}"
        await self._dispatcher.call(request.caller, Call(tool, call, key))
        await self._show(request, request.data["then"])

    async def _show(self, request: Request, place: Json) -> None:
        await request.reply(await views.draw(self._db.read, place, request.zone))
