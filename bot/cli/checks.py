"""Live checks of one connection each, for set-up and the doctor. Each says what works, or raises what does not."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bot.connections import calendar_sources, carddav_login, google_client, imap_of
from bot.settings import Settings, reader_environment
from bot.telegram import pairing
from bot.telegram.client import get_updates, open_bot
from bot.workspace import Workspace
from tools.calendar.api import LOCAL, Source
from tools.core.errors import Code, Failure
from tools.core.net.http import Http
from tools.core.reader.process import ReaderProcesses
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database, open_database
from tools.core.text.clean import one_line
from tools.core.text.i18n import ntr, tr
from tools.core.time.clock import Clock, SystemClock
from tools.google.oauth import OAuth
from tools.people.contacts.sources.carddav import CardDav

LISTENING = 4


class Scratch(NamedTuple):
    """What adapters need, apart from the workspace: an account notes a dead token in the database that it is given."""

    db: Database
    http: Http
    reader: SafeReader


@asynccontextmanager
async def open_scratch(clock: Clock) -> AsyncIterator[Scratch]:
    with TemporaryDirectory() as folder, closing(ReaderProcesses(reader_environment())) as readers:
        async with open_database(Path(folder) / "scratch.db", clock) as db:
            http = Http()
            try:
                yield Scratch(db, http, SafeReader(db, readers))
            finally:
                await http.close()


def bot_token(settings: Settings) -> str:
    assert settings.telegram_bot_token is not None
    return settings.telegram_bot_token.get_secret_value()


async def bot(settings: Settings) -> str:
    return tr("That is @{bot}.", bot=await pairing.bot_username(bot_token(settings), settings.telegram_base_url))


async def no_other_poller(settings: Settings) -> None:
    """Telegram ends a poll with a conflict when another begins. With no offset, this one confirms no update."""
    async with open_bot(bot_token(settings), settings.telegram_base_url) as telegram:
        await get_updates(telegram, None, LISTENING)


async def google(settings: Settings) -> str:
    client = google_client(settings)
    http = Http()
    assert client is not None
    try:
        if not await OAuth(client, http).knows_client():
            raise Failure(Code.DENIED, tr("Google does not know that id and secret."))
    finally:
        await http.close()
    return tr("Google knows that client.")


async def imap(settings: Settings, number: int = 1) -> str:
    mailbox = imap_of(settings, number)
    try:
        await mailbox.check()
        warning = await mailbox.warning()
    finally:
        await mailbox.close()
    said = tr("The mailbox lets me in.")
    if warning:
        return f"{said} {warning}"
    return said


async def caldav(settings: Settings) -> str:
    async with open_scratch(SystemClock()) as scratch:
        providers = calendar_sources(settings, Workspace(settings.workspace_dir), *scratch).providers
        return await _calendars_of([each for each in providers if each.key != LOCAL])


async def feeds(settings: Settings, skip: int) -> str:
    """All but the first `skip` of them."""
    async with open_scratch(SystemClock()) as scratch:
        return await _calendars_of(calendar_sources(settings, Workspace(settings.workspace_dir), *scratch).feeds[skip:])


async def _calendars_of(sources: Sequence[Source]) -> str:
    names = [one_line(calendar.name, 60) for source in sources for calendar in await source.calendars()]
    if not names:
        raise Failure(Code.NOT_FOUND, tr("The server lets me in, but has no calendar. Make one there first."))
    return ntr("I found {n} calendar: {names}.", "I found {n} calendars: {names}.", len(names), names=", ".join(names))


async def carddav(settings: Settings) -> str:
    login = carddav_login(settings)
    assert login is not None
    number = 0
    async with open_scratch(SystemClock()) as scratch:
        async for changes in CardDav(login, scratch.http, scratch.reader).changes({}):
            number += len(changes.items)
    return ntr("{n} contact can be read.", "{n} contacts can be read.", number)
