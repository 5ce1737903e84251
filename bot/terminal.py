"""The same chat in a terminal, with buttons as numbered choices."""

import asyncio
import re
import sys
import threading
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

from bot.chat.inbox import COMMAND, Inbox
from bot.chat.incoming import Incoming, Upload
from tools.core.errors import Code, Failure
from tools.core.feature import Command
from tools.core.outbox.message import File, Text, join, plain
from tools.core.outbox.outbox import Keyboard
from tools.core.storage.files import write_private
from tools.core.text.i18n import tr
from tools.core.time.clock import Clock


class TerminalChannel:
    name = "Terminal"
    problem: str | None = None

    def __init__(self, clock: Clock, downloads: Path) -> None:
        self._clock = clock
        self._downloads = downloads
        self._choices: list[str] = []
        self._choices_ref: str | None = None
        self._lines: asyncio.Queue[str | None] = asyncio.Queue()

    async def listen(self, inbox: Inbox, commands: Sequence[Command], settled: Callable[[], bool]) -> None:
        inbox.mark_drained()
        typed = sys.stdin.isatty()
        if typed:
            print(tr("Write to your secretary, or type a choice's number. /help lists commands; Ctrl-D leaves."))
            print()
        # A daemon of its own: a thread that waits for a line would keep the program from ending.
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()
        await _until(settled)
        while (line := await self._lines.get()) is not None:
            if line:
                await inbox.receive([self._incoming(line)])
            if not typed:  # A piped line may pick from choices that are not there yet.
                await _until(settled)
        await _until(settled)

    async def publish_menu(self, commands: Sequence[Command]) -> None:
        """A terminal has no menu."""

    async def catch_up(self) -> bool:
        return False

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        # Unbuffered, so that this thread holds no lock that the interpreter needs in order to exit.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
            for line in stdin:
                loop.call_soon_threadsafe(self._lines.put_nowait, line.decode("utf-8-sig", "replace").strip())
        loop.call_soon_threadsafe(self._lines.put_nowait, None)

    def _incoming(self, line: str) -> Incoming:
        key = _new_ref()
        now = self._clock.now()
        if button_id := {str(number): button_id for number, button_id in enumerate(self._choices, 1)}.get(line):
            return Incoming(key=key, sent_at=now, text=button_id, tap=key)
        if not COMMAND.fullmatch(line):
            self._choices = []  # A number typed after this answers the model, and must not approve an older card.
        return Incoming(key=key, sent_at=now, text=line, ref=key)

    def split(self, text: Text) -> list[Text]:
        return [text] if text else []

    async def send(self, part: Text, keyboard: Keyboard, *, silent: bool) -> str:
        ref = _new_ref()
        await self.edit(ref, part, keyboard)
        return ref

    async def send_file(self, file: File, *, as_picture: bool, silent: bool) -> str:
        path = self._downloads / f"{uuid.uuid4().hex[:6]}-{re.sub(r'[^A-Za-z0-9.-]+', '_', file.name)[-100:]}"
        try:
            self._downloads.mkdir(mode=0o700, exist_ok=True)
            write_private(path, file.content)
        except OSError as error:
            raise Failure(Code.DENIED, tr("The file could not be saved: {reason}.", reason=error.strerror)) from None
        print(tr("Saved as {path}", path=path), end="\n\n", flush=True)
        return _new_ref()

    async def edit(self, ref: str, part: Text, keyboard: Keyboard) -> None:
        spelled = (f"{span.text} {span.url}" if span.url and span.url != span.text else span.text for span in part)
        print(plain(join(*spelled)))
        # What a button would copy is in the text too.
        buttons = [key for row in keyboard for key in row if not key.copies]
        if buttons or ref == self._choices_ref:
            self._choices = [key.id for key in buttons]
            self._choices_ref = ref
        if buttons:
            print("  ".join(f"[{number}] {key.label}" for number, key in enumerate(buttons, 1)))
        print(flush=True)

    async def delete(self, ref: str) -> None:
        """What a terminal has shown cannot be taken back."""

    async def download(self, file: Upload) -> bytes:
        raise Failure(Code.NOT_FOUND, tr("That file was sent in Telegram, so send it again there."))

    async def answer_tap(self, tap: str, notice: str | None) -> None:
        if notice:
            print(f"{notice}\n", flush=True)

    async def typing(self) -> None:
        """A terminal shows whole messages only."""

    async def draft(self, draft_id: int, text: str) -> None:
        """A terminal shows whole messages only."""


def _new_ref() -> str:
    return f"terminal:{uuid.uuid4().hex}"


async def _until(condition: Callable[[], bool]) -> None:
    while not condition():
        await asyncio.sleep(0.01)
