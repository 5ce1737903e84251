import pytest

from tests.bot.door.remote import Remote
from tests.bot.door.visitor import Door
from tests.fakes.web import Web


@pytest.fixture
async def shut(unstarted):
    """Not started yet, with Google Calendar and Gmail linked."""
    unstarted.link_google()
    unstarted.link_gmail()
    unstarted.gmail.quota = None
    unstarted.google.add_calendar("Private")
    door = Door(unstarted)
    async with door.client:
        yield door


@pytest.fixture
async def door(shut):
    await shut.world.start()
    shut.world.telegram.sent.clear()
    return shut


@pytest.fixture
async def remote(shut, monkeypatch):
    """Not started yet, with MCP_PORT and MCP_PUBLIC_URL set, and the services' documents served on loopback."""
    async with Web() as site, Remote(shut, site) as remote:
        monkeypatch.setattr("bot.app.GuardedFetcher", lambda: site.fetcher)
        yield remote


@pytest.fixture
async def published(remote, door):
    return remote
