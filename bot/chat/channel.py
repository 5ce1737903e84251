"""What the chat needs from Telegram or the terminal."""

from collections.abc import Callable, Sequence
from typing import Protocol

from bot.chat.inbox import Inbox
from bot.chat.incoming import Upload
from tools.core.feature import Command
from tools.core.outbox.message import File, Text
from tools.core.outbox.outbox import Keyboard


class Channel(Protocol):
    """Methods raise `Failure`: retryable if it will pass, `NOT_FOUND` if the message is gone, else permanent."""

    name: str
    # What is wrong with the connection, for /status.
    problem: str | None

    async def listen(self, inbox: Inbox, commands: Sequence[Command], settled: Callable[[], bool]) -> None:
        """Feed the inbox. The program ends when this returns. `settled` says whether all work so far has ended."""

    async def publish_menu(self, commands: Sequence[Command]) -> None:
        """Offer these commands, described in the owner's language."""

    async def catch_up(self) -> bool:
        """Take in what may be waiting unseen, as after the machine slept. False if nothing can be."""

    def split(self, text: Text) -> list[Text]:
        """Cut a text into the parts that are sent one by one."""

    async def send(self, part: Text, keyboard: Keyboard, *, silent: bool) -> str:
        """Return the new message's ref, which no other channel or bot could also give."""

    async def send_file(self, file: File, *, as_picture: bool, silent: bool) -> str: ...

    async def edit(self, ref: str, part: Text, keyboard: Keyboard) -> None: ...

    async def delete(self, ref: str) -> None: ...

    async def download(self, file: Upload) -> bytes: ...

    async def answer_tap(self, tap: str, notice: str | None) -> None: ...

    async def typing(self) -> None: ...

    async def draft(self, draft_id: int, text: str) -> None: ...
