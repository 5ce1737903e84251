"""What reminders need to know of mail."""

from typing import Protocol

from tools.core.caller import Caller
from tools.core.outbox.message import Button


class Answers(Protocol):
    async def watch(self, mail_id: str, caller: Caller) -> tuple[str, str]:
        """What to store for `has_come`, and whose answer is awaited. It fails if the caller may not read that mail."""

    async def has_come(self, watched: str) -> bool | None:
        """None if that cannot be told now."""

    async def readable_id(self, mail_id: str, caller: Caller) -> str:
        """The id to store. It fails if the caller may not read that mail."""

    def read_button(self, mail_id: str) -> Button:
        """For a reminder that came from that mail."""
