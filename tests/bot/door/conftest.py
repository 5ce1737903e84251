import pytest

from tests.bot.door.visitor import Door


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
