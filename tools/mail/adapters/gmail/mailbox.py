"""A mailbox behind the Gmail API."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import takewhile

from tools.core.errors import Code, Failure
from tools.core.net.http import Http
from tools.core.time.clock import Clock
from tools.google.account import GoogleAccount
from tools.google.transport import Api, ApiError
from tools.mail.adapters.gmail import changes, search, send
from tools.mail.adapters.gmail.calls import AT_ONCE, PAGE_SIZE, Calls, epoch
from tools.mail.adapters.gmail.messages import MessagePage, Profile, SendAsList
from tools.mail.adapters.gmail.quota import UNITS, LockOuts, Quota
from tools.mail.adapters.gmail.tidy import Tidier
from tools.mail.provider import (
    BATCH_BYTES,
    LARGEST_MAIL,
    Fetched,
    Folder,
    Identity,
    MailboxChanges,
    Outgoing,
    Query,
    Tidied,
    Tidying,
)

_BATCH = 20


class Gmail:
    authority: str | None = "mx.google.com"
    labels_are_folders = False
    filing_delay = timedelta()

    def __init__(self, account: GoogleAccount, http: Http, base_url: str, clock: Clock) -> None:
        self.label = account.service.label
        self._account = account
        api = Api(account, http, "gmail", "v1", f"{base_url.rstrip('/')}/")
        self._calls = Calls(api, Quota(clock), LockOuts(clock, account.connection_id))
        self._background = replace(self._calls, background=True)
        self._tidier = Tidier(self._calls)
        self._address: tuple[str | None, str] | None = None

    def connection_id(self) -> str | None:
        return self._account.connection_id()

    async def address(self) -> str:
        connection = self.connection_id()
        if self._address is None or self._address[0] != connection:
            self._address = connection, (await self._calls.read(Profile, "getProfile")).email_address.lower()
        return self._address[1]

    async def identities(self) -> Sequence[Identity]:
        return (await self._calls.read(SendAsList, "settings.sendAs.list")).usable

    async def changes(self, checkpoint: str | None, since: datetime, older: Sequence[str]) -> MailboxChanges:
        return await changes.changes(self._calls, checkpoint, since, older)

    async def watch(self) -> AsyncIterator[None]:
        """Gmail pushes only through Cloud Pub/Sub."""
        return
        yield

    async def fetch(self, refs: Sequence[str], *, background: bool = False) -> dict[str, Fetched | None]:
        calls = self._background if background else self._calls
        waiting = list(dict.fromkeys(refs[:_BATCH]))
        large = await _large(calls) if len(waiting) > 1 else set()
        batch: dict[str, Fetched | None] = {}
        held = 0
        while waiting:
            wave = list(takewhile(lambda ref: ref not in large, waiting[:AT_ONCE])) or waiting[:1]
            del waiting[: len(wave)]
            results = await asyncio.gather(*(_fetched(calls, ref) for ref in wave), return_exceptions=True)
            for ref, result in zip(wave, results, strict=True):
                if isinstance(result, Failure) and batch:
                    return batch
                if isinstance(result, BaseException):
                    raise result
                batch[ref] = result
                held += len(result.raw) if result else 0
                if held >= BATCH_BYTES:
                    return batch
        return batch

    async def search(self, query: Query, limit: int) -> list[str]:
        return await search.search(self._calls, query, limit)

    async def sent_headers(self, since: datetime, cursor: str | None) -> tuple[list[Fetched], str | None]:
        calls = self._background
        # Running out halfway would waste the half that was read.
        calls.quota.require(UNITS["messages.list"] + _BATCH * UNITS["messages.get"], background=True)
        # A page token holds only for the query that gave it, so the cursor keeps both.
        q, _, token = (cursor or f"after:{epoch(since)}").partition(" ")
        try:
            page = await calls.read(
                MessagePage, "messages.list", q=q, labelIds="SENT", maxResults=_BATCH, pageToken=token or None
            )
        except ApiError as error:
            if token and error.code == Code.INVALID:
                return await self.sent_headers(since, None)
            raise
        messages = await calls.messages([each.id for each in page.messages], "metadata")
        following = f"{q} {page.next_page_token}" if page.next_page_token else None
        return [message.headers_alone() for message in messages], following

    async def send(self, mail: Outgoing) -> list[str]:
        """Gmail takes a mail for all of its recipients or for none, and bounces come later, as mail."""
        await send.send(self._calls, mail)
        return []

    async def file_sent(self, mail: Outgoing) -> None:
        """Gmail files what it sends."""

    async def save_draft(self, mail: Outgoing) -> str | None:
        return await send.save_draft(self._calls, mail)

    async def has_draft(self, ref: str) -> bool:
        return await send.has_draft(self._calls, ref)

    async def remove_draft(self, ref: str) -> None:
        await send.remove_draft(self._calls, ref)

    async def find(self, marker: str, folder: Folder, since: datetime) -> bool:
        return await send.find(self._calls, marker, folder, since)

    async def tidy(self, tidying: Tidying) -> Tidied:
        return await self._tidier.tidy(tidying)

    async def find_tidied(self, tidying: Tidying) -> Tidied | None:
        return await self._tidier.find(tidying)

    async def tidy_all(self, tidyings: Sequence[Tidying]) -> Sequence[Tidied | Failure]:
        return await self._tidier.tidy_all(tidyings)

    async def find_all_tidied(self, tidyings: Sequence[Tidying]) -> Sequence[Tidied | Failure | None]:
        return await self._tidier.find_all(tidyings)

    async def close(self) -> None:
        """The HTTP client is the application's."""


async def _large(calls: Calls) -> set[str]:
    """Mail to be fetched alone, so that several never fill the memory at once. Asking for one size costs more."""
    try:
        return set(await calls.refs(f"larger:{BATCH_BYTES // AT_ONCE}", most=PAGE_SIZE))
    except ApiError as error:
        if error.code == Code.INVALID:
            return set()
        raise


async def _fetched(calls: Calls, ref: str) -> Fetched | None:
    try:
        message = await calls.message(ref, "raw")
        if message is None or len(message.raw) <= LARGEST_MAIL:
            return message.whole() if message else None
    except Failure as failure:
        # Our own client gives up on an answer that is too long.
        if failure.code != Code.BLOCKED or isinstance(failure, ApiError):
            raise
    message = await calls.message(ref, "metadata")
    return message.headers_alone() if message else None
