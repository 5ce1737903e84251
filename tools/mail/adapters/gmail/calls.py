"""Calls to Gmail, each sent once and counted against the quota."""

import asyncio
from collections.abc import Awaitable, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from pydantic import ValidationError

from tools.core.errors import Code, Failure
from tools.core.text.i18n import tr
from tools.core.tool import Json
from tools.google.transport import Api, ApiError
from tools.mail.adapters.gmail.messages import GmailJson, GmailMessage, MessagePage
from tools.mail.adapters.gmail.quota import RAW_UNITS, UNITS, LockOuts, Quota

T = TypeVar("T")
A = TypeVar("A", bound=GmailJson)

# Gmail answers 429 to many requests at once, and does not say how many.
AT_ONCE = 5
PAGE_SIZE = 500


def epoch(moment: datetime) -> int:
    """For `q`, in which a date would mean midnight in California."""
    return max(int(moment.timestamp()), 1)


async def together(calls: Iterable[Awaitable[T]]) -> list[T]:
    """All have ended by the time that the first error is raised."""
    results = []
    for result in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


@dataclass(frozen=True)
class Calls:
    api: Api
    quota: Quota
    lock_outs: LockOuts
    background: bool = False

    @contextmanager
    def _allowed(self, method: str, units: int) -> Iterator[None]:
        self.lock_outs.require_none(method)
        self.quota.spend(units, background=self.background)
        try:
            yield
        except ApiError as error:
            if error.locked_until:
                self.lock_outs.begin(method, error.locked_until)
                self.lock_outs.require_none(method)
            raise

    async def read(self, shape: type[A], method: str, **parameters: Any) -> A:
        with self._allowed(method, RAW_UNITS if parameters.get("format") == "raw" else UNITS[method]):
            answer = await self.api.read_once(f"users.{method}", userId="me", **parameters)
        try:
            return shape.model_validate(answer)
        except ValidationError:
            raise Failure(Code.UNAVAILABLE, tr("Gmail is not answering properly, so try again in a while.")) from None

    async def write(self, method: str, body: Json, mail: bytes | None = None, **parameters: Any) -> Json:
        parameters |= {"userId": "me", "body": body}
        with self._allowed(method, UNITS[method]):
            if mail is None:
                return await self.api.write(f"users.{method}", **parameters)
            return await self.api.upload(f"users.{method}", mail, "message/rfc822", **parameters)

    async def delete(self, method: str, **parameters: Any) -> None:
        with self._allowed(method, UNITS[method]):
            await self.api.write(f"users.{method}", userId="me", **parameters)

    async def message(self, ref: str, form: str, **parameters: Any) -> GmailMessage | None:
        try:
            return await self.read(GmailMessage, "messages.get", id=ref, format=form, **parameters)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    async def messages(self, refs: Sequence[str], form: str, **parameters: Any) -> list[GmailMessage]:
        """Those that are still there, in order."""
        found: list[GmailMessage | None] = []
        for start in range(0, len(refs), AT_ONCE):
            found += await together(self.message(ref, form, **parameters) for ref in refs[start : start + AT_ONCE])
        return [message for message in found if message]

    async def refs(
        self,
        q: str | None = None,
        label: str | None = None,
        *,
        most: int | None = None,
        anywhere: bool = False,
        until: Set[str] | None = None,
    ) -> list[str]:
        """Newest first. Spam and trash come only with `anywhere`. It ends with the page that completes `until`."""
        found: list[str] = []
        asked = {"q": q or None, "labelIds": label, "includeSpamTrash": anywhere or None}
        token = None
        size = min(most or PAGE_SIZE, PAGE_SIZE)
        while True:
            try:
                page = await self.read(MessagePage, "messages.list", maxResults=size, pageToken=token, **asked)
            except ApiError as error:
                # Nothing promises that every mailbox has this label.
                if label == "CHAT" and error.code in (Code.INVALID, Code.NOT_FOUND):
                    return []
                raise
            found += (each.id for each in page.messages)
            token = page.next_page_token
            if not token or (most and len(found) >= most) or (until and until <= set(found)):
                return list(dict.fromkeys(found))[:most]
